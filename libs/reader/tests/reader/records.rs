//! Tables and packs that are joined, cut and damaged lose no row in silence.

use curling_core::{Board, Generator};
use curling_reader::{Entry, Layout};

use crate::{read, small_board};

/// A table or a pack, and the offset at which each of its boards starts.
fn records(dice: &mut Generator) -> (String, Vec<(usize, Board)>) {
    let (header, row) = [
        ("", r#"{"width":W,"height":H,"cells":"C","id":7}¶"#),
        ("", r#"{"id": NaN, "cells": "C", "height": H, "width": W}¶"#),
        ("", r#"{¶  "width": W,¶  "height": H,¶  "by": [¶    {"id": 1}¶  ],¶  "cells": "C"¶}¶"#),
        ("height,width,cells¶", "H,W,C¶"),
        ("width;height;cells;id¶", "W;H;C;12¶"),
        (",height,width,cells,note¶", "0,H,W,C,the width and height and cells¶"),
        ("id\tcells\theight\twidth¶", "a\tC\tH\tW¶"),
        (r#""height" "width" "cells"¶"#, r#""1" H W "C"¶"#),
        ("  cells  height  width¶", "0  C  H  W¶"),
    ][dice.number(0..=8)];
    let ending = ["\n", "\r\n"][dice.number(0..=1)];
    let mut text = header.replace('¶', ending);
    let mut boards = Vec::new();
    for _ in 0..dice.number(1..=4) {
        let board = small_board(dice);
        let row = row.replace('W', &board.width().to_string()).replace('H', &board.height().to_string());
        let row = row.replace('C', &board.cells().escape_ascii().to_string());
        boards.push((text.len(), board));
        text += &row.replace('¶', ending);
    }
    (text, boards)
}

#[test]
fn every_row_is_answered_or_the_file_is_reported() {
    let mut reported = 0;
    for seed in 0..40_000 {
        let mut dice = Generator::new(seed);
        let mut files: Vec<_> = (0..dice.number(1..=3)).map(|_| records(&mut dice)).collect();
        let victim = dice.number(0..=files.len() - 1);
        let (text, boards) = &mut files[victim];
        let at = dice.number(0..=text.len() - 1);
        let harm = dice.number(0..=4);
        match harm {
            0 => {}
            1 => text.truncate(text.trim_end().len()),
            2 => {
                text.truncate(at);
                // A row of which not even a key is left cannot be told from the start of the next file.
                boards.retain(|&(start, _)| start + 10 < at);
            }
            // A header that has run into its first row reads as a label before a board.
            _ if at + 1 == boards[0].0 => continue,
            _ => text.replace_range(at..at + harm - 3, ["", "x", " ", ",", "\"", "\n"][dice.number(0..=5)]),
        }
        let text: String = files.iter().map(|(text, _)| text.as_str()).collect();
        let boards: Vec<_> =
            files.into_iter().flat_map(|(_, boards)| boards).map(|(_, board)| board).collect();
        let entries = read(&text, Layout::Strict).into_iter();
        let found =
            entries.map(|entry| if let Entry::Board(_, board, _) = entry { Some(board) } else { None });
        match found.collect::<Option<Vec<_>>>() {
            Some(found) => assert_eq!(found, boards, "seed {seed}:\n{text}"),
            None if harm == 0 => panic!("seed {seed} is sound, but was reported:\n{text}"),
            None => reported += 1,
        }
    }
    assert!((10_000..30_000).contains(&reported), "{reported}");
}
