//! `curling level`, and its packs in the other commands.

use curling_client::{Client, LevelSpec, Options, ThrowLimit};
use curling_tests::judge_output;
use curling_tests::process::{ServerProcess, curling};
use serde_json::json;

use crate::common::json_lines;
use crate::{Folder, assert_says};

/// Release 0.2.0 wrote this with `level --count 2 --size 6x5 --throws 3..12 --format json`.
const RELEASED_PACK: &str = include_str!("../boards/pack-0.2.0.jsonl");

#[test]
fn a_pack_rises_evenly_and_is_the_same_for_any_thread_count() {
    let args = "level --count 7 --size 9x8 --throws 3..15 --blocks 22 --unique --seed 5";
    let pack = curling(args, "").stdout;
    for threads in [1, 5] {
        let server = ServerProcess::start(&format!("--threads {threads}"));
        assert_eq!(curling(&format!("{args} --server {}", server.address), "").stdout, pack);
    }
    assert_eq!(curling("solve", &pack).stdout, judge_output([3, 5, 7, 9, 11, 13, 15].map(Some)));
    assert_ne!(curling(&args.replace("--seed 5", "--seed 6"), "").stdout, pack);

    let solved = json_lines(&curling("solve --format json --count-routes 2 --rate", &pack).stdout);
    let levels = json_lines(&curling(args, "").stdout);
    assert_eq!(levels.len(), 7);
    for ((level, solved), board) in
        levels.iter().zip(solved).zip(curling_client::judge::read_boards(pack.as_bytes()))
    {
        let cells = String::from_utf8(board.unwrap().into_cells()).unwrap();
        assert_eq!((cells.matches('1').count(), &solved["shortest_routes"]), (22, &json!(1)));
        assert_eq!(
            *level,
            json!({ "width": 9, "height": 8, "cells": cells, "throws": solved["throws"], "route": solved["route"],
                "difficulty": solved["difficulty"], "seed": level["seed"].as_u64().unwrap() })
        );
    }
}

#[test]
fn a_pack_repeats_no_level_and_names_the_one_that_cannot_be_made() {
    // A start and a goal fit into three squares in six ways, which are three and their mirror images.
    let ran = curling("level --count 4 --size 3x1 --throws 1", "");
    assert_eq!((ran.code, ran.stdout.lines().collect::<std::collections::HashSet<_>>().len()), (2, 3));
    assert_says(&ran.stderr, "cannot make level 4 of 4, with 1 throw: every design repeats");
    for (args, cause) in [
        (
            "--count 3 --throws 2..10 --blocks 6",
            "level 3 of 3, with 10 throws: a route of 10 throws breaks 9 blocks",
        ),
        ("--throws 3 --difficulty 9", "with 3 throws and 9.0 bits: the difficulty is out of reach"),
        ("--difficulty 5..nan", "write a number of bits"),
        (
            "--size 2x2 --throws 2 --time-limit 10ms",
            "level 1 of 1, with 2 throws: no level was found in 10ms",
        ),
    ] {
        let ran = curling(&format!("level {args}"), "");
        assert_eq!(ran.code, 2);
        assert_says(&ran.stderr, cause);
    }
}

#[test]
fn a_pack_of_small_levels_gives_up_taste_before_it_gives_up() {
    for (count, args) in [
        (146, "--size 4x4 --throws 4"),
        (70, "--size 4x5 --throws 2 --blocks 1"),
        (150, "--size 2x9 --throws 3"),
        (250, "--size 7x7 --throws 2 --blocks 1"),
    ] {
        let args = format!("level {args}");
        let ran = curling(&format!("{args} --count {count}"), "");
        let levels = json_lines(&ran.stdout);
        assert_eq!((ran.code, levels.len()), (0, count), "{args}: {}", ran.stderr);
        let last = &levels[count - 1];
        assert_eq!(json_lines(&curling(&format!("{args} --seed {}", last["seed"]), "").stdout)[0], *last);
    }
}

#[test]
fn a_campaign_never_gets_easier_and_each_level_comes_back_from_its_seed() {
    let levels = json_lines(&curling("level --count 30 --size 7x9 --difficulty 1..9 --unique", "").stdout);
    let bits: Vec<_> = levels.iter().map(|level| level["difficulty"].as_f64().unwrap()).collect();
    assert!(bits.len() == 30 && bits.is_sorted(), "{bits:?}");
    for (index, level) in levels.iter().enumerate() {
        assert!((bits[index] - (1.0 + 8.0 * index as f64 / 29.0)).abs() <= 0.5, "{bits:?}");
        assert!(level["seed"].as_u64().unwrap() < 1 << 53);
        let args = format!("--seed {} --difficulty {}", level["seed"], level["difficulty"]);
        assert_eq!(json_lines(&curling(&format!("level --size 7x9 --unique {args}"), "").stdout)[0], *level);
    }
}

