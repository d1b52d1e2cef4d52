//! What makes a level dull. Each fault costs a draft some points, where a throw earns seven. A dull
//! throw costs more than that, since it is far harder to mend later than to avoid.
//!
//! ```text
//! S . # # # # G     Four throws of one square each drill through a wall, and offer no choice.
//! ```

use crate::{Board, Direction, Square, Step};

/// Up to this many of every hundred throws may move only one square. Each further one costs points.
const SHORT_THROWS_PERCENT: usize = 38;
const SHORT_THROW_POINTS: f64 = 9.0;

/// The cost of a throw in the direction of the two before it.
const DRILLING_POINTS: f64 = 12.0;

/// Up to this many of every hundred blocks may be idle. Each further one costs points.
const IDLE_BLOCKS_PERCENT: usize = 6;
const IDLE_BLOCK_POINTS: f64 = 2.0;

/// A block is idle unless a player can hit it within this many throws of leaving the route.
const DETOUR: usize = 3;

/// The cost of a route's short throws and its drilling.
pub(super) fn route_faults(start: Square, route: &[Direction], steps: &[Step]) -> f64 {
    let origins = [start].into_iter().chain(steps.iter().map(|step| step.stop));
    let distance = |(from, step): (Square, &Step)| {
        from.row.abs_diff(step.stop.row) + from.column.abs_diff(step.stop.column)
    };
    let short_throws = origins.zip(steps).map(distance).filter(|&squares| squares == 1).count();
    let too_short = short_throws.saturating_sub(route.len() * SHORT_THROWS_PERCENT / 100);
    let drilling = route.array_windows().filter(|[one, two, three]| one == two && two == three).count();
    SHORT_THROW_POINTS * too_short as f64 + DRILLING_POINTS * drilling as f64
}

/// The idle blocks of a board with this route, and their cost.
pub(super) fn idle_blocks(board: &Board, steps: &[Step]) -> (Vec<Square>, f64) {
    let mut plays = Plays { board, cells: board.cells().to_vec(), is_hit: vec![false; board.cells().len()] };
    let mut stone = board.start();
    for step in steps {
        plays.explore(stone, DETOUR);
        if let Some(block) = step.broken {
            plays.cells[board.index(block)] = b'0';
        }
        stone = step.stop;
    }
    let mut blocks: Vec<_> = board.squares().filter(|&square| board.has_block(square)).collect();
    let allowed = blocks.len() * IDLE_BLOCKS_PERCENT / 100;
    blocks.retain(|&block| !plays.is_hit[board.index(block)]);
    let points = IDLE_BLOCK_POINTS * blocks.len().saturating_sub(allowed) as f64;
    (blocks, points)
}

struct Plays<'a> {
    board: &'a Board,
    /// The board as it stands.
    cells: Vec<u8>,
    is_hit: Vec<bool>,
}

impl Plays<'_> {
    /// Notes every block that some play of up to this many `throws` hits.
    fn explore(&mut self, stone: Square, throws: usize) {
        if throws == 0 {
            return;
        }
        for direction in Direction::ALL {
            let mut stop = stone;
            while let Some(next) = self.board.neighbour(stop, direction) {
                let index = self.board.index(next);
                match self.cells[index] {
                    b'1' if stop != stone => {
                        self.is_hit[index] = true;
                        self.cells[index] = b'0';
                        self.explore(stop, throws - 1);
                        self.cells[index] = b'1';
                        break;
                    }
                    b'1' | b'3' => break,
                    _ => stop = next,
                }
            }
        }
    }
}
