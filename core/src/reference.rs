//! Two plain solvers, as an oracle for tests and a baseline for benchmarks.
//!
//! They share no code with the real search, and their time grows exponentially with the limit.
//! Each gives the fewest throws, or `None` with no route within the limit.

use crate::{Board, Direction, Square, ThrowLimit};

/// Tries every route, giving one up only when it can no longer beat the best so far.
pub fn backtracking(board: &Board, limit: ThrowLimit) -> Option<u32> {
    fn fewest(rink: &mut Rink, stone: Point, mut allowed: u32) -> Option<u32> {
        let mut best = None;
        for heading in HEADINGS {
            if allowed == 0 {
                break;
            }
            match rink.throw(stone, heading) {
                Ending::Wins => return Some(1),
                Ending::Fails => {}
                Ending::Hits { stop, block } => {
                    rink.cells[block] = b'0';
                    if let Some(rest) = fewest(rink, stop, allowed - 1) {
                        (best, allowed) = (Some(rest + 1), rest);
                    }
                    rink.cells[block] = b'1';
                }
            }
        }
        best
    }
    let (mut rink, start) = Rink::new(board);
    fewest(&mut rink, start, limit.get())
}

/// Looks for a route of one throw, then of two, and so on.
pub fn deepening(board: &Board, limit: ThrowLimit) -> Option<u32> {
    fn wins(rink: &mut Rink, stone: Point, allowed: u32) -> bool {
        allowed > 0
            && HEADINGS.into_iter().any(|heading| match rink.throw(stone, heading) {
                Ending::Wins => true,
                Ending::Fails => false,
                Ending::Hits { stop, block } => {
                    rink.cells[block] = b'0';
                    let won = wins(rink, stop, allowed - 1);
                    rink.cells[block] = b'1';
                    won
                }
            })
    }
    let (mut rink, start) = Rink::new(board);
    (1..=limit.get()).find(|&allowed| wins(&mut rink, start, allowed))
}

/// The stone coming to rest before a block.
#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    /// The throws so far, this one included.
    pub throws: u32,
    /// The direction of this throw.
    pub direction: Direction,
    /// Where it ends.
    pub stop: Square,
}

/// Shows `visit` every position that a plain search to this depth comes to.
pub fn for_each_arrival(board: &Board, depth: u32, visit: &mut dyn FnMut(Arrival)) {
    fn walk(rink: &mut Rink, stone: Point, throws: u32, depth: u32, visit: &mut dyn FnMut(Arrival)) {
        for (heading, direction) in HEADINGS.into_iter().zip(Direction::ALL).filter(|_| throws <= depth) {
            if let Ending::Hits { stop, block } = rink.throw(stone, heading) {
                visit(Arrival {
                    throws,
                    direction,
                    stop: Square { row: stop.0 as usize, column: stop.1 as usize },
                });
                rink.cells[block] = b'0';
                walk(rink, stop, throws + 1, depth, visit);
                rink.cells[block] = b'1';
            }
        }
    }
    let (mut rink, start) = Rink::new(board);
    walk(&mut rink, start, 1, depth, visit);
}

/// A row and a column.
type Point = (isize, isize);

const HEADINGS: [Point; 4] = [(-1, 0), (0, 1), (1, 0), (0, -1)];

enum Ending {
    Wins,
    Fails,
    Hits { stop: Point, block: usize },
}

struct Rink {
    width: isize,
    height: isize,
    cells: Vec<u8>,
}

impl Rink {
    fn new(board: &Board) -> (Self, Point) {
        let (width, height) = (board.width() as isize, board.height() as isize);
        let start = (board.start().row as isize, board.start().column as isize);
        (Self { width, height, cells: board.cells().into() }, start)
    }

    fn throw(&self, from: Point, (down, right): Point) -> Ending {
        let mut stop = from;
        loop {
            let (row, column) = (stop.0 + down, stop.1 + right);
            if !(0..self.height).contains(&row) || !(0..self.width).contains(&column) {
                return Ending::Fails;
            }
            let index = (row * self.width + column) as usize;
            match self.cells[index] {
                b'3' => return Ending::Wins,
                b'1' if stop == from => return Ending::Fails,
                b'1' => return Ending::Hits { stop, block: index },
                _ => stop = (row, column),
            }
        }
    }
}
