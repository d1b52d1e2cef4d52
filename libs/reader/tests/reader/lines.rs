//! Every line is answered, reported, or plainly a title or a comment.

use curling_core::{Board, Generator};
use curling_reader::{Entry, Layout};

use crate::{outline, read};

const LEVEL: &str = r#"{"width":2,"height":1,"cells":"23"}"#;

#[test]
fn each_line_of_a_pack_is_answered_or_reported() {
    for (text, expected) in [
        ("{\"id\":1}\n@\n", "invalid@1 23"),
        ("My pack\n{a draft}\n# note\n[\n@,\n// note\n@", "23 23"),
        ("null\n\"name\"\n[1]\n@", "invalid@1 invalid@2 invalid@3 23"),
        ("{\"wid\nidth\":2}\n@", "invalid@1 warning@2 23"),
        ("12\n\n@", "invalid@1 23"),
        ("12 levels\n@", "warning@1 23"),
        ("@\nnull\n42\n\"\"\n-1.5\n@", "23 invalid@2 invalid@3 invalid@4 invalid@5 23"),
        ("@\nthe rest\n2nd part\n3 hard ones\nx@\n@", "23 warning@2 warning@3 warning@4 warning@5 23"),
        ("@@ @,\u{feff}@\n@", "23 23 23 23 23"),
        ("@null@{\"id\":1}{\"width\":}@ # note", "23 invalid@1 23 invalid@1 invalid@1 23"),
        ("@ and more\n@;\x1a", "23 warning@1 23"),
        ("@3 1\n3 0 2\n@\n0 0\n@", "23 302 23 warning@4"),
        ("{\"id\":1}\n{a title}\n2 1 32\n{\"id\":2}\n", "32"),
        ("2 1 32\n@\n", "32 warning@2"),
        ("Case 1: 2 1 23\nCase 23\nSize 20 13\n2 1 32\n# 2 1 23", "warning@1 32"),
        ("{\"id\":1}\n", "error@1"),
        ("[@,@]\n", "23 23"),
        ("[\n@,\nnull\n]\n[@]]", "23 invalid@3 23 warning@5"),
        ("[\n]\n", "error@1"),
    ] {
        assert_eq!(outline(text.replace('@', LEVEL), Layout::Strict), expected, "{text:?}");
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

/// Some boards as a valid file, in one of the forms that people use.
fn valid_file(dice: &mut Generator) -> (Vec<Board>, String) {
    let mut board = |_| {
        let width = dice.number(2..=12);
        let height = dice.number(1..=4);
        dice.board(width, height, 0.3).unwrap()
    };
    let mut boards: Vec<_> = (0..4).map(&mut board).collect();
    boards.truncate(dice.number(1..=4));
    let form = dice.number(0..=5);
    let write = |board: &Board| {
        let width = board.width();
        let height = board.height();
        let cells = board.cells().escape_ascii();
        let level = format!(r#"{{"width":{width},"height":{height},"cells":"{cells}","seed":1}}"#);
        match form {
            0 => board.to_string(),
            1 => format!("The next board\n{board}"),
            2 => format!("{width} {height} {cells}\n"),
            3 => level + "\n",
            4 => level,
            _ => level.replace(',', ",\n").replace('}', "\n}\n"),
        }
    };
    let title = ["", "", "My boards\n", "{draft}\n"][dice.number(0..=3)];
    let ending = if form < 3 { ["", "0 0\n"][dice.number(0..=1)] } else { "" };
    let text = title.to_owned() + &boards.iter().map(write).collect::<String>() + ending;
    (boards, text)
}

/// Changes a few bytes in one place. That may change one board, but it removes none and comments none out.
fn damage(text: &mut String, dice: &mut Generator) {
    let pieces = ["", "x", "0", "2", " ", "\n", "{", "}", "\"", ",", "\nnull\n", "\n{\"id\":1}\n", "\n0 0\n"];
    let start = dice.number(0..=text.len() - 1);
    let end = text.len().min(start + dice.number(0..=2));
    text.replace_range(start..end, pieces[dice.number(0..=pieces.len() - 1)]);
}

#[test]
fn no_board_vanishes_or_shifts_without_a_message() {
    let mut silent_runs = 0;
    for seed in 0..20_000 {
        let mut dice = Generator::new(seed);
        let mut boards = Vec::new();
        let mut text = String::new();
        for _ in 0..dice.number(1..=3) {
            let (more_boards, more_text) = valid_file(&mut dice);
            boards.extend(more_boards);
            text += &more_text;
        }
        let changes = dice.number(0..=3).min(1);
        (0..changes).for_each(|_| damage(&mut text, &mut dice));
        let valid = |entry| if let Entry::Board(_, board, _) = entry { Some(board) } else { None };
        let entries = read(&text, Layout::Strict).into_iter();
        let Some(found) = entries.map(valid).collect::<Option<Vec<_>>>() else { continue };
        let differences = found.iter().zip(&boards).filter(|(one, other)| one != other).count();
        assert!(found.len() == boards.len() && differences <= changes, "seed {seed}:\n{text}");
        silent_runs += 1;
    }
    assert!(silent_runs > 3000, "only {silent_runs} texts were read without a message");
}
