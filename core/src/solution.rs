//! What a search finds out about a board.

use crate::{Direction, Square};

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
    /// Its name in JSON output and in Python.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Solved(_) => "solved",
            Self::NoRoute { .. } => "no_route",
            Self::Undecided { .. } => "undecided",
        }
    }
}

/// What one throw is worth. Values look as far as 64 throws, whatever the limit of the answer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThrowValue {
    /// The game can be won with it.
    Wins {
        /// The fewest throws that win, this one included.
        throws: u32,
    },
    /// After it, no number of throws can win.
    DeadEnd,
    /// It goes into a block that touches the stone.
    Blocked,
    /// It sends the stone off the board.
    OffBoard,
    /// The work that it was allowed ran out, or it cannot win within 64 throws but may in more.
    Unknown {
        /// No route that starts with it is shorter than this.
        lower_bound: u32,
    },
}

impl ThrowValue {
    /// Its name in JSON output and in Python.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wins { .. } => "wins",
            Self::DeadEnd => "dead_end",
            Self::Blocked => "blocked",
            Self::OffBoard => "off_board",
            Self::Unknown { .. } => "unknown",
        }
    }

    /// The fewest throws that win with this one, if it wins.
    pub fn throws(self) -> Option<u32> {
        if let Self::Wins { throws } = self { Some(throws) } else { None }
    }

    /// No route that starts with this throw is shorter. It is 0 for a throw that can never win.
    pub fn lower_bound(self) -> u32 {
        match self {
            Self::Wins { throws: lower_bound } | Self::Unknown { lower_bound } => lower_bound,
            Self::DeadEnd | Self::Blocked | Self::OffBoard => 0,
        }
    }
}

/// The squares on which a throw can end, within the limit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stops {
    /// Row after row. Some real throws end on each of them.
    pub squares: Vec<Square>,
    /// The work that was allowed ran out, so some squares may be missing.
    pub may_be_more: bool,
}

impl Stops {
    /// Puts the stops together from their parts.
    pub fn new(squares: Vec<Square>, may_be_more: bool) -> Self {
        Self { squares, may_be_more }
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
    /// The value of each throw, in the order of [`Direction::ALL`], if the board was explained.
    pub throw_values: Option<[ThrowValue; 4]>,
    /// Where the stone can stop, if that was asked for and there is no route.
    pub stops: Option<Box<Stops>>,
}

// A difficulty is always a number.
impl Eq for Solution {}

impl Solution {
    /// Pairs an answer with its work.
    pub fn new(outcome: Outcome, nodes: u64) -> Self {
        Self { outcome, nodes, shortest_routes: None, difficulty: None, throw_values: None, stops: None }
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
