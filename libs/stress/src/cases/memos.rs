//! Boards that expose a memo which confuses two positions.
//!
//! Such a memo fails if a position on the only shortest route has a *rival* with the same key, and the search comes
//! to the rival first. Few boards have a rival with nearly the same blocks broken, and few of those have equal keys.
//! So each such board is tried in many forms: turned, stretched, moved about in a larger board, and with other
//! blocks where no stone ever comes.

use curling_core::{Board, Direction, Generator, Square, ThrowLimit, count_routes, replay, solve};

use super::grid::{BLOCK, Grid, ICE};
use super::{MAX_SIDE, random};
use crate::mistakes::{KEYS, Key, Position, Search};

/// Each key is exposed by this many boards, in each order of the directions.
const QUOTA: usize = 6;

/// How often a board is stretched if a rival differs in only one block, which the masks need at an exact distance.
/// Other boards are far more common, and get a twentieth of this.
const STRETCHES: usize = 400;

/// More forms of one board would all expose the same few programs.
const FORMS_OF_A_BOARD: usize = 3;

/// The 24 orders in which a program may try the directions.
pub(crate) fn orders() -> impl Iterator<Item = [Direction; 4]> {
    let all = (0..256).map(|digits: usize| [0, 2, 4, 6].map(|shift| Direction::ALL[digits >> shift & 3]));
    all.filter(|order| Direction::ALL.iter().all(|direction| order.contains(direction)))
}

/// Endless boards, of which the first 250 or so fill the quota of every key and order. The later ones only have
/// rivals, and are cheap to make.
pub(super) fn boards(mut dice: Generator) -> impl Iterator<Item = Board> {
    let mut tallies = KEYS.map(|key| Tally { key, exposed: orders().map(|order| (0, order)).collect() });
    let forms_of_one_board = move || {
        let mut pattern = Pattern::random(&mut dice);
        let is_full = tallies.iter().all(Tally::is_full);
        let mut boards = Vec::new();
        for _ in 0..if pattern.has_close_rival { STRETCHES } else { STRETCHES / 20 } {
            let is_needed = |form: &Form| is_full || tallies.iter().any(|tally| tally.needs(form));
            if let Some(form) = pattern.form(&mut dice).filter(is_needed) {
                tallies.iter_mut().for_each(|tally| tally.add(&form));
                boards.push(form.board);
            }
            if is_full || boards.len() == FORMS_OF_A_BOARD {
                break;
            }
            let is_as_good = |other: &Pattern| other.has_close_rival || !pattern.has_close_rival;
            pattern = pattern.stretched(&mut dice).filter(is_as_good).unwrap_or(pattern);
        }
        boards
    };
    std::iter::repeat_with(forms_of_one_board).flatten()
}

/// The number of boards that expose a key in each order, with the lowest first.
struct Tally {
    key: Key,
    exposed: Vec<(usize, [Direction; 4])>,
}

impl Tally {
    fn is_full(&self) -> bool {
        self.exposed[0].0 >= QUOTA
    }

    /// To keep the boards few, one is taken only for the order that has the fewest.
    fn needs(&self, form: &Form) -> bool {
        !self.is_full() && form.exposes(self.key, self.exposed[0].1)
    }

    fn add(&mut self, form: &Form) {
        for (count, order) in self.exposed.iter_mut().filter(|(count, _)| *count < QUOTA) {
            *count += usize::from(form.exposes(self.key, *order));
        }
        self.exposed.sort_by_key(|&(count, _)| count);
    }
}

/// A pattern in its place on the largest board.
struct Form {
    board: Board,
    throws: usize,
    rivals: Vec<[Position; 2]>,
}

impl Form {
    fn exposes(&self, key: Key, order: [Direction; 4]) -> bool {
        // Comparing the rivals' keys is far cheaper than the search, and rules out nearly every form.
        self.rivals.iter().any(|[one, other]| key.of(&self.board, one) == key.of(&self.board, other))
            && !Search { order, ..Search::new(&self.board) }.wins_with_memo(self.throws, key)
    }
}

