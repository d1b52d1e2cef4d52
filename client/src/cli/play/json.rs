//! The `json` format of `play`. It counts rows and columns from 0, as the API does.

use std::io::{self, Write};

use crate::{Board, Direction, Square, ThrowReview, ThrowValue};
use serde_json::{Value, json};

use super::Game;
use crate::cli::console::Location;
use curling_picture::wording::letters;

pub(super) fn write(
    out: &mut Vec<u8>,
    at: Location,
    Game { board, route, replay, hint, reviews, .. }: &Game,
) -> io::Result<()> {
    let steps = route.iter().zip(&replay.steps).map(|(throw, step)| {
        json!({ "throw": throw.to_string(), "stop": square(step.stop), "broken": step.broken.map(square) })
    });
    let hint = hint.as_ref().map(|hint| {
        json!({
            "outcome": hint.outcome.name(),
            "throws": hint.throws(),
            "route": hint.route().map(letters),
            "lower_bound": hint.lower_bound(),
            "proven_unreachable": hint.proven_unreachable(),
        })
    });
    let mut record = json!({
        "file": at.file,
        "line": at.line,
        "board": cells(board),
        "route": letters(route),
        "verdict": replay.verdict.name(),
        "wins_beyond_limit": replay.wins_beyond_limit,
        "steps": steps.collect::<Value>(),
        "position": replay.position(board).as_ref().map(cells),
        "hint": hint,
    });
    if let Some(reviews) = reviews {
        record["reviews"] = reviews.iter().map(review).collect();
    }
    writeln!(out, "{record}")
}

fn review(review: &ThrowReview) -> Value {
    let value = |throw: Direction, value: ThrowValue| {
        json!({
            "throw": throw.to_string(),
            "result": value.name(),
            "throws": value.throws(),
            "lower_bound": value.lower_bound(),
        })
    };
    json!({ "played": value(review.throw, review.played), "best": value(review.best_throw, review.best) })
}

fn cells(board: &Board) -> Value {
    json!({ "width": board.width(), "height": board.height(), "cells": String::from_utf8_lossy(board.cells()) })
}

fn square(square: Square) -> Value {
    json!({ "row": square.row, "column": square.column })
}
