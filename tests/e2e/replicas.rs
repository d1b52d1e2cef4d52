//! One job on several replicas, with no proxy.

use std::io::Write;
use std::process::Command;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::mpsc::{TryRecvError, channel};
use std::time::Duration;

use curling_client::{Client, Options, Remote};
use curling_tests::local::{LocalServer, stalling_board};
use curling_tests::process::{Process, ServerProcess, Signal, binary, curling, run, workspace};
use curling_tests::proxy::{FakeProxy, grpc_response, web_page};
use curling_tests::relay::{Relay, Route};
use curling_tests::{eventually, judge_file, judge_output, patiently, random_boards, reference_answer};

use crate::{Folder, THREE, assert_says, easy_board, others::lines};

const PORT: u16 = 20070;

/// A loopback address on which nothing else takes a port.
fn own_host() -> String {
    static HOSTS: AtomicU8 = AtomicU8::new(100);
    let [.., high, low] = std::process::id().to_be_bytes();
    format!("127.{high}.{low}.{}", HOSTS.fetch_add(1, Relaxed))
}

fn replica(host: &str) -> ServerProcess {
    ServerProcess::start(&format!("--listen {host}:{PORT}"))
}

/// Waits until a replica has answered a good many more boards.
fn await_work(replica: &ServerProcess) {
    let before = replica.boards_answered();
    eventually("work", || (replica.boards_answered() > before + 10_000.0).then_some(()));
}

/// Checks that a job gets every answer right, although `disturb` acts while it runs.
fn keep_working(mut command: Command, disturb: impl FnOnce(&Process)) {
    let boards = random_boards(1, 3001, 12);
    let round = lines(&boards);
    let mut client = Process::start(&mut command);
    let mut stdin = client.child.stdin.take().unwrap();
    let (go_on, told) = channel::<()>();
    let feeder = std::thread::spawn(move || {
        let rounds = (0..5000).take_while(|_| told.try_recv() == Err(TryRecvError::Empty));
        rounds.map(|_| stdin.write_all(round.as_bytes()).unwrap()).count()
    });
    disturb(&client);
    drop(go_on);
    let expected = judge_output(boards.iter().map(reference_answer)).repeat(feeder.join().unwrap());
    let ran = client.finish();
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    assert!(ran.stdout == expected, "answers were lost, repeated or reordered");
}

#[test]
fn a_job_outlasts_a_rolling_restart_a_kill_and_a_freeze_and_each_replica_gets_work_again() {
    let hosts = [own_host(), own_host()];
    let mut replicas = hosts.each_ref().map(|host| replica(host));
    let mut command = binary("curling");
    command.arg("solve").env("CURLING_SERVER", format!("{}:{PORT}, {}:{PORT}", hosts[0], hosts[1]));
    keep_working(command, |client| {
        for (index, signal) in [(0, Signal::TERM), (1, Signal::TERM), (0, Signal::KILL), (1, Signal::STOP)] {
            replicas.iter().for_each(await_work);
            replicas[index].process.signal(signal);
            // Only answers beyond what the client could have had in hand show that the job has gone on.
            client.await_lines(client.printed_lines() + 100_000);
            if signal == Signal::STOP {
                replicas[index].process.signal(Signal::CONT);
            } else {
                replicas[index].process.finish();
                replicas[index] = replica(&hosts[index]);
            }
        }
        replicas.iter().for_each(await_work);
    });
}

#[test]
fn a_job_starts_if_any_replica_answers_and_status_reports_on_each() {
    let [frozen, first, second] = [(); 3].map(|()| ServerProcess::start(""));
    frozen.process.signal(Signal::STOP);
    let absent = format!("{}:{PORT}", own_host());
    let list = format!("{},{absent},{},{}", frozen.address, first.address, second.address);
    for streams in ["--streams 1", ""] {
        let ran = curling(&format!("solve --retry-for 0s --server {list} {streams}"), THREE);
        assert_eq!((ran.code, ran.stdout.as_str(), ran.stderr.as_str()), (0, "1\n2\n-1\n", ""));
    }
    assert_eq!(curling(&format!("level --count 20 --throws 3 --server {list}"), "").code, 0);

    let status = curling(&format!("status --server {list}"), "");
    assert_eq!(status.code, 4);
    for (address, health) in
        [(&frozen.address, "UNKNOWN"), (&absent, "UNKNOWN"), (&second.address, "SERVING")]
    {
        assert_says(&status.stdout, &format!("server: {address}\nhealth: {health}\n"));
    }
    assert_says(&status.stderr, &format!("cannot reach http://{}: no answer", frozen.address));

    let none = curling(&format!("solve --server {absent},unix:/no,such"), THREE);
    assert_eq!(none.code, 4);
    assert_says(&none.stderr, &format!("cannot reach http://{absent}"));
    assert_says(&none.stderr, "cannot reach unix:/no,such");
}

