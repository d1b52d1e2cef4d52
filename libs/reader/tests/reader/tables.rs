//! Tables are read by their header.

use curling_reader::{Entry, Layout};

use crate::{last_problem, outline, read, utf16};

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
        "width, height, cells, note\n3, 2, 201030, \"a, b\"\n3, 1, 023, the width and height and cells"
            .to_owned(),
        "width,height,cells,\n3,2,201030,unnamed note\n3,1,023".to_owned(),
        "width,height,cells,,,,,\n3,2,2,0,1,0,3,0\n3,1,0,2,3,,,".to_owned(),
        "\"width\" \"height\" \"cells\" \"route\"\n\"1\" 3 2 \"201030\" \"\"\n\"2\" 3 1 \"023\" \"R\""
            .to_owned(),
        "\"width\",\"height\",\"cells\"\n\"1\",3,2,\"201030\"\n\"2\",3,1,\"023\"".to_owned(),
        "    cells  width  height\n0  201030      3       2\n0     023      3       1".to_owned(),
        "```\nid cells width height\n0 201030 3 2\n0 023 3 1\n```".to_owned(),
        "width,height,cells\n3,2,2,0,1,0,3,0\n3,1,0 2 3".to_owned(),
        "height,width,cells\n2,3,201030\n\u{feff}cells;width;height\n023;3;1".to_owned(),
        "height,width,cells\n2,3,201030\n1,3,023\n0 0\nThe end".to_owned(),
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
        ("", "2", "23", "has no `height`"),
        ("6", "6", "1.00211E+35", "rounded `cells` to the number 1.00211E+35"),
        ("1", "3", "23", "dropped their leading zeros"),
        ("1", "3", "022", "second start"),
    ] {
        let row = format!("height,width,cells\n{height},{width},{cells}\n1,2,23");
        let object = format!(
            "\n{}\n0 0\n2 1 23",
            serde_json::json!({ "height": height, "width": width, "cells": cells })
        );
        for text in [row, object] {
            assert_eq!(outline(&text, Layout::Strict), "invalid@2 23", "{text}");
            let Entry::Invalid(problem) = read(&text, Layout::Strict).remove(0) else { unreachable!() };
            assert!(problem.cause.contains(cause), "{}", problem.cause);
        }
    }
}

#[test]
fn a_row_has_as_many_fields_as_its_header() {
    for (header, row, cause) in [
        ("width,height,cells,id", "2,1,23,12,1,32,2", "too many fields"),
        ("width,height,cells,id", "2,1,23,1,x", "too many fields"),
        ("width,height,cells,id", "2,1,23", "too few fields"),
        ("width,height,cells,id", "2,1,23,\"open", "quote"),
        ("width,height,cells,id", &format!("2,1,23,{}", "x".repeat(200_000)), "at most 100 KiB"),
        ("width,height,id,cells", "2,1,1,232,1,2,32", "too many fields"),
        ("width,height,id,cells", "2,1,1,23,width,height,id,cells", "too many fields"),
        ("width,height,id,cells", "2,1,the width and height and cells", "too few fields"),
    ] {
        let text = format!("{header}\n{row}\n2,1,23,23\n");
        assert_eq!(outline(&text, Layout::Strict), "invalid@2 23", "{row}");
        let Entry::Invalid(problem) = read(&text, Layout::Strict).remove(0) else { unreachable!() };
        assert!(problem.cause.contains(cause), "{row}: {}", problem.cause);
    }
    assert_eq!(outline("width,height,cells\n2,1,23\n7,2,1,23", Layout::Strict), "23 invalid@3");
}

#[test]
fn columns_are_never_taken_by_position_under_a_header() {
    for (text, line) in [
        ("rows,cols,cells\n2,3,201030", 1),
        ("height;width;grid\n2;3;201030", 1),
        ("Title\nh w board\n-----\n\n2 3 201030", 2),
        ("heightwidth,cells\n2,3,201030", 1),
        ("id,h,w,grid\na,2,3,201030", 1),
        ("h,w,grid\n2,3,2,0,1,0,3,0", 1),
        ("width,height,cells\n3,2,201030\nh,w,grid\n2,3,201030", 3),
    ] {
        let problem = last_problem(text);
        assert_eq!(problem.line, Some(line), "{text}");
        assert!(problem.cause.contains("width, height and cells") && problem.help.unwrap().contains("`#`"));
    }
    for title in ["# h,w,grid", "Sample Input", "Test case 1", "My very own boards"] {
        assert_eq!(outline(format!("{title}\n3 2 201030"), Layout::Strict), "201030");
    }
    assert_eq!(outline("My own boards\n3 2\n201\n030", Layout::Strict), "201030");
}
