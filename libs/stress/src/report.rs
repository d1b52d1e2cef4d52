//! Tells a contestant what went wrong, and on what. A cause is named only where the evidence fits.

use std::io::{self, Write};
use std::time::Duration;

use curling_core::{ThrowLimit, solve};
use curling_picture::wording::count;
use curling_picture::{Gallery, Picture};
use curling_reader::excerpt;

use crate::excerpt::Excerpt;
use crate::program::{Ending, MAX_OUTPUT};
use crate::system::stack_advice;
use crate::trial::{Fault, Trial, judge_file};
use crate::{Error, FILE_BOARDS, Program, cases, shrink::shrink, start_square};

const LAYOUT_ADVICE: &str = "It is right on the same boards with single spaces, Unix line ends and no empty lines. \
    Read numbers, and not lines.";

/// A small input on which a program fails.
pub struct Counterexample {
    trial: Trial,
    /// Shrinking has finished. If several boards are left then, the failure needs all of them.
    is_minimal: bool,
    is_start_bug: bool,
    /// The program fails on the user's file, but not on a plain file of the same boards.
    is_layout_bug: bool,
    /// Where the failure was first seen.
    origin: String,
}

impl Counterexample {
    /// `slowest` is the longest that the program has taken over a file that it got right.
    pub(crate) async fn shrunk_from(
        failed: Trial,
        program: &Program,
        slowest: Duration,
        seed: u64,
        origin: String,
    ) -> Result<Self, Error> {
        let plain = failed.in_plain_layout(program).await?;
        if plain.fault().is_none() {
            return Ok(Self {
                trial: failed,
                is_minimal: false,
                is_start_bug: false,
                is_layout_bug: true,
                origin,
            });
        }
        let (shrunk, is_minimal) = shrink(program, plain, slowest).await?;
        // Shrinking makes hundreds of runs, so one of them may have failed by chance.
        let (trial, is_minimal) =
            if shrunk.recurs(program).await? { (shrunk, is_minimal) } else { (failed, false) };
        let is_start_bug = start_square::is_the_cause(program, &trial, seed).await?;
        Ok(Self { trial, is_minimal, is_start_bug, is_layout_bug: false, origin })
    }

    /// The input, as a judge file.
    pub fn input(&self) -> &[u8] {
        &self.trial.input
    }

    /// Writes what went wrong, what the program printed, and the input with its right routes.
    pub fn report(&self, out: &mut Vec<u8>, has_colour: bool) -> io::Result<()> {
        let Trial { boards, run, .. } = &self.trial;
        let (finding, cause) = diagnose(&self.trial, self.is_minimal, self.is_start_bug);
        writeln!(out, "{finding}")?;
        let cause = if self.is_layout_bug { Some(LAYOUT_ADVICE.to_owned()) } else { cause };
        cause.map_or(Ok(()), |cause| writeln!(out, "{cause}"))?;
        if !boards.iter().all(cases::is_within_limits) {
            writeln!(
                out,
                "This input is outside the contest's sizes, which are 2 to 20 wide and 1 to 20 high."
            )?;
        }
        for (name, text) in [("output", &Excerpt::of(&run.stdout)), ("standard error", &run.stderr)] {
            if !text.is_empty() {
                write!(out, "\nIts {name}:\n{text}")?;
            }
        }

        if self.is_layout_bug || boards.len() > FILE_BOARDS {
            return writeln!(
                out,
                "\n{}. The input has {}, and is not shown.",
                self.origin,
                count(boards.len(), "board")
            );
        }
        write!(out, "\nThe input:\n{}\n", judge_file(boards))?;
        let mut gallery = Gallery::text(has_colour);
        let limit = ThrowLimit::default();
        for (number, board) in (1..).zip(boards) {
            let picture = Picture::solved(format!("board {number}"), board, &solve(board, limit), limit, "");
            gallery.add(out, picture).map_err(io::Error::other)?;
        }
        let shrunk = if self.is_minimal {
            "until no board, row, column or block could go"
        } else {
            "as far as time allowed"
        };
        writeln!(out, "\n{}, and shrunk {shrunk}.", self.origin)
    }
}

