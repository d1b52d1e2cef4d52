//! What the tests of several promises use.

use std::io::Write;
use std::process::Command;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{TryRecvError, channel};

use curling_client::{Board, Client, Error, Options, Remote};
use curling_tests::http::Reply;
use curling_tests::local::LocalServer;
use curling_tests::process::{Process, ServerProcess, run, workspace};
use curling_tests::{eventually, grpc, http, judge_output, patiently, random_boards, reference_answer};
use futures_util::{TryStreamExt, stream};
use http_body_util::Full;
use hyper_util::rt::{TokioExecutor, TokioIo};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::task::JoinHandle;

use crate::Folder;

pub(crate) async fn server_and_stub() -> (LocalServer, grpc::Solver) {
    let server = LocalServer::start(|_| {}).await;
    let solver = grpc::solver(&server.address).await;
    (server, solver)
}

/// A board won by right, right, down.
pub(crate) const BOARD: &str = "5 3  20011 00000 00030\n";

pub(crate) fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub(crate) fn grpcio(args: &[&str]) -> Command {
    let mut python = Command::new("python");
    python
        .arg(workspace().join("tests/python/driver.py"))
        .args(args)
        .env("PYTHONPATH", workspace().join("examples/python"));
    python
}

/// A board a line, which both `curling` and the driver read.
pub(crate) fn one_board_a_line(boards: &[Board]) -> String {
    boards
        .iter()
        .map(|board| format!("{} {} {}\n", board.width(), board.height(), board.cells().escape_ascii()))
        .collect()
}

/// Runs one mode of the connect-node driver, which fails if any call does.
pub(crate) fn assert_connect_node_passes(mode: &str, address: &str) {
    let schema = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&schema, curling_proto::DESCRIPTORS).unwrap();
    let mut node = Command::new("node");
    node.arg(workspace().join("tests/node/connect.js"))
        .arg(mode)
        .arg(schema.path())
        .arg(format!("http://{address}"));
    let ran = run(&mut node, "");
    assert_eq!(ran.code, 0, "{ran:?}");
}

pub(crate) const GZIP_JSON: &str = "Content-Type: application/json\r\nContent-Encoding: gzip\r\n";

pub(crate) async fn fetch(address: &str, method: &str, path: &str) -> Reply {
    let request = format!("{method} {path} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n");
    http::reply(http::send(address, request.as_bytes()).await).await
}

/// The status of a gRPC call that is refused, with any path, header and body.
pub(crate) async fn grpc_refusal(
    address: &str,
    path: &str,
    timeout: &str,
    body: &'static [u8],
) -> tonic::Status {
    let request = hyper::Request::post(format!("http://test{path}"))
        .header("content-type", "application/grpc")
        .header("grpc-timeout", timeout);
    let response = over_http2(address, request.body(Full::new(body)).unwrap()).await;
    tonic::Status::from_header_map(response.headers()).unwrap()
}

pub(crate) async fn over_http2(
    address: &str,
    request: hyper::Request<Full<&'static [u8]>>,
) -> hyper::Response<hyper::body::Incoming> {
    let socket = TokioIo::new(TcpStream::connect(address).await.unwrap());
    let (mut sender, connection) =
        hyper::client::conn::http2::handshake(TokioExecutor::new(), socket).await.unwrap();
    tokio::spawn(connection);
    patiently(sender.send_request(request)).await.unwrap()
}

/// The first block of code in a page of the manual that holds `words`.
pub(crate) fn code_block(page: &str, words: &str) -> String {
    let text = std::fs::read_to_string(workspace().join("docs").join(page)).unwrap();
    let block = text.split("```").skip(1).step_by(2).find(|block| block.contains(words)).unwrap();
    block.split_once('\n').unwrap().1.to_owned()
}

/// A driver that makes unary calls with the manual's channel and retries, and none of its own.
pub(crate) fn grpcio_with_policy(mode: &str, address: &str) -> Command {
    let mut python = grpcio(&[mode, address]);
    python.env("MAKE_CHANNEL", code_block("api.md", "waitForReady"));
    python
}

pub(crate) const PORT: u16 = 20070;

/// A loopback address on which nothing else takes a port.
pub(crate) fn own_host() -> String {
    static HOSTS: AtomicU8 = AtomicU8::new(100);
    let [.., high, low] = std::process::id().to_be_bytes();
    format!("127.{high}.{low}.{}", HOSTS.fetch_add(1, Relaxed))
}

pub(crate) fn replica(host: &str) -> ServerProcess {
    ServerProcess::start(&format!("--listen {host}:{PORT}"))
}

/// Waits until a replica has answered a good many more boards.
pub(crate) fn await_work(replica: &ServerProcess) {
    let before = replica.boards_answered();
    eventually("work", || (replica.boards_answered() > before + 10_000.0).then_some(()));
}

/// Checks that a job gets every answer right, although `disturb` acts while it runs.
pub(crate) fn keep_working(mut command: Command, disturb: impl FnOnce(&mut Process)) {
    // The job goes on until it is told to end, so batches are always under way.
    let boards = random_boards(1, 3001, 12);
    let round = one_board_a_line(&boards);
    let mut client = Process::start(&mut command);
    let mut stdin = client.child.stdin.take().unwrap();
    let (go_on, told) = channel::<()>();
    let feeder = std::thread::spawn(move || {
        let rounds = (0..5000).take_while(|_| told.try_recv() == Err(TryRecvError::Empty));
        rounds.map(|_| stdin.write_all(round.as_bytes()).unwrap()).count()
    });
    disturb(&mut client);
    drop(go_on);
    let expected = judge_output(boards.iter().map(reference_answer)).repeat(feeder.join().unwrap());
    let ran = client.finish();
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    assert!(ran.stdout == expected, "answers were lost, repeated or reordered");
}

pub(crate) async fn connect(address: &str) -> Client {
    Client::connect(Remote::new(address)).await.unwrap()
}

/// Starts a job, which gives its throws or its error.
pub(crate) fn start_job(
    client: &Client,
    boards: Vec<Board>,
    options: Options,
) -> JoinHandle<Result<Vec<Option<u32>>, Error>> {
    tokio::spawn(
        client.solve(stream::iter(boards), options).map_ok(|solution| solution.throws()).try_collect(),
    )
}

pub(crate) const TOKEN: &str = "s3cret-of-the-rink";

/// Tokens, and two authorities that have each signed a certificate for loopback.
pub(crate) fn credentials() -> Folder {
    let folder = Folder::with(&[("token", &format!("{TOKEN}\n")), ("wrong-token", "guess"), ("empty", "\n")]);
    for owner in ["our", "other"] {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(rcgen::DnType::CommonName, owner);
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate =
            CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
        let mut expired = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        expired.not_after = rcgen::date_time_ymd(2006, 6, 30);
        for (name, pem) in [
            ("ca", authority.pem()),
            ("ca-key", authority.key().serialize_pem()),
            ("cert", certificate.pem()),
            ("expired", expired.signed_by(&key, &authority).unwrap().pem()),
            ("key", key.serialize_pem()),
        ] {
            std::fs::write(folder.0.path().join(format!("{owner}-{name}")), pem).unwrap();
        }
    }
    folder
}

/// A board that takes no search, but is as large as any.
pub(crate) fn wide_board() -> Board {
    Board::new(64, 64, format!("23{}", "0".repeat(64 * 64 - 2))).unwrap()
}

pub(crate) fn solve_request(board: &Board) -> String {
    json!({ "board": http::board(board) }).to_string()
}
