//! What one caller notices of others that do their worst, and the server's memory meanwhile.

use std::future::poll_fn;
use std::process::Command;
use std::time::{Duration, Instant};

use curling_core::Board;
use curling_proto::v1;
use curling_tests::grpc::{self, batch, flood};
use curling_tests::http::{self, JSON, empty_deflate_blocks, gzip, post};
use curling_tests::process::ServerProcess;
use curling_tests::{hard_board, random_boards};
use futures_util::FutureExt;
use prost::{Message, bytes::Bytes};
use serde_json::{Value, json};
use tokio::{net::TcpStream, task::JoinSet, time::sleep};

use super::{Args, millis, percentile, turns::board_taking};

const GZIP_JSON: &str = "Content-Type: application/json\r\nContent-Encoding: gzip\r\n";

const DEEP: Option<v1::SolveOptions> = Some(v1::SolveOptions {
    max_throws: Some(64),
    time_limit: None,
    count_routes_up_to: 0,
    rate: false,
    explain: false,
});

/// Other callers of one server. They go on until this is dropped.
struct Crowd {
    address: String,
    tasks: JoinSet<()>,
}

impl Crowd {
    fn of(server: &ServerProcess) -> Self {
        Self { address: server.address.clone(), tasks: JoinSet::new() }
    }

    /// Adds one caller that keeps this many calls open, each a batch of boards that never end.
    async fn endless(&mut self, calls: usize, boards: usize) {
        let request = v1::SolveBatchRequest { boards: vec![hard_board().into(); boards], options: DEEP };
        for mut solver in vec![grpc::solver(&self.address).await; calls] {
            let request = request.clone();
            self.tasks.spawn(async move {
                for _ in 0..10_000 {
                    if solver.solve_batch(request.clone()).await.is_err() {
                        sleep(Duration::from_secs(1)).await;
                    }
                }
            });
        }
    }

    /// Adds callers that each send `body` over HTTP/1.1 again and again, whatever the answer.
    fn posting(&mut self, callers: usize, headers: &'static str, body: &[u8]) {
        for _ in 0..callers {
            let address = self.address.clone();
            let body = body.to_vec();
            self.tasks.spawn(async move {
                for _ in 0..100_000 {
                    if post(&address, "SolveBatch", headers, &body).await.status == 429 {
                        sleep(Duration::from_millis(50)).await;
                    }
                }
            });
        }
    }

    /// Adds callers that each send batches on a stream and never read, and come back when ended.
    async fn never_reading(&mut self, callers: usize, boards: usize) {
        let request = batch(0, &random_boards(2, boards, 20));
        for _ in 0..callers {
            let solver = grpc::narrow_solver(&self.address).await;
            let request = request.clone();
            self.tasks.spawn(async move {
                for _ in 0..100 {
                    let _unread = grpc::start(&solver, flood(request.clone())).await;
                    sleep(Duration::from_secs(4)).await;
                }
            });
        }
    }

    /// Adds callers that each make as many calls as a connection allows, and keep their receive window closed.
    fn closing_their_windows(&mut self, callers: usize) {
        for _ in 0..callers {
            let address = self.address.clone();
            self.tasks.spawn(async move {
                let _unread = grpc::call_with_closed_window(&address, 1792, 1000).await;
                sleep(Duration::from_mins(1)).await;
            });
        }
    }

