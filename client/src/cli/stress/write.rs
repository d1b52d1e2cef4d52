//! `curling stress --write`: a judge's test set, as files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::{panic::resume_unwind, path::Path, thread};

use curling_core::Board;

use super::trial::{answers, judge_file};
use super::{FILE_BOARDS, cases};
use crate::cli::exit::{Exit, Failure};
use curling_reader::printable;

/// With this many, the set holds every board that `stress` tries by default.
const FILES_OF_A_KIND: usize = 2;

pub(super) fn test_set(folder: &Path, seed: u64) -> Result<Exit, Failure> {
    let tests = tests(seed);
    let mut files = Vec::new();
    for (number, (name, boards)) in (1..).zip(&tests) {
        files.push((folder.join(format!("{number:02}-{name}.in")), judge_file(boards)));
        files.push((folder.join(format!("{number:02}-{name}.ans")), answers(boards).join("\n") + "\n"));
    }
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        let path = path.display();
        return Err(Failure::bad_input(format!(
            "{path} exists, so nothing was written; name another folder"
        )));
    }
    let cannot_write =
        |path: &Path, error| Failure::bad_input(format!("cannot write {}: {error}", path.display()));
    fs::create_dir_all(folder).map_err(|error| cannot_write(folder, error))?;
    for (path, text) in &files {
        let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|error| cannot_write(path, error))?;
    }
    let boards: usize = tests.iter().map(|(_, boards)| boards.len()).sum();
    let folder = printable(&folder.to_string_lossy());
    writeln!(io::stdout(), "Wrote {} tests with {boards} boards to {folder} (seed {seed}).", tests.len())?;
    Ok(Exit::Answered)
}

/// Each test's name and boards. Every kind is made on a thread of its own.
fn tests(seed: u64) -> Vec<(&'static str, Vec<Board>)> {
    thread::scope(|scope| {
        let make = |(name, mut boards): (_, cases::Boards)| {
            let file = move |_| (name, boards.by_ref().take(FILE_BOARDS).collect());
            scope.spawn(move || (0..FILES_OF_A_KIND).map(file).collect::<Vec<_>>())
        };
        let kinds: Vec<_> = cases::kinds(seed).map(make).collect();
        let slow = cases::slow::boards(seed).take(FILE_BOARDS).collect();
        let mut tests = vec![("one-board", cases::mixed(seed).take(1).collect())];
        tests.extend(
            kinds.into_iter().flat_map(|kind| kind.join().unwrap_or_else(|panic| resume_unwind(panic))),
        );
        tests.push(("time-limit", slow));
        tests
    })
}
