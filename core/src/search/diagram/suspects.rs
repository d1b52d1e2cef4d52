//! What the paths to a node have done to the blocks that were lately misused.

use super::graph::{Edge, INDICES, Index, ROW};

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
    on: Vec<Set>,
    /// Those on or before each index in its row and its column, so that a difference is a stretch.
    up_to: Vec<[Set; 2]>,
}

impl Suspects {
    /// Takes as many of the last `blocks` as a set holds.
    pub(super) fn new(blocks: &[Index]) -> Self {
        let mut suspects = Self { on: vec![0; INDICES], up_to: vec![[0; 2]; INDICES] };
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

    /// The history after `edge`, unless it crosses a suspect that stands or hits one that is gone.
    pub(super) fn after(&self, history: History, edge: Edge) -> Option<History> {
        let (from, last) = (usize::from(edge.from), usize::from(edge.last));
        let axis = usize::from(edge.stride() == ROW);
        let hit = self.on[last];
        let crossed = (self.up_to[from][axis] ^ self.up_to[last][axis]) & !hit;
        (crossed & !history.perhaps_gone == 0 && hit & history.surely_gone == 0).then_some(History {
            perhaps_gone: history.perhaps_gone | hit,
            surely_gone: history.surely_gone | crossed | hit,
        })
    }
}
