//! Tells a contestant what went wrong, and on what. A cause is named only where the evidence fits.

use std::io::{self, BufRead, Write};
use std::time::Duration;

use curling_core::{ThrowLimit, solve};
use curling_picture::wording::{count, letters};
use curling_picture::{Gallery, Picture};
use curling_reader::excerpt;

use crate::evidence::Evidence;
use crate::excerpt::Excerpt;
use crate::mistakes::Cause;
use crate::program::{Ending, MAX_OUTPUT};
use crate::system::stack_advice;
use crate::trial::{Fault, Trial, judge_file};
use crate::{Error, Program, shrink::shrink};

const WHITE_SPACE: Cause = Cause {
    name: "white_space",
    advice: "It is right on the same boards with single spaces, Unix line ends and no empty lines. \
        Read numbers, and not lines.",
};
const EXIT_CODE: Cause =
    Cause { name: "exit_code", advice: "Judges count any exit code but 0 as a runtime error." };
const NO_NEWLINE: Cause =
    Cause { name: "missing_newline", advice: "A newline is missing after each answer." };

/// An input is shown only up to this many lines, which one of the largest boards takes.
const MAX_SHOWN_LINES: usize = 22;

/// It is drawn too if both together take at most this many.
const MAX_DRAWN_LINES: usize = 40;

/// An input on which a program fails, as small as it could be made.
pub struct Counterexample {
    trial: Trial,
    /// Shrinking has finished. If several boards are left then, the failure needs all of them.
    is_minimal: bool,
    cause: Option<Cause>,
    /// Without a cause: what its answers on many boards have in common.
    observation: Option<String>,
    /// Where the failure was first seen, and whether it was shrunk.
    origin: String,
}

impl Counterexample {
    /// `slowest` is the longest that the program has taken over a file that it got right.
    pub(crate) async fn shrunk_from(
        failed: Trial,
        program: &Program,
        slowest: Duration,
        seed: u64,
        mut origin: String,
    ) -> Result<Self, Error> {
        let plain = failed.in_plain_layout(program).await?;
        if plain.fault().is_none() {
            // A program that only just runs out of time may pass the same boards by chance.
            let cause = Some(WHITE_SPACE).filter(|_| failed.fault() != Some(Fault::Timeout));
            return Ok(Self { trial: failed, is_minimal: false, cause, observation: None, origin });
        }
        let (mut trial, mut is_minimal) = shrink(program, plain, slowest).await?;
        if trial.boards != failed.boards {
            // Shrinking makes hundreds of runs, so one of them may have failed by chance.
            if trial.recurs(program).await? {
                origin += if is_minimal {
                    ", and shrunk until no board, row, column or block could go"
                } else {
                    ", and shrunk"
                };
            } else {
                (trial, is_minimal) = (failed.clone(), false);
            }
        }
        let evidence = Evidence::gather(program, [&trial, &failed], seed).await?;
        let cause = match &evidence {
            Some(evidence) => evidence.suspects().next().map(|(_, cause)| cause),
            None => evident_cause(&trial),
        };
        let observation = evidence.filter(|_| cause.is_none()).as_ref().map(Evidence::summary);
        Ok(Self { trial, is_minimal, cause, observation, origin })
    }

    /// The verdict on this input.
    pub fn verdict(&self) -> &'static str {
        Fault::verdict(self.trial.fault())
    }

    /// The stable name of the cause, if the evidence bears one out.
    pub fn cause(&self) -> Option<&'static str> {
        self.cause.map(|cause| cause.name)
    }

    /// The input, as a judge file.
    pub fn input(&self) -> &[u8] {
        &self.trial.input
    }

    /// Writes what went wrong, what the program printed, and the input with its right routes.
    pub fn report(&self, out: &mut Vec<u8>, has_colour: bool) -> io::Result<()> {
        let Trial { boards, run, .. } = &self.trial;
        let (finding, hint) = diagnose(&self.trial, self.is_minimal);
        let advice = self.cause.map(|cause| cause.advice.to_owned()).or(hint);
        for line in [Some(&finding), advice.as_ref(), self.observation.as_ref()].into_iter().flatten() {
            writeln!(out, "{line}")?;
        }
        for (name, text) in [("output", &Excerpt::of(&run.stdout)), ("standard error", &run.stderr)] {
            if !text.is_empty() {
                write!(out, "\nIts {name}:\n{text}")?;
            }
        }

        let input = judge_file(boards);
        let lines = input.lines().count();
        if lines > MAX_SHOWN_LINES || self.cause() == Some(WHITE_SPACE.name) {
            let boards = count(boards.len(), "board");
            return writeln!(
                out,
                "\n{}. The input has {boards}, and is not shown; --save writes it.",
                self.origin
            );
        }
        write!(out, "\nThe input:\n{input}\n")?;
        let mut gallery = Gallery::text(has_colour);
        let mut drawings = Vec::new();
        let mut routes = Vec::new();
        let limit = ThrowLimit::default();
        for (number, board) in (1..).zip(boards) {
            let solution = solve(board, limit);
            writeln!(routes, "board {number}: {}", solution.route().map_or("no route".to_owned(), letters))?;
            let picture = Picture::solved(format!("board {number}"), board, &solution, limit, "");
            gallery.add(&mut drawings, picture).map_err(io::Error::other)?;
        }
        out.extend(if lines + drawings.lines().count() <= MAX_DRAWN_LINES { drawings } else { routes });
        writeln!(out, "\n{}.", self.origin)
    }
}

