//! The core as a WebAssembly module. `curling.js` writes a JSON request into its memory, and reads the
//! reply from the same buffer.

#![allow(unsafe_code, reason = "exporting a function by name counts as unsafe")]

use std::{cell::RefCell, error::Error};

use curling_core::{
    Board, Direction, LevelSpec, Question, Solution, Subject, ThrowLimit, design_level, solve_until,
};
use serde::Deserialize;
use serde_json::{Value, json};

/// The module has no clock, so a call gives up after this many polls, which take some seconds.
const MAX_POLLS: u32 = 200_000;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    Solve { board: Cells, max_throws: Option<u32>, explain: bool },
    Hint { board: Cells, played: String, max_throws: Option<u32>, explain: bool },
    Level { width: usize, height: usize, throws: u32, seed: u64 },
}

#[derive(Deserialize)]
struct Cells {
    width: usize,
    height: usize,
    cells: String,
}

/// Gives the buffer this length, and tells where it is.
#[unsafe(no_mangle)]
pub extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// Replaces the request in the buffer with its reply, and gives the reply's length.
#[unsafe(no_mangle)]
pub extern "C" fn call() -> usize {
    BUFFER.with_borrow_mut(|buffer| {
        let reply = answer(buffer).unwrap_or_else(|error| json!({ "error": error.to_string() }));
        *buffer = reply.to_string().into_bytes();
        buffer.len()
    })
}

fn answer(request: &[u8]) -> Result<Value, Box<dyn Error>> {
    let mut polls = 0..MAX_POLLS;
    let stop = &mut || polls.next().is_none();
    let question = |subject: Subject, max_throws: Option<u32>, explain| {
        let given = max_throws.map(ThrowLimit::new).transpose();
        given.map(|given| Question { limit: Some(subject.limit(given)), explain, ..Question::default() })
    };
    match serde_json::from_slice(request)? {
        Request::Solve { board, max_throws, explain } => {
            let board = Board::new(board.width, board.height, board.cells)?;
            let question = Question { stops: explain, ..question(Subject::Record, max_throws, explain)? };
            Ok(describe(&curling_core::answer(&board, question, &solve_until, stop)))
        }
        Request::Hint { board, played, max_throws, explain } => {
            let board = Board::new(board.width, board.height, board.cells)?;
            let played: Vec<Direction> =
                played.chars().map(|letter| letter.to_string().parse()).collect::<Result<_, _>>()?;
            let hint = curling_core::hint(
                &board,
                &played,
                question(Subject::Game, max_throws, explain)?,
                &solve_until,
                stop,
            );
            Ok(describe(&hint.solution.ok_or("the game is over, or a throw was not legal")?))
        }
        Request::Level { width, height, throws, seed } => {
            let mut spec = LevelSpec::new(width, height, ThrowLimit::new(throws)?);
            spec.seed = seed;
            let level = design_level(&spec, stop)?;
            let cells = str::from_utf8(level.board.cells())?;
            Ok(
                json!({ "width": width, "height": height, "cells": cells, "difficulty": level.solution.difficulty }),
            )
        }
    }
}

fn describe(solution: &Solution) -> Value {
    let route = solution.route().map(|route| route.iter().map(Direction::to_string).collect::<String>());
    let mut reply = json!({
        "outcome": solution.outcome.name(),
        "throws": solution.throws(),
        "route": route,
        "provenUnreachable": solution.proven_unreachable(),
    });
    for (throw, value) in Direction::ALL.iter().zip(solution.throw_values.into_iter().flatten()) {
        reply["throwValues"][throw.to_string()] =
            json!({ "result": value.name(), "throws": value.throws(), "lowerBound": value.lower_bound() });
    }
    if let Some(stops) = &solution.stops {
        reply["stops"] =
            stops.squares.iter().map(|stop| json!({ "row": stop.row, "column": stop.column })).collect();
        reply["mayHaveMoreStops"] = stops.may_be_more.into();
    }
    reply
}
