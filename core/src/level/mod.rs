//! Levels: what may be asked for, and what comes of it. [`anneal`] designs them.

mod anneal;
mod draft;
mod taste;

pub(crate) use self::anneal::design;
use crate::{Board, BoardError, Solution, ThrowLimit};

/// A level's difficulty is within this many bits of the one asked for.
const TOLERANCE: f64 = 0.5;

/// A level has this many throws if neither they nor a difficulty are asked for.
const DEFAULT_THROWS: u32 = 8;

/// The level that is wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LevelSpec {
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// The length of the shortest route.
    pub throws: ThrowLimit,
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
    /// difficulty too, if one was asked for.
    pub solution: Solution,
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
    /// The design was stopped first.
    #[error("the nearest had {throws} of the {wanted} throws{}", if .throws == .wanted { ", but was not finished" } else { "" })]
    Stopped {
        /// The longest shortest route of any draft.
        throws: u32,
        /// The throws wanted.
        wanted: u32,
    },
}

/// A plain seed has all of these bits set, and is too large to be typed by hand or to be a date.
const PLAIN_SEED_BITS: u64 = 7;
const FIRST_PLAIN_SEED: u64 = 1 << 25;

/// A [`LevelError`] that also tells why a design that was stopped at its full length had not ended.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.cause())]
pub struct DesignError {
    /// What went wrong.
    pub error: LevelError,
    has_valid_draft: bool,
}

impl DesignError {
    fn cause(&self) -> String {
        match self.error {
            _ if self.has_valid_draft => {
                "a level that fits had been found, but was still being polished".to_owned()
            }
            LevelError::Stopped { throws, wanted } if throws == wanted => {
                format!(
                    "the nearest had all {wanted} throws, but several shortest routes or another difficulty"
                )
            }
            _ => self.error.to_string(),
        }
    }
}

impl From<LevelError> for DesignError {
    fn from(error: LevelError) -> Self {
        Self { error, has_valid_draft: false }
    }
}

impl Level {
    #[doc(hidden)]
    pub fn new(board: Board, solution: Solution) -> Self {
        Self { board, solution }
    }
}

impl LevelSpec {
    /// A level of this size whose shortest route has exactly `throws` throws.
    pub fn new(width: usize, height: usize, throws: ThrowLimit) -> Self {
        Self { width, height, throws, blocks: None, unique: false, seed: 0, difficulty: None }
    }

    /// Gives the number of blocks, unless the level is plainly impossible.
    pub fn check(&self) -> Result<usize, LevelError> {
        Board::check_size(self.width, self.height)?;
        let squares = self.width * self.height;
        let throws = self.throws.get();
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

    /// Sets [`throws`](Self::throws) to a length that suits the difficulty: about two more than its
    /// bits, or as many as the board and its blocks allow.
    pub fn choose_throws(&mut self) {
        self.throws = ThrowLimit::MAX;
        let comfortable = (self.aim().unwrap_or_default() as u32).saturating_add(2);
        for throws in (1..=comfortable.min(ThrowLimit::MAX.get())).rev() {
            self.throws = ThrowLimit::new(throws).unwrap_or(self.throws);
            if !matches!(self.check(), Err(LevelError::TooFewBlocks { .. } | LevelError::TooSmall { .. })) {
                break;
            }
        }
    }

    /// Sets the `throws` that were asked for. Without any, it chooses them for the difficulty, so set that first.
    #[doc(hidden)]
    pub fn set_throws(&mut self, throws: Option<ThrowLimit>) {
        match (throws, self.difficulty) {
            (Some(throws), _) => self.throws = throws,
            (None, Some(_)) => self.choose_throws(),
            (None, None) => self.throws = ThrowLimit::new(DEFAULT_THROWS).unwrap_or_default(),
        }
    }

    /// Changes the seed to a plain one, with which a small board is designed without taste. Such a board has
    /// few tasteful levels, so `curling level` turns to plain seeds when its designs repeat.
    #[doc(hidden)]
    pub fn make_seed_plain(&mut self) {
        self.seed = self.seed.max(FIRST_PLAIN_SEED) | PLAIN_SEED_BITS;
    }

    /// A tiny board has too few levels to choose among, whatever its seed.
    fn wants_taste(&self, blocks: usize) -> bool {
        let squares = self.width * self.height;
        let is_small = squares <= 36 || blocks <= 5;
        let is_plain_seed = self.seed >= FIRST_PLAIN_SEED && self.seed & PLAIN_SEED_BITS == PLAIN_SEED_BITS;
        squares >= 16 && !(is_small && is_plain_seed)
    }

    fn max_bits(&self) -> u32 {
        (self.throws.get() - 1) * if self.width.min(self.height) == 1 { 1 } else { 2 }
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

/// Designs the level that `spec` asks for. Within one release, a spec always gives the same level.
///
/// Some specs have no level, so this goes on until `stop` says so. It asks every few microseconds.
pub fn design_level(spec: &LevelSpec, stop: &mut dyn FnMut() -> bool) -> Result<Level, LevelError> {
    design(spec, stop).map_err(|failure| failure.error)
}
