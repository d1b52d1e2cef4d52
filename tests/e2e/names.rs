//! A host name stands for all of its addresses, however slow or changeable its look-ups are.

use std::process::Command;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use curling_tests::eventually;
use curling_tests::process::{Process, ServerProcess, Signal, binary, run, workspace};

use crate::common::{PORT, await_work, keep_working, own_host, replica};
use crate::{Folder, THREE, assert_says};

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
