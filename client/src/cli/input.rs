//! Files and standard input.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub(crate) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(crate) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if is_stdin(path) { Box::new(io::stdin().lock()) } else { Box::new(File::open(path)?) })
}

/// The length of a regular file, which a pipe or a terminal is not.
pub(crate) fn length(path: &Path) -> Option<u64> {
    let metadata = fs::metadata(if is_stdin(path) { Path::new("/dev/stdin") } else { path }).ok()?;
    metadata.is_file().then_some(metadata.len())
}

/// The files that an argument stands for. Unix shells have expanded wildcards already.
#[cfg(not(windows))]
pub(crate) fn expand(argument: &Path) -> Vec<PathBuf> {
    vec![argument.into()]
}

/// The files that an argument stands for. Windows shells leave `*` and `?` to the program.
#[cfg(windows)]
pub(crate) fn expand(argument: &Path) -> Vec<PathBuf> {
    // Brackets are ordinary letters there.
    let pattern =
        argument.to_str().filter(|text| text.contains(['*', '?'])).map(|text| text.replace('[', "[[]"));
    let options = glob::MatchOptions { case_sensitive: false, ..Default::default() };
    let matches = pattern.and_then(|pattern| glob::glob_with(&pattern, options).ok());
    let files: Vec<_> = matches.into_iter().flatten().flatten().collect();
    if files.is_empty() { vec![argument.into()] } else { files }
}
