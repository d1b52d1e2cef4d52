//! Boards within the judges' limits, of kinds on which programs tend to go wrong. `stress` mixes the kinds, and
//! `--write` gives each kind its own files.

mod evolved;
mod grid;
pub(crate) mod memos;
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

pub(crate) const MEMOS: &str = "look-alike-positions";

/// Each kind's name, its share of the boards, and its maker. The plainest come first, so that a program's first
/// files are easy to read.
const KINDS: [(&str, usize, Maker); 18] = [
    ("tiny", 2, |dice| vec![random::sized(dice, 1..=4, 1..=4)]),
    ("small", 2, |dice| vec![random::sized(dice, 3..=9, 3..=9)]),
    ("narrow", 2, random::narrow),
    ("changing-sizes", 2, random::changing_sizes),
    ("full-size", 2, |dice| vec![random::sized(dice, MAX_SIDE..=MAX_SIDE, MAX_SIDE..=MAX_SIDE)]),
    ("ten-or-eleven-throws", 2, random::near_the_limit),
    ("open-ice", 2, random::open_ice),
    ("crowded", 2, random::crowded),
    ("walled-goal", 2, random::walled_goal),
    ("far-corners", 2, random::far_corners),
    ("long-slides", 2, slides::long),
    ("edges", 2, slides::along_the_edges),
    ("revisits", 2, |dice| evolved::boards(dice, evolved::revisits, 3)),
    ("across-the-start", 2, |dice| evolved::boards(dice, evolved::start_crossings, 3)),
    ("tunnels", 1, slides::tunnel),
    ("back-and-forth", 2, |dice| evolved::boards(dice, evolved::reversals, 4)),
    ("zigzags", 1, |dice| evolved::boards(dice, evolved::turns, 9)),
    ("detours", 2, |dice| evolved::boards(dice, evolved::detours, 8)),
];

pub(crate) struct Kind {
    pub(crate) name: &'static str,
    share: usize,
    /// These never end.
    pub(crate) boards: Box<dyn Iterator<Item = Board>>,
}

pub(crate) fn kinds(seed: u64) -> impl Iterator<Item = Kind> {
    let mut seeds = Generator::new(seed);
    let mut new_dice = || Generator::new(seeds.number(0..=u32::MAX as usize) as u64);
    let plain = KINDS.map(|(name, share, make)| {
        let mut dice = new_dice();
        Kind { name, share, boards: Box::new(iter::repeat_with(move || make(&mut dice)).flatten()) }
    });
    plain.into_iter().chain([Kind { name: MEMOS, share: 4, boards: Box::new(memos::boards(new_dice())) }])
}

/// The index of the kind of each board in the mix. The kinds take turns, so large and small boards follow each
/// other, which exposes state that a program fails to reset.
pub(crate) fn turns() -> impl Iterator<Item = usize> {
    let turns =
        kinds(0).enumerate().flat_map(|(index, kind)| (0..kind.share).map(move |round| (round, index)));
    let mut turns: Vec<_> = turns.collect();
    turns.sort();
    turns.into_iter().map(|(_, index)| index).cycle()
}

pub(crate) fn mixed(seed: u64) -> impl Iterator<Item = Board> {
    let mut kinds: Vec<_> = kinds(seed).collect();
    turns().map_while(move |index| kinds[index].boards.next())
}

/// A board turned each of four ways, since a fault often lies in the code for one direction.
fn every_way(dice: &mut Generator, grid: Grid) -> Vec<Board> {
    let first = if dice.number(0..=1) == 0 { grid } else { grid.mirrored() };
    let turns = iter::successors(Some(first), |grid| Some(grid.turned())).take(4);
    turns.filter_map(|grid| grid.widened(MIN_WIDTH, 1).board()).collect()
}
