//! `curling stress`, on a program with one bug at a time.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use curling_tests::eventually;
use curling_tests::process::{Process, Ran, Signal, binary, curling, run};

use crate::{Folder, assert_says};

const CONTESTANT: &str = env!("CARGO_BIN_EXE_contestant");

fn command(folder: &Folder, options: &str, bug: &str) -> Command {
    let mut command = folder.command("curling", &format!("stress --save saved{options} --"));
    command.arg(CONTESTANT).args([bug, "child"]);
    command
}

/// The report, and the saved input.
fn catch(options: &str, bug: &str) -> (String, String) {
    let folder = Folder::with(&[]);
    let Ran { code, stdout, stderr } = run(&mut command(&folder, options, bug), "");
    assert_eq!((code, stderr.as_str()), (1, ""), "{bug}: {stdout}");
    (stdout, folder.read("saved"))
}

/// Runs `stress` on a shell script, in which `$0` is a right program.
fn stress_script(script: &str) -> Ran {
    run(binary("curling").args(["stress", "--count", "7", "--", "sh", "-c", script, CONTESTANT]), "")
}

fn header_line(record: &str) -> usize {
    serde_json::from_str::<serde_json::Value>(record).unwrap()["line"].as_u64().unwrap() as usize
}

#[test]
fn a_right_program_passes_with_a_count() {
    let ran = run(&mut command(&Folder::with(&[]), " --count 300", "none"), "");
    assert_eq!((ran.code, ran.stdout.lines().count()), (0, 2));
    assert_says(&ran.stdout, "Passed: right on all 300 boards in 9 files (seed 1).\nIts slowest file took ");
}

#[test]
fn a_report_quotes_the_output_and_names_only_the_cause_that_fits() {
    for (script, parts) in [
        (r"$0 | tr -d '\n'", &["run together", "A newline is missing"][..]),
        (
            "echo 'Enter the width: '; $0",
            &["printed the line \"Enter the width: \"", "Only answers", "  | Enter the width: \n"],
        ),
        ("echo 4 is the depth; $0", &["printed the line \"4 is the depth\"", "Only answers"]),
        ("$0; exit 1", &["the answers were right, but the program ended with exit status: 1"]),
        ("$0 < /dev/null", &["printed nothing", "may not be reading standard input"]),
        ("$0 | sed 1q", &["for board 2, the program printed nothing", "until it reads `0 0`"]),
        ("$0; echo -1", &["printed -1 after its last answer"]),
        (r"printf '\033[2J'", &[r"\u{1b}[2J"]),
    ] {
        let ran = stress_script(script);
        assert_eq!(ran.code, 1, "{script}");
        parts.iter().for_each(|part| assert_says(&ran.stdout, part));
        assert!(!ran.stdout.contains("look for state") && !ran.stdout.contains('\x1b'), "{}", ran.stdout);
    }
}

#[test]
fn a_crash_shows_the_true_start_and_end_of_standard_error_and_the_alarm_between() {
    let report =
        stress_script("(seq 30000; echo '==1==ERROR: AddressSanitizer'; seq 30002 60000) >&2; exit 1").stdout;
    assert_says(&report, "Its standard error:\n  | 1\n");
    assert_says(
        &report,
        "  | 6\n  ... 29994 lines cut ...\n  | ==1==ERROR: AddressSanitizer\n  ... 29993 lines cut ...\n  | 59995\n",
    );
    assert_says(&report, "  | 60000\n\n");
}

