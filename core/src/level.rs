//! Designs levels by simulated annealing: change a board a little, solve it, and mostly keep the
//! change if the shortest route came nearer to the length wanted.
//!
//! Only whole numbers and counted work steer it, so a request gives the same level on any machine.

use crate::{Board, BoardError, Generator, Solution, Square, Step, ThrowLimit};
use crate::{count_routes, replay, solve_until};

/// What a throw adds to a draft's score. A change that loses `n` points is kept once in `2^n` times.
const THROW_POINTS: u32 = 12;

/// Each other shortest route costs a point, up to this many. The route cannot grow until all of them
/// are closed, so this helps even where they are allowed.
const MOST_RIVALS: u32 = 4;

/// What a square of four blocks costs. Without this, long levels turn into one wall to dig through.
const CLUMP_POINTS: u32 = 3;

/// After this many changes, clumps cost nothing: a plain level is better than none.
const CHOOSY_CHANGES: u64 = 40_000;

/// A draft whose search polls more often than this is passed over, which also keeps levels quick to
/// solve for whoever asks for a hint.
const MOST_POLLS: u32 = 2;

/// After this many changes for each throw without a new best score, the design starts afresh.
const PATIENCE: u32 = 800;

/// A change is searched this many throws beyond the present route, since hardly any gains more.
const STRIDE: u32 = 10;

/// The level that is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

/// A board, and its answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Level {
    /// The board.
    pub board: Board,
    /// What [`solve`](crate::solve) gives for it, with the level's throws as the limit.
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
    /// The design was stopped first.
    #[error("the nearest had {throws} of the {wanted} throws{}", if .throws == .wanted { ", but several shortest routes" } else { "" })]
    Stopped {
        /// The longest shortest route of any draft.
        throws: u32,
        /// The throws wanted.
        wanted: u32,
    },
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
        Self { width, height, throws, blocks: None, unique: false, seed: 0 }
    }

    /// Gives the number of blocks, unless the level is plainly impossible.
    pub fn check(&self) -> Result<usize, LevelError> {
        Board::check_size(self.width, self.height)?;
        let (squares, throws) = (self.width * self.height, self.throws.get());
        let broken = throws as usize - 1;
        // On a large board, decoys everywhere would open more shortcuts than the design can close.
        let decoys = (squares.saturating_sub(broken + 3) * 9 / 50).min(2 * broken + self.width + self.height);
        let blocks = self.blocks.unwrap_or(broken + decoys);
        let needed = blocks.saturating_add(if broken == 0 { 2 } else { 3 });
        if blocks < broken {
            Err(LevelError::TooFewBlocks { throws, blocks })
        } else if needed > squares {
            Err(LevelError::TooSmall { needed, squares })
        } else {
            Ok(blocks)
        }
    }
}

/// Designs the level that `spec` asks for. Within one release, a spec always gives the same level.
///
/// Some specs have no level, so this goes on until `stop` says so. It asks every few microseconds.
pub fn design_level(spec: &LevelSpec, stop: &mut dyn FnMut() -> bool) -> Result<Level, LevelError> {
    let (blocks, wanted) = (spec.check()?, spec.throws.get());
    // The rest of the spec is mixed in, so that one seed's levels of different lengths look unrelated.
    let salt = (spec.width * 65 + spec.height) as u64 * 65 + u64::from(wanted);
    let mut dice = Generator::new(Generator::new(spec.seed).next_bits() ^ salt);
    let (mut nearest, mut changes) = (0, 0);
    loop {
        let board = scatter(spec, blocks, &mut dice)?;
        let mut draft = Draft { clumps: count_clumps(&board), board, route: Vec::new(), score: 0 };
        let (mut best, mut idle) = (0, 0);
        while idle < PATIENCE * wanted {
            if stop() {
                return Err(LevelError::Stopped { throws: nearest, wanted });
            }
            (idle, changes) = (idle + 1, changes + 1);
            let Some(board) = draft.changed(&mut dice) else { continue };
            let limit = ThrowLimit::new(wanted.min(draft.route.len() as u32 + STRIDE)).unwrap_or(spec.throws);
            let clumps = if changes < CHOOSY_CHANGES { count_clumps(&board) } else { draft.clumps };
            let allowance = CLUMP_POINTS * draft.clumps + dice.next_bits().trailing_zeros();
            let least_score = (draft.score + CLUMP_POINTS * clumps).saturating_sub(allowance);
            let Some((solution, rivals)) = examine(&board, limit, least_score) else { continue };
            let throws = solution.throws().unwrap_or(0);
            if throws == wanted && (rivals == 0 || !spec.unique) {
                return Ok(Level { board, solution });
            }
            let score = score(throws, rivals);
            let route = replay(&board, solution.route().unwrap_or_default(), spec.throws).steps;
            draft = Draft { board, route, score, clumps };
            nearest = nearest.max(throws);
            if score > best {
                (best, idle) = (score, 0);
            }
        }
    }
}

