//! Tables are read by their header.

use curling_reader::{Entry, Layout};

use crate::{outline, read, utf16};

const CLEAN: &str = "height,width,cells\n2,3,201030\n1,3,023\n";

#[test]
fn the_ways_people_save_a_table_all_read_alike() {
    let texts = [
        CLEAN.to_owned(),
        CLEAN.to_uppercase().replace(',', ";").replace('\n', "\r\n"),
        CLEAN.replace(',', "\t").replace('\n', "\r"),
        CLEAN.replace(',', " , "),
        CLEAN.replace(',', "  "),
        format!("\"{}\"", CLEAN.trim().replace(',', "\",\"").replace('\n', "\"\n\"")),
        format!("\u{feff}40 levels,,\nsep=,\n,,\n{}", CLEAN.replace('\n', "\n\n,,\n# a, b, c\n")),
        format!("# {CLEAN}"),
        ",cells,throws,width,route,height\n0,201030,2,3.0,RD,2\n1,023,-1,3,,1".to_owned(),
        "name,cells,width,height\n\"two\n3 2\n\"\"lines\"\"\",201030,3,2\n#2 5\" wide,'023,3,1".to_owned(),
        "width,height,cells,note\n3,2,201030,\"open\n3,1,023,\"shut\"".to_owned(),
        "width,height,cells\n3,2,2,0,1,0,3,0\n3,1,0 2 3".to_owned(),
        "height,width,cells\n2,3,201030\n\u{feff}cells;width;height\n023;3;1".to_owned(),
        "height,width,cells\n3 2\n2 0 1\n0 3 0\n1,3,023\n0 0\nThe end".to_owned(),
    ];
    let wide = utf16(&format!("\u{feff}{}", CLEAN.replace(',', "\t")), u16::to_le_bytes);
    for text in texts.map(String::into_bytes).into_iter().chain([wide]) {
        let shown = String::from_utf8_lossy(&text);
        assert_eq!(outline(&text, Layout::Strict), "201030 023", "{shown}");
        assert!(
            matches!(&read(&text, Layout::Strict)[0], Entry::Board(_, board, _) if board.width() == 3),
            "{shown}"
        );
    }
}

#[test]
fn a_row_that_is_no_board_keeps_its_place_and_has_the_cause_that_json_would() {
    for (height, width, cells, cause) in [
        ("NA", "NA", "NA", "`width` must be a whole number, not `NA`"),
        ("#N/A", "3", "023", "`height` must be a whole number"),
        ("0", "0", "", "has no `cells`"),
        ("1", "", "23", "has no `width`"),
        ("6", "6", "1.00211E+35", "rounded `cells` to the number 1.00211E+35"),
        ("1", "3", "23", "dropped their leading zeros"),
        ("1", "3", "022", "second start"),
    ] {
        let row = format!("height,width,cells\n{height},{width},{cells}\n1,2,23");
        let object =
            format!("\n{}\n2 1 23", serde_json::json!({ "height": height, "width": width, "cells": cells }));
        for text in [row, object] {
            assert_eq!(outline(&text, Layout::Strict), "invalid@2 23", "{text}");
            let Entry::Invalid(problem) = read(&text, Layout::Strict).remove(0) else { unreachable!() };
            assert!(problem.cause.contains(cause), "{}", problem.cause);
        }
    }
}
