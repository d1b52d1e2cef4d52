//! Files and standard input.

use std::path::{Path, PathBuf};
use std::{fs, io};

use curling_reader::Input;
use same_file::Handle;

pub(crate) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(crate) fn open(path: &Path) -> io::Result<Input> {
    if is_standard_output(path).unwrap_or(false) {
        return Err(io::Error::other("this file is also the output, and reading it would never end"));
    }
    if is_stdin(path) { Input::stdin() } else { Input::open(path, || Ok(())) }
}

/// Whether `path` is the regular file that standard output goes to. A terminal is often both input and output,
/// and does not count.
fn is_standard_output(path: &Path) -> io::Result<bool> {
    let output = Handle::stdout()?;
    if !output.as_file().metadata()?.is_file() {
        return Ok(false);
    }
    // Opening a named pipe just to compare it would wait for its writer.
    Ok(if is_stdin(path) {
        Handle::stdin()? == output
    } else {
        path.is_file() && Handle::from_path(path)? == output
    })
}

/// The length of a file's text, which is not known for a pipe, a terminal or gzip.
pub(crate) fn length(path: &Path) -> Option<u64> {
    let metadata = fs::metadata(if is_stdin(path) { Path::new("/dev/stdin") } else { path }).ok()?;
    (metadata.is_file() && !Input::is_gzip(path)).then_some(metadata.len())
}

/// The files that an argument stands for. Unix shells have expanded wildcards already.
#[cfg(not(windows))]
pub(crate) fn expand(argument: &Path) -> Vec<PathBuf> {
    vec![argument.into()]
}

/// The files that an argument stands for. Windows shells leave `*` and `?` to the program.
#[cfg(windows)]
pub(crate) fn expand(argument: &Path) -> Vec<PathBuf> {
    // On Windows, brackets are ordinary characters of a file name, so they are escaped for `glob`.
    let pattern =
        argument.to_str().filter(|text| text.contains(['*', '?'])).map(|text| text.replace('[', "[[]"));
    let options = glob::MatchOptions { case_sensitive: false, ..Default::default() };
    let matches = pattern.and_then(|pattern| glob::glob_with(&pattern, options).ok());
    let files: Vec<_> = matches.into_iter().flatten().flatten().collect();
    if files.is_empty() { vec![argument.into()] } else { files }
}
