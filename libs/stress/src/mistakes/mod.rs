//! The mistakes that programs make, as data, and one plain search that can make any of them.
//!
//! A mistake in the rules gives the same answers in any program, so it can be recognised. A memo that confuses two
//! positions depends on the program's order of directions, so it can only be provoked.

mod keys;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use curling_core::{Board, Direction, Square};

pub(crate) use self::keys::{KEYS, Key};

/// A rule of the game that a program has misread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    Limit(usize),
    ThrowsIntoTouchingBlock,
    KeepsBlock,
    StopsOnBlock,
    StopsAtEdge,
    SlidesOverGoal,
    StartIsBlock,
    StartIsWall,
    StartIsHole,
}

/// A reason for a failure that the evidence bears out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cause {
    /// Programs read this name, so it never changes.
    pub(crate) name: &'static str,
    pub(crate) advice: &'static str,
}

const START_ADVICE: &str = "The start square is plain ice: the stone may cross it, or stop on it.";

/// Each misread rule, with its cause's name and advice.
pub(crate) const RULES: [(Rule, &str, &str); 10] = [
    (Rule::Limit(9), "limit_9", "A route of exactly ten throws is allowed."),
    (Rule::Limit(11), "limit_11", "A route of more than ten throws does not count."),
    (
        Rule::ThrowsIntoTouchingBlock,
        "touching_block",
        "A throw may not go into a block that touches the stone.",
    ),
    (Rule::KeepsBlock, "block_not_broken", "A block is gone once the stone has hit it."),
    (Rule::StopsOnBlock, "stops_on_block", "The stone rests before the block that it hits, and not on it."),
    (Rule::StopsAtEdge, "edge_stops", "The edge does not stop the stone: it leaves the board, and is lost."),
    (
        Rule::SlidesOverGoal,
        "slides_over_goal",
        "The stone wins as soon as it reaches the goal, even in mid-slide.",
    ),
    (Rule::StartIsBlock, "start_not_ice", START_ADVICE),
    (Rule::StartIsWall, "start_not_ice", START_ADVICE),
    (Rule::StartIsHole, "start_not_ice", START_ADVICE),
];

/// Where the stone is, and the blocks that it has broken, in order.
#[derive(Clone)]
pub(crate) struct Position {
    pub(crate) stone: Square,
    pub(crate) broken: Vec<Square>,
}

/// What comes of a throw.
enum Throw {
    Wins,
    Fails,
    Stops { stone: Square, broken: Option<Square> },
}

/// A depth-first search, as a contestant would write it.
pub(crate) struct Search<'a> {
    pub(crate) board: &'a Board,
    pub(crate) misread: Option<Rule>,
    pub(crate) order: [Direction; 4],
}

impl<'a> Search<'a> {
    pub(crate) fn new(board: &'a Board) -> Self {
        Self { board, misread: None, order: Direction::ALL }
    }

    /// The answer that it prints.
    pub(crate) fn answer(&self) -> i64 {
        let limit = if let Some(Rule::Limit(limit)) = self.misread { limit } else { 10 };
        (1..=limit).find(|&throws| self.wins_within(throws, &mut |_| true)).map_or(-1, |throws| throws as i64)
    }

    /// Whether it finds a route if it passes over each position whose depth and `key` it has seen before.
    pub(crate) fn wins_with_memo(&self, throws: usize, key: Key) -> bool {
        let mut seen = HashSet::new();
        self.wins_within(throws, &mut |position| seen.insert(key.of(self.board, position)))
    }

    /// Whether there is a route of at most so many `throws`. It goes on from a position only if `enter` says so.
    pub(crate) fn wins_within(&self, throws: usize, enter: &mut dyn FnMut(&Position) -> bool) -> bool {
        self.wins(&mut Position { stone: self.board.start(), broken: Vec::new() }, throws, enter)
    }

    /// A win does not end the search, as in most programs, which look for a shorter route.
    fn wins(&self, position: &mut Position, throws: usize, enter: &mut dyn FnMut(&Position) -> bool) -> bool {
        if throws == 0 || !enter(position) {
            return false;
        }
        let from = position.stone;
        let already_broken = position.broken.len();
        let mut wins = false;
        for direction in self.order {
            match self.throw(position, direction, &mut |_| ()) {
                Throw::Wins => wins = true,
                Throw::Fails => {}
                Throw::Stops { stone, broken } => {
                    position.stone = stone;
                    position.broken.extend(broken);
                    wins |= stone == self.board.goal() || self.wins(position, throws - 1, enter);
                    position.stone = from;
                    position.broken.truncate(already_broken);
                }
            }
        }
        wins
    }

    /// Shows `look` each square whose content matters to some throw from this position.
    pub(crate) fn look_around(&self, position: &Position, look: &mut impl FnMut(Square)) {
        for direction in Direction::ALL {
            self.throw(position, direction, look);
        }
    }

    fn throw(&self, position: &Position, direction: Direction, look: &mut impl FnMut(Square)) -> Throw {
        let has = |rule| self.misread == Some(rule);
        let mut stone = position.stone;
        while let Some(next) = self.board.neighbour(stone, direction) {
            look(next);
            let is_start = next == self.board.start();
            let is_wall = is_start && has(Rule::StartIsWall);
            let is_block = self.board.has_block(next) || is_start && has(Rule::StartIsBlock);
            if next == self.board.goal() && !has(Rule::SlidesOverGoal) {
                return Throw::Wins;
            } else if is_start && has(Rule::StartIsHole) {
                return Throw::Fails;
            } else if is_wall || is_block && !position.broken.contains(&next) {
                if stone == position.stone && !has(Rule::ThrowsIntoTouchingBlock) {
                    return Throw::Fails;
                }
                let broken = Some(next).filter(|_| !is_wall && !has(Rule::KeepsBlock));
                return Throw::Stops { stone: if has(Rule::StopsOnBlock) { next } else { stone }, broken };
            }
            stone = next;
        }
        if has(Rule::StopsAtEdge) && stone != position.stone {
            Throw::Stops { stone, broken: None }
        } else {
            Throw::Fails
        }
    }
}
