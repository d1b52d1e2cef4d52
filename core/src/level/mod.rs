//! Levels: what may be asked for, and what comes of it. [`anneal`] designs them, and [`pack`] gathers them.

mod anneal;
mod draft;
mod pack;
mod repeats;
mod taste;

pub use self::pack::{Pack, PackError, PackSpec};
use crate::{Board, BoardError, Generator, Solution, ThrowLimit, rate};

/// A level's difficulty is within this many bits of the one asked for.
const TOLERANCE: f64 = 0.5;

/// A level has this many throws if neither they nor a difficulty are asked for.
const DEFAULT_THROWS: u32 = 8;

/// A small board has only a few levels that are to [`taste`]. So that each of its other levels has a seed too, one
/// design in this many does without taste.
const DESIGNS_PER_PLAIN_ONE: usize = 1000;

/// The level that is wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LevelSpec {
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// The length of the shortest route. Without it, [`length`](Self::length) chooses one.
    pub throws: Option<ThrowLimit>,
    /// The number of blocks. Default: those that the route breaks, and some decoys.
    pub blocks: Option<usize>,
    /// Whether there must be only one shortest route. Default: no.
    pub unique: bool,
    /// Another seed gives another level. Default: 0.
    pub seed: u64,
    /// The level's [difficulty](crate::rate) is within half a bit of this. Default: any.
    pub difficulty: Option<f64>,
}

// A difficulty that is not a number is refused, so every usable spec equals itself.
impl Eq for LevelSpec {}

/// A board, and its answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Level {
    /// The board.
    pub board: Board,
    /// What [`solve`](crate::solve) gives for it, with the level's throws as the limit. It has the
    /// difficulty too, unless the design was stopped while rating it.
    pub solution: Solution,
    /// The seed that gave it.
    pub seed: u64,
}

/// Why there is no level.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LevelError {
    /// No board has this size.
    #[error(transparent)]
    Size(#[from] BoardError),
    /// Every throw but the last breaks a block.
    #[error("a route of {throws} throws breaks {} blocks, so {blocks} are too few", .throws - 1)]
    TooFewBlocks {
        /// The throws wanted.
        throws: u32,
        /// The blocks wanted.
        blocks: usize,
    },
    /// The blocks leave no room for the start, the goal and a first slide.
    #[error("this level needs {needed} squares, but the board has {squares}")]
    TooSmall {
        /// The squares that the level needs.
        needed: usize,
        /// Width times height.
        squares: usize,
    },
    /// The difficulty is not a number from 0 up.
    #[error("a difficulty must be a number of bits, from 0 up")]
    BadDifficulty,
    /// Each throw but the last adds at most two bits, or one on a board of a single row or column.
    #[error("the difficulty is out of reach: with {throws} throws on this board, it is at most {bits} bits")]
    TooHard {
        /// The throws wanted.
        throws: u32,
        /// The greatest difficulty with that many.
        bits: u32,
    },
    /// The design was stopped before any draft met the spec.
    #[error("the nearest had {throws} of the {wanted} throws{}", if .throws == .wanted { ", but several shortest routes or another difficulty" } else { "" })]
    Stopped {
        /// The longest shortest route of any draft.
        throws: u32,
        /// The throws wanted.
        wanted: u32,
    },
    /// The design was stopped while it was improving a draft that met the spec. That draft is not given out,
    /// because the level would then depend on the machine's speed.
    #[error("a level that fits had been found, but was still being polished")]
    Unpolished,
}

impl Level {
    /// Puts a level together from its parts.
    pub fn new(board: Board, solution: Solution, seed: u64) -> Self {
        Self { board, solution, seed }
    }
}

impl LevelSpec {
    /// A level of this size whose shortest route has exactly `throws` throws, if those are given.
    pub fn new(width: usize, height: usize, throws: impl Into<Option<ThrowLimit>>) -> Self {
        Self { width, height, throws: throws.into(), blocks: None, unique: false, seed: 0, difficulty: None }
    }

