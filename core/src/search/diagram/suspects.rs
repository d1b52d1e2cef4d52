//! The blocks that were lately misused, and what the paths to a node have done to them.
//!
//! A split makes every path true to one block. These rules use up to 64 without splitting, by
//! keeping only what holds on *all* paths to a node. A real route is one of those paths, so what holds
//! on all of them holds on it, and none of its throws is dropped.

use super::graph::{INDICES, Index, ROW, Throw};

/// A set of suspects. Bit 0 is the latest.
type Set = u64;

/// The suspects that some path to a node has broken, and those that every path has.
#[derive(Clone, Copy, Default)]
pub(super) struct History {
    perhaps_gone: Set,
    surely_gone: Set,
}

impl History {
    pub(super) fn latest_is_gone(self) -> bool {
        self.surely_gone & 1 == 1
    }

    pub(super) fn join(&mut self, other: Self) {
        self.perhaps_gone |= other.perhaps_gone;
        self.surely_gone &= other.surely_gone;
    }
}

/// Where the suspects stand.
pub(super) struct Suspects {
    on: Box<[Set; INDICES]>,
    /// Those on or before each square in its row and its column, so that a difference is a stretch.
    up_to: Box<[[Set; 2]; INDICES]>,
}

impl Suspects {
    /// Takes as many of the last `blocks` as a set holds.
    pub(super) fn new(blocks: &[Index]) -> Self {
        let mut suspects = Self { on: bytemuck::zeroed_box(), up_to: bytemuck::zeroed_box() };
        for (bit, &block) in (0..Set::BITS).zip(blocks.iter().rev()) {
            suspects.on[usize::from(block)] = 1 << bit;
            for index in block..(block / ROW + 1) * ROW {
                suspects.up_to[usize::from(index)][0] |= 1 << bit;
            }
            for index in (usize::from(block)..INDICES).step_by(ROW.into()) {
                suspects.up_to[index][1] |= 1 << bit;
            }
        }
        suspects
    }

    /// The history after `throw`, unless it crosses a suspect that stands or hits one that is gone.
    ///
    /// ```text
    /// S . a . b     No path to `S` has broken `a`, so the throw that crosses it to hit `b` is
    ///               dropped. If instead every path had broken `a`, the throw that hits it would be.
    /// ```
    #[inline]
    pub(super) fn after(&self, history: History, throw: Throw) -> Option<History> {
        let (crossed, hit) = self.met_by(throw);
        (crossed & !history.perhaps_gone | hit & history.surely_gone == 0).then_some(History {
            perhaps_gone: history.perhaps_gone | hit,
            surely_gone: history.surely_gone | crossed | hit,
        })
    }

    /// The suspects that a throw crosses, and the one that it hits.
    #[inline]
    fn met_by(&self, throw: Throw) -> (Set, Set) {
        let from = usize::from(throw.from) % INDICES;
        let last = usize::from(throw.last) % INDICES;
        let axis = usize::from(throw.is_vertical());
        let hit = self.on[last];
        ((self.up_to[from][axis] ^ self.up_to[last][axis]) & !hit, hit)
    }
}
