//! Tells a contestant what went wrong, and on what.

use std::io::{self, Write};

use curling_client::judge::{Answer, excerpt};
use curling_core::{ThrowLimit, solve};

use super::program::MOST_OUTPUT;
use super::trial::{Fault, Trial, judge_file};
use crate::count;
use crate::picture::{Picture, text};

const STDERR_LINES: usize = 10;

pub(super) fn write(out: &mut impl Write, Trial { boards, fault }: &Trial) -> io::Result<()> {
    let limit = ThrowLimit::default();
    let solutions: Vec<_> = boards.iter().map(|board| solve(board, limit)).collect();
    match fault {
        Fault::Wrong { index, printed } => {
            let shown = printed.as_deref().map_or("nothing".to_owned(), |word| excerpt(word, 40));
            match solutions.get(*index).map(Answer::from) {
                Some(right) => {
                    writeln!(
                        out,
                        "Wrong answer: for board {}, the program printed {shown}, but the answer is {right}.",
                        index + 1
                    )?;
                    if let Some(hint) = hint(right, printed.as_deref()) {
                        writeln!(out, "{hint}")?;
                    }
                }
                None => writeln!(out, "Wrong answer: the program printed {shown} after its last answer.")?,
            }
        }
        Fault::Crash { status, stderr } => {
            writeln!(out, "Crash: the program ended with {status}.")?;
            let stderr = String::from_utf8_lossy(stderr);
            let lines: Vec<_> = stderr.lines().collect();
            for line in &lines[lines.len().saturating_sub(STDERR_LINES)..] {
                writeln!(out, "  | {}", excerpt(line, 160))?;
            }
        }
        Fault::Hang(timeout) => writeln!(
            out,
            "Hang: the program had not ended after {}. If it is only slow, raise --timeout.",
            humantime::format_duration(*timeout),
        )?,
        Fault::Flood => {
            writeln!(out, "Too much output: the program printed over {} MiB.", MOST_OUTPUT >> 20)?
        }
    }
    if boards.len() > 1 {
        writeln!(
            out,
            "It takes {} together: look for state that one board leaves to the next.",
            count(boards.len(), "board")
        )?;
    }

    write!(out, "\n{}\n{}\n", judge_file(boards), text::LEGEND)?;
    for (index, (board, solution)) in boards.iter().zip(&solutions).enumerate() {
        let picture = Picture::new(format!("board {}", index + 1), Some(board.clone()), solution, limit);
        write!(out, "\n{}", text::Drawing(&picture))?;
    }
    Ok(())
}

/// The rule that the two answers alone point to.
fn hint(right: Answer, printed: Option<&str>) -> Option<&'static str> {
    match (right, printed?.parse::<i64>().ok()?) {
        (Answer::Number(10), -1) => Some("A route of exactly ten throws is allowed."),
        (Answer::Number(-1), 11..) => Some("A route of more than ten throws does not count."),
        _ => None,
    }
}
