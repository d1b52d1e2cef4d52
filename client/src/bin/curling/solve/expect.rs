//! `--expect`: compares each answer with the next one in a file.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use curling_client::judge::{Answer, AnswerReader, printable};

use super::feed::{is_stdin, open};
use super::{Finding, Place, console::Console};
use crate::exit::{Exit, Failure};
use crate::{count, picture::letters};

pub(super) struct Expected {
    file: String,
    /// `None` once either side has unreadable text, after which the two no longer line up.
    reader: Option<AnswerReader<Box<dyn Read>>>,
    answers: u64,
    boards: u64,
    differences: u64,
    first_unanswered: Option<String>,
    exit: Exit,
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
        Ok(Self {
            file,
            reader,
            answers: 0,
            boards: 0,
            differences: 0,
            first_unanswered: None,
            exit: Exit::Answered,
        })
    }

    pub(super) fn compare(
        &mut self,
        console: &mut Console,
        place: Place,
        finding: &Finding,
    ) -> io::Result<()> {
        let (ours, solution) = match finding {
            Finding::Searched(solution, _) => (Answer::from(*solution), Some(solution)),
            Finding::Invalid(_) => (Answer::Invalid, None),
            Finding::Unreadable(_) if self.reader.take().is_some() => {
                return console.say(format_args!("{}: not compared from here on", printable(&self.file)));
            }
            Finding::Unreadable(_) => return Ok(()),
        };
        self.boards += 1;
        let Some((line, theirs)) = self.next(console)? else {
            self.first_unanswered.get_or_insert_with(|| place.to_string());
            return Ok(());
        };
        // An undecided board rules out only the answers below its bound.
        let may_be_right = match (ours, theirs, solution) {
            (Answer::Undecided, Answer::Number(throws), Some(solution)) => {
                throws == -1 || throws >= solution.lower_bound().into()
            }
            _ => ours == theirs,
        };
        if may_be_right {
            return Ok(());
        }
        self.differences += 1;
        let proof = solution
            .and_then(|solution| solution.route())
            .map(|route| format!(", by the route {}", letters(route)));
        let source = Place { file: &self.file, line: Some(line) };
        console.say(format_args!(
            "{place}: the answer is {ours}{}, but {source} has {theirs}",
            proof.unwrap_or_default()
        ))
    }

    pub(super) fn finish(&mut self, console: &mut Console) -> io::Result<()> {
        while self.next(console)?.is_some() {}
        let (file, answers, boards) =
            (printable(&self.file), count(self.answers, "answer"), count(self.boards, "board"));
        if self.reader.is_some() && self.answers != self.boards {
            self.differences += 1;
            let first =
                self.first_unanswered.as_ref().map(|place| format!("; the first without one is at {place}"));
            console.say(format_args!("{file}: {answers} for {boards}{}", first.unwrap_or_default()))?;
        }
        if self.differences > 0 {
            self.exit = self.exit.max(Exit::Difference);
            console.say(format_args!("{file}: {} in {boards}", count(self.differences, "difference")))?;
        } else if self.reader.is_some() && io::stderr().is_terminal() {
            console.say(format_args!("{file}: no difference in {boards}"))?;
        }
        Ok(())
    }

    pub(super) fn exit(self) -> Exit {
        self.exit
    }

    fn next(&mut self, console: &mut Console) -> io::Result<Option<(u64, Answer)>> {
        match self.reader.as_mut().map_or(Ok(None), AnswerReader::read) {
            Ok(answer) => Ok(answer.inspect(|_| self.answers += 1)),
            Err(problem) => {
                (self.reader, self.exit) = (None, Exit::BadInput);
                console.explain(&self.file, &problem).map(|()| None)
            }
        }
    }
}
