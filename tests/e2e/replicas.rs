//! One job on several replicas, with no proxy.

use std::io::Write;
use std::process::Command;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::mpsc::{TryRecvError, channel};
use std::time::Duration;

use curling_client::{Client, Options, Remote};
use curling_tests::local::LocalServer;
use curling_tests::process::{Process, ServerProcess, Signal, binary, curling};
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
}
