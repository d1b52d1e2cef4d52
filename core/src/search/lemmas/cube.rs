//! What a lemma says of the blocks.

/// A set of the blocks that have been given numbers.
pub(super) type BlockSet = u128;

/// All positions in which these blocks stand and those are gone. The others may be either.
#[derive(Clone, Copy, Default)]
pub(super) struct Cube {
    pub(super) standing: BlockSet,
    pub(super) gone: BlockSet,
}

impl Cube {
    /// The one position in which only these blocks are gone.
    pub(super) fn exactly(gone: BlockSet) -> Self {
        Self { standing: !gone, gone }
    }

    /// Whether every position of `other` is one of these.
    pub(super) fn covers(&self, other: &Self) -> bool {
        self.standing & !other.standing | self.gone & !other.gone == 0
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self { standing: self.standing | other.standing, gone: self.gone | other.gone }
    }

    /// Says nothing of these blocks.
    pub(super) fn without(self, blocks: BlockSet) -> Self {
        Self { standing: self.standing & !blocks, gone: self.gone & !blocks }
    }

    pub(super) fn after_breaking(self, blocks: BlockSet) -> Self {
        Self { standing: self.standing & !blocks, gone: self.gone | blocks }
    }
}

/// Each block, as a set of its own.
pub(super) fn each(mut blocks: BlockSet) -> impl Iterator<Item = BlockSet> {
    std::iter::from_fn(move || {
        let lowest = Some(blocks & blocks.wrapping_neg()).filter(|&block| block != 0)?;
        blocks ^= lowest;
        Some(lowest)
    })
}