fn score(throws: u32, rivals: u32) -> u32 {
    if throws == 0 { 0 } else { THROW_POINTS * throws + MOST_RIVALS - rivals }
}

fn count_clumps(board: &Board) -> u32 {
    let rows = board.cells().chunks(board.width());
    let pairs =
        rows.clone().zip(rows.skip(1)).flat_map(|(upper, lower)| upper.windows(2).zip(lower.windows(2)));
    pairs.map(|(upper, lower)| u32::from((upper == b"11") & (lower == b"11"))).sum()
}

/// A board's answer and its number of other shortest routes, if it scores at least `least_score`.
fn examine(board: &Board, limit: ThrowLimit, least_score: u32) -> Option<(Solution, u32)> {
    let mut polls = 0..MOST_POLLS;
    let stop = &mut || polls.next().is_none();
    let solution = solve_until(board, limit, stop);
    let throws = solution.throws().unwrap_or(0);
    let rivals_allowed = score(throws, 0).checked_sub(least_score)?;
    let rivals = match ThrowLimit::new(throws) {
        Ok(throws) => count_routes(board, throws, 1 + MOST_RIVALS.min(rivals_allowed + 1), stop)? - 1,
        Err(_) => 0,
    };
    (rivals <= rivals_allowed).then_some((solution, rivals))
}

/// A random board with exactly this many blocks.
fn scatter(spec: &LevelSpec, blocks: usize, dice: &mut Generator) -> Result<Board, BoardError> {
    let mut cells = [b"23".to_vec(), vec![b'1'; blocks]].concat();
    cells.resize(spec.width * spec.height, b'0');
    for index in 1..cells.len() {
        cells.swap(index, dice.number(0..=index));
    }
    Board::new(spec.width, spec.height, cells)
}

struct Draft {
    board: Board,
    /// A shortest route, or nothing.
    route: Vec<Step>,
    score: u32,
    clumps: u32,
}

impl Draft {
    /// The board with a cell or two moved. Cells only swap, so the number of blocks stays.
    fn changed(&self, dice: &mut Generator) -> Option<Board> {
        let (board, start, goal) = (&self.board, self.board.start(), self.board.goal());
        let mut cells = board.cells().to_vec();
        let mut swap = |one: Square, other: Square| {
            let [one, other] = [one, other].map(|square| square.row * board.width() + square.column);
            cells.swap(one, other);
        };
        match dice.number(0..=31) {
            _ if self.route.is_empty() => {
                swap(start, self.anywhere(dice));
                swap(goal, self.anywhere(dice));
            }
            0..2 => swap(start, self.anywhere(dice)),
            2 => swap(goal, self.anywhere(dice)),
            3 => swap(self.a_block(dice)?, self.anywhere(dice)),
            // A block far from the route seldom matters, so most changes bring one to a stop.
            _ => {
                let stop = self.route[dice.number(0..=self.route.len() - 1)].stop;
                swap(self.a_block(dice)?, self.near(stop, dice));
            }
        }
        Board::new(board.width(), board.height(), cells).ok().filter(|changed| changed != board)
    }

    fn anywhere(&self, dice: &mut Generator) -> Square {
        Square {
            row: dice.number(0..=self.board.height() - 1),
            column: dice.number(0..=self.board.width() - 1),
        }
    }

    fn near(&self, square: Square, dice: &mut Generator) -> Square {
        let mut near = |at: usize, side: usize| dice.number(at.saturating_sub(2)..=(at + 2).min(side - 1));
        Square { row: near(square.row, self.board.height()), column: near(square.column, self.board.width()) }
    }

    fn a_block(&self, dice: &mut Generator) -> Option<Square> {
        (0..self.board.cells().len())
            .map(|_| self.anywhere(dice))
            .find(|&square| self.board.has_block(square))
    }
}
