//! The manual's recipes, taken from its pages and run as they are written.

use std::process::Command;

use curling_tests::process::{Process, ServerProcess, Signal, binary, run};
use curling_tests::{judge_output, random_boards, reference_answer};

use crate::Folder;
use crate::common::{code_block, credentials, grpcio_with_policy, one_board_a_line};

#[test]
#[ignore = "needs grpcio"]
fn the_manuals_retries_carry_a_full_batch_through_a_kill_and_a_long_gap() {
    let folder = Folder::with(&[]);
    let address = format!("unix:{}", folder.0.path().join("socket").display());
    let mut server = ServerProcess::start(&format!("--listen {address}"));
    let boards = random_boards(1, 4096, 31);
    let mut python = Process::start(&mut grpcio_with_policy("batches", &address));
    python.type_in(&one_board_a_line(&boards));
    python.await_lines(4096);

    // The second batch is sent to a server that will never answer it.
    server.process.signal(Signal::STOP);
    python.type_in(&one_board_a_line(&boards));
    python.child.stdin = None;
    std::thread::sleep(std::time::Duration::from_secs(2));
    server.process.signal(Signal::KILL);
    server.process.finish();
    std::thread::sleep(std::time::Duration::from_secs(8));
    let _successor = ServerProcess::start(&format!("--listen {address}"));
    let ran = python.finish();
    assert!(ran.stdout == judge_output(boards.iter().map(reference_answer)).repeat(2), "{}", ran.stderr);
}

#[test]
#[ignore = "needs grpcio"]
fn the_service_config_splits_calls_over_replicas() {
    let servers = [(); 2].map(|()| ServerProcess::start(""));
    let boards = random_boards(1, 40_000, 5);
    let target = format!("ipv4:{},{}", servers[0].address, servers[1].address);
    let ran = run(&mut grpcio_with_policy("calls", &target), &one_board_a_line(&boards));
    assert!(ran.stdout == judge_output(boards.iter().map(reference_answer)), "{}", ran.stderr);
    assert!(servers.iter().all(|server| server.boards_answered() > 15_000.0));
}

#[test]
#[ignore = "needs grpcio"]
fn the_manuals_channel_leaves_a_frozen_replica() {
    let servers = [(); 2].map(|()| ServerProcess::start(""));
    let boards = random_boards(1, 4096, 5);
    let target = format!("ipv4:{},{}", servers[0].address, servers[1].address);
    let mut python = Process::start(&mut grpcio_with_policy("batches", &target));
    let mut batches = 0;
    while servers.iter().any(|server| server.boards_answered() == 0.0) {
        python.type_in(&one_board_a_line(&boards));
        batches += 1;
        python.await_lines(4096 * batches);
    }
    // Without pings, every second call would now wait for its deadline, which is far beyond this test's patience.
    servers[0].process.signal(Signal::STOP);
    python.type_in(&one_board_a_line(&boards).repeat(4));
    python.await_lines(4096 * (batches + 4));
}

#[test]
#[ignore = "needs openssl, zsh and Python"]
fn the_tls_recipes_work_in_each_shell_and_for_a_strict_client() {
    // These are the checks that Python makes by default from 3.13 on.
    let strict_client = "import ssl, sys, urllib.request
context = ssl.create_default_context(cafile=sys.argv[2])
context.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
if sys.argv[2] == 'ca.pem': context.load_cert_chain('client.pem', 'client.key')
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))
print(opener.open(f'https://{sys.argv[1]}/healthz').status)";
    for shell in ["sh", "bash", "zsh"] {
        for (words, authority) in [("openssl rand", "cert.pem"), ("--tls-client-ca", "ca.pem")] {
            let folder = Folder::with(&[]);
            let recipe = code_block("operations.md", words);
            let (making, running) = recipe.split_once("curling-server ").unwrap();
            let (server_args, client_args) = running.trim().split_once(" &\ncurling ").unwrap();
            let ran = run(Command::new(shell).current_dir(&folder.0).args(["-ec", making]), "");
            assert_eq!(ran.code, 0, "{shell}: {ran:?}");
            let server = ServerProcess::from(&mut folder.command("curling-server", server_args));
            assert_eq!(folder.curling(&client_args.replace("127.0.0.1:50051", &server.address), "").code, 0);
            let ran = run(
                Command::new("python").current_dir(&folder.0).args([
                    "-c",
                    strict_client,
                    &server.address,
                    authority,
                ]),
                "",
            );
            assert_eq!(ran.stdout, "200\n", "{ran:?}");
        }
    }
}

#[test]
#[ignore = "needs promtool and curl"]
fn promtool_accepts_the_metrics_and_the_alerts() {
    let folder = credentials();
    let server =
        ServerProcess::from(&mut folder.command("curling-server", "--tls-cert our-cert --tls-key our-key"));
    let status = ["status", "--tls-ca", "our-ca", "--server", &server.address];
    assert_eq!(run(binary("curling").current_dir(&folder.0).args(status), "").code, 0);
    let url = format!("http://{}/metrics", server.metrics_address);
    let metrics = run(Command::new("curl").args(["--silent", "--noproxy", "*", &url]), "").stdout;
    let ran = run(Command::new("sh").args(["-c", "printf %s \"$0\" | promtool check metrics", &metrics]), "");
    assert_eq!(ran.code, 0, "{ran:?}");

    let alerts = code_block("operations.md", "alert:");
    std::fs::write(folder.0.path().join("alerts.yaml"), &alerts).unwrap();
    let ran =
        run(Command::new("promtool").current_dir(&folder.0).args(["check", "rules", "alerts.yaml"]), "");
    assert_eq!(ran.code, 0, "{ran:?}");
    let words = alerts.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.filter(|word| word.starts_with("curling_")).for_each(|name| crate::assert_says(&metrics, name));
}

#[test]
#[ignore = "needs jq"]
fn the_manual_labels_a_table() {
    let folder = Folder::with(&[]);
    assert_eq!(folder.shell(&code_block("command-line.md", "labelled.csv")).code, 0);
    assert_eq!(
        folder.read("labelled.csv"),
        "id,outcome,throws\n\"007\",\"solved\",2\n\"008\",\"no_route\",\n"
    );
}
