//! What a search finds out about a board.

use crate::Direction;

/// The answer for one board.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// A shortest route.
    Solved(Vec<Direction>),
    /// No route keeps within the limit.
    NoRoute {
        /// No route is shorter than this, which is above the limit.
        lower_bound: u32,
        /// No limit would help. `false` means only that this was not shown.
        proven_unreachable: bool,
    },
    /// The search was stopped first.
    Undecided {
        /// No route is shorter than this.
        lower_bound: u32,
    },
}

impl Outcome {
    /// The name of each kind of outcome, in JSON output and in metrics.
    #[doc(hidden)]
    pub const NAMES: [&str; 3] = ["solved", "no_route", "undecided"];

    /// The index of this kind of outcome in [`NAMES`](Self::NAMES).
    #[doc(hidden)]
    #[inline]
    pub fn index(&self) -> usize {
        match self {
            Self::Solved(_) => 0,
            Self::NoRoute { .. } => 1,
            Self::Undecided { .. } => 2,
        }
    }
}

/// An answer, and the work that it took.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// The answer.
    pub outcome: Outcome,
    /// The positions that the search visited. The count may change between releases.
    pub nodes: u64,
    /// The number of shortest routes, up to the most asked for, if they were counted.
    pub shortest_routes: Option<u32>,
    /// The board's [difficulty](crate::rate) in bits, if it was rated.
    pub difficulty: Option<f64>,
}

// A difficulty is always a number.
impl Eq for Solution {}

impl Solution {
    /// Pairs an answer with its work.
    pub fn new(outcome: Outcome, nodes: u64) -> Self {
        Self { outcome, nodes, shortest_routes: None, difficulty: None }
    }

    /// A shortest route, if one was found.
    pub fn route(&self) -> Option<&[Direction]> {
        match &self.outcome {
            Outcome::Solved(route) => Some(route),
            Outcome::NoRoute { .. } | Outcome::Undecided { .. } => None,
        }
    }

    /// The fewest throws, if a route was found.
    pub fn throws(&self) -> Option<u32> {
        self.route().map(|route| route.len() as u32)
    }

    /// No route is shorter than this.
    pub fn lower_bound(&self) -> u32 {
        match &self.outcome {
            Outcome::Solved(route) => route.len() as u32,
            Outcome::NoRoute { lower_bound, .. } | Outcome::Undecided { lower_bound } => *lower_bound,
        }
    }

    /// Whether it was shown that no limit would help.
    pub fn proven_unreachable(&self) -> bool {
        matches!(self.outcome, Outcome::NoRoute { proven_unreachable: true, .. })
    }
}