#[test]
fn a_right_program_with_a_bad_habit_passes_with_a_warning() {
    let mut habits = vec![("echo $($0)", "strict judges want one a line")];
    if cfg!(target_os = "linux") {
        // The child says when it has left the group, and ends by itself once nobody reads its output.
        let script = "{ setsid sh -c 'echo >&3; exec 3>&-; while sleep 0.05; do printf \" \" || exit; done' 3>&1 >&4 & } 4>&5 | sed q >/dev/null";
        habits.push((format!("exec 5>&1; {script}; $0").leak(), "a child process keeps its output open"));
    }
    for (script, warning) in habits {
        let ran = stress_script(script);
        assert_eq!(ran.code, 0, "{ran:?}");
        assert_says(&ran.stdout, warning);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_hangup_ends_it_unless_it_runs_under_nohup() {
    for (launcher, code) in [("env --default-signal=HUP", -1), ("nohup", 0)] {
        let folder = Folder::with(&[]);
        let script = "echo 1 > started; until test -e go; do sleep 0.01; done; $0";
        let mut command = Command::new("env");
        command.current_dir(&folder.0).args(launcher.split(' ')).arg(binary("curling").get_program());
        let mut stress = Process::start(command.args([
            "stress",
            "--count",
            "3",
            "--timeout",
            "1h",
            "sh",
            "-c",
            script,
            CONTESTANT,
        ]));
        eventually("the program", || folder.read("started").pop());
        stress.signal(Signal::HUP);
        if code == 0 {
            std::fs::write(folder.0.path().join("go"), "").unwrap();
        }
        assert_eq!(stress.finish().code, code);
    }
}

#[test]
fn slips_on_the_command_line_get_a_hint() {
    let quoted = run(binary("curling").args(["stress", "--", "python3 s.py"]), "");
    assert_says(&quoted.stderr, "leave out the quotes: -- python3 s.py");
    assert_says(&curling("stress true --seed=5", "").stderr, "--seed goes to the program");
}

#[test]
fn a_script_that_cannot_start_gets_its_cause() {
    for (text, mode, cause) in [
        ("#!/bin/sh\n", 0o644, "it has no execute bit; run `chmod +x ./script`"),
        ("print(1)\n", 0o755, "nor a script with a `#!` line"),
        ("#!/bin/sh\r\n", 0o755, "names a missing program, or has a Windows line ending"),
    ] {
        let folder = Folder::with(&[("text", text)]);
        // Another process writes the script, since one that this process had open could still be busy.
        let install = format!("-m {mode:o} text script");
        assert_eq!(run(Command::new("install").args(install.split(' ')).current_dir(&folder.0), "").code, 0);
        let ran = run(&mut folder.command("curling", "stress -- ./script"), "");
        assert_eq!(ran.code, 2);
        assert_says(&ran.stderr, cause);
    }
}

#[test]
fn each_misread_rule_is_caught_and_shrunk_until_every_block_matters() {
    for (bug, boards) in [
        ("touching-block", 1),
        ("limit-9", 1),
        ("limit-11", 1),
        ("start-blocks", 1),
        ("not-restored", 1),
        ("stops-on-block", 1),
        ("slides-over-goal", 1),
        ("swapped-size", 1),
        ("short-slides", 1),
        ("stale-blocks", 2),
    ] {
        let (report, saved) = catch("", bug);
        assert_says(&report, "Wrong answer: for board");
        assert_says(&report, &saved);
        assert!(report.lines().count() < 50, "{report}");
        assert_eq!(report.contains("look for state"), boards > 1, "{report}");
        let is_wrong = |input: &str| {
            run(Command::new(CONTESTANT).arg(bug), input).stdout != curling("solve", input).stdout
        };
        assert!(is_wrong(&saved), "{bug}");
        let headers: Vec<_> =
            curling("solve --format json", &saved).stdout.lines().map(header_line).collect();
        assert_eq!(headers.len(), boards, "{bug}:\n{saved}");
        assert!(boards == 1 || saved.len() < 80, "two boards shrink together:\n{saved}");
        let blocks = saved.match_indices('1').map(|(index, _)| index);
        for block in blocks.filter(|&index| !headers.contains(&(saved[..index].matches('\n').count() + 1))) {
            assert!(!is_wrong(&format!("{}0{}", &saved[..block], &saved[block + 1..])), "{bug}:\n{saved}");
        }
    }
}

#[test]
fn a_crash_is_shown_on_the_smallest_board_that_causes_it() {
    let (report, saved) = catch("", "small-array");
    assert_says(&report, "Crash: the program ended with exit status: 101");
    assert!(saved.starts_with("20 20\n") && !saved.contains('1'), "{saved}");
}

#[test]
fn a_hang_and_a_flood_are_cut_off_and_shrunk() {
    let (report, saved) = catch("", "endless-loop");
    assert_says(&report, "Time limit exceeded: ");
    assert_eq!(curling("solve", &saved).stdout, "3\n");
    let (report, saved) = catch("", "floods");
    assert_says(&report, "Too much output");
    assert!(saved.starts_with("2 1\n") || saved.starts_with("2 2\n"), "{saved}");
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_is_left_running_and_it_dies_of_the_signal_that_it_got() {
    for signal in [None, Some(Signal::INT), Some(Signal::TERM)] {
        let bug = if signal.is_some() { "waits-for-a-child" } else { "leaves-a-child" };
        let folder = Folder::with(&[]);
        let mut stress = Process::start(&mut command(&folder, " --count 1 --timeout 1h", bug));
        let child: u32 = eventually("the program's child", || folder.read("child").parse().ok());
        if let Some(signal) = signal {
            stress.signal(signal);
        }
        assert_eq!(stress.finish().code == 0, signal.is_none());
        assert_eq!(stress.child.wait().unwrap().signal(), signal.map(Signal::as_raw));
        let state = || std::fs::read_to_string(format!("/proc/{child}/stat"));
        eventually("the child's end", || state().map_or(true, |state| state.contains(") Z ")).then_some(()));
    }
}

#[test]
fn the_program_is_not_given_to_a_shell() {
    let ran = curling("stress -- true;true", "");
    assert_eq!(ran.code, 2);
    assert_says(&ran.stderr, "cannot run true;true");
}

#[test]
fn a_suspension_is_not_the_programs_time_and_its_input_is_a_file() {
    let folder = Folder::with(&[]);
    // It cannot end before its output has been read, which is more than a pipe holds.
    let script = "test -f /dev/stdin && echo 1 >> runs; until test -e go; do sleep 0.01; done; head -c 300000 /dev/zero >&2; $0";
    let mut command = folder.command("curling", "stress --count 1 --timeout 2s -- sh -c");
    let mut stress = Process::start(command.arg(script).arg(binary("contestant").get_program()));
    eventually("the program", || (folder.read("runs") == "1\n").then_some(()));
    stress.signal(Signal::STOP);
    std::fs::write(folder.0.path().join("go"), "").unwrap();
    std::thread::sleep(std::time::Duration::from_millis(2500));
    stress.signal(Signal::CONT);
    assert_says(&stress.finish().stdout, "Passed");
    assert_eq!(folder.read("runs"), "1\n");
}

#[test]
fn a_failure_that_does_not_recur_is_a_failure() {
    for (first_run, finding) in
        [("true", "It failed on 1 file"), ("sleep 60", "It ran out of time on 1 file")]
    {
        let folder = Folder::with(&[]);
        let script = format!("if mkdir once 2>/dev/null; then {first_run}; else $0; fi");
        let mut command = folder.command("curling", "stress --count 3 --timeout 3s -- sh -c");
        let ran = run(command.args([&script, CONTESTANT]), "");
        assert_says(&ran.stdout, &format!("{finding}, but that did not recur"));
        assert!(ran.code == 1 && !ran.stdout.contains("shrunk"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_peak_memory_is_the_programs_own() {
    let megabytes = |before: &str, program: &str| -> Option<f64> {
        let script = format!("{before}; exec \"$0\" stress --count 1 -- sh -c '{program}; $0' {CONTESTANT}");
        let ran = run(Command::new("sh").args(["-c", &script]).arg(binary("curling").get_program()), "");
        assert_says(&ran.stdout, "Its slowest file took");
        ran.stdout.split_once("memory was ")?.1.split(' ').next()?.parse().ok()
    };
    let hog = "dd if=/dev/zero of=/dev/null bs=200000000 count=1";
    assert_eq!(megabytes(hog, "true"), None);
    // The shell that becomes `curling` has held more than the program will.
    let large_parent = "text=$(head -c 150000000 /dev/zero | tr '\\0' x); unset text";
    assert!(megabytes(large_parent, &hog.replace("200", "100")) >= Some(100.0));
}

#[test]
fn a_segmentation_fault_names_the_size_of_the_stack() {
    for (signal, is_named) in [("SEGV", true), ("ABRT", false)] {
        let script = format!("ulimit -c 0; ulimit -s 7000; \"$0\" stress -- sh -c 'kill -{signal} $$'");
        let ran = run(Command::new("sh").args(["-c", &script]).arg(binary("curling").get_program()), "");
        assert_eq!(ran.stdout.contains("the stack, whose size is 7000 KiB"), is_named, "{ran:?}");
    }
}

#[test]
fn source_code_is_to_be_compiled() {
    let ran = Folder::with(&[("solution.cpp", "")]).curling("stress -- ./solution.cpp", "");
    assert!(ran.stderr.contains("compile it") && !ran.stderr.contains("chmod"), "{ran:?}");
}

#[test]
fn a_misread_rule_is_named_and_no_other_bug_gets_a_cause() {
    let named = [
        ("limit-9", "limit_9"),
        ("limit-11", "limit_11"),
        ("touching-block", "touching_block"),
        ("not-broken", "block_not_broken"),
        ("stops-on-block", "stops_on_block"),
        ("edge-stops", "edge_stops"),
        ("slides-over-goal", "slides_over_goal"),
        ("start-blocks", "start_not_ice"),
        ("start-is-a-hole", "start_not_ice"),
    ];
    let others =
        "visits-once visits-twice remembers-headings short-tunnels not-restored short-slides small-array";
    let others = others.split(' ').map(|bug| (bug, None));
    for (bug, cause) in named.map(|(bug, cause)| (bug, Some(cause))).into_iter().chain(others) {
        let (report, saved) = catch(" --format json", bug);
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();
        assert_eq!((report["cause"].as_str(), report["input"].as_str()), (cause, Some(&*saved)), "{bug}");
        assert_eq!(report["tests"].as_array().unwrap().last().unwrap()["verdict"], report["verdict"]);
    }
    let (report, _) = catch("", "short-tunnels");
    assert_says(&report, "it misses routes, and never invents one");
    assert!(!report.contains("exactly ten"), "{report}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_in_a_group_of_its_own_is_killed_too() {
    let folder = Folder::with(&[]);
    let script = "timeout 120 sh -c 'echo $$ > child; exec sleep 120' > /dev/null 2>&1 & until test -s child; do sleep 0.01; done; $0";
    let ran = run(folder.command("curling", "stress --count 1 -- sh -c").args([script, CONTESTANT]), "");
    assert_eq!(ran.code, 0);
    assert!(!std::fs::exists(format!("/proc/{}", folder.read("child").trim())).unwrap());
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_that_it_had_before_is_left_alone() {
    let script =
        format!("sleep 120 > /dev/null 2>&1 & echo $!; exec curling stress --count 1 -- {CONTESTANT}");
    let ran = Folder::with(&[]).shell(&script);
    assert_says(&ran.stdout, "Passed");
    assert_eq!(
        run(Command::new("sh").args(["-c", "kill $0", ran.stdout.lines().next().unwrap()]), "").code,
        0
    );
}

#[test]
#[cfg(target_os = "linux")]
fn ctrl_z_stops_the_program_and_gains_it_no_time() {
    let folder = Folder::with(&[]);
    let script = "echo $$ >> runs; until test -e go; do sleep 0.01; done; $0";
    let mut command = folder.command("curling", "stress --count 1 --timeout 1h -- sh -c");
    let mut stress = Process::start(command.args([script, CONTESTANT]));
    let first = eventually("the program", || folder.read("runs").strip_suffix('\n').map(str::to_owned));
    stress.signal(Signal::TSTP);
    let state = || std::fs::read_to_string(format!("/proc/{}/stat", stress.child.id())).unwrap();
    eventually("the suspension", || state().contains(") T ").then_some(()));
    assert!(!std::fs::exists(format!("/proc/{first}")).unwrap());
    std::fs::write(folder.0.path().join("go"), "").unwrap();
    stress.signal(Signal::CONT);
    assert_says(&stress.finish().stdout, "Passed");
    assert_eq!(folder.read("runs").lines().count(), 2);
}

#[test]
#[cfg(target_os = "linux")]
fn its_surroundings_are_never_the_programs_fault() {
    let folder = Folder::with(&[]);
    let ran = folder.shell(&format!("env --ignore-signal=CHLD curling stress --count 3 -- {CONTESTANT}"));
    assert_says(&ran.stdout, "Passed");
    let ran = folder.shell(&format!("TMPDIR=missing curling stress -- {CONTESTANT}"));
    assert!(ran.code == 2 && ran.stderr.contains("TMPDIR") && !ran.stderr.contains("contestant"), "{ran:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_under_stress_keeps_its_huge_pages() {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let setting = status.lines().find(|line| line.starts_with("THP_enabled")).unwrap();
    let program = ["sh", "-c", "grep THP_enabled /proc/self/status"];
    let ran = run(binary("curling").args(["stress", "--count", "1", "--"]).args(program), "");
    assert_says(&(ran.stdout + &ran.stderr), setting);
}