    /// The length that the level will have. If `throws` is not given, that is 8, or with a difficulty about two
    /// more than its bits, as far as the board and its blocks allow.
    pub fn length(&self) -> ThrowLimit {
        self.throws.unwrap_or_else(|| {
            let with = |throws| Self { throws: Some(throws), ..*self };
            let Some(bits) = with(ThrowLimit::MAX).aim() else { return ThrowLimit::nearest(DEFAULT_THROWS) };
            let has_room = |&throws: &ThrowLimit| {
                !matches!(
                    with(throws).check(),
                    Err(LevelError::TooFewBlocks { .. } | LevelError::TooSmall { .. })
                )
            };
            (1..=bits as u32 + 2)
                .rev()
                .map(ThrowLimit::nearest)
                .find(has_room)
                .unwrap_or(ThrowLimit::nearest(1))
        })
    }

    /// Gives the number of blocks, unless the level is plainly impossible.
    pub fn check(&self) -> Result<usize, LevelError> {
        Board::check_size(self.width, self.height)?;
        let squares = self.width * self.height;
        let throws = self.length().get();
        let broken = throws as usize - 1;
        // On a large board, decoys everywhere would open more shortcuts than the design can close.
        let decoys = (squares.saturating_sub(broken + 3) * 9 / 50).min(2 * broken + self.width + self.height);
        let blocks = self.blocks.unwrap_or(broken + decoys);
        let needed = blocks.saturating_add(if broken == 0 { 2 } else { 3 });
        if blocks < broken {
            Err(LevelError::TooFewBlocks { throws, blocks })
        } else if needed > squares {
            Err(LevelError::TooSmall { needed, squares })
        } else if self.difficulty.is_some_and(|bits| !bits.is_finite() || bits < 0.0) {
            Err(LevelError::BadDifficulty)
        } else if self.difficulty.is_some_and(|bits| bits > f64::from(self.max_bits()) + TOLERANCE) {
            Err(LevelError::TooHard { throws, bits: self.max_bits() })
        } else {
            Ok(blocks)
        }
    }

    /// The source of all the design's choices. The size and the length are mixed into the seed, so that one seed's
    /// levels of different lengths look unrelated.
    fn dice(&self) -> Generator {
        let salt = (self.width * 65 + self.height) as u64 * 65 + u64::from(self.length().get());
        Generator::new(Generator::new(self.seed).next_bits() ^ salt)
    }

    /// Whether there are so few levels to taste that a pack may use them up.
    fn is_small(&self) -> bool {
        self.check().is_ok_and(|blocks| self.width * self.height <= 36 || blocks <= 5)
    }

    /// Whether the design does without taste. A tiny board has too few levels to choose among.
    fn is_plain(&self) -> bool {
        self.width * self.height < 16 || self.is_small() && self.dice().number(1..=DESIGNS_PER_PLAIN_ONE) == 1
    }

    fn max_bits(&self) -> u32 {
        (self.length().get() - 1) * if self.width.min(self.height) == 1 { 1 } else { 2 }
    }

    /// The design aims at the nearest half bit, and lands within a quarter of that. So asking for a
    /// level's own difficulty, with its seed, gives that level back. A guess between two throws is
    /// already a whole bit, so below that the aim is 0 or 1.
    fn aim(&self) -> Option<f64> {
        let aim = |bits: f64| if bits < 1.0 { bits.round() } else { (2.0 * bits).round() / 2.0 };
        self.difficulty.map(|bits| aim(bits).min(self.max_bits().into()))
    }

    /// Whether a level may have this difficulty. A design that has stopped being choosy may miss its aim.
    fn accepts(&self, bits: f64, is_choosy: bool) -> bool {
        let is_on_aim = self.aim().is_none_or(|aim| (bits - aim).abs() < TOLERANCE / 2.0);
        is_on_aim || !is_choosy && self.difficulty.is_some_and(|wanted| (bits - wanted).abs() <= TOLERANCE)
    }
}

/// Designs and rates the level that `spec` asks for. Within one release, a spec always gives the same level.
///
/// Some specs have no level, so this goes on until `stop` says so. It asks every few microseconds.
pub fn design_level(spec: &LevelSpec, stop: &mut dyn FnMut() -> bool) -> Result<Level, LevelError> {
    let throws = spec.length();
    let mut level = anneal::design(&LevelSpec { throws: Some(throws), ..*spec }, stop)?;
    level.solution.difficulty = level.solution.difficulty.or_else(|| rate(&level.board, throws, stop));
    Ok(level)
}
