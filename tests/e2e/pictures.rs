//! `--format board` and `--format svg`.

use curling_tests::process::{binary, curling, run, workspace};

use crate::common::BOARD;
use crate::{Folder, THREE, assert_says};

#[test]
fn a_drawing_shows_stops_broken_blocks_and_a_line_a_throw() {
    let expected = "\
S stone  G goal  # block  x broken block  1 2 3 stops  > < ^ v - | + path

-:1: 3 throws, RRD
      1  2  3  4  5
  1:  S  >  1  2  x
  2:  .  .  .  v  .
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
    assert_eq!([count("g"), count("line"), count("script")], [3, 3, 0]);
    let texts: Vec<_> =
        sheet.descendants().filter(|node| node.has_tag_name("text")).filter_map(|node| node.text()).collect();
    assert_eq!(texts[8..14], [r"<script>&\u{1}\u{fffe}.txt:1", "3 throws, RRD", "S", "1", "2", "G"]);
}

#[test]
fn a_sheet_holds_100_boards_and_refuses_more() {
    assert_eq!(curling("solve --format svg", &BOARD.repeat(100)).stdout.matches("<g ").count(), 1 + 100);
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

#[test]
fn the_readmes_explained_board_is_what_the_program_prints() {
    let example = crate::common::code_block("../README.md", "--explain");
    let (command, output) = example.split_once('\n').unwrap();
    let (board, args) = command.strip_prefix("$ echo '").unwrap().split_once("' | curling").unwrap();
    assert_eq!(curling(args, board).stdout, output);
}

#[test]
fn a_long_route_is_drawn_in_legs_on_an_even_grid_with_every_stop_shown_once() {
    let mut pack = curling("level --count 3 --size 8x8 --throws 15..25 --format judge", "")
        .stdout
        .replace("\n0 0\n", "\n");
    pack += &curling("level --size 20x20 --throws 64 --format judge", "").stdout;
    let all_stops: Vec<usize> = [15, 20, 25, 64].into_iter().flat_map(|throws| 1..throws).collect();
    let sorted_by_leg =
        |legs: Vec<Vec<usize>>| legs.into_iter().flat_map(|mut leg| (leg.sort(), leg).1).collect::<Vec<_>>();

    let drawn = curling("solve --max-throws 64 --format board", &pack).stdout;
    assert!(drawn.lines().all(|line| line.len() <= 80));
    let legs = drawn.split("\n\n").map(|leg| {
        let rows: Vec<_> =
            leg.lines().filter(|line| line.get(3..4) == Some(":") && line.starts_with(' ')).collect();
        assert!(rows.iter().all(|row| row.len() == 4 + 3 * rows.len()), "{leg}");
        rows.iter().flat_map(|row| row[4..].split_whitespace()).filter_map(|mark| mark.parse().ok()).collect()
    });
    assert_eq!(sorted_by_leg(legs.collect()), all_stops);

    let svg = curling("solve --max-throws 64 --format svg", &pack).stdout;
    let sheet = roxmltree::Document::parse(&svg).unwrap();
    let legs = sheet.descendants().filter(|node| node.has_tag_name("g")).skip(1).map(|leg| {
        let labels: Vec<_> = leg.children().filter(|node| node.attribute("class") == Some("label")).collect();
        let stops = labels.iter().filter(|label| label.text() != Some("G"));
        let spots: std::collections::HashSet<_> =
            stops.map(|label| (label.attribute("x"), label.attribute("y"))).collect();
        assert_eq!(spots.len(), labels.len() - 1, "two labels share a square");
        labels.iter().filter_map(|label| label.text()?.parse().ok()).collect()
    });
    assert_eq!(sorted_by_leg(legs.collect()), all_stops);
}

#[test]
fn a_sheet_of_many_boards_keeps_to_a_screens_width() {
    let svg = curling("solve --format svg", &curling("gen --count 50 --size 10x10", "").stdout).stdout;
    let sheet = roxmltree::Document::parse(&svg).unwrap();
    assert!(sheet.root_element().attribute("width").unwrap().parse::<u32>().unwrap() <= 1280);
}