/// A cause that one run shows beyond doubt.
fn evident_cause(trial: &Trial) -> Option<Cause> {
    let joined = || trial.output().split_ascii_whitespace().collect::<String>();
    match trial.run.ending {
        Ending::Exited(status) if status.success() => {
            (joined() == trial.answers.concat()).then_some(NO_NEWLINE)
        }
        Ending::Exited(status) => status.code().and(trial.first_difference().is_none().then_some(EXIT_CODE)),
        Ending::TimedOut(_) | Ending::TooMuchOutput => None,
    }
}

/// What went wrong, and where to look.
fn diagnose(trial: &Trial, is_minimal: bool) -> (String, Option<String>) {
    let Trial { boards, run, .. } = trial;
    let state = (is_minimal && boards.len() > 1).then(|| {
        format!(
            "It takes {} together: look for state that one board leaves to the next.",
            count(boards.len(), "board")
        )
    });
    let is_right = trial.first_difference().is_none();
    match run.ending {
        Ending::Exited(status) if status.success() => wrong_output(trial, state),
        Ending::Exited(status) if is_right => {
            (format!("Bad exit: the answers were right, but the program ended with {status}."), None)
        }
        Ending::Exited(status) => {
            let causes: Vec<_> = state.into_iter().chain(stack_advice(status)).collect();
            (
                format!("Crash: the program ended with {status}."),
                (!causes.is_empty()).then(|| causes.join("\n")),
            )
        }
        Ending::TimedOut(timeout) => (
            format!(
                "Time limit exceeded: the program had not ended after {}.",
                humantime::format_duration(timeout)
            ),
            is_right.then(|| "Its answers were right: see that it stops at `0 0`.".to_owned()).or(state),
        ),
        Ending::TooMuchOutput => {
            (format!("Too much output: the program printed over {} MiB.", MAX_OUTPUT >> 20), None)
        }
    }
}

pub(crate) fn of_unrepeated(faults: &[Fault]) -> String {
    let (what, advice) = if faults.iter().all(|&fault| fault == Fault::Timeout) {
        ("ran out of time", "Look for a race or for randomness, or raise --timeout if the machine was busy.")
    } else {
        ("failed", "Look for memory that is read before it is set, or for randomness.")
    };
    format!(
        "It {what} on {}, but that did not recur when the same input was run again. {advice}",
        count(faults.len(), "file")
    )
}

fn wrong_output(trial: &Trial, state: Option<String>) -> (String, Option<String>) {
    let output = trial.output();
    let index = trial.first_difference().unwrap_or(0);
    let words =
        || output.lines().flat_map(|line| line.split_ascii_whitespace().map(move |word| (word, line)));
    if evident_cause(trial).is_some() {
        return ("Wrong answer: the answers are right, but run together.".to_owned(), None);
    }

    let printed = words().nth(index);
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
    let hint = match printed {
        None if index == 0 => "It may not be reading standard input: look for freopen, or a file name.",
        None => "It must answer every board, until it reads `0 0`.",
        _ if !is_answer_list => {
            "Only answers may go to standard output: drop prompts, and debug to standard error."
        }
        _ => return (finding, state.filter(|_| words().count() == trial.answers.len())),
    };
    (finding, Some(hint.to_owned()))
}
