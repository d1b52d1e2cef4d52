//! Whatever is meant as a board gets an entry, and nothing else does.

use curling_core::{Board, Generator};
use curling_reader::{Entry, Layout};

use crate::{outline, read, small_board};

const LEVEL: &str = r#"{"width":2,"height":1,"cells":"23"}"#;

#[test]
fn in_json_every_line_is_an_entry_and_damage_ends_at_the_next_record() {
    for (text, expected) in [
        ("{\"id\":1}\n@\n", "invalid@1 23"),
        ("My pack\n{a draft}\n# note\n[\n@,\n// note\n@", "23 23"),
        ("```json\n@\n,,\n\n```\n", "23"),
        ("12 levels\n@", "23"),
        ("@\nKilled\nKilled\n@", "23 invalid@2 invalid@3 23"),
        ("@\nnull\n42\n\"x\"\n-1.5\nx@\n@", "23 invalid@2 invalid@3 invalid@4 invalid@5 invalid@6 23"),
        ("{\"wid\nidth\":2}\n@", "invalid@1 23"),
        ("{\"width\":\n@\n{\"tags\":[\n@\n@", "invalid@1 23 invalid@3 23 23"),
        ("{\n \"width\": x,\n \"by\": [\n  {\"id\": 1}\n ],\n \"cells\": \"23\"\n}\n@", "invalid@1 23"),
        ("x@\n{'width': 2, 'cells': '23'}\n@", "invalid@1 invalid@2 23"),
        ("@@ @,\u{feff}@\n@", "23 23 23 23 23"),
        ("@null@{\"id\":1}@ # note", "23 invalid@1 23 invalid@1 23"),
        ("@ and more\n@;\x1a", "23 invalid@1 23"),
        ("[@,@]\n", "23 23"),
        ("[\n@,\nnull\n]\n[@]]", "23 invalid@3 23"),
        ("[\n]\n", "error@1"),
    ] {
        assert_eq!(outline(text.replace('@', LEVEL), Layout::Strict), expected, "{text:?}");
    }
}

#[test]
fn only_an_unmistakable_line_changes_the_format() {
    for (text, expected) in [
        ("2 1 32\n@\n0 0\n3 1\n3 0 2\n0 0@", "32 23 302 23"),
        ("2 1 32\n{'width': 2}\n", "32 invalid@2"),
        ("@cells,width,height\n32,2,1\n@\n", "23 32 23"),
        ("cells,width,height\n32,2,1\n0 0\n2 1 23", "32 23"),
        ("# width height cells\n2 1\n3 2\n2 1 23", "32 23"),
        ("@\n2 1\n3 2\n", "23 invalid@2 invalid@3"),
        ("cells,width,height\n32,2,1\n2 1\n3 2\n", "32 invalid@3 invalid@4"),
        ("Case 1: 2 1 23\nCase 23\nSize 20 13\n2 1 32\n# 2 1 23", "23 32"),
        ("Case 2: 3 2 2 0 1 0 3 0 (hard)\nCase 3 3 1 302", "201030 302"),
        ("Case 2: 3 2 2 0 1 0 3\nCase 3: 3 1 3x2\nx 1 23", "invalid@1 invalid@2 invalid@3"),
        ("January 13, 2021\nRun 2021-03-01 10:00\nTest 1 2 3\n2 1\n2 3", "23"),
        ("2 1 23\n0 03 1\n3 0 2\n0 0\u{feff}2 1 32\n0 0Title\n@", "23 302 32 23"),
    ] {
        assert_eq!(outline(text.replace('@', LEVEL), Layout::Strict), expected, "{text:?}");
    }
    for records in [LEVEL, "width,height,cells\n2,1,23"] {
        let Entry::Invalid(problem) = &read(format!("{records}\n2 1\n3 2"), Layout::Strict)[1] else {
            panic!()
        };
        assert!(problem.cause.contains("judge file") && problem.help.as_ref().unwrap().contains("`0 0`"));
    }
}

#[test]
fn an_object_around_the_levels_is_refused_whatever_its_size() {
    let level: serde_json::Value = serde_json::from_str(LEVEL).unwrap();
    for count in [1, 20_000] {
        let pack = serde_json::json!({ "levels": vec![&level; count] });
        for text in [format!("{pack}\n{LEVEL}"), format!("{pack:#}\n{LEVEL}")] {
            assert_eq!(outline(text, Layout::Strict), "invalid@1 23");
        }
    }
}

#[test]
fn output_and_source_code_under_the_terminator_are_passed_over_but_a_damaged_board_is_not() {
    let code = "int main()\n{\n  int dx[] = {\n    0, 1, 0, -1\n  };\n  {0, 1},\n  go(x, width, height, cells, y);\n}\n\
        ICE, BLOCK, START, GOAL = 0, 1, 2, 3\nprint({\"throws\": 3})\n";
    for (pasted, expected) in [
        ("Sample Output\n1\n4\n-1\n10\n", "32"),
        ("2 RD\n1 4 -1 4 10 -1\n1 4 4 10\ninvalid\n", "32"),
        (code, "32"),
        ("3 2\n2 0 0\n0 3\n", "error@5"),
        ("3 x\n201\n030\n", "error@4"),
        ("2 1 2 4\n", "error@3"),
        ("2 1\n2 2\n", "invalid@3 32"),
    ] {
        let text = format!("2 1 23\n0 0\n{pasted}2 1 32");
        assert_eq!(outline(&text, Layout::Strict), format!("23 {expected}"), "{text}");
    }
}

