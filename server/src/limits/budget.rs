//! How the server's memory is divided.

use std::{fs, path::Path};

use super::MIN_MEMORY;

/// The buffers of a connection, with its health calls.
pub(super) const CONNECTION_BYTES: usize = 64 << 10;

/// The program itself, and its threads.
const FIXED_BYTES: usize = 16 << 20;

/// The default budget is this much for each thread, and twice this much in addition.
const BYTES_PER_THREAD: usize = 128 << 20;

/// Converting the largest message takes this much beyond what its call has reserved.
const CONVERSION_BYTES: usize = 8 << 20;

const MAX_CONNECTIONS: usize = 1024;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub(crate) total: usize,
    /// The bytes for the allowances of long searches.
    pub(crate) searches: usize,
    /// The bytes for calls and connections.
    pub(crate) calls: usize,
    /// How many large messages may be converted at once.
    pub(crate) conversions: usize,
    /// Connections may take an eighth of the total.
    pub(crate) max_connections: usize,
}

impl Budget {
    pub(crate) fn new(max_memory: Option<usize>, threads: usize) -> Self {
        let default =
            || Self::default_total(threads).min(container_limit(Path::new("/")).unwrap_or(usize::MAX));
        let total = max_memory.unwrap_or_else(default).max(MIN_MEMORY);
        // A large budget is for many threads. Each needs more room for searches, but little more for calls.
        let searches = total / 2 + (4 << 20) + total.saturating_sub(Self::default_total(2)) / 5;
        let conversions = threads.min(total / BYTES_PER_THREAD);
        let calls = total - searches - conversions * CONVERSION_BYTES - FIXED_BYTES;
        let max_connections = MAX_CONNECTIONS.min(total / 8 / CONNECTION_BYTES);
        Self { total, searches, calls, conversions, max_connections }
    }

    /// The default where no container sets a lower limit.
    pub(crate) fn default_total(threads: usize) -> usize {
        threads.saturating_add(2).saturating_mul(BYTES_PER_THREAD)
    }
}

/// The memory limit of the container: the lowest limit of this process's cgroup and of those above it. It reads
/// both cgroup v1 and v2.
fn container_limit(root: &Path) -> Option<usize> {
    let groups = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let lowest_limit = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        // Above `memory.high`, the system slows the process down until it is of no use.
        let files: &[_] = match controllers {
            "" => &["memory.max", "memory.high"],
            "memory" => &["memory.limit_in_bytes"],
            _ => return None,
        };
        let top = root.join("sys/fs/cgroup").join(controllers);
        let paths = Path::new(group)
            .ancestors()
            .map(|group| top.join(group))
            .flat_map(|folder| files.iter().map(move |file| folder.join(file)));
        paths.filter_map(|path| fs::read_to_string(path).ok()?.trim().parse().ok()).min()
    };
    groups.lines().filter_map(lowest_limit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_container_has_the_lowest_limit_of_its_groups() {
        let root = tempfile::tempdir().unwrap();
        for (path, text, expected) in [
            ("proc/self/cgroup", "4:memory:/outer/old\n1:cpu:/\n0::/pod/ours\n", None),
            ("sys/fs/cgroup/pod/ours/memory.max", "max\n", None),
            ("sys/fs/cgroup/pod/memory.max", "300\n", Some(300)),
            ("sys/fs/cgroup/memory.max", "400\n", Some(300)),
            ("sys/fs/cgroup/pod/ours/memory.high", "250\n", Some(250)),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "200\n", Some(200)),
        ] {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
            assert_eq!(container_limit(root.path()), expected);
        }
    }
}
