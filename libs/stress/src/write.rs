//! A judge's test set, as files.

use std::{fs, path::Path};

use curling_core::{Board, Generator};
use curling_reader::printable;

use crate::Error;
use crate::trial::{answers, judge_file};
use crate::{FILE_BOARDS, cases};

/// The files wait in this subfolder until all are whole, so a run that fails leaves no part of a set.
const UNFINISHED: &str = ".curling-unfinished";

/// Writes this many `boards` of a hunt, and a test of the time limit, as pairs of `.in` and `.ans` files, all or
/// none. Gives a line that says what was written.
pub fn write_test_set(folder: &Path, seed: u64, boards: usize) -> Result<String, Error> {
    let tests = tests(seed, boards);
    let digits = tests.len().to_string().len().max(2);
    let mut files = Vec::new();
    for (number, (name, boards)) in (1..).zip(&tests) {
        files.push((format!("{number:0digits$}-{name}.in"), judge_file(boards)));
        files.push((format!("{number:0digits$}-{name}.ans"), answers(boards).join("\n") + "\n"));
    }
    let mut paths = files.iter().map(|(name, _)| folder.join(name));
    if let Some(path) = paths.find(|path| path.symlink_metadata().is_ok()) {
        let path = path.display();
        return Err(Error(format!("{path} exists, so nothing was written; name another folder")));
    }
    let unfinished = folder.join(UNFINISHED);
    let written = fs::create_dir_all(&unfinished).and_then(|()| {
        files.iter().try_for_each(|(name, text)| fs::write(unfinished.join(name), text))?;
        files.iter().try_for_each(|(name, _)| fs::rename(unfinished.join(name), folder.join(name)))
    });
    written
        .and(fs::remove_dir_all(&unfinished))
        .map_err(|error| Error(format!("cannot write {}: {error}", folder.display())))?;
    let boards: usize = tests.iter().map(|(_, boards)| boards.len()).sum();
    let folder = printable(&folder.to_string_lossy());
    Ok(format!("Wrote {} tests with {boards} boards to {folder} (seed {seed}).", tests.len()))
}

/// Each test's name and boards.
fn tests(seed: u64, count: usize) -> Vec<(&'static str, Vec<Board>)> {
    // Boards are made in pairs, or turned four ways. In that order, a program could guess answers without solving.
    let mut dice = Generator::new(seed);
    let mut shuffled = |mut boards: Vec<Board>| {
        boards.sort_by_cached_key(|_| dice.number(0..=u32::MAX as usize));
        boards
    };
    let mut tests = vec![("one-board", cases::mixed(seed).take(1).collect())];
    for (index, kind) in cases::kinds(seed).enumerate() {
        let share = cases::turns().take(count).filter(|&turn| turn == index).count();
        let boards = shuffled(kind.boards.take(share).collect());
        tests.extend(boards.chunks(FILE_BOARDS).map(|file| (kind.name, file.to_vec())));
    }
    tests.push(("time-limit", shuffled(cases::slow::boards(seed).take(FILE_BOARDS).collect())));
    tests
}
