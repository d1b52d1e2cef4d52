//! The file of a Unix socket.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tokio::net::{UnixListener, UnixStream};

/// Removes the file when dropped.
pub(crate) struct SocketFile(PathBuf);

impl SocketFile {
    /// Replaces a socket that nobody listens on, and leaves any other file alone.
    pub(crate) async fn bind(path: &Path) -> io::Result<(UnixListener, Self)> {
        if path.as_os_str().is_empty() {
            return Err(io::Error::other("write unix:PATH"));
        }
        if let Ok(file) = fs::symlink_metadata(path) {
            if !file.file_type().is_socket() {
                return Err(io::Error::other("a file that is not a socket is in the way"));
            }
            match UnixStream::connect(path).await {
                Err(error) if error.kind() == io::ErrorKind::ConnectionRefused => fs::remove_file(path)?,
                Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
                _ => return Err(io::Error::other("another process is listening on it")),
            }
        }
        Ok((UnixListener::bind(path)?, Self(path.into())))
    }
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        // A file that stays is replaced at the next start.
        let _ = fs::remove_file(&self.0);
    }
}
