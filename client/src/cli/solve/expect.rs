//! `--expect`: compares each answer with the next one in a file, and plays its route if it has one.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use curling_core::{Board, Solution, ThrowLimit, Verdict, replay};
use curling_reader::{Answer, AnswerReader, Claim, Input, Skipped, printable};

use super::Finding;
use crate::cli::console::Console;
use crate::cli::console::Location;
use crate::cli::exit::{Exit, Failure};
use crate::cli::input::{is_stdin, open};
use curling_picture::wording::{count, ending, letters};

pub(super) struct Expected {
    file: String,
    /// `None` once either side has unreadable text, after which the two no longer line up.
    reader: Option<AnswerReader<Input>>,
    answers: u64,
    boards: u64,
    differences: u64,
    first_unanswered: Option<String>,
    /// Where the `0 0` of joined files is, if the next board is the first after it.
    joint: Option<String>,
}

impl Expected {
    pub(super) fn open(path: &Path, inputs: &[PathBuf]) -> Result<Self, Failure> {
        if is_stdin(path) && inputs.iter().any(|input| is_stdin(input)) {
            return Err(Failure::bad_input("the boards and --expect cannot both come from standard input"));
        }
        let file = path.to_string_lossy().into_owned();
        let source =
            open(path).map_err(|error| Failure::bad_input(format!("cannot read {file}: {error}")))?;
        let reader = Some(AnswerReader::new(source));
        Ok(Self { file, reader, answers: 0, boards: 0, differences: 0, first_unanswered: None, joint: None })
    }

    pub(super) fn note_joint(&mut self, at: Location) {
        self.joint = Some(at.to_string());
    }

    pub(super) fn compare(
        &mut self,
        console: &mut Console,
        at: Location,
        finding: &Finding,
    ) -> io::Result<()> {
        let (ours, solution, board) = match *finding {
            Finding::Searched(solution, board) => (Answer::from(solution), Some(solution), board),
            Finding::Invalid(_) => (Answer::Invalid, None, None),
            Finding::Unreadable(_) if self.reader.take().is_some() => {
                return console.say(format_args!("{}: not compared from here on", printable(&self.file)));
            }
            Finding::Unreadable(_) => return Ok(()),
        };
        self.boards += 1;
        let joint = self.joint.take();
        let Some(claim) = self.next(console)? else {
            self.first_unanswered.get_or_insert_with(|| match joint {
                None => at.to_string(),
                Some(joint) => format!(
                    "{at}. The answers stop at the `0 0` at {joint}, as a judge's program does, \
                     so run the program on each of the joined files by itself"
                ),
            });
            return Ok(());
        };
        let flaw = flaw_in_route(&claim, board);
        if may_be_right(claim.answer, ours, solution) && flaw.is_none() {
            return Ok(());
        }
        self.differences += 1;
        console.raise(Exit::Difference);
        let proof =
            solution.and_then(Solution::route).map(|route| format!(", by the route {}", letters(route)));
        let flaw = flaw.map(|flaw| format!(" with the route {}: {flaw}", letters(&claim.route)));
        console.say(format_args!(
            "{at}: the answer is {ours}{}, but {} has {}{}",
            proof.unwrap_or_default(),
            Location { file: &self.file, line: Some(claim.line) },
            claim.answer,
            flaw.unwrap_or_default(),
        ))
    }

    pub(super) fn finish(&mut self, console: &mut Console) -> io::Result<()> {
        // The answers may be endless, so the first surplus one is the last that is read.
        let surplus = if self.first_unanswered.is_none() { self.next(console)? } else { None };
        let file = printable(&self.file);
        let boards = count(self.boards, "board");
        let mismatch = match (surplus, &self.first_unanswered) {
            (Some(Claim { line, .. }), _) => Some(format!("{file}:{line}: more answers than the {boards}")),
            (None, Some(at)) if self.reader.is_some() => {
                let answers = count(self.answers, "answer");
                Some(format!("{file}: {answers} for {boards}; the first without one is at {at}"))
            }
            (None, _) => None,
        };
        if let Some(mismatch) = mismatch {
            self.differences += 1;
            console.raise(Exit::Difference);
            console.say(mismatch)?;
        }
        if self.differences > 0 {
            console.say(format_args!("{file}: {} in {boards}", count(self.differences, "difference")))?;
        } else if self.reader.is_some() && io::stderr().is_terminal() {
            console.say(format_args!("{file}: no difference in {boards}"))?;
        }
        Ok(())
    }

    fn next(&mut self, console: &mut Console) -> io::Result<Option<Claim>> {
        let Some(reader) = &mut self.reader else { return Ok(None) };
        let claim = match reader.read() {
            Ok(claim) => claim,
            Err(problem) => {
                self.reader = None;
                return console.explain(&self.file, &problem).map(|()| None);
            }
        };
        if let Some(Skipped { count: lines, line, text }) = reader.take_skipped() {
            let at = Location { file: &self.file, line: Some(line) };
            let lines = count(lines, "line");
            if claim.is_some() && self.answers > 0 {
                self.differences += 1;
                console.raise(Exit::Difference);
                console.say(format_args!("{at}: {lines} of other text between two answers: {text}"))?;
            } else {
                console.say(format_args!(
                    "{at}: warning: skipped {lines} that a judge would not accept: {text}"
                ))?;
            }
        }
        self.answers += u64::from(claim.is_some());
        Ok(claim)
    }
}

fn flaw_in_route(Claim { answer, route, .. }: &Claim, board: Option<(&Board, ThrowLimit)>) -> Option<String> {
    if route.is_empty() {
        return None;
    }
    let Some((board, limit)) = board else { return Some("an invalid board has no route".to_owned()) };
    let replay = replay(board, route, limit);
    let proves_answer = replay.verdict == Verdict::Wins && *answer == Answer::Number(route.len() as i64);
    (!proves_answer).then(|| ending(route, &replay))
}

/// Whether their answer agrees with ours. If our search was undecided, only an answer below its lower bound is
/// known to be wrong.
fn may_be_right(theirs: Answer, ours: Answer, solution: Option<&Solution>) -> bool {
    match (ours, theirs, solution) {
        (Answer::Undecided, Answer::Number(throws), Some(solution)) => {
            throws == -1 || throws >= solution.lower_bound().into()
        }
        _ => ours == theirs,
    }
}
