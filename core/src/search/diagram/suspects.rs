//! The blocks that were lately misused, and what the paths through a node do to them.
//!
//! A split makes every path true to one block. These rules use up to 64 without splitting, by keeping only what
//! holds on *all* paths to a node, and on all paths from it. A real route comes by one of the former and leaves by
//! one of the latter. So what holds on all of them holds on it, and none of its throws is dropped.

use super::graph::{INDICES, Index, ROW, Throw};

/// A set of suspects. Bit 0 is the latest.
type Set = u64;

/// The suspects that one throw crosses, and the one that it hits.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    crossed: Set,
    hit: Set,
}

/// The suspects that some path to a node has broken, and those that every path has.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct History {
    perhaps_gone: Set,
    surely_gone: Set,
}

impl History {
    /// Joining this to a history changes nothing.
    pub(super) const OF_NO_PATH: Self = Self { perhaps_gone: 0, surely_gone: Set::MAX };

    /// This rules nothing out.
    pub(super) const UNKNOWN: Self = Self { perhaps_gone: Set::MAX, surely_gone: 0 };

    pub(super) fn latest_is_gone(self) -> bool {
        self.surely_gone & 1 == 1
    }

    pub(super) fn join(&mut self, other: Self) {
        self.perhaps_gone |= other.perhaps_gone;
        self.surely_gone &= other.surely_gone;
    }

    /// Whether a throw crosses no suspect that stands, and hits none that is gone.
    ///
    /// ```text
    /// S . a . b     No path to `S` has broken `a`, so the throw that crosses it to hit `b` is
    ///               dropped. If instead every path had broken `a`, the throw that hits it would be.
    /// ```
    #[inline]
    pub(super) fn allows(self, Contact { crossed, hit }: Contact) -> bool {
        crossed & !self.perhaps_gone | hit & self.surely_gone == 0
    }

    #[inline]
    pub(super) fn after(self, Contact { crossed, hit }: Contact) -> Self {
        Self { perhaps_gone: self.perhaps_gone | hit, surely_gone: self.surely_gone | crossed | hit }
    }

    /// Whether this past can lead to that `future`.
    ///
    /// ```text
    /// # . . b . S     Every path from the left of `b` to the goal stops in front of `b`. So the
    /// . . . . . .     throw that breaks `b` is dropped at once, although other paths to the same
    /// . . G . . .     node may leave `b` standing.
    /// ```
    #[inline]
    pub(super) fn fits(self, future: Future) -> bool {
        self.allows(Contact { crossed: future.needs_gone, hit: future.needs_standing })
    }
}

/// The suspects that every path from a node needs gone, because it crosses them without hitting them first. And those
/// that every path needs standing, because it hits them.
#[derive(Clone, Copy, Default)]
pub(super) struct Future {
    needs_gone: Set,
    needs_standing: Set,
}

impl Future {
    /// Joining this to a future changes nothing.
    pub(super) const OF_NO_PATH: Self = Self { needs_gone: Set::MAX, needs_standing: Set::MAX };

    pub(super) fn join(&mut self, other: Self) {
        self.needs_gone &= other.needs_gone;
        self.needs_standing &= other.needs_standing;
    }

    #[inline]
    pub(super) fn before(self, Contact { crossed, hit }: Contact) -> Self {
        Self { needs_gone: crossed | self.needs_gone & !hit, needs_standing: self.needs_standing | hit }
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

    #[inline]
    pub(super) fn met_by(&self, throw: Throw) -> Contact {
        let from = usize::from(throw.from) % INDICES;
        let last = usize::from(throw.last) % INDICES;
        let axis = usize::from(throw.is_vertical());
        let hit = self.on[last];
        Contact { crossed: (self.up_to[from][axis] ^ self.up_to[last][axis]) & !hit, hit }
    }
}