#[test]
fn neither_a_long_line_nor_many_lines_above_a_pack_lose_a_level() {
    assert_eq!(outline(LEVEL.repeat(20_000), Layout::Strict), vec!["23"; 20_000].join(" "));
    let entries = read("{\"id\":1}\n".repeat(5000) + LEVEL, Layout::Strict);
    assert!(matches!(entries[5000], Entry::Board(5001, ..)));
    let Some(Entry::Invalid(cut)) = read(LEVEL.repeat(20_000) + "{x", Layout::Strict).pop() else { panic!() };
    assert_eq!(cut.cause, format!("this line is not JSON, from column {} on", 20_000 * LEVEL.len() + 2));
}

#[test]
fn an_array_and_levels_on_several_lines_read_like_one_a_line_with_their_own_line_numbers() {
    let level =
        serde_json::json!({ "width": 2, "height": 1, "cells": "23", "tags": [1, 2], "by": { "id": 7 } });
    let one = format!("{level:#}\n");
    for (text, first_line) in
        [(format!("{:#}", serde_json::json!(vec![&level; 3000])), 2), (one.repeat(3000), 1)]
    {
        for ending in ["\n", "\r\n", "\r"] {
            let lines =
                read(text.replace('\n', ending), Layout::Strict).into_iter().map(|entry| match entry {
                    Entry::Board(line, ..) => line as usize,
                    other => panic!("{other:?}"),
                });
            assert!(lines.eq((0..3000).map(|index| first_line + index * one.lines().count())));
        }
    }
}

/// Some boards as a judge file in one of the forms that people use, with each board's text apart.
fn judge_file(dice: &mut Generator) -> Vec<(Option<Board>, String)> {
    let form = dice.number(0..=3);
    let mut parts = vec![(None, ["", "", "My boards\n"][dice.number(0..=2)].to_owned())];
    for index in 0..dice.number(1..=4) {
        let board = small_board(dice);
        let line = format!("{} {} {}\n", board.width(), board.height(), board.cells().escape_ascii());
        let text = match form {
            0 => board.to_string(),
            1 => format!("The next board\n{board}"),
            2 => line,
            _ => format!("Case {index}: {line}"),
        };
        parts.push((Some(board), text));
    }
    parts.push((None, ["\n0 0\n", "\n0 0\nOutput\n3\n-1\n", "\n"][dice.number(0..=2)].to_owned()));
    parts
}

#[test]
fn joined_and_damaged_judge_files_have_one_entry_for_each_board() {
    let mut with_invalid = 0;
    let mut with_error = 0;
    for seed in 0..10_000 {
        let mut dice = Generator::new(seed);
        let mut parts: Vec<_> = (0..dice.number(1..=4)).flat_map(|_| judge_file(&mut dice)).collect();
        // One board has a byte changed or dropped, anywhere but at the end of a line.
        let victim = dice.number(0..=parts.len() - 1);
        let (board, text) = &mut parts[victim];
        let at = dice.number(0..=text.len().saturating_sub(1));
        if board.is_some() && !text[at..].starts_with('\n') {
            text.replace_range(at..=at, ["", "x", "0", "2", "7", " ", ",", "\""][dice.number(0..=7)]);
        }
        let text: String = parts.iter().map(|(_, text)| text.as_str()).collect();
        let mut entries = read(&text, Layout::Strict).into_iter();
        let mut boards =
            parts.iter().enumerate().filter_map(|(index, (board, _))| Some((index, board.as_ref()?)));
        let is_whole = boards.all(|(index, board)| match entries.next() {
            Some(Entry::Board(_, found, _)) if index == victim || found == *board => true,
            Some(Entry::Invalid(_)) if index == victim => {
                with_invalid += 1;
                true
            }
            // Text that cannot be read ends the file, since nobody can tell where its next board starts.
            Some(Entry::Error(_)) if index >= victim => {
                with_error += 1;
                false
            }
            // Under `0 0`, a damaged header passes for pasted text, and the row below it for a board of one square.
            Some(Entry::Invalid(problem)) if index > victim && problem.quote.as_deref() == Some("1 1") => {
                false
            }
            other => panic!("seed {seed} gave {other:?} for part {index}, with {victim} damaged:\n{text}"),
        });
        assert!(!is_whole || entries.all(|entry| matches!(entry, Entry::Error(_))), "seed {seed}:\n{text}");
    }
    assert!(with_invalid > 500 && with_error > 500, "{with_invalid}, {with_error}");
}