#[tokio::test]
async fn one_level_is_the_one_that_generate_gives_for_its_seed() {
    let mut spec = LevelSpec::new(12, 12, ThrowLimit::new(8).unwrap());
    spec.seed = 20261225;
    let level = Client::embedded().await.unwrap().generate(&spec, Options::default()).await.unwrap();
    assert_eq!(curling("level --seed 20261225 --format judge", "").stdout, format!("{}0 0\n", level.board));
    assert_eq!(level.solution.difficulty, curling_core::rate(&level.board, spec.length(), &mut || false));
}

#[test]
fn a_released_pack_is_solved_and_played_however_it_was_saved() {
    let windows = format!("\u{feff}# my pack\r\n{}", RELEASED_PACK.replace('\n', "\r\n\r\n"));
    let spaced = RELEASED_PACK.replace(':', ": ").replace('{', "  { ");
    for pack in [RELEASED_PACK, RELEASED_PACK.trim_end(), &windows, &spaced] {
        let ran = curling("solve", pack);
        assert_eq!((ran.code, ran.stdout.as_str(), ran.stderr.as_str()), (0, "3\n12\n", ""));
    }
    let folder = Folder::with(&[("pack", RELEASED_PACK)]);
    std::fs::write(
        folder.0.path().join("wide"),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    )
    .unwrap();
    let routes = folder.curling("solve --format route pack wide", "").stdout;
    assert_eq!(folder.curling("solve wide pack --expect -", &routes).code, 0);
    assert_eq!(curling("solve --max-throws 11", RELEASED_PACK).stdout, "3\n-1\n");
    assert_says(&curling("play --hint", RELEASED_PACK).stdout, "hint: 12 throws");
    assert_says(&curling("solve --format board", RELEASED_PACK).stdout, "-:2: 12 throws");
}

#[test]
fn a_bad_line_of_a_pack_loses_no_other_answer() {
    let (first, second) = RELEASED_PACK.split_once('\n').unwrap();
    for (line, cause) in [
        (first[..40].to_owned(), "this line is not JSON"),
        (first.replace("width", "wide"), "this record has no `width`"),
        (r#"{"width": 2, "height": 1, "cells": "2\u001b"}"#.to_owned(), "row 1, column 2"),
        (format!("{{\"cells\": {}", "[".repeat(10_000)), "this line is not JSON"),
        (format!("{{\"cells\": \"{}\"}}", "0".repeat(200_000)), "a record takes at most 100 KiB"),
    ] {
        let ran = curling("solve", &format!("{first}\n{line}\n{second}"));
        assert_eq!((ran.code, ran.stdout.as_str()), (2, "3\ninvalid\n12\n"));
        assert!(ran.stderr.starts_with("-:2: ") && !ran.stderr.contains('\x1b'), "{}", ran.stderr);
        assert_says(&ran.stderr, cause);
    }
    assert_eq!(curling("solve", &format!("{{a title}}\n2 1 23\n{first}\n0 0\n2 1 32\n")).stdout, "1\n3\n1\n");
}

#[test]
fn no_two_levels_of_a_pack_play_the_same() {
    for args in ["--count 20 --size 4x5 --difficulty 0..2", "--count 40 --size 5x6 --difficulty 0..3"] {
        let pack = curling(&format!("level {args} --unique"), "").stdout;
        let mut plays = std::collections::HashSet::new();
        for line in pack.lines() {
            let level: serde_json::Value = serde_json::from_str(line).unwrap();
            let side = |name: &str| level[name].as_u64().unwrap() as usize;
            let board =
                curling_core::Board::new(side("width"), side("height"), level["cells"].as_str().unwrap())
                    .unwrap();
            let route = curling_core::solve(&board, Default::default()).route().unwrap().to_vec();
            let mut stone = board.start();
            let mut slides = Vec::new();
            for (throw, step) in
                route.iter().zip(curling_core::replay(&board, &route, Default::default()).steps)
            {
                slides.push((
                    *throw as usize,
                    stone.row.abs_diff(step.stop.row) + stone.column.abs_diff(step.stop.column),
                ));
                stone = step.stop;
            }
            let form = |form: usize| {
                Vec::from_iter(
                    slides.iter().map(|&(way, length)| ((way * [1, 3][form / 4] + form) % 4, length)),
                )
            };
            assert!(plays.insert((0..8).map(form).min()), "{line} repeats another of\n{pack}");
        }
        assert!(plays.len() >= 20);
    }
}

#[test]
fn a_sheet_of_solutions_is_packed_and_splits_no_short_route() {
    let sheet = curling("solve --format svg", &curling("level --count 20", "").stdout).stdout;
    let height: usize = sheet.split("height=\"").nth(1).unwrap().split('"').next().unwrap().parse().unwrap();
    assert!(sheet.matches(r#"<rect class="ice""#).count() == 20 && height < 3000, "{height}");
}
