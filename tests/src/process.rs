//! The real binaries, as child processes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;
use std::{env, fs, thread};

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use serde_json::Value;

use crate::{PATIENCE, eventually, eventually_within};

/// Cargo builds a package's binaries only for its own tests, so this crate asks for them.
static BINARIES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    // With `--tests`, the features match those of `cargo test --workspace`, and little is rebuilt.
    let targets: &[_] =
        if cfg!(debug_assertions) { &["--workspace", "--bins", "--tests"] } else { &["--release"] };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg("build").args(targets).args(["--quiet", "--message-format=json-render-diagnostics"]);
    // Build scripts that watch these would be run again.
    for (name, _) in env::vars_os().filter(|(name, _)| {
        ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix))
    }) {
        cargo.env_remove(name);
    }
    let built = cargo.current_dir(workspace()).stderr(Stdio::inherit()).output().unwrap();
    assert!(built.status.success(), "the binaries did not build");
    let messages = built.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(&line.ok()?).ok());
    messages.filter_map(|message| Some(message["executable"].as_str()?.into())).collect()
});

pub fn workspace() -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), ".."].iter().collect()
}

/// One of the two binaries, free of the caller's settings.
pub fn binary(name: &str) -> Command {
    let mut command = Command::new(BINARIES.iter().find(|path| path.file_stem().unwrap() == name).unwrap());
    for (name, _) in env::vars_os().filter(|(name, _)| {
        ["CURLING", "CLICOLOR", "NO_COLOR"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix))
    }) {
        command.env_remove(name);
    }
    command
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `curling` with these arguments, split at spaces, to its end.
pub fn curling(args: &str, input: &str) -> Ran {
    run(binary("curling").args(args.split_whitespace()), input)
}

pub fn run(command: &mut Command, input: &str) -> Ran {
    let mut process = Process::start(command);
    let (mut stdin, input) = (process.child.stdin.take().unwrap(), input.to_owned());
    // The process may exit without reading it all.
    thread::spawn(move || stdin.write_all(input.as_bytes()));
    process.finish()
}

type Text = Arc<Mutex<Vec<u8>>>;

/// A child whose output is gathered as it comes. It is killed when dropped.
pub struct Process {
    pub child: Child,
    texts: [Text; 2],
    readers: Vec<thread::JoinHandle<()>>,
    /// Those of standard output.
    lines: Arc<AtomicUsize>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = child.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let pipes: [Box<dyn Read + Send>; 2] =
            [Box::new(child.stdout.take().unwrap()), Box::new(child.stderr.take().unwrap())];
        let texts: [Text; 2] = Default::default();
        let gather = |((pipe, text), lines): ((_, Text), Arc<AtomicUsize>)| {
            thread::spawn(move || {
                let (mut pipe, mut line) = (BufReader::new(pipe), Vec::new());
                while pipe.read_until(b'\n', &mut line).unwrap() > 0 {
                    text.lock().unwrap().append(&mut line);
                    lines.fetch_add(1, Relaxed);
                }
            })
        };
        let lines = Arc::<AtomicUsize>::default();
        let readers =
            pipes.into_iter().zip(texts.clone()).zip([lines.clone(), Arc::default()]).map(gather).collect();
        Self { child, texts, readers, lines }
    }

    /// Takes over a child whose output is the caller's concern.
    pub fn adopt(child: Child) -> Self {
        Self { child, texts: Default::default(), readers: Vec::new(), lines: Arc::default() }
    }

    pub fn printed_lines(&self) -> usize {
        self.lines.load(Relaxed)
    }

    pub fn stdout(&self) -> String {
        String::from_utf8(self.texts[0].lock().unwrap().clone()).unwrap()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8(self.texts[1].lock().unwrap().clone()).unwrap()
    }

    pub fn type_in(&mut self, text: &str) {
        self.child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn await_lines(&self, count: usize) {
        eventually("lines of output", || (self.printed_lines() >= count).then_some(()));
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn signal_if_running(&mut self, signal: Signal) {
        if self.child.try_wait().unwrap().is_none() {
            self.signal(signal);
        }
    }

    /// Waits for the exit, with standard input still open. A death by signal has the code -1.
    pub fn finish(&mut self) -> Ran {
        self.finish_within(PATIENCE)
    }

    pub fn finish_within(&mut self, patience: Duration) -> Ran {
        let status = eventually_within(patience, "the process to exit", || self.child.try_wait().unwrap());
        self.readers.drain(..).for_each(|reader| reader.join().unwrap());
        Ran { code: status.code().unwrap_or(-1), stdout: self.stdout(), stderr: self.stderr() }
    }

    /// The processor time of all its threads so far, in steps of 10 ms. Linux only.
    pub fn cpu_seconds(&self) -> f64 {
        let figures = fs::read_to_string(format!("/proc/{}/stat", self.child.id())).unwrap();
        figures.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
    }

    /// The most memory that it has held so far, in MB. Linux only.
    pub fn peak_megabytes(&self) -> f64 {
        self.memory("VmHWM") as f64 / 1e6
    }

    /// One of the system's figures for its memory, in bytes. Linux only.
    pub fn memory(&self, figure: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(figure)).unwrap();
        line.trim_matches(|letter: char| !letter.is_ascii_digit()).parse::<u64>().unwrap() << 10
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}

/// A `curling-server` on free loopback ports.
pub struct ServerProcess {
    pub process: Process,
    pub address: String,
    pub metrics_address: String,
}

impl ServerProcess {
    pub fn start(args: &str) -> Self {
        Self::from(binary("curling-server").args(args.split_whitespace()))
    }

    pub fn from(command: &mut Command) -> Self {
        let mut process = Process::start(Self::on_free_ports(command));
        let listening = eventually("the server to listen", || {
            assert!(process.child.try_wait().unwrap().is_none(), "the server exited: {}", process.stderr());
            log_line(&process, "listening")
        });
        Self::announced(process, &listening)
    }

    pub fn on_free_ports(command: &mut Command) -> &mut Command {
        command.envs([
            ("CURLINGD_LISTEN", "127.0.0.1:0"),
            ("CURLINGD_METRICS_LISTEN", "127.0.0.1:0"),
            ("CURLINGD_LOG_FORMAT", "json"),
        ])
    }

    pub fn announced(process: Process, listening: &Value) -> Self {
        let [address, metrics_address] =
            ["address", "metrics"].map(|key| listening[key].as_str().unwrap().to_owned());
        Self { process, address, metrics_address }
    }

    /// Waits for the first log line with this message.
    pub fn logged(&self, message: &str) -> Value {
        eventually(message, || log_line(&self.process, message))
    }

    pub fn metric(&self, series: &str) -> f64 {
        metric(&self.metrics_address, series)
    }

    pub fn boards_answered(&self) -> f64 {
        ["solved", "no_route"]
            .map(|outcome| self.metric(&format!("curling_boards_total{{outcome=\"{outcome}\"}}")))
            .iter()
            .sum()
    }
}

fn log_line(process: &Process, message: &str) -> Option<Value> {
    let log = process.stderr();
    log.lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .find(|line| line["message"] == message)
}

/// The value of one series, such as `curling_open_streams`.
pub fn metric(address: &str, series: &str) -> f64 {
    find_metric(address, series).unwrap_or_else(|| panic!("there is no series {series}"))
}

pub fn find_metric(address: &str, series: &str) -> Option<f64> {
    let (mut socket, mut page) = (TcpStream::connect(address).unwrap(), String::new());
    socket.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    socket.read_to_string(&mut page).unwrap();
    page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}
