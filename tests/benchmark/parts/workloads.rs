//! Seeded sets of boards.

use std::{fs::File, ops::RangeInclusive, path::Path};

use curling_core::{Board, Generator, Square, ThrowLimit};
use curling_reader::{BoardReader, Entry, Layout, Pace};

pub(super) struct Workload {
    pub(super) name: String,
    pub(super) boards: Vec<Board>,
    pub(super) limit: ThrowLimit,
}

pub(super) fn generated(seed: u64) -> Vec<Workload> {
    let workload = |name: &str, count, limit, board: fn(&mut Generator) -> Board| {
        let mut generator = Generator::new(seed);
        let boards = (0..count).map(|_| board(&mut generator)).collect();
        Workload { name: name.to_owned(), boards, limit: ThrowLimit::new(limit).unwrap() }
    };
    vec![
        workload("mixed", 100_000, 10, |dice| random(dice, 2..=20, 1..=20, 0.05..=0.6)),
        workload("full", 50_000, 10, |dice| random(dice, 20..=20, 20..=20, 0.1..=0.6)),
        workload("walled", 20_000, 10, walled),
        workload("deep", 2_000, 30, |dice| random(dice, 20..=20, 20..=20, 0.55..=0.75)),
        workload("wide", 1_000, 30, |dice| random(dice, 64..=64, 64..=64, 0.25..=0.5)),
    ]
}

pub(super) fn from_file(argument: &str) -> Workload {
    let with_limit = argument.rsplit_once(':').and_then(|(path, limit)| Some((path, limit.parse().ok()?)));
    let (path, limit) = with_limit.unwrap_or((argument, ThrowLimit::default()));
    let file = File::open(path).unwrap_or_else(|error| panic!("cannot read {path}: {error}"));
    let boards = BoardReader::new(file, Layout::Strict, Pace::Ready).map(|entry| match entry {
        Entry::Board(_, board, _) => board,
        trouble => panic!("{path}: {trouble:?}"),
    });
    Workload {
        name: Path::new(path).file_stem().unwrap().display().to_string(),
        boards: boards.collect(),
        limit,
    }
}

fn random(
    dice: &mut Generator,
    widths: RangeInclusive<usize>,
    heights: RangeInclusive<usize>,
    densities: RangeInclusive<f64>,
) -> Board {
    let (width, height, density) = (dice.number(widths), dice.number(heights), dice.share(densities));
    dice.board(width, height, density).unwrap()
}

/// An open board whose goal lies inside a solid wall.
fn walled(dice: &mut Generator) -> Board {
    let thickness = dice.number(3..=6);
    loop {
        let board = random(dice, 20..=20, 20..=20, 0.15..=0.35);
        let goal = board.goal();
        let in_wall = |at: Square| {
            (1..=thickness).contains(&at.row.abs_diff(goal.row).max(at.column.abs_diff(goal.column)))
        };
        if !in_wall(board.start()) {
            let cell = |(index, &cell)| {
                if in_wall(Square { row: index / 20, column: index % 20 }) { b'1' } else { cell }
            };
            return Board::new(20, 20, board.cells().iter().enumerate().map(cell).collect::<Vec<_>>())
                .unwrap();
        }
    }
}
