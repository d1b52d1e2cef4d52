//! The output formats.

use std::io::{self, Write};

use crate::{Direction, Options, Outcome, Solution, ThrowValue};
use curling_reader::Answer;
use serde::Serialize;
use serde_json::value::RawValue;

use super::Finding;
use crate::cli::console::{Location, has_colour};
use crate::cli::exit::Failure;
use curling_picture::Gallery;
use curling_picture::Picture;
use curling_picture::wording::{count, letters, way};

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
    options: Options,
    gallery: Gallery,
}

impl Printer {
    pub(super) fn new(format: Format, options: Options) -> Self {
        let gallery = if format == Format::Svg { Gallery::sheet() } else { Gallery::text(has_colour()) };
        Self { format, options, gallery }
    }

    #[inline]
    pub(super) fn print(
        &mut self,
        out: &mut Vec<u8>,
        at: Location,
        finding: &Finding,
        fields: Option<Box<RawValue>>,
    ) -> Result<(), Failure> {
        match (self.format, finding) {
            (Format::Json, _) => {
                let mut record = SolutionJson { fields, ..SolutionJson::new(at, finding) };
                record.shortest_routes =
                    (self.options.count_routes_up_to > 0).then(|| record.shortest_routes.flatten());
                record.difficulty = self.options.rate.then(|| record.difficulty.flatten());
                record.throw_values = self.options.explain.then(|| record.throw_values.flatten());
                serde_json::to_writer(&mut *out, &record).map_err(io::Error::from)?;
                out.push(b'\n');
            }
            (_, Finding::Unreadable(_)) => {}
            (Format::Judge | Format::Route, Finding::Invalid(_)) => writeln!(out, "{}", Answer::Invalid)?,
            (Format::Judge | Format::Route, Finding::Searched(solution, _)) => {
                match Answer::from(*solution) {
                    Answer::Number(-1) => out.extend(b"-1"),
                    Answer::Number(digit @ 0..=9) => out.push(b'0' + digit as u8),
                    longer => write!(out, "{longer}")?,
                }
                if let (Format::Route, Some(route)) = (self.format, solution.route()) {
                    write!(out, " {}", letters(route))?;
                }
                out.push(b'\n');
            }
            (Format::Board | Format::Svg, Finding::Invalid(problem)) => {
                self.gallery.add(
                    out,
                    Picture::without_board(at.to_string(), format!("invalid: {}", problem.cause)),
                )?;
            }
            (Format::Board | Format::Svg, Finding::Searched(solution, board)) => {
                if let Some((board, limit)) = *board {
                    let mut picture =
                        Picture::solved(at.to_string(), board, solution, limit, &self.remarks(solution));
                    picture.notes.extend(solution.throw_values.into_iter().flat_map(describe_values));
                    self.gallery.add(out, picture)?;
                }
            }
        }
        Ok(())
    }

    /// Whether a solved board lacks a count or a rating that was asked for.
    #[inline]
    pub(super) fn lacks_a_detail(&self, solution: &Solution) -> bool {
        let lacks_count = self.options.count_routes_up_to > 0 && solution.shortest_routes.is_none();
        let lacks_rating = self.options.rate && solution.difficulty.is_none();
        (lacks_count || lacks_rating) && solution.route().is_some()
    }

    /// What a drawing says after the answer.
    fn remarks(&self, solution: &Solution) -> String {
        let routes = match solution.shortest_routes {
            None => String::new(),
            Some(routes) if routes == self.options.count_routes_up_to => {
                format!("; at least {}", count(routes, "shortest route"))
            }
            Some(1) => "; the only shortest route".to_owned(),
            Some(routes) => format!("; one of {routes} shortest routes"),
        };
        let difficulty = solution.difficulty.map(|bits| format!("; difficulty {bits:.1} bits"));
        routes + &difficulty.unwrap_or_default()
    }

    pub(super) fn finish(&self, out: &mut Vec<u8>) {
        self.gallery.finish(out);
    }
}

fn describe_values(values: [ThrowValue; 4]) -> [String; 4] {
    Direction::ALL.map(|throw| {
        let worth = match values[throw as usize] {
            ThrowValue::Wins { throws } => format!("wins in {}", count(throws, "throw")),
            ThrowValue::DeadEnd => "a dead end".to_owned(),
            ThrowValue::Blocked => "blocked".to_owned(),
            ThrowValue::OffBoard => "off the board".to_owned(),
            ThrowValue::Unknown { lower_bound } => {
                format!("unknown, at least {}", count(lower_bound, "throw"))
            }
        };
        format!("{}: {worth}", way(throw))
    })
}

/// One line of the `json` format.
#[derive(Default, Serialize)]
struct SolutionJson<'a> {
    file: &'a str,
    line: Option<u64>,
    outcome: &'a str,
    throws: Option<u32>,
    route: Option<String>,
    lower_bound: Option<u32>,
    proven_unreachable: Option<bool>,
    nodes: Option<u64>,
    detail: Option<&'a str>,
    /// The key is there only with `--count-routes`.
    #[serde(skip_serializing_if = "Option::is_none")]
    shortest_routes: Option<Option<u32>>,
    /// The key is there only with `--rate`.
    #[serde(skip_serializing_if = "Option::is_none")]
    difficulty: Option<Option<f64>>,
    /// The key is there only with `--explain`.
    #[serde(skip_serializing_if = "Option::is_none")]
    throw_values: Option<Option<ValuesJson>>,
    fields: Option<Box<RawValue>>,
}

/// An object with each throw's letter as a key.
struct ValuesJson([ThrowValue; 4]);

impl Serialize for ValuesJson {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct ValueJson {
            result: &'static str,
            throws: Option<u32>,
            lower_bound: u32,
        }
        serializer.collect_map(Direction::ALL.into_iter().zip(self.0).map(|(throw, value)| {
            let json =
                ValueJson { result: value.name(), throws: value.throws(), lower_bound: value.lower_bound() };
            (throw.letter(), json)
        }))
    }
}

impl<'a> SolutionJson<'a> {
    fn new(Location { file, line }: Location<'a>, finding: &Finding<'a>) -> Self {
        let blank = Self { file, line, ..Self::default() };
        match *finding {
            Finding::Invalid(problem) => Self { outcome: "invalid", detail: Some(&problem.cause), ..blank },
            Finding::Unreadable(problem) => Self { outcome: "error", detail: Some(&problem.cause), ..blank },
            Finding::Searched(solution, _) => {
                let is_undecided = matches!(solution.outcome, Outcome::Undecided { .. });
                Self {
                    outcome: solution.outcome.name(),
                    throws: solution.throws(),
                    route: solution.route().map(letters),
                    lower_bound: Some(solution.lower_bound()),
                    proven_unreachable: Some(solution.proven_unreachable()),
                    nodes: Some(solution.nodes),
                    detail: is_undecided.then_some("the time limit ran out"),
                    shortest_routes: Some(solution.shortest_routes),
                    difficulty: Some(solution.difficulty),
                    throw_values: Some(solution.throw_values.map(ValuesJson)),
                    ..blank
                }
            }
        }
    }
}
