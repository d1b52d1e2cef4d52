//! A picture for the terminal. Colour only stresses what the characters already say.

use std::fmt;

use anstyle::{AnsiColor, Style};
use curling_core::{Board, Direction, Square};

use super::{Picture, Throw, squares};

pub(crate) const LEGEND: &str =
    "S start   G goal   # block   x broken block   1 2 3 stops   - | + the stone's path";

const FAINT: Style = Style::new().dimmed();
const STRONG: Style = Style::new().bold();
const ENDS: Style = AnsiColor::Green.on_default().bold();
const STOP: Style = AnsiColor::Cyan.on_default().bold();
const PATH: Style = AnsiColor::Cyan.on_default();
const BROKEN: Style = AnsiColor::Red.on_default().bold();

pub(crate) struct Drawing<'a>(pub(crate) &'a Picture);

impl fmt::Display for Drawing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let picture = self.0;
        writeln!(f, "{STRONG}{}: {}{STRONG:#}", picture.name, picture.verdict)?;
        if let Some(board) = &picture.board {
            self.grid(f, board)?;
        }
        for (number, throw) in (1..).zip(&picture.throws) {
            let direction = match throw.direction {
                Direction::Up => "up",
                Direction::Right => "right",
                Direction::Down => "down",
                Direction::Left => "left",
            };
            write!(f, "{STOP}{number:>3}{STOP:#}. {direction:<5} to {}, ", place(throw.stop))?;
            match throw.broken {
                Some(block) => writeln!(f, "breaking {}", place(block))?,
                None => writeln!(f, "the goal")?,
            }
        }
        Ok(())
    }
}

impl Drawing<'_> {
    fn grid(&self, f: &mut fmt::Formatter<'_>, board: &Board) -> fmt::Result {
        let marks: Vec<_> = squares(board).map(|square| self.mark(board, square)).collect();
        let widest = |column| {
            marks.iter().skip(column).step_by(board.width()).map(|(text, _)| text.len()).fold(2, usize::max)
        };
        let widths: Vec<usize> = (0..board.width()).map(widest).collect();
        write!(f, "{FAINT}    ")?;
        for (column, width) in (1..).zip(&widths) {
            write!(f, " {column:>width$}")?;
        }
        writeln!(f, "{FAINT:#}")?;
        for (row, marks) in (1..).zip(marks.chunks(board.width())) {
            write!(f, "{FAINT}{row:>3}:{FAINT:#}")?;
            for ((text, style), width) in marks.iter().zip(&widths) {
                write!(f, " {style}{text:>width$}{style:#}")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    fn mark(&self, board: &Board, square: Square) -> (String, Style) {
        let crossed = |directions: [Direction; 2]| {
            self.0.throws.iter().any(|throw| directions.contains(&throw.direction) && passes(throw, square))
        };
        let stops = self.0.stops_on(square);
        let (sign, style) =
            match (crossed([Direction::Left, Direction::Right]), crossed([Direction::Up, Direction::Down])) {
                _ if square == board.goal() => return ("G".to_owned(), ENDS),
                _ if square == board.start() => ("S", ENDS),
                _ if self.0.breaks(square) => ("x", BROKEN),
                _ if board.has_block(square) => ("#", Style::new()),
                _ if !stops.is_empty() => ("", STOP),
                (true, true) => ("+", PATH),
                (true, false) => ("-", PATH),
                (false, true) => ("|", PATH),
                (false, false) => (".", FAINT),
            };
        (stops + sign, style)
    }
}

fn passes(throw: &Throw, square: Square) -> bool {
    let between = |one: usize, other: usize, at| (one.min(other)..=one.max(other)).contains(&at);
    between(throw.from.row, throw.stop.row, square.row)
        && between(throw.from.column, throw.stop.column, square.column)
}

fn place(square: Square) -> String {
    format!("row {}, column {}", square.row + 1, square.column + 1)
}
