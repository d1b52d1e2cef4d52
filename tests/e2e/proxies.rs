//! Two replicas behind the example HAProxy and nginx files, with the Rust client and grpcio.

use std::io::Write;
use std::net::TcpStream;
use std::process::Command;
use std::time::{Duration, Instant};

use curling_tests::process::{Process, ServerProcess, Signal, binary, run, workspace};
use curling_tests::{eventually, grpc, http, judge_output, random_boards, reference_answer};

use crate::Folder;
use crate::common::{
    assert_connect_node_passes, grpcio, grpcio_with_policy, keep_working, one_board_a_line, own_host,
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Proxy {
    HaProxy,
    Nginx,
}

struct Site {
    kind: Proxy,
    front: String,
    /// nginx takes HTTP/1.1 on a port of its own.
    json_front: String,
    replicas: [ServerProcess; 2],
    proxy: Process,
    _folder: Folder,
}

impl Site {
    fn start(kind: Proxy) -> Self {
        let host = own_host();
        let [front, first, second, json_front] = [0, 1, 2, 3].map(|number| format!("{host}:2005{number}"));
        let addresses =
            [("PROXY", &front), ("REPLICA_1", &first), ("REPLICA_2", &second), ("JSON_PROXY", &json_front)];
        let replicas = [&first, &second].map(|address| replica(kind, address));

        let (files, folder) = (workspace().join("examples/deploy"), Folder::with(&[]));
        let proxy = match kind {
            Proxy::HaProxy => Process::start(
                Command::new("haproxy").args(["-db", "-f"]).arg(files.join("haproxy.cfg")).envs(addresses),
            ),
            Proxy::Nginx => {
                let template = std::fs::read_to_string(files.join("nginx.conf")).unwrap();
                let filled = addresses
                    .iter()
                    .fold(template, |text, (name, value)| text.replace(&format!("${{{name}}}"), value));
                std::fs::write(folder.0.path().join("filled.conf"), filled).unwrap();
                Process::start(Command::new("nginx").arg("-p").arg(folder.0.path()).args([
                    "-e",
                    "stderr",
                    "-c",
                    "filled.conf",
                ]))
            }
        };
        eventually("the proxy", || TcpStream::connect(&front).ok());
        Self { kind, front, json_front, replicas, proxy, _folder: folder }
    }

    /// Waits until a replica is being worked, and gives its index.
    fn busy_replica(&self) -> usize {
        let before = self.replicas.each_ref().map(ServerProcess::boards_answered);
        eventually("work", || {
            (0..2).find(|&index| self.replicas[index].boards_answered() > before[index] + 5000.0)
        })
    }
}

impl Drop for Site {
    /// nginx takes its worker with it only if it is asked to stop.
    fn drop(&mut self) {
        self.proxy.signal(Signal::TERM);
        drop(self.proxy.child.wait());
    }
}

fn replica(kind: Proxy, address: &str) -> ServerProcess {
    ServerProcess::start(&format!(
        "--listen {address} {}",
        if kind == Proxy::Nginx { "--ping-timeout 1h --time-limit 1h" } else { "" }
    ))
}

/// Checks that a job gets every answer right through a proxy, although `disturb` acts while it runs.
fn keep_working_behind(
    kind: Proxy,
    client: fn(&str) -> Command,
    disturb: impl FnOnce(&mut Site, &mut Process),
) {
    let mut site = Site::start(kind);
    keep_working(client(&site.front), |client| {
        disturb(&mut site, client);
        site.busy_replica();
    });
}

fn lose_replicas_in_mid_job(kind: Proxy, client: fn(&str) -> Command) {
    keep_working_behind(kind, client, |site, client| {
        for signal in [Signal::TERM, Signal::KILL, Signal::STOP] {
            let (index, began) = (site.busy_replica(), Instant::now());
            site.replicas[index].process.signal(signal);
            // Only answers beyond what any client could have had in hand show that the job has gone on.
            let (survivor, printed) = (&site.replicas[1 - index], client.printed_lines());
            let before = survivor.boards_answered();
            eventually("the job to go on", || {
                assert!(client.child.try_wait().unwrap().is_none(), "{}", client.stderr());
                let is_unstuck = client.printed_lines() > printed + 100_000;
                (is_unstuck && survivor.boards_answered() > before + 30_000.0).then_some(())
            });
            println!("{kind:?}, {signal:?}: the job went on after {:?}", began.elapsed());

            site.replicas[index].process.signal_if_running(Signal::KILL);
            site.replicas[index].process.finish();
            site.replicas[index] = replica(site.kind, &site.replicas[index].address);
        }
    });
}

fn restart_one_after_the_other(kind: Proxy) {
    for client in [rust, |front: &str| grpcio_with_policy("calls", front)] {
        keep_working_behind(kind, client, |site, client| {
            for index in [0, 1, 0, 1] {
                client.await_lines(client.printed_lines() + 10_000);
                site.replicas[index].process.signal(Signal::TERM);
                site.replicas[index].process.finish();
                site.replicas[index] = replica(site.kind, &site.replicas[index].address);
            }
        });
    }
}

fn rust(front: &str) -> Command {
    let mut command = binary("curling");
    command.args(["solve", "--streams", "4", "--server", front]);
    command
}

fn python(front: &str) -> Command {
    grpcio(&["resend", front])
}

fn pause_reading(kind: Proxy, seconds: u64) {
    let (site, boards, rounds) = (Site::start(kind), random_boards(2, 2500, 12), 600);
    let expected = judge_output(boards.iter().map(reference_answer));
    let mut slow_pipe = Command::new("sh");
    slow_pipe.args([
        "-c",
        &format!("\"$0\" solve --retry-for 0s --server {} | (sleep {seconds}; cat)", site.front),
    ]);
    slow_pipe.arg(binary("curling").get_program());
    let input = one_board_a_line(&boards);
    std::thread::scope(|scope| {
        scope.spawn(|| assert!(run(&mut slow_pipe, &input.repeat(60)).stdout == expected.repeat(60)));
        let mut python =
            Process::start(&mut grpcio(&["pause", &site.front, &seconds.to_string(), &rounds.to_string()]));
        python.type_in(&input);
        python.child.stdin = None;
        let ran = python.finish_within(Duration::from_secs(240));
        assert!(ran.code == 0 && ran.stdout == expected.repeat(rounds), "{}", ran.stderr);
    });
}

#[test]
#[ignore = "needs HAProxy"]
fn haproxy_and_rust_lose_no_answer() {
    lose_replicas_in_mid_job(Proxy::HaProxy, rust);
}

#[test]
#[ignore = "needs HAProxy and grpcio"]
fn haproxy_and_python_lose_no_answer() {
    lose_replicas_in_mid_job(Proxy::HaProxy, python);
}

#[test]
#[ignore = "needs HAProxy and grpcio"]
fn haproxy_outlasts_a_paused_reader() {
    pause_reading(Proxy::HaProxy, 2);
}

#[test]
#[ignore = "needs nginx"]
fn nginx_and_rust_lose_no_answer() {
    lose_replicas_in_mid_job(Proxy::Nginx, rust);
}

#[test]
#[ignore = "needs nginx and grpcio"]
fn nginx_and_python_lose_no_answer() {
    lose_replicas_in_mid_job(Proxy::Nginx, python);
}

#[test]
#[ignore = "needs nginx and grpcio"]
fn nginx_outlasts_a_paused_reader() {
    // With the default `--ping-timeout`, a replica would hang up after 20 s.
    pause_reading(Proxy::Nginx, 23);
}

#[test]
#[ignore = "needs nginx"]
fn nginx_does_not_take_a_long_search_for_a_frozen_replica() {
    let site = Site::start(Proxy::Nginx);
    // The search outlasts the 13 s for which nginx lets a replica be silent.
    let mut client = binary("curling");
    client.args(["solve", "--max-throws", "64", "--time-limit", "14s", "--server", &site.front]);
    let mut client = Process::start(&mut client);
    client.type_in(&format!("{}0 0\n", curling_tests::hard_board()));
    drop(client.child.stdin.take());
    assert_eq!(client.finish_within(Duration::from_secs(240)).stdout, "undecided\n");
    assert!(!site.proxy.stderr().contains("timed out"), "{}", site.proxy.stderr());
}

#[test]
#[ignore = "needs HAProxy and grpcio"]
fn a_rolling_restart_behind_haproxy_loses_no_call() {
    restart_one_after_the_other(Proxy::HaProxy);
}

#[test]
#[ignore = "needs nginx and grpcio"]
fn a_rolling_restart_behind_nginx_loses_no_call() {
    restart_one_after_the_other(Proxy::Nginx);
}

#[test]
#[ignore = "needs nginx"]
fn nginx_keeps_a_stream_whose_caller_goes_on_sending_behind_a_hard_board() {
    let site = Site::start(Proxy::Nginx);
    let mut client = binary("curling");
    let mut client = Process::start(client.args([
        "solve",
        "--max-throws",
        "64",
        "--time-limit",
        "14s",
        "--server",
        &site.front,
    ]));
    client.type_in(&curling_tests::hard_board().to_string());
    let mut sent = 0;
    while client.printed_lines() == 0 && sent < 480 {
        std::thread::sleep(Duration::from_millis(500));
        client.type_in("2 1 23\n");
        sent += 1;
    }
    client.child.stdin = None;
    assert_eq!(
        client.finish_within(Duration::from_secs(240)).stdout,
        "undecided\n".to_owned() + &"1\n".repeat(sent)
    );
    assert!(!site.proxy.stderr().contains("timed out"), "{}", site.proxy.stderr());
}

#[tokio::test]
#[ignore = "needs nginx and connect-node"]
async fn nginx_passes_json_and_many_calls_and_says_in_grpc_that_it_has_no_replica() {
    let mut site = Site::start(Proxy::Nginx);
    assert_connect_node_passes("many", &site.front);
    site.replicas[0].process.signal(Signal::KILL);
    site.replicas[0].process.finish();
    let request =
        serde_json::json!({ "boards": vec![http::board(&random_boards(1, 1, 20)[0]); 4096] }).to_string();
    for _ in 0..4 {
        assert_eq!(http::post(&site.json_front, "SolveBatch", http::JSON, &request).await.status, 200);
    }
    site.replicas[1].process.signal(Signal::KILL);
    site.replicas[1].process.finish();
    let status =
        grpc::solve(&grpc::solver(&site.front).await, grpc::single(crate::easy_board())).await.unwrap_err();
    assert_eq!((status.code(), status.message()), (tonic::Code::Unavailable, "nginx has no working replica"));
}

#[test]
#[ignore = "needs HAProxy"]
fn haproxy_keeps_its_replicas_under_more_connections_than_they_take() {
    rlimit::increase_nofile_limit(8192).unwrap();
    let site = Site::start(Proxy::HaProxy);
    let mut sockets: Vec<_> = (0..2300).map(|_| TcpStream::connect(&site.front).unwrap()).collect();
    // Each calls every second, so that none counts as idle. That is long enough for three checks to fail.
    let call = http::head("GetLimits", http::JSON, 0).replace("Connection: close\r\n", "");
    for _ in 0..14 {
        for socket in &mut sockets {
            // A burst of calls may get some of them refused, which closes their connections.
            if socket.write_all(call.as_bytes()).is_err() {
                *socket = TcpStream::connect(&site.front).unwrap();
            }
        }
        std::thread::sleep(Duration::from_secs(1));
    }
    assert!(!site.proxy.stderr().contains("DOWN"), "{}", site.proxy.stderr());
}
