//! `curling gen`.

use curling_tests::process::curling;

use crate::assert_says;

fn answers(generate: &str, solve: &str) -> Vec<i32> {
    let file = curling(&format!("gen --count 30 {generate}"), "");
    assert_eq!(file.code, 0, "{file:?}");
    let answers: Vec<_> = curling(&format!("solve {solve}"), &file.stdout)
        .stdout
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    assert_eq!(answers.len(), 30);
    answers
}

#[test]
fn a_seed_gives_its_own_file_of_the_size_and_density_asked() {
    let file = |seed| curling(&format!("gen --count 1 --size 6x3 --density 40% --seed {seed}"), "").stdout;
    assert_eq!(file(7), "6 3\n0 0 0 1 0 1\n1 2 3 0 1 0\n0 0 0 0 0 1\n0 0\n");
    assert_ne!(file(7), file(8));
}

#[test]
fn every_answer_lies_in_the_range_asked() {
    let mut found = answers("--throws 8..10", "");
    found.sort_unstable();
    found.dedup();
    assert_eq!(found, [8, 9, 10]);
    assert_eq!(answers("--throws 14", "--max-throws 20"), [14; 30]);
    assert_eq!(answers("--throws none --size 9x9", ""), [-1; 30]);
    assert_eq!(answers("--throws none --max-throws 20", "--max-throws 20"), [-1; 30]);
}

#[test]
fn a_request_that_cannot_be_met_ends_with_a_message() {
    for (args, message) in [
        ("--throws 5 --density 0", "gave up after 0 boards"),
        ("--throws 9..12 --max-throws 8", "--max-throws 8"),
    ] {
        let ran = curling(&format!("gen {args}"), "");
        assert_eq!((ran.code, ran.stdout.as_str()), (2, ""));
        assert_says(&ran.stderr, message);
    }
}

#[test]
fn a_seed_gives_the_same_file_in_every_release() {
    let fnv = |text: &str| {
        text.bytes().fold(0x811c_9dc5u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
    };
    for (options, hash) in [
        ("--count 50", 0x96ca_b583),
        ("--size 8x6 --throws 8..10 --seed 7", 0x098e_5042),
        ("--size 9x9 --density 30% --throws none", 0xe75c_dc33),
        ("--size 8x8 --density 0.7 --throws none --max-throws 64 --count 3000", 0x6900_14c2),
        ("--size 30x30 --density 0.7 --throws 30..64 --count 40", 0x750e_1f8b),
    ] {
        assert_eq!(fnv(&curling(&format!("gen {options}"), "").stdout), hash, "{options}");
    }
}
