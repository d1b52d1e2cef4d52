//! Boards within the judges' limits, of kinds on which programs tend to go wrong. `stress` mixes the kinds, and
//! `--write` gives each kind its own files.

mod evolved;
mod grid;
mod random;
mod slides;
pub(crate) mod slow;

use std::iter;

use curling_core::{Board, Generator};

use self::grid::Grid;

pub(crate) const MIN_WIDTH: usize = 2;
const MAX_SIDE: usize = 20;

pub(crate) fn is_within_limits(board: &Board) -> bool {
    (MIN_WIDTH..=MAX_SIDE).contains(&board.width()) && board.height() <= MAX_SIDE
}

/// Makes the next few boards of a kind. It may make none, and is then called again.
type Maker = fn(&mut Generator) -> Vec<Board>;

/// Each kind's name and maker. The plainest come first, so that a program's first files are easy to read.
const KINDS: [(&str, Maker); 19] = [
    ("tiny", |dice| vec![random::sized(dice, 1..=4, 1..=4)]),
    ("small", |dice| vec![random::sized(dice, 3..=9, 3..=9)]),
    ("narrow", random::narrow),
    ("changing-sizes", random::changing_sizes),
    ("full-size", |dice| vec![random::sized(dice, MAX_SIDE..=MAX_SIDE, MAX_SIDE..=MAX_SIDE)]),
    ("ten-or-eleven-throws", random::near_the_limit),
    ("open-ice", random::open_ice),
    ("crowded", random::crowded),
    ("walled-goal", random::walled_goal),
    ("far-corners", random::far_corners),
    ("long-slides", slides::long),
    ("edges", slides::along_the_edges),
    ("revisits", |dice| evolved::boards(dice, evolved::revisits, 3)),
    ("across-the-start", |dice| evolved::boards(dice, evolved::start_crossings, 3)),
    ("tunnels", slides::tunnel),
    ("back-and-forth", |dice| evolved::boards(dice, evolved::reversals, 4)),
    ("zigzags", |dice| evolved::boards(dice, evolved::turns, 9)),
    ("detours", |dice| evolved::boards(dice, evolved::detours, 8)),
    ("look-alike-positions", |dice| evolved::boards(dice, evolved::look_alikes, 6)),
];

/// Each kind's name, and its endless boards.
pub(crate) fn kinds(seed: u64) -> impl Iterator<Item = (&'static str, impl Iterator<Item = Board>)> {
    let mut seeds = Generator::new(seed);
    KINDS.into_iter().map(move |(name, make)| {
        let mut dice = Generator::new(seeds.number(0..=u32::MAX as usize) as u64);
        (name, iter::repeat_with(move || make(&mut dice)).flatten())
    })
}

/// One board of each kind, over and over. So large and small boards follow each other, which exposes state that
/// a program fails to reset.
pub(crate) fn mixed(seed: u64) -> impl Iterator<Item = Board> {
    let mut kinds: Vec<_> = kinds(seed).map(|(_, boards)| boards).collect();
    (0..KINDS.len()).cycle().map_while(move |index| kinds[index].next())
}

/// A board turned each of four ways, since a fault often lies in the code for one direction.
fn every_way(dice: &mut Generator, grid: Grid) -> Vec<Board> {
    let first = if dice.number(0..=1) == 0 { grid } else { grid.mirrored() };
    let turns = iter::successors(Some(first), |grid| Some(grid.turned())).take(4);
    turns.filter_map(|grid| grid.widened(MIN_WIDTH, 1).board()).collect()
}
