//! The core as its users see it.

mod boards;
mod explaining;
mod game;
mod properties;
mod reviewing;
mod rules;

use curling_core::{Board, Direction, ThrowLimit};

/// A board from rows of `.` ice, `#` block, `S` start and `G` goal.
fn draw(picture: &str) -> Board {
    let rows: Vec<&str> = picture.split_whitespace().collect();
    let cells = rows.concat().replace('.', "0").replace('#', "1").replace('S', "2").replace('G', "3");
    Board::new(rows[0].len(), rows.len(), cells).unwrap()
}

fn route(letters: &str) -> Vec<Direction> {
    letters.chars().map(|letter| Direction::ALL["URDL".find(letter).unwrap()]).collect()
}

fn limit(throws: u32) -> ThrowLimit {
    ThrowLimit::new(throws).unwrap()
}
