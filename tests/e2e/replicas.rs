//! A job uses several replicas with no proxy, and trouble with one costs the others nothing.

use std::io::Write;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use curling_client::{Client, Options, Remote};
use curling_tests::local::{LocalServer, stalling_board};
use curling_tests::process::{Process, ServerProcess, Signal, binary, curling};
use curling_tests::relay::{Relay, Route};
use curling_tests::{eventually, judge_file, patiently, random_boards, reference_answer};

use crate::common::{PORT, await_work, connect, keep_working, own_host, replica, start_job};
use crate::{Folder, THREE, assert_says, easy_board};

fn streams(count: usize) -> Options {
    Options::default().with_streams(NonZeroUsize::new(count).unwrap())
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
async fn a_job_uses_the_streams_that_it_gets() {
    let server = LocalServer::start(|config| config.max_streams = NonZeroUsize::new(4).unwrap()).await;
    let boards = random_boards(1, 30_000, 4);
    let expected: Vec<_> = boards.iter().map(reference_answer).collect();
    let job = start_job(&connect(&server.address).await, boards, streams(8).with_retry_for(Duration::ZERO));
    assert_eq!(patiently(job).await.unwrap().unwrap(), expected);
}

#[tokio::test]
async fn a_replica_that_lags_gets_no_more_than_it_has_room_for() {
    let (gate, healthy) = (Arc::new(std::sync::RwLock::new(())), LocalServer::start(|_| {}).await);
    let (open, hold) = std::sync::mpsc::channel::<()>();
    let (closed, is_closed) = tokio::sync::oneshot::channel();
    let keeper = gate.clone();
    std::thread::spawn(move || drop((keeper.write(), closed.send(()), hold.recv())));
    is_closed.await.unwrap();
    let lagging = LocalServer::start(|config| {
        config.solver = Arc::new(move |board, limit, _| (gate.read(), curling_core::solve(board, limit)).1);
    })
    .await;

    let relay = Relay::to(&[&lagging.address, &healthy.address]).await;
    let job = start_job(&connect(&relay.address).await, vec![easy_board(); 200_000], streams(2));
    patiently(healthy.searches.begun.subscribe().wait_for(|&begun| begun >= 140_000)).await.unwrap();
    drop(open);
    assert!(patiently(job).await.unwrap().unwrap() == [Some(2); 200_000]);
}

#[tokio::test]
async fn a_job_has_a_stream_for_each_replica_unless_it_chose_a_number() {
    for (options, busy_servers) in [(Options::default(), 2), (streams(1), 1)] {
        let servers = [(); 2].map(|()| ServerProcess::start(""));
        let client = connect(&format!("{}, {}", servers[0].address, servers[1].address)).await;
        let answers = start_job(&client, random_boards(1, 60_000, 5), options).await.unwrap().unwrap();
        assert_eq!(answers.len(), 60_000);
        assert_eq!(servers.iter().filter(|server| server.boards_answered() > 0.0).count(), busy_servers);
    }
}
