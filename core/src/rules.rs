//! The rules of the game, applied square by square to a given route.

use crate::{Board, Direction, Square, ThrowLimit};

/// What one legal throw did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// Where the stone came to rest.
    pub stop: Square,
    /// The block that it broke. The winning throw breaks none.
    pub broken: Option<Square>,
}

/// How a route ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The last throw reaches the goal.
    Wins,
    /// A throw goes into a block that touches the stone.
    Blocked,
    /// A throw sends the stone off the board.
    OffBoard,
    /// The route goes on after the last throw that the limit allows.
    OverLimit,
    /// Every throw is legal, but the stone is not on the goal.
    EndsShort,
    /// The route goes on after reaching the goal.
    ThrowsAfterGoal,
}

impl Verdict {
    /// Its name in JSON output and in Python.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wins => "wins",
            Self::Blocked => "blocked",
            Self::OffBoard => "off_board",
            Self::OverLimit => "over_limit",
            Self::EndsShort => "ends_short",
            Self::ThrowsAfterGoal => "throws_after_goal",
        }
    }
}

/// A route played out on a board.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replay {
    /// How the route ends.
    pub verdict: Verdict,
    /// One step for each legal throw before the verdict.
    pub steps: Vec<Step>,
    /// The verdict is [`Verdict::OverLimit`], and the route would win if there were no limit.
    pub wins_beyond_limit: bool,
}

impl Replay {
    /// A replay that does not win beyond its limit.
    pub fn new(verdict: Verdict, steps: Vec<Step>) -> Self {
        Self { verdict, steps, wins_beyond_limit: false }
    }

    /// The `board` that was played, as it stands after the steps, with the stone as its start.
    /// There is none once the stone is on the goal.
    pub fn position(&self, board: &Board) -> Option<Board> {
        let mut cells = board.cells().to_vec();
        let stone = self.steps.last().map_or(board.start(), |step| step.stop);
        let emptied = self.steps.iter().filter_map(|step| step.broken).chain([board.start()]);
        for (square, cell) in emptied.map(|square| (square, b'0')).chain([(stone, b'2')]) {
            *cells.get_mut(square.row * board.width() + square.column)? = cell;
        }
        Board::new(board.width(), board.height(), cells).ok()
    }
}

/// Plays `route` on `board`, up to its first fault.
pub fn replay(board: &Board, route: &[Direction], limit: ThrowLimit) -> Replay {
    let limit = limit.get() as usize;
    let (verdict, mut steps) = play_without_limit(board, route);
    let is_won_within_limit = steps.len() <= limit && steps.last().is_some_and(|step| step.broken.is_none());
    if route.len() <= limit || steps.len() < limit || is_won_within_limit {
        return Replay::new(verdict, steps);
    }
    steps.truncate(limit);
    Replay { verdict: Verdict::OverLimit, steps, wins_beyond_limit: verdict == Verdict::Wins }
}

/// However long the route is, this ends soon, since every throw but a winning one breaks a block.
fn play_without_limit(board: &Board, route: &[Direction]) -> (Verdict, Vec<Step>) {
    let mut steps = Vec::new();
    let mut stone = board.start();
    let mut broken: Broken = [0; _];
    for &direction in route {
        if stone == board.goal() {
            return (Verdict::ThrowsAfterGoal, steps);
        }
        let step = match throw(board, &broken, stone, direction) {
            Ok(step) => step,
            Err(fault) => return (fault, steps),
        };
        if let Some(block) = step.broken {
            broken[block.row] |= 1 << block.column;
        }
        stone = step.stop;
        steps.push(step);
    }
    (if stone == board.goal() { Verdict::Wins } else { Verdict::EndsShort }, steps)
}

/// The blocks that are gone, as a bit for each column of each row.
type Broken = [u64; Board::MAX_SIDE];

fn throw(board: &Board, broken: &Broken, from: Square, direction: Direction) -> Result<Step, Verdict> {
    let mut stop = from;
    while stop != board.goal() {
        let next = board.neighbour(stop, direction).ok_or(Verdict::OffBoard)?;
        if board.has_block(next) && broken[next.row] >> next.column & 1 == 0 {
            return if stop == from { Err(Verdict::Blocked) } else { Ok(Step { stop, broken: Some(next) }) };
        }
        stop = next;
    }
    Ok(Step { stop, broken: None })
}
