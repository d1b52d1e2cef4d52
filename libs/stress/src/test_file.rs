//! The user's own tests: finding them, and checking that a program can be held to them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use curling_core::Board;
use curling_picture::wording::count;
use curling_reader::{AnswerReader, BoardReader, Entry, Layout, Pace};
use walkdir::{DirEntry, WalkDir};

use crate::Error;
use crate::trial::{answers, judge_file};

/// A test is held in memory, and its answers must fit into the output that a program is allowed.
const MAX_BYTES: u64 = 256 << 20;
const MAX_BOARDS: usize = 200_000;

/// The files that `paths` name, in order. A folder stands for its `*.in` and those of its subfolders, but for
/// hidden ones.
pub fn test_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    for path in paths {
        let found =
            files_at(path).map_err(|error| Error(format!("cannot read {}: {error}", path.display())))?;
        if found.is_empty() {
            return Err(Error(format!("{} has no *.in files; name each test with --tests", path.display())));
        }
        files.extend(found);
    }
    Ok(files)
}

fn files_at(path: &Path) -> walkdir::Result<Vec<PathBuf>> {
    let name = |entry: &DirEntry| entry.file_name().to_string_lossy().to_lowercase();
    let is_test = |entry: &DirEntry| {
        !entry.file_type().is_dir() && (entry.depth() == 0 || name(entry).ends_with(".in"))
    };
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let entries: Vec<_> = walk
        .filter_entry(|entry| entry.depth() == 0 || !name(entry).starts_with('.'))
        .collect::<Result<_, _>>()?;
    Ok(entries.into_iter().filter(is_test).map(DirEntry::into_path).collect())
}

/// Checks that saving a failure to `path` loses nothing: it is none of the `tests`, and holds at most a plain judge
/// file, such as an earlier failure.
pub fn check_overwrite(path: &Path, tests: &[PathBuf]) -> Result<(), Error> {
    let is_judge_file = |input: Vec<u8>| {
        let words = |text: &[u8]| text.split(u8::is_ascii_whitespace).collect::<Vec<_>>().concat();
        input.is_empty()
            || boards_of(&input).is_ok_and(|boards| words(judge_file(&boards).as_bytes()) == words(&input))
    };
    let cause = if !path.is_file() {
        return Ok(());
    } else if tests.iter().any(|test| same_file::is_same_file(test, path).unwrap_or(false)) {
        "is one of the tests"
    } else if !read_input(path).is_ok_and(is_judge_file) {
        "is not a judge file"
    } else {
        return Ok(());
    };
    Err(Error(format!("--save would write over {}, which {cause}; name another file", path.display())))
}

fn read_input(path: &Path) -> Result<Vec<u8>, String> {
    let mut input = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut input))
        .map_err(|error| format!("cannot read it: {error}"))?;
    if input.len() as u64 > MAX_BYTES {
        return Err(format!("it is larger than {} MiB; split it", MAX_BYTES >> 20));
    }
    Ok(input)
}

pub(crate) struct TestFile {
    pub(crate) input: Vec<u8>,
    pub(crate) boards: Vec<Board>,
}

impl TestFile {
    /// The error says why no program could be blamed for failing this test.
    pub(crate) fn read(path: &Path) -> Result<Self, String> {
        let input = read_input(path)?;
        let boards = boards_of(&input)?;
        for beside in ["ans", "out"].map(|ending| path.with_extension(ending)) {
            if beside.is_file() {
                check_answers(&beside, &boards).map_err(|cause| format!("{}: {cause}", beside.display()))?;
            }
        }
        // A lone `0 0` is a fair test, but an empty file is a slip.
        if boards.is_empty() && oddity(&input, &boards).is_some() {
            return Err("it has no boards".to_owned());
        }
        Ok(Self { input, boards })
    }
}

/// How a file of these `boards` departs from the contest's format, other than in white space. People read such
/// a file without noticing, but a right program need not.
pub(crate) fn oddity(input: &[u8], boards: &[Board]) -> Option<String> {
    let plain = judge_file(boards);
    let mut words = (1..).zip(input.split(|&byte| byte == b'\n')).flat_map(|(number, line)| {
        line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).map(move |word| (number, word))
    });
    plain.split_ascii_whitespace().find_map(|wanted| match words.next() {
        Some((_, word)) if word == wanted.as_bytes() => None,
        Some((number, word)) => {
            let word = curling_reader::excerpt(&String::from_utf8_lossy(word), 20);
            Some(format!("line {number} has `{word}` where the contest's format has `{wanted}`"))
        }
        None => Some("it does not end with `0 0`".to_owned()),
    })
}

fn boards_of(input: &[u8]) -> Result<Vec<Board>, String> {
    let mut reader = BoardReader::new(input, Layout::Strict, Pace::Ready);
    let mut boards = Vec::new();
    while let Some(entry) = reader.next() {
        match (entry, reader.joint) {
            (Entry::Invalid(problem) | Entry::Error(problem), _) => return Err(problem.to_string()),
            (Entry::Warning(_), _) => {}
            (Entry::Board(line, ..), Some(end)) => {
                return Err(format!(
                    "line {line}: a board follows the `0 0` of line {end}, where a program stops"
                ));
            }
            (Entry::Board(line, ..), _) if reader.record.is_some() => {
                return Err(format!("line {line}: this is a record, but a program reads a judge file"));
            }
            (Entry::Board(..), _) if boards.len() == MAX_BOARDS => {
                return Err(format!("it has more than {MAX_BOARDS} boards; split it"));
            }
            (Entry::Board(_, board, _), None) => boards.push(board),
        }
    }
    Ok(boards)
}

/// Holds a file of expected answers to the solver's.
fn check_answers(path: &Path, boards: &[Board]) -> Result<(), String> {
    let mut claims = AnswerReader::new(File::open(path).map_err(|error| format!("cannot read it: {error}"))?);
    let mut next_claim = || claims.read().map_err(|problem| problem.to_string());
    for (index, right) in answers(boards).into_iter().enumerate() {
        let Some(claim) = next_claim()? else {
            return Err(format!("it has {} for {}", count(index, "answer"), count(boards.len(), "board")));
        };
        if claim.answer.to_string() != right {
            let board = index + 1;
            return Err(format!(
                "line {} says {} for board {board}, but the answer is {right}",
                claim.line, claim.answer
            ));
        }
    }
    match next_claim()? {
        Some(claim) => Err(format!("line {} has an answer after the last board's", claim.line)),
        None => Ok(()),
    }
}