    /// Adds callers that each have three streams which they never read. Each batch is one small board, and is sent
    /// in frames of at most `frame_bytes`.
    async fn sending_tiny_frames(&mut self, callers: usize, frame_bytes: usize) {
        let request = batch(0, &[Board::new(2, 1, "23").unwrap()]).encode_to_vec();
        let message = [&[0, 0, 0, 0, request.len() as u8], &request[..]].concat();
        for _ in 0..callers {
            let socket = TcpStream::connect(&self.address).await.unwrap();
            let mut settings = h2::client::Builder::new();
            settings.initial_window_size(1024).max_send_buffer_size(1024);
            let (mut client, connection) = settings.handshake(socket).await.unwrap();
            self.tasks.spawn(connection.map(drop));
            for _ in 0..3 {
                let head = hyper::Request::post("http://test/curling.v1.SolverService/SolveBatches");
                let head = head.header("content-type", "application/grpc").body(()).unwrap();
                let (response, mut stream) = client.send_request(head, false).unwrap();
                let frames: Vec<_> = message.chunks(frame_bytes).map(Bytes::copy_from_slice).collect();
                self.tasks.spawn(async move {
                    let _unread = response;
                    for frame in frames.into_iter().cycle().take(1_000_000) {
                        stream.reserve_capacity(frame.len());
                        while stream.capacity() == 0
                            && matches!(poll_fn(|task| stream.poll_capacity(task)).await, Some(Ok(_)))
                        {
                        }
                        if stream.send_data(frame, false).is_err() {
                            break;
                        }
                    }
                });
            }
        }
    }
}

/// The times of another caller's `Solve` calls, every one of which must succeed.
async fn probe(server: &ServerProcess, board: &Board, calls: usize, pause: Duration) -> Vec<Duration> {
    let address = server.address.clone();
    let request = v1::SolveRequest { board: Some(board.clone().into()), options: DEEP };
    let probe = async move {
        let solver = grpc::solver(&address).await;
        let mut times = Vec::new();
        for _ in 0..calls {
            sleep(pause).await;
            let began = Instant::now();
            grpc::solve(&solver, request.clone()).await.unwrap();
            times.push(began.elapsed());
        }
        times
    };
    // The probe has a runtime of its own, or it would time its wait behind the crowd's tasks.
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    tokio::task::spawn_blocking(move || runtime().block_on(probe)).await.unwrap()
}

async fn row(label: &str, board: &Board, calls: usize, gather: impl AsyncFnOnce(&mut Crowd)) {
    let server = ServerProcess::start("--threads 2");
    let mut crowd = Crowd::of(&server);
    gather(&mut crowd).await;
    let times = probe(&server, board, calls, Duration::from_secs(4) / calls as u32).await;
    println!("| {label} | {} | {} |", millis(percentile(&times, 0.5)), millis(percentile(&times, 1.0)));
}

fn json_batch() -> Vec<u8> {
    json!({ "boards": random_boards(1, 4096, 20).iter().map(http::board).collect::<Value>() })
        .to_string()
        .into()
}

pub(super) async fn report() {
    let small = Board::new(3, 2, "201030").unwrap();
    let boards = random_boards(1, 4096, 20);
    let json = json_batch();
    let proto = v1::SolveBatchRequest { boards: boards.into_iter().map(Into::into).collect(), options: None }
        .encode_to_vec();
    let empty_blocks = empty_deflate_blocks(4 << 20);
    println!(
        "| ms for a small board, beside sixteen callers sending | median | worst of 400 |\n| --- | ---: | ---: |"
    );
    for (label, headers, body) in [
        ("4,096 boards in protobuf", "Content-Type: application/proto\r\n", &proto),
        ("4,096 boards in JSON", JSON, &json),
        ("4 MiB of empty deflate blocks", GZIP_JSON, &empty_blocks),
    ] {
        row(label, &small, 400, async |crowd| crowd.posting(16, headers, body)).await;
    }

    let (middling, _) = board_taking(12..18);
    let busy = v1::SolveBatchRequest { boards: vec![middling.into(); 20], options: DEEP }.encode_to_vec();
    let easy = |count| {
        json!({ "boards": random_boards(1, count, 20).iter().map(http::board).collect::<Value>() })
            .to_string()
    };
    println!(
        "\n| median ms for | alone | beside forty callers whose boards take 15 ms |\n| --- | ---: | ---: |"
    );
    for (label, headers, body) in [
        ("400 boards in JSON", JSON, easy(400).into()),
        ("ten boards in gzip", GZIP_JSON, gzip(easy(10).as_bytes())),
    ] {
        let mut medians = Vec::new();
        for callers in [0, 40] {
            let server = ServerProcess::start("--threads 2");
            let mut crowd = Crowd::of(&server);
            crowd.posting(callers, "Content-Type: application/proto\r\n", &busy);
            let mut times = Vec::new();
            for _ in 0..20 {
                sleep(Duration::from_millis(100)).await;
                let began = Instant::now();
                assert_eq!(post(&server.address, "SolveBatch", headers, &body).await.status, 200);
                times.push(began.elapsed());
            }
            medians.push(millis(percentile(&times, 0.5)));
        }
        println!("| {label} | {} |", medians.join(" | "));
    }
}

