//! The limit on throws, and which one applies if none is given.

use std::{fmt, str::FromStr};

/// The most throws that a route may take: 1 to 64, and 10 by default, as in the contest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThrowLimit(u32);

/// A limit that is not a number from 1 to 64.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a limit must be 1 to {} throws", ThrowLimit::MAX)]
#[non_exhaustive]
pub struct LimitError;

impl ThrowLimit {
    /// The highest limit.
    pub const MAX: Self = Self(64);

    /// Checks that `throws` is 1 to 64.
    pub fn new(throws: u32) -> Result<Self, LimitError> {
        if (1..=Self::MAX.0).contains(&throws) { Ok(Self(throws)) } else { Err(LimitError) }
    }

    /// The limit that is nearest to `throws`.
    pub(crate) fn nearest(throws: u32) -> Self {
        Self(throws.clamp(1, Self::MAX.0))
    }

    /// The number of throws.
    pub const fn get(self) -> u32 {
        self.0
    }
}

impl Default for ThrowLimit {
    fn default() -> Self {
        Self(10)
    }
}

impl fmt::Display for ThrowLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for ThrowLimit {
    type Err = LimitError;

    fn from_str(text: &str) -> Result<Self, LimitError> {
        Self::new(text.parse().map_err(|_| LimitError)?)
    }
}

/// What a question is about, which decides its limit if none is given.
///
/// Ten throws is the contest's rule, so it binds only the contest's question. Many boards that have no route in
/// ten throws can be won in more. Everything else therefore has no limit, which means [`ThrowLimit::MAX`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The answer for a board of a judge file.
    JudgeFile,
    /// The answer in `Solve`, `SolveBatch` or `SolveBatches`.
    SolveCall,
    /// A player's throws or a hint, whatever the board came from.
    Game,
    /// The answer for a board that is data: a JSON object, a row of a table, or a value in Python.
    Record,
}

impl Subject {
    /// The limit that applies. One that is `given` always wins.
    pub fn limit(self, given: Option<ThrowLimit>) -> ThrowLimit {
        given.unwrap_or(match self {
            Self::JudgeFile | Self::SolveCall => ThrowLimit::default(),
            Self::Game | Self::Record => ThrowLimit::MAX,
        })
    }
}