/// A board with one shortest route, and with rivals.
struct Pattern {
    grid: Grid,
    throws: usize,
    /// Positions of the route, each with a rival.
    rivals: Vec<[Position; 2]>,
    has_close_rival: bool,
    /// For each square, whether its content matters to any throw within the route's length.
    matters: Vec<bool>,
}

impl Pattern {
    fn random(dice: &mut Generator) -> Self {
        loop {
            if let Some(pattern) = Self::of(&random::filled(dice, 7..=16, 7..=16, 0.2..=0.5)) {
                return pattern;
            }
        }
    }

    fn of(board: &Board) -> Option<Self> {
        let route = solve(board, ThrowLimit::default()).route().filter(|route| route.len() > 4)?.to_vec();
        let limit = ThrowLimit::new(route.len() as u32).ok()?;
        count_routes(board, limit, 2, &mut || false).filter(|&routes| routes == 1)?;
        let steps = replay(board, &route, limit).steps;
        let broken: Vec<_> = steps.iter().filter_map(|step| step.broken).collect();
        let mut rivals = Vec::new();
        let mut has_close_rival = false;
        let search = Search::new(board);
        search.wins_within(route.len(), &mut |position| {
            let depth = position.broken.len();
            let stone = depth.checked_sub(1).map_or(board.start(), |last| steps[last].stop);
            let others = position.broken.iter().filter(|block| !broken[..depth].contains(block)).count();
            let is_rival = if position.stone == stone { (1..=2).contains(&others) } else { others == 0 };
            if is_rival {
                has_close_rival |= others == 1;
                rivals.push([Position { stone, broken: broken[..depth].to_vec() }, position.clone()]);
            }
            true
        });
        if rivals.is_empty() {
            return None;
        }
        let mut matters: Vec<_> = board.cells().iter().map(|&cell| cell > BLOCK).collect();
        search.wins_within(route.len(), &mut |position| {
            search.look_around(position, &mut |at| matters[at.row * board.width() + at.column] = true);
            true
        });
        Some(Self { grid: Grid::of(board), throws: route.len(), rivals, has_close_rival, matters })
    }

    /// The pattern turned or mirrored, and with one row of ice more or one row less, if that is still a pattern.
    fn stretched(&self, dice: &mut Generator) -> Option<Self> {
        let mut grid = if dice.number(0..=2) == 0 { self.grid.mirrored() } else { self.grid.turned() };
        let at = grid.width * dice.number(0..=grid.height - 1);
        let (removed, added) =
            if grid.height < MAX_SIDE && dice.number(0..=2) == 0 { (0, 1) } else { (1, 0) };
        grid.cells.splice(at..at + removed * grid.width, [ICE].repeat(added * grid.width));
        grid.height = grid.height + added - removed;
        Self::of(&grid.board()?)
    }

    /// The pattern at a random place in the largest board, with random blocks where they do not matter.
    fn form(&self, dice: &mut Generator) -> Option<Form> {
        let Grid { width, height, .. } = self.grid;
        let top = dice.number(0..=MAX_SIDE - height);
        let left = dice.number(0..=MAX_SIDE - width);
        let density = dice.share(0.3..=1.0);
        let moved = |at: Square| Square { row: top + at.row, column: left + at.column };
        let grid = Grid::new(MAX_SIDE, MAX_SIDE, |at| {
            // A stone that leaves the pattern must still find nothing but ice up to the edge.
            let row = at.row.saturating_sub(top).min(height - 1);
            let nearest = Square { row, column: at.column.saturating_sub(left).min(width - 1) };
            match self.matters[nearest.row * width + nearest.column] {
                true if moved(nearest) == at => self.grid.get(nearest),
                false if dice.share(0.0..=1.0) < density => BLOCK,
                _ => ICE,
            }
        });
        let moved = |position: &Position| Position {
            stone: moved(position.stone),
            broken: position.broken.iter().copied().map(moved).collect(),
        };
        let rivals = self.rivals.iter().map(|pair| pair.each_ref().map(moved)).collect();
        Some(Form { board: grid.board()?, throws: self.throws, rivals })
    }
}