/// Hard boards, large and compressed messages, and unread streams and answers, all at once.
async fn worst_mix(mut crowd: Crowd) -> Crowd {
    for _ in 0..8 {
        crowd.endless(4, 500).await;
    }
    crowd.never_reading(200, 250).await;
    crowd.never_reading(56, 4096).await;
    crowd.closing_their_windows(16);
    crowd.posting(24, JSON, &json_batch());
    crowd.posting(24, GZIP_JSON, &gzip(&json_batch()));
    crowd.posting(8, GZIP_JSON, &empty_deflate_blocks(4 << 20));
    crowd.posting(8, GZIP_JSON, &http::gzip_bomb());
    crowd
}

pub(super) async fn memory(args: &Args) {
    let small = Board::new(3, 2, "201030").unwrap();
    println!(
        "| `--max-memory` | peak MiB under the worst mix | MiB ten seconds later | a small board's median ms |"
    );
    println!("| --- | ---: | ---: | ---: |");
    for max_memory in ["192MiB", "256MiB", "512MiB"] {
        let server = ServerProcess::start(&format!("--threads 2 --max-memory {max_memory}"));
        // Only the end of its runtime closes the connection of a stream that is still sending.
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let crowd = runtime.spawn(worst_mix(Crowd::of(&server))).await.unwrap();
        let times = probe(&server, &small, 300, Duration::from_millis(100)).await;
        drop(crowd);
        runtime.shutdown_background();
        sleep(Duration::from_secs(10)).await;
        let [peak, now] = ["VmHWM", "VmRSS"].map(|figure| server.process.memory(figure) >> 20);
        println!("| {max_memory} | {peak} | {now} | {} |", millis(percentile(&times, 0.5)));
    }

    println!("\n| build | peak MiB of 192, for sixteen callers with closed windows |\n| --- | ---: |");
    for (build, program) in args.builds("curling-server") {
        let server =
            ServerProcess::from(Command::new(program).args(["--threads", "2", "--max-memory", "192MiB"]));
        let mut crowd = Crowd::of(&server);
        crowd.closing_their_windows(16);
        sleep(Duration::from_secs(15)).await;
        println!("| {build} | {} |", server.process.memory("VmHWM") >> 20);
    }

    println!(
        "\n| unread one-board batches, at 192 MiB | connections | build | peak MiB |\n| --- | ---: | --- | ---: |"
    );
    for (label, frame_bytes, callers) in
        [("a byte a frame", 1, 3), ("a byte a frame", 1, 60), ("a batch a frame", 100, 60)]
    {
        for (build, program) in args.builds("curling-server") {
            // A build that does not bound its memory would take gigabytes.
            if build != "this" && callers * 100 / frame_bytes > 1000 {
                continue;
            }
            let server =
                ServerProcess::from(Command::new(program).args(["--threads", "2", "--max-memory", "192MiB"]));
            let mut crowd = Crowd::of(&server);
            crowd.sending_tiny_frames(callers, frame_bytes).await;
            sleep(Duration::from_secs(20)).await;
            println!("| {label} | {callers} | {build} | {} |", server.process.memory("VmHWM") >> 20);
        }
    }
}
