//! The output formats.

use std::io::{self, Write};

use curling_client::judge::Answer;
use curling_client::{Outcome, ThrowLimit};
use serde::Serialize;

use super::{Finding, Place};
use crate::exit::Failure;
use crate::picture::{Picture, letters, svg, text};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    /// The fewest throws, or -1
    Judge,
    /// That, and a shortest route in the letters URDL
    Route,
    /// One JSON object a line
    Json,
    /// A drawing of the board with its route
    Board,
    /// One picture of up to 100 boards
    Svg,
}

impl Format {
    pub(super) fn draws(self) -> bool {
        matches!(self, Self::Board | Self::Svg)
    }
}

pub(super) struct Printer {
    format: Format,
    limit: ThrowLimit,
    sheet: Vec<Picture>,
    drew_before: bool,
}

impl Printer {
    pub(super) fn new(format: Format, limit: ThrowLimit) -> Self {
        Self { format, limit, sheet: Vec::new(), drew_before: false }
    }

    pub(super) fn print(
        &mut self,
        out: &mut Vec<u8>,
        place: Place,
        finding: &Finding,
    ) -> Result<(), Failure> {
        match (self.format, finding) {
            (Format::Json, _) => {
                serde_json::to_writer(&mut *out, &Record::new(place, finding)).map_err(io::Error::from)?;
                out.push(b'\n');
            }
            (_, Finding::Unreadable(_)) => {}
            (Format::Judge | Format::Route, Finding::Invalid(_)) => writeln!(out, "{}", Answer::Invalid)?,
            (Format::Judge | Format::Route, Finding::Searched(solution, _)) => {
                match Answer::from(*solution) {
                    Answer::Number(number) => out.extend(itoa::Buffer::new().format(number).as_bytes()),
                    word => write!(out, "{word}")?,
                }
                if let (Format::Route, Some(route)) = (self.format, solution.route()) {
                    write!(out, " {}", letters(route))?;
                }
                out.push(b'\n');
            }
            (Format::Board | Format::Svg, Finding::Invalid(problem)) => {
                self.draw(
                    out,
                    Picture::without_board(place.to_string(), format!("invalid: {}", problem.cause)),
                )?;
            }
            (Format::Board | Format::Svg, Finding::Searched(solution, board)) => {
                self.draw(out, Picture::new(place.to_string(), board.cloned(), solution, self.limit))?;
            }
        }
        Ok(())
    }

    fn draw(&mut self, out: &mut Vec<u8>, picture: Picture) -> Result<(), Failure> {
        if self.format == Format::Board {
            if !std::mem::replace(&mut self.drew_before, true) {
                writeln!(out, "{}", text::LEGEND)?;
            }
            write!(out, "\n{}", text::Drawing(&picture))?;
        } else if self.sheet.len() < svg::MOST_BOARDS {
            self.sheet.push(picture);
        } else {
            return Err(Failure::bad_input(format!(
                "an SVG sheet holds at most {} boards, and the one at {} is one too many; split the input, or use --format board",
                svg::MOST_BOARDS,
                picture.name,
            )));
        }
        Ok(())
    }

    pub(super) fn finish(&self, out: &mut Vec<u8>) -> io::Result<()> {
        if self.format == Format::Svg { write!(out, "{}", svg::Sheet(&self.sheet)) } else { Ok(()) }
    }
}

/// One line of the `json` format.
#[derive(Default, Serialize)]
struct Record<'a> {
    file: &'a str,
    line: Option<u64>,
    outcome: &'a str,
    throws: Option<u32>,
    route: Option<String>,
    lower_bound: Option<u32>,
    proven_unreachable: Option<bool>,
    nodes: Option<u64>,
    detail: Option<&'a str>,
}

impl<'a> Record<'a> {
    fn new(Place { file, line }: Place<'a>, finding: &Finding<'a>) -> Self {
        let blank = Self { file, line, ..Self::default() };
        match *finding {
            Finding::Invalid(problem) => Self { outcome: "invalid", detail: Some(&problem.cause), ..blank },
            Finding::Unreadable(problem) => Self { outcome: "error", detail: Some(&problem.cause), ..blank },
            Finding::Searched(solution, _) => {
                let (outcome, detail) = match solution.outcome {
                    Outcome::Solved(_) => ("solved", None),
                    Outcome::NoRoute { .. } => ("no_route", None),
                    Outcome::Undecided { .. } => ("undecided", Some("the time limit ran out")),
                };
                Self {
                    outcome,
                    throws: solution.throws(),
                    route: solution.route().map(letters),
                    lower_bound: Some(solution.lower_bound()),
                    proven_unreachable: Some(solution.proven_unreachable()),
                    nodes: Some(solution.nodes),
                    detail,
                    ..blank
                }
            }
        }
    }
}
