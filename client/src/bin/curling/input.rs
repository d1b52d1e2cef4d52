//! Files and standard input.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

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