#[test]
fn even_a_short_job_is_shared_out() {
    let replicas = [(); 2].map(|()| ServerProcess::start(""));
    let list = format!("{},{}", replicas[0].address, replicas[1].address);
    let folder = Folder::with(&[("boards", &judge_file(&vec![curling_tests::hard_board(); 60]))]);
    let ran = folder.curling(&format!("solve --max-throws 64 --time-limit 20ms --server {list} boards"), "");
    assert_eq!(ran.stdout, "undecided\n".repeat(60));
    let undecided =
        replicas.each_ref().map(|replica| replica.metric(r#"curling_boards_total{outcome="undecided"}"#));
    assert!(undecided.iter().all(|&boards| boards >= 20.0), "{undecided:?}");
}

#[tokio::test]
async fn unary_calls_take_turns_pass_over_a_replica_and_return_to_it() {
    let servers = [LocalServer::start(|_| {}).await, LocalServer::start(|_| {}).await];
    let relay = Relay::to(&[&servers[0].address]).await;
    let client =
        Client::connect(Remote::new(format!("{},{}", relay.address, servers[1].address))).await.unwrap();
    let solved = || servers.each_ref().map(|server| *server.searches.begun.borrow());
    let solve = async || client.solve_one(&easy_board(), Options::default()).await.unwrap();
    let until_both_work = async || {
        let before = solved();
        while solved()[0] < before[0] + 10 || solved()[1] < before[1] + 10 {
            solve().await;
        }
    };
    patiently(until_both_work()).await;
    relay.set(Route::Nowhere);
    for _ in 0..20 {
        assert_eq!(patiently(solve()).await.throws(), Some(2));
    }
    relay.switch_to(&servers[0].address);
    patiently(until_both_work()).await;
}

#[test]
fn jobs_that_overfill_a_server_all_finish() {
    let server = ServerProcess::start("--max-memory 192MiB");
    let boards = random_boards(1, 30_000, 12);
    let folder = Folder::with(&[("boards", &judge_file(&boards))]);
    let args = format!("solve --streams 64 --retry-for 1h --server {} boards", server.address);
    for mut job in [(); 4].map(|()| Process::start(&mut folder.command("curling", &args))) {
        let ran = job.finish_within(Duration::from_secs(120));
        assert!(
            ran.code == 0 && ran.stdout == judge_output(boards.iter().map(reference_answer)),
            "{}",
            ran.stderr
        );
    }
    assert!(server.metric(r#"curling_calls_total{method="SolveBatches",status="RESOURCE_EXHAUSTED"}"#) > 0.0);
}

#[test]
#[ignore = "needs the right to mount a hosts file of its own"]
fn a_name_stands_for_all_of_its_addresses_and_is_looked_up_again() {
    let hosts = [own_host(), own_host(), own_host()];
    let replicas = hosts.each_ref().map(|host| replica(host));
    let folder = Folder::with(&[]);
    let file = folder.0.path().join("hosts");
    let name = |indices: [usize; 2]| {
        std::fs::write(&file, indices.map(|index| format!("{} rink\n", hosts[index])).concat())
    };
    let solve = |streams: &str| {
        let script =
            format!("mount --bind \"$0\" /etc/hosts && exec \"$1\" solve --server rink:{PORT} {streams}");
        let mut command = Command::new("unshare");
        command
            .args(["--map-root-user", "--mount", "sh", "-c", &script])
            .arg(&file)
            .arg(binary("curling").get_program());
        command
    };
    name([0, 1]).unwrap();
    keep_working(solve("--streams 8"), |_| replicas[..2].iter().for_each(await_work));
    replicas[0].process.signal(Signal::STOP);
    keep_working(solve(""), |_| {
        await_work(&replicas[1]);
        name([1, 2]).unwrap();
        replicas[1..].iter().for_each(await_work);
    });
    // A replica that joins in mid-job gets a stream too, although the first one stays.
    name([1, 1]).unwrap();
    keep_working(solve(""), |_| {
        await_work(&replicas[1]);
        name([1, 2]).unwrap();
        await_work(&replicas[2]);
    });
}

/// `curling`, with the names of `resolver.c` in the place of the system's.
fn with_test_names(folder: &Folder, args: &str) -> Command {
    let library = folder.0.path().join("resolver.so");
    let mut compiler = Command::new("cc");
    compiler.args(["-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o"]).arg(&library);
    assert_eq!(run(compiler.arg(workspace().join("tests/resolver.c")), "").code, 0);
    let mut command = folder.command("curling", args);
    command.env("LD_PRELOAD", library);
    command
}

#[test]
#[cfg(target_os = "linux")]
fn a_slow_name_is_waited_for_but_holds_up_no_other_and_a_missing_one_is_blamed() {
    let server = ServerProcess::start("");
    let port = server.address.rsplit(':').next().unwrap();
    let folder = Folder::with(&[]);
    for list in [format!("missing.test:{port},{}", server.address), format!("late.test:{port}")] {
        let mut client = Process::start(&mut with_test_names(&folder, &format!("solve --server {list}")));
        client.type_in(THREE);
        client.child.stdin = None;
        // This is far less than the look-up of the missing name takes.
        assert_eq!(client.finish_within(Duration::from_secs(25)).stdout, "1\n2\n-1\n");
    }
    let ran = run(&mut with_test_names(&folder, "solve --server unknown.test"), THREE);
    assert_says(&ran.stderr, "unknown.test:50051: the look-up of its name failed");

    let ran = run(&mut with_test_names(&folder, &format!("status --server two.test:{port}")), "");
    assert_eq!(ran.code, 0);
    assert_says(&ran.stdout, &format!("two.test:{port} at 127.0.0.1:{port}\nhealth: SERVING\n"));
    assert_says(&ran.stdout, &format!("two.test:{port} at 127.0.0.2:{port}\nhealth: UNKNOWN\n"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_whose_addresses_shift_costs_few_connections() {
    let server = ServerProcess::start("");
    let port = server.address.rsplit(':').next().unwrap().to_owned();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let connections = std::sync::Arc::new(AtomicU8::new(0));
    for host in 2..=41 {
        let listener =
            runtime.block_on(tokio::net::TcpListener::bind(format!("127.0.0.{host}:{port}"))).unwrap();
        let connections = connections.clone();
        let address = server.address.clone();
        runtime.spawn(async move {
            while let Ok((mut near, _)) = listener.accept().await {
                connections.fetch_add(1, Relaxed);
                let mut far = tokio::net::TcpStream::connect(&address).await.unwrap();
                tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
            }
        });
    }
    let folder = Folder::with(&[]);
    let mut client =
        Process::start(&mut with_test_names(&folder, &format!("solve --server shifting.test:{port}")));
    // Each look-up adds three addresses. After the second, the first three must still have their streams.
    let mut boards = 0;
    eventually("a second look-up", || {
        client.type_in("2 1 23\n");
        boards += 1;
        client.await_lines(boards);
        (server.metric("curling_open_streams") == 6.0).then_some(())
    });
    assert_eq!(connections.load(Relaxed), 6);
}

#[tokio::test]
async fn after_one_call_has_timed_out_a_frozen_replica_gets_no_more_until_it_answers() {
    let servers = [(); 2].map(|()| ServerProcess::start(""));
    let client =
        Client::connect(Remote::new(format!("{},{}", servers[0].address, servers[1].address))).await.unwrap();
    let board = easy_board();
    let call = || client.solve_one(&board, Options::default());
    let until_both_work = async || {
        let before = servers.each_ref().map(ServerProcess::boards_answered);
        while (0..2).any(|index| servers[index].boards_answered() == before[index]) {
            call().await.unwrap();
        }
    };
    patiently(until_both_work()).await;
    servers[0].process.signal(Signal::STOP);
    while tokio::time::timeout(Duration::from_secs(1), call()).await.is_ok() {}
    for _ in 0..20 {
        assert!(tokio::time::timeout(Duration::from_secs(4), call()).await.is_ok());
    }
    servers[0].process.signal(Signal::CONT);
    patiently(until_both_work()).await;
}

#[tokio::test]
async fn a_call_that_meets_a_draining_connection_goes_elsewhere_without_a_retry() {
    let servers = [LocalServer::start(|_| {}).await, LocalServer::start(|_| {}).await];
    let client =
        Client::connect(Remote::new(format!("{},{}", servers[0].address, servers[1].address))).await.unwrap();
    let options = Options::default().with_retry_for(Duration::ZERO);
    let board = stalling_board();
    let mut open_calls = tokio::task::JoinSet::new();
    // An open call keeps the draining connection from closing.
    while servers[0].searches.most_stalled() == 0 {
        let (client, board) = (client.clone(), board.clone());
        open_calls.spawn(async move { client.solve_one(&board, options).await });
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    servers[0].shut_down();
    servers[0].until_closed().await;
    for _ in 0..200 {
        assert_eq!(patiently(client.solve_one(&easy_board(), options)).await.unwrap().throws(), Some(2));
    }
}

#[test]
fn a_replica_that_stops_accepting_the_token_is_named_and_done_without() {
    let folder = Folder::with(&[("first", "secret"), ("second", "secret")]);
    let servers = ["first", "second"].map(|file| {
        ServerProcess::from(&mut folder.command("curling-server", &format!("--token-file {file}")))
    });
    let list = format!("{},{}", servers[0].address, servers[1].address);
    keep_working(
        folder.command("curling", &format!("solve --token-file second --server {list}")),
        |client| {
            servers.iter().for_each(await_work);
            std::fs::write(folder.0.path().join("first"), "another").unwrap();
            servers[0].process.signal(Signal::HUP);
            eventually("a word of it", || {
                client.stderr().contains("going on with the other servers").then_some(())
            });
            assert_says(
                &client.stderr(),
                &format!("http://{}: the server answered Unauthenticated", servers[0].address),
            );
            await_work(&servers[1]);
        },
    );
    for command in ["solve --streams 1", "level --count 9 --throws 3"] {
        assert_eq!(folder.curling(&format!("{command} --token-file second --server {list}"), THREE).code, 0);
    }
}

#[test]
fn boards_that_come_one_at_a_time_go_to_the_replicas_in_turn() {
    let servers = [(); 2].map(|()| ServerProcess::start(""));
    let list = format!("{},{}", servers[0].address, servers[1].address);
    let mut client = Process::start(binary("curling").args(["solve", "--server", &list]));
    let mut stdin = client.child.stdin.take().unwrap();
    let mut solve_one_more = || {
        let answered = client.printed_lines();
        stdin.write_all(b"2 1 23\n").unwrap();
        client.await_lines(answered + 1);
    };
    solve_one_more();
    for server in &servers {
        eventually("its stream", || (server.metric("curling_open_streams") == 1.0).then_some(()));
    }
    (0..100).for_each(|_| solve_one_more());
    assert!(servers.iter().all(|server| server.boards_answered() >= 20.0));
}

#[tokio::test]
async fn levels_first_call_is_retried() {
    let proxy = FakeProxy::start(async || web_page(503)).await;
    let args = format!("level --retry-for 300ms --server {}", proxy.address);
    assert_says(&crate::blocking(move || curling(&args, "")).await.stderr, "gave up after retrying");
    assert!(proxy.requests() > 1);
}

#[tokio::test]
async fn a_wrong_response_ends_the_job_and_never_leaves_it_waiting() {
    // The first message answers the probe, and the second holds no solution for the batch.
    let proxy = FakeProxy::start(async || grpc_response([0; 10][..].into(), tonic::Status::ok(""))).await;
    let args = format!("solve --retry-for 1h --server {}", proxy.address);
    let ran = crate::blocking(move || curling(&args, THREE)).await;
    assert_eq!(ran.code, 4);
    assert_says(&ran.stderr, "against the schema");
}
