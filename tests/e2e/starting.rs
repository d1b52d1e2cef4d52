//! The server starts as it is told, or says why it cannot.

use std::process::Command;

use curling_tests::grpc::single;
use curling_tests::process::{Process, ServerProcess, Signal, binary, run};
use curling_tests::{eventually, grpc};

use crate::{Folder, THREE, assert_says, easy_board};

#[test]
fn the_log_is_plain_text_by_default_and_the_address_loopback() {
    let server = Process::start(binary("curling-server").args(["--listen", "127.0.0.1:0"]));
    let log = eventually("a log line", || Some(server.stderr()).filter(|log| !log.is_empty()));
    assert_says(&log, " INFO listening address=127.0.0.1:");
    assert_says(&run(binary("curling-server").arg("--help"), "").stdout, "127.0.0.1:50051]");
}

#[tokio::test]
async fn a_setting_that_idles_cores_is_warned_of_at_the_start() {
    for (args, is_warned) in
        [("--threads 16 --max-memory 512MiB", true), ("--threads 2 --max-memory 512MiB", false)]
    {
        let server = ServerProcess::start(&format!("{args} --log-level debug"));
        grpc::solve(&grpc::solver(&server.address).await, single(easy_board())).await.unwrap();
        server.logged("call ended");
        assert_eq!(server.process.stderr().contains("only 1 of 16 threads"), is_warned);
        assert_eq!(server.process.stderr().contains("WARN"), is_warned);
    }
}

#[test]
fn a_bare_port_is_enough_to_listen_on() {
    assert_says(&ServerProcess::start("--listen 0").address, "127.0.0.1:");
    let everywhere = ServerProcess::start("--listen :0");
    let has_ipv6 = std::net::TcpListener::bind("[::1]:0").is_ok();
    for host in ["127.0.0.2"].into_iter().chain(has_ipv6.then_some("[::1]")) {
        let address = format!("{host}:{}", everywhere.address.rsplit(':').next().unwrap());
        assert_eq!(run(binary("curling").args(["status", "--server", &address]), "").code, 0, "{host}");
    }
    assert_says(&run(binary("curling-server").args(["--listen", "localhost"]), "").stderr, "write HOST:PORT");
}

#[test]
#[cfg(target_os = "linux")]
fn the_soft_limit_on_descriptors_is_raised() {
    let mut limited = std::process::Command::new("sh");
    limited
        .args(["-c", "ulimit -Sn 100 && ulimit -Hn 900 && exec \"$0\""])
        .arg(binary("curling-server").get_program());
    let server = ServerProcess::from(&mut limited);
    let limits = std::fs::read_to_string(format!("/proc/{}/limits", server.process.child.id())).unwrap();
    assert_says(&limits.split_whitespace().collect::<Vec<_>>().join(" "), "Max open files 900 900");
}

#[test]
fn too_little_memory_is_refused_at_the_start() {
    for size in ["256", "100MiB", "lots"] {
        let ran = curling_tests::process::run(binary("curling-server").args(["--max-memory", size]), "");
        assert_eq!(ran.code, 2);
        assert_says(&ran.stderr, "at least 192MiB, such as 256MiB");
    }
}

#[test]
fn too_few_file_descriptors_are_a_failure_with_its_cause_and_no_panic() {
    for descriptors in 4..=6 {
        for (program, args, code) in [("curling-server", "--listen 127.0.0.1:0", 1), ("curling", "solve", 2)]
        {
            let mut limited = Command::new("sh");
            limited.args(["-c", &format!("ulimit -n {descriptors} && exec \"$0\" {args}")]);
            let ran = run(limited.arg(binary(program).get_program()), "");
            assert_eq!(ran.code, code, "{ran:?}");
            assert_says(&ran.stderr, "Too many open files");
            assert!(!ran.stderr.contains("panic"), "{ran:?}");
        }
    }
}

#[test]
fn threads_that_cannot_start_are_exit_1_with_the_cause() {
    // No system has room for such a stack. A limit on processes would not bind the superuser.
    let ran = run(binary("curling-server").env("RUST_MIN_STACK", (1u64 << 60).to_string()), "");
    assert_eq!(ran.code, 1, "{ran:?}");
    assert_says(&ran.stderr, "for want of threads");
}

#[test]
fn a_stale_socket_file_is_replaced_and_anything_else_is_left_alone() {
    let folder = Folder::with(&[("notes", "keep me")]);
    let command = |name| folder.command("curling-server", &format!("--listen unix:{name}"));
    let solve = || folder.curling("solve --server unix:socket", THREE);
    let mut first = ServerProcess::from(&mut command("socket"));
    for (name, cause) in [("socket", "another process is listening"), ("notes", "not a socket")] {
        let ran = curling_tests::process::run(&mut command(name), "");
        assert_eq!(ran.code, 1);
        assert_says(&ran.stderr, cause);
    }
    assert_eq!((folder.read("notes").as_str(), solve().code), ("keep me", 0));

    first.process.signal(Signal::KILL);
    first.process.finish();
    assert_says(&solve().stderr, "cannot reach unix:socket");
    let mut second = ServerProcess::from(&mut command("socket"));
    assert_eq!(solve().stdout, "1\n2\n-1\n");
    second.process.signal(Signal::TERM);
    assert_eq!(second.process.finish().code, 0);
    assert!(!folder.0.path().join("socket").exists());
}
