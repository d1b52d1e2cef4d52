//! A picture for the terminal. Colour only stresses what the characters already say.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use curling_core::{Direction, Square};

use super::{Leg, Picture};
use crate::wording::way;

pub(crate) const LEGEND: &str = "S stone  G goal  # block  x broken block  1 2 3 stops  > < ^ v - | + path\n";

const PLAIN: Style = Style::new();
const FAINT: Style = Style::new().dimmed();
const STRONG: Style = Style::new().bold();
const ENDS: Style = AnsiColor::Green.on_default().bold();
const STOP: Style = AnsiColor::Cyan.on_default().bold();
const PATH: Style = AnsiColor::Cyan.on_default();
const BROKEN: Style = AnsiColor::Red.on_default().bold();

/// What a square shows.
#[derive(Clone, Copy)]
enum Mark {
    /// One bit for each direction in which the stone crosses it.
    Ice(u8),
    Block,
    Broken,
    Stop(usize),
    /// The stone can stop here, on ice or where a block has been.
    PossibleStop {
        is_block: bool,
    },
    Stone,
    Goal,
}

pub(crate) fn draw(out: &mut Vec<u8>, picture: &Picture, has_colour: bool) -> io::Result<()> {
    let [strong, faint, stop] = [STRONG, FAINT, STOP].map(|style| if has_colour { style } else { PLAIN });
    writeln!(out, "\n{strong}{}: {}{strong:#}", picture.name, picture.summary)?;
    for note in &picture.notes {
        writeln!(out, "  {note}")?;
    }
    if picture.marks_stops() {
        writeln!(out, "{faint}o a possible stop  @ one where a block must be broken first{faint:#}")?;
    }
    for leg in &picture.legs {
        if let Some(heading) = leg.heading(picture.legs.len()) {
            writeln!(out, "\n{heading}")?;
        }
        write!(out, "{faint}    ")?;
        out.extend((1..=leg.board.width()).flat_map(number));
        writeln!(out, "{faint:#}")?;
        for (row, marks) in (1..).zip(marks(leg).chunks(leg.board.width())) {
            write!(out, "{faint}{row:>3}:{faint:#}")?;
            for (text, style) in marks.iter().map(|mark| mark.look()) {
                if has_colour {
                    write!(out, "{style}{}{style:#}", text.escape_ascii())?;
                } else {
                    out.extend_from_slice(&text);
                }
            }
            out.push(b'\n');
        }
        for (number, throw) in leg.numbered() {
            write!(
                out,
                "{stop}{number:>3}{stop:#}. {:<5} to {}, ",
                way(throw.direction),
                throw.stop.place()
            )?;
            match throw.broken {
                Some(block) => writeln!(out, "breaking {}", block.place())?,
                None => writeln!(out, "the goal")?,
            }
        }
    }
    Ok(())
}

fn marks(leg: &Leg) -> Vec<Mark> {
    let board = &leg.board;
    let index = |square: Square| square.row * board.width() + square.column;
    let mut marks: Vec<_> =
        board.cells().iter().map(|&cell| if cell == b'1' { Mark::Block } else { Mark::Ice(0) }).collect();
    for throw in &leg.throws {
        let from = index(throw.from);
        let stop = index(throw.stop);
        let stride =
            if matches!(throw.direction, Direction::Up | Direction::Down) { board.width() } else { 1 };
        for crossed in (from.min(stop)..from.max(stop)).step_by(stride).skip(1) {
            if let Mark::Ice(ways) = &mut marks[crossed] {
                *ways |= 1 << throw.direction as u8;
            }
        }
    }
    for (number, throw) in leg.numbered() {
        if let Some(block) = throw.broken {
            marks[index(block)] = Mark::Broken;
        }
        marks[index(throw.stop)] = Mark::Stop(number);
    }
    for &stop in &leg.stops {
        marks[index(stop)] = Mark::PossibleStop { is_block: board.has_block(stop) };
    }
    marks[index(board.start())] = Mark::Stone;
    marks[index(board.goal())] = Mark::Goal;
    marks
}

impl Mark {
    /// Every square is three characters wide.
    fn look(self) -> ([u8; 3], Style) {
        let (sign, style) = match self {
            Self::Stop(throw) => return (number(throw), STOP),
            Self::Ice(0) => (b'.', FAINT),
            Self::Ice(ways) => (b".^>+v|++<+-+++++"[usize::from(ways)], PATH),
            Self::PossibleStop { is_block } => (if is_block { b'@' } else { b'o' }, STOP),
            Self::Block => (b'#', PLAIN),
            Self::Broken => (b'x', BROKEN),
            Self::Stone => (b'S', ENDS),
            Self::Goal => (b'G', ENDS),
        };
        ([b' ', b' ', sign], style)
    }
}

fn number(number: usize) -> [u8; 3] {
    let [tens, ones] = [number / 10 % 10, number % 10].map(|digit| b'0' + digit as u8);
    [b' ', if number < 10 { b' ' } else { tens }, ones]
}
