//! Which of the slow lane's seated searches are running at this moment.

use std::collections::VecDeque;

use crate::caller::Caller;

/// A search that is under way.
pub(super) type SearchId = u64;

pub(super) struct Cores {
    pub(super) count: usize,
    running: Vec<(SearchId, Caller)>,
    waiting: VecDeque<(SearchId, Caller)>,
}

impl Cores {
    pub(super) fn new(count: usize) -> Self {
        Self { count, running: Vec::new(), waiting: VecDeque::new() }
    }

    /// Puts a search at the end of the line. If it was running, it gives up its core.
    pub(super) fn line_up(&mut self, id: SearchId, caller: Caller) {
        self.leave(id);
        self.waiting.push_back((id, caller));
    }

    pub(super) fn leave(&mut self, id: SearchId) {
        self.running.retain(|&(other, _)| other != id);
        self.waiting.retain(|&(other, _)| other != id);
    }

    pub(super) fn is_running(&self, id: SearchId) -> bool {
        self.running.iter().any(|&(other, _)| other == id)
    }

    /// Gives a free core to the first search in line among the callers that have the fewest cores.
    pub(super) fn start_next(&mut self) -> Option<SearchId> {
        if self.running.len() == self.count {
            return None;
        }
        let cores_of = |caller| self.running.iter().filter(|&&(_, other)| other == caller).count();
        let next = (0..self.waiting.len()).min_by_key(|&index| cores_of(self.waiting[index].1))?;
        let (id, caller) = self.waiting.remove(next)?;
        self.running.push((id, caller));
        // The caller has had its turn, so its other searches go behind everyone else's.
        self.waiting.make_contiguous().sort_by_key(|&(_, other)| other == caller);
        Some(id)
    }
}
