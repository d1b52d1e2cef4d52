//! `--format board` and `--format svg`.

use curling_tests::process::{binary, curling, run, workspace};

use crate::{Folder, THREE, assert_says};

const BOARD: &str = "5 3  20011 00000 00030\n";

#[test]
fn a_drawing_shows_stops_broken_blocks_and_a_line_a_throw() {
    let expected = "\
S start   G goal   # block   x broken block   1 2 3 stops   - | + the stone's path

-:1: 3 throws, RRD
      1  2  3  4  5
  1:  S  -  1 2x  x
  2:  .  .  .  |  .
  3:  .  .  .  G  .
  1. right to row 1, column 3, breaking row 1, column 4
  2. right to row 1, column 4, breaking row 1, column 5
  3. down  to row 3, column 4, the goal
";
    assert_eq!(curling("solve --format board", BOARD).stdout, expected);
}

#[test]
fn colour_can_be_forced_and_no_color_wins() {
    let is_coloured = |no_color| {
        let variables = [("CLICOLOR_FORCE", "1"), ("NO_COLOR", no_color)];
        run(binary("curling").args(["solve", "--format", "board"]).envs(variables), BOARD)
            .stdout
            .contains('\x1b')
    };
    assert_eq!([is_coloured(""), is_coloured("1")], [true, false]);
}

#[test]
fn a_sheet_is_well_formed_and_a_hostile_name_stays_text() {
    let name = "<script>&\x01\u{fffe}.txt";
    let ran = Folder::with(&[(name, &format!("{BOARD}2 1 2 2\n"))])
        .curling(&format!("solve --format svg {name}"), "");
    let sheet = roxmltree::Document::parse(&ran.stdout).unwrap();
    let count = |tag| sheet.descendants().filter(|node| node.has_tag_name(tag)).count();
    assert_eq!([count("g"), count("line"), count("script")], [2, 3, 0]);
    let texts: Vec<_> =
        sheet.descendants().filter(|node| node.has_tag_name("text")).filter_map(|node| node.text()).collect();
    assert_eq!(texts[..6], [r"<script>&\u{1}\u{fffe}.txt:1", "3 throws, RRD", "S", "1", "2", "G"]);
}

#[test]
fn a_sheet_holds_100_boards_and_refuses_more() {
    assert_eq!(curling("solve --format svg", &BOARD.repeat(100)).stdout.matches("<g ").count(), 100);
    let ran = curling("solve --format svg", &(BOARD.repeat(100) + THREE));
    assert_eq!((ran.code, ran.stdout.as_str()), (2, ""));
    assert_says(&ran.stderr, "at most 100 boards, and the one at -:101");
}

#[test]
fn the_readmes_picture_is_what_the_program_draws() {
    let ran = run(
        binary("curling").current_dir(workspace()).args(["solve", "--format", "svg", "examples/boards.txt"]),
        "",
    );
    assert!(ran.stdout == std::fs::read_to_string(workspace().join("docs/boards.svg")).unwrap());
}
