//! Two replicas behind the example HAProxy configuration.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::mpsc::{TryRecvError, channel};

use curling_tests::process::{Process, ServerProcess, Signal, binary, workspace};
use curling_tests::{eventually, judge_output, random_boards, reference_answer};

fn lose_a_replica_in_mid_job(signal: Signal) {
    let mut replicas = [ServerProcess::start(""), ServerProcess::start("")];
    let front = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let addresses =
        [("PROXY", &front), ("REPLICA_1", &replicas[0].address), ("REPLICA_2", &replicas[1].address)];
    let config = workspace().join("examples/deploy/haproxy.cfg");
    let _proxy = Process::start(Command::new("haproxy").args(["-db", "-f"]).arg(config).envs(addresses));
    eventually("the proxy", || TcpStream::connect(&front).ok());

    // The job goes on at full speed until it is told to end, so batches are always under way.
    let boards = random_boards(1, 3001, 12);
    let round: String = boards.iter().map(ToString::to_string).collect();
    let mut client = Process::start(binary("curling").args(["solve", "--streams", "4", "--server", &front]));
    let (mut stdin, (go_on, told)) = (client.child.stdin.take().unwrap(), channel::<()>());
    let feeder = std::thread::spawn(move || {
        let rounds = (0..2000).take_while(|_| told.try_recv() == Err(TryRecvError::Empty));
        rounds.map(|_| stdin.write_all(round.as_bytes()).unwrap()).count()
    });

    for replica in &replicas {
        eventually("work on both replicas", || (replica.boards_answered() > 5000.0).then_some(()));
    }
    replicas[0].process.signal(signal);
    assert_eq!(replicas[0].process.finish().code, if signal == Signal::TERM { 0 } else { -1 });
    let before = replicas[1].boards_answered();
    eventually("the survivor to go on", || (replicas[1].boards_answered() > before + 30_000.0).then_some(()));
    drop(go_on);

    let expected = judge_output(boards.iter().map(reference_answer)).repeat(feeder.join().unwrap());
    let ran = client.finish();
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
    assert!(ran.stdout == expected, "answers were lost, repeated or reordered");
}

#[test]
#[ignore = "needs haproxy"]
fn a_replica_that_is_terminated_costs_no_answer() {
    lose_a_replica_in_mid_job(Signal::TERM);
}

#[test]
#[ignore = "needs haproxy"]
fn a_replica_that_is_killed_costs_no_answer() {
    lose_a_replica_in_mid_job(Signal::KILL);
}