/// What went wrong, and its likely cause.
fn diagnose(trial: &Trial, is_minimal: bool, is_start_bug: bool) -> (String, Option<String>) {
    let Trial { boards, run, .. } = trial;
    let state = (is_minimal && boards.len() > 1).then(|| {
        format!(
            "It takes {} together: look for state that one board leaves to the next.",
            count(boards.len(), "board")
        )
    });
    let is_right = trial.first_difference().is_none();
    match run.ending {
        Ending::Exited(status) if status.success() => wrong_output(trial, state, is_start_bug),
        Ending::Exited(status) if is_right => (
            format!("Bad exit: the answers were right, but the program ended with {status}."),
            Some("Judges count any exit code but 0 as a runtime error.".to_owned()),
        ),
        Ending::Exited(status) => {
            let causes: Vec<_> = state.into_iter().chain(stack_advice(status)).collect();
            (
                format!("Crash: the program ended with {status}."),
                (!causes.is_empty()).then(|| causes.join("\n")),
            )
        }
        Ending::TimedOut(timeout) => (
            format!("Hang: the program had not ended after {}.", humantime::format_duration(timeout)),
            Some(match is_right {
                true => "Its answers were right: see that it stops at `0 0`.".to_owned(),
                false => format!("If it is only slow, raise --timeout. {}", state.unwrap_or_default())
                    .trim()
                    .to_owned(),
            }),
        ),
        Ending::TooMuchOutput => {
            (format!("Too much output: the program printed over {} MiB.", MAX_OUTPUT >> 20), None)
        }
    }
}

pub(crate) fn of_unrepeated(faults: &[Fault]) -> String {
    let (what, advice) = if faults.iter().all(|&fault| fault == Fault::Hang) {
        ("ran out of time", "Look for a race or for randomness, or raise --timeout if the machine was busy.")
    } else {
        ("failed", "Look for memory that is read before it is set, or for randomness.")
    };
    format!(
        "It {what} on {}, but that did not recur when the same input was run again. {advice}",
        count(faults.len(), "file")
    )
}

fn wrong_output(trial: &Trial, state: Option<String>, is_start_bug: bool) -> (String, Option<String>) {
    let output = trial.output();
    let index = trial.first_difference().unwrap_or(0);
    let words =
        || output.lines().flat_map(|line| line.split_ascii_whitespace().map(move |word| (word, line)));
    if index < trial.answers.len()
        && words().map(|(word, _)| word).collect::<String>() == trial.answers.concat()
    {
        let finding = "Wrong answer: the answers are right, but run together.";
        return (finding.to_owned(), Some("A newline is missing after each answer.".to_owned()));
    }

    let printed = words().nth(index);
    let number = printed.and_then(|(word, _)| word.parse::<i64>().ok());
    let is_alone = printed.is_some_and(|(word, line)| line.trim() == word);
    let is_answer_list = printed
        .is_some_and(|(_, line)| line.split_ascii_whitespace().all(|word| word.parse::<i64>().is_ok()));
    let shown = match printed {
        None => "nothing".to_owned(),
        Some((word, _)) if is_alone && is_answer_list => excerpt(word, 40),
        Some((_, line)) => format!("the line \"{}\"", excerpt(line, 100)),
    };
    let right = trial.answers.get(index).map(String::as_str);
    let finding = match right {
        Some(right) => format!(
            "Wrong answer: for board {}, the program printed {shown}, but the answer is {right}.",
            index + 1
        ),
        None => format!("Wrong answer: the program printed {shown} after its last answer."),
    };
    let cause = match (right, number) {
        _ if printed.is_none() && index == 0 => {
            "It may not be reading standard input: look for freopen, or a file name."
        }
        _ if printed.is_none() => "It must answer every board, until it reads `0 0`.",
        _ if !is_answer_list => {
            "Only answers may go to standard output: drop prompts, and debug to standard error."
        }
        (Some("10"), Some(-1)) => "A route of exactly ten throws is allowed.",
        (Some("-1"), Some(11..)) => "A route of more than ten throws does not count.",
        _ if is_start_bug => "The start square is plain ice: the stone may cross it, or stop on it.",
        _ if words().count() != trial.answers.len() => return (finding, None),
        _ => return (finding, state),
    };
    (finding, Some(cause.to_owned()))
}
