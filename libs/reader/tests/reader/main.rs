//! Judge files and answers as people save them.

mod lines;
mod records;
mod tables;

use std::io::{self, Read};

use curling_core::{Board, Generator};
use curling_reader::{Answer, AnswerReader, BoardReader, Entry, Layout, Pace, Problem};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const CLEAN: &str = "3 2\n2 0 1\n0 3 0\n1 3\n3\n0\n2\n0 0\n";

fn read(text: impl AsRef<[u8]>, layout: Layout) -> Vec<Entry> {
    let entries: Vec<_> = BoardReader::new(text.as_ref(), layout, Pace::Ready).collect();
    // Every text of these tests must read the same with the short cut.
    let mut reader = BoardReader::new(text.as_ref(), layout, Pace::Ready);
    let mut cells = Vec::new();
    let next = || match reader.next_plain(&mut cells) {
        Some((line, width, height)) => {
            Some(Entry::Board(line, Board::new(width, height, &cells[..]).unwrap(), *reader.judge_labels()))
        }
        None => reader.next(),
    };
    assert_eq!(std::iter::from_fn(next).collect::<Vec<_>>(), entries);
    entries
}

/// Each entry in brief: a board's cells, or the kind of trouble and its line.
fn outline(text: impl AsRef<[u8]>, layout: Layout) -> String {
    let brief = |entry| match entry {
        Entry::Board(_, board, _) => String::from_utf8(board.into_cells()).unwrap(),
        Entry::Invalid(problem) => format!("invalid@{}", problem.line.unwrap()),
        Entry::Warning(problem) => format!("warning@{}", problem.line.unwrap()),
        Entry::Error(problem) => format!("error@{}", problem.line.unwrap()),
    };
    read(text, layout).into_iter().map(brief).collect::<Vec<_>>().join(" ")
}

fn last_problem(text: impl AsRef<[u8]>) -> Problem {
    match read(text, Layout::Strict).pop() {
        Some(Entry::Error(problem)) => *problem,
        other => panic!("expected an error, not {other:?}"),
    }
}

fn small_board(dice: &mut Generator) -> Board {
    let width = dice.number(3..=12);
    let height = dice.number(2..=4);
    dice.board(width, height, 0.3).unwrap()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn the_ways_people_save_a_file_all_read_alike() {
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', " \n"),
        CLEAN.replace('\n', "\n\n \n"),
        CLEAN.replace('\n', ";;\n"),
        CLEAN.replace('\n', " "),
        CLEAN.replace(' ', "\t"),
        CLEAN.replace(' ', " , "),
        CLEAN.replace(' ', "\u{a0}"),
        CLEAN.replace(' ', "\u{3000}"),
        CLEAN.replace('3', "３"),
        CLEAN.replace('2', "2.0").replace('3', "3.000e+00"),
        format!("\"{}", CLEAN.replace(' ', "\",\"").replace('\n', "\"\n\"")),
        CLEAN.replace("0 0\n", ""),
        CLEAN.replace("\n0 0\n", "\x1a"),
        format!("\u{feff}{CLEAN}\x1a"),
        format!("Boards\n-----\n{}", CLEAN.replace("1 3\n", "# the 2nd\n1 3\n")),
        "3 2\n201\n030\n1 3\n3\n0\n2".to_owned(),
        "3 2 201 030\n1 3 302\n".to_owned(),
        "3 2\n2 0 1 0 3 0\n1 3\n3 0 2\n".to_owned(),
        "3 2\n201 030\n1 3\n302\n".to_owned(),
    ];
    let marked = format!("\u{feff}{CLEAN}");
    let encoded = [
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        [b"\xc8\xeb\x97\xcd\xe3\n", CLEAN.as_bytes()].concat(),
    ];
    for text in texts.map(String::into_bytes).into_iter().chain(encoded) {
        for layout in [Layout::Strict, Layout::Free] {
            assert_eq!(outline(&text, layout), "201030 302", "{:?}", String::from_utf8_lossy(&text));
        }
    }
}

#[test]
fn trouble_is_placed_on_its_line_after_the_boards_before_it() {
    for (rest, expected) in [
        ("3 2\n2 0 0\n0 3\n", "error@5"),
        ("3 2\n2 0 0\n0 3 0 0\n", "error@5"),
        ("3 2\n2 0 0\n# note\n0 3 0\n", "error@5"),
        ("4 1\n2 10 3\n", "error@4"),
        ("4 1\n20 0 3\n", "error@4"),
        ("3 1\n2 7 3\n", "error@4"),
        ("3 1\n2 0.5 3\n", "error@4"),
        ("3 2\n2 0 3\n", "error@3"),
        ("0 0 1\n", "error@3"),
        ("1 1 0 0 0\n", "error@3"),
        ("2 2 2 3 0\n0\n", "error@3"),
        ("2 1 2 3 oops\n", "23 error@3"),
        ("-3 1\n", "error@3"),
        ("3 0\n", "error@3"),
        ("1 65\n", "error@3"),
        ("3x1\n", "error@3"),
        ("4\n", "error@3"),
        ("2 1\n2 2\n2 1\n3 2\n", "invalid@3 32"),
        ("0 0\n\n2 1\n3 2\n", "32"),
        ("2 2\n2 3\n0 0\n", "2300 warning@5"),
        ("2 2\n2 3\n0 0\n0 0\n", "2300"),
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            let text = format!("2 1\n2 3\n{rest}").replace('\n', ending);
            assert_eq!(outline(&text, Layout::Strict), format!("23 {expected}"), "{text:?}");
        }
    }
    assert_eq!(outline("", Layout::Strict), "");
    assert_eq!(outline("just words\n", Layout::Strict), "error@1");
    assert_eq!(outline("just words\n0 0\n", Layout::Strict), "");
}

#[test]
fn a_free_layout_ignores_line_breaks() {
    let text = "3\n2 2 0\n1 0 3 0 2\n1 2 3\n0\n0";
    assert_eq!(outline(text, Layout::Free), "201030 23");
    assert_eq!(outline(text, Layout::Strict), "error@1");
}

#[test]
fn an_error_quotes_its_line_safely_and_says_how_to_mend_it() {
    let swapped = last_problem("2 3\n2 0 1\n0 3 0\n");
    assert_eq!(swapped.quote.unwrap(), "2 0 1");
    assert_eq!(swapped.help.unwrap(), "the width comes first: write `3 2` on line 1");
    let hostile = last_problem("2 1\n2 \x1b[2J\u{202e}é\n");
    assert_eq!(hostile.quote.unwrap(), r"2 \u{1b}[2J\u{202e}é");
    assert!(last_problem(utf16(CLEAN, u16::to_le_bytes)).help.unwrap().contains("byte-order mark"));
}

#[test]
fn an_endless_word_row_or_binary_file_is_refused_at_once() {
    let endless_row = io::repeat(b'0').take(1).chain(Cycle(b" 1", 0));
    let sources: [Box<dyn Read>; 3] =
        [Box::new(io::repeat(b'7')), Box::new(io::repeat(0)), Box::new(b"2 2\n".chain(endless_row))];
    for source in sources {
        let entries: Vec<_> = BoardReader::new(source, Layout::Strict, Pace::Pipe).collect();
        assert!(
            matches!(&entries[..], [Entry::Error(problem)] if format!("{problem:?}").len() < 600),
            "{entries:?}"
        );
    }
}

#[test]
fn a_board_and_a_typed_terminator_need_no_input_beyond_their_lines() {
    struct Waits;
    impl Read for Waits {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            panic!("the reader waited for more input");
        }
    }
    for text in ["2 1\n2 3\n", "2 1\r2 3\r", "2 1 2 3\n", "{\n\"width\": 2, \"height\": 1,\n\"cells\": 23}"] {
        let mut reader = BoardReader::new(text.as_bytes().chain(Waits), Layout::Strict, Pace::Pipe);
        assert!(matches!(reader.next(), Some(Entry::Board(1, ..))));
    }
    assert_eq!(BoardReader::new(CLEAN.as_bytes().chain(Waits), Layout::Strict, Pace::Terminal).count(), 2);
}

#[test]
fn answers_read_as_tolerantly_as_boards() {
    let text = utf16("\u{feff}Output\r\n4 URDL\r\n\r\n−1, 10\r\ninvalid\r\n2.5\r\n", u16::to_le_bytes);
    let mut reader = AnswerReader::new(&text[..]);
    for expected in
        [(2, Answer::Number(4)), (4, Answer::Number(-1)), (4, Answer::Number(10)), (5, Answer::Invalid)]
    {
        assert_eq!(reader.read().unwrap().map(|claim| (claim.line, claim.answer)), Some(expected));
    }
    assert_eq!(reader.read().unwrap_err().line, Some(6));
}

/// Repeats some bytes for ever.
struct Cycle(&'static [u8], usize);

impl Read for Cycle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        buffer[0] = self.0[self.1 % self.0.len()];
        self.1 += 1;
        Ok(1)
    }
}

/// Hands over a text in pieces of the given sizes, again and again.
struct Chunked<'a, I>(&'a [u8], I);

impl<I: Iterator<Item = usize>> Read for Chunked<'_, I> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = self.1.next().unwrap().min(buffer.len());
        self.0.read(&mut buffer[..size])
    }
}

fn boards() -> impl Strategy<Value = Vec<Board>> {
    let sides = || prop_oneof![4 => 1..=6usize, 1 => 1..=64usize];
    let board = (sides(), sides(), any::<u64>()).prop_filter_map("one square", |(width, height, seed)| {
        Generator::new(seed).board(width, height, 0.4).ok()
    });
    prop::collection::vec(board, 0..5)
}

fn file(boards: &[Board], ending: &str) -> String {
    (boards.iter().map(Board::to_string).collect::<String>() + "0 0\n").replace('\n', ending)
}

fn endings() -> impl Strategy<Value = &'static str> {
    prop::sample::select(&["\n", "\r\n", " \n", " \r\n", "\r", " "])
}

/// Clean files with a few bytes changed, in UTF-8 or UTF-16, and plain noise.
fn damaged_files() -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![prop::sample::select(b"0123 \n\r#-\xe3\x80\xc2\xa0"), any::<u8>()];
    let damage = prop::collection::vec((any::<prop::sample::Index>(), byte.clone()), 0..3);
    let damaged = (boards(), endings(), any::<bool>(), damage).prop_map(|(boards, ending, wide, damage)| {
        let text = file(&boards, ending);
        let mut bytes =
            if wide { utf16(&format!("\u{feff}{text}"), u16::to_le_bytes) } else { text.into_bytes() };
        for (index, byte) in damage {
            *index.get_mut(&mut bytes) = byte;
        }
        bytes
    });
    prop_oneof![3 => damaged, 1 => prop::collection::vec(byte, 0..400)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1144),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn written_boards_read_back(boards in boards(), ending in endings()) {
        let entries = read(file(&boards, ending), Layout::Strict).into_iter();
        let read_back = entries.map(|entry| if let Entry::Board(_, board, _) = entry { Some(board) } else { None });
        prop_assert_eq!(read_back.collect::<Option<Vec<_>>>(), Some(boards));
    }

    /// Small pieces also bypass the fast path, so this holds it to the word-by-word reader.
    #[test]
    fn any_bytes_read_the_same_however_they_are_chunked(
        bytes in damaged_files(),
        sizes in prop::collection::vec(prop_oneof![1..4usize, 1..300usize], 1..4),
        layout in prop::sample::select(&[Layout::Strict, Layout::Free]),
    ) {
        let chunked: Vec<_> = BoardReader::new(Chunked(&bytes, sizes.into_iter().cycle()), layout, Pace::Ready).collect();
        prop_assert_eq!(chunked, read(&bytes, layout));
    }
}

#[test]
fn a_table_without_sizes_is_told_so_whatever_its_first_cells() {
    for row in ["0,0,1,2,0,3", "a,b\n0,1,2,3", "2,1,0,0,0,3", "1,2,0,3,0,0", "2 0 0 3", "001203"] {
        let (Entry::Invalid(problem) | Entry::Error(problem)) = read(row, Layout::Strict).remove(0) else {
            panic!("{row} was read as a board");
        };
        let said = format!("{problem} {}", problem.help.as_ref().unwrap());
        assert!(said.contains("one board a row") && !said.contains("`0 0`"), "{said}");
    }
}

#[test]
fn a_space_of_an_older_encoding_inside_a_board_asks_for_utf_8() {
    for space in [&b"\xa0"[..], b"\xa1\xa1", b"\x81\x40"] {
        for text in ["3_2\n2 0 1\n0 3 0", "3 2\n2_0 1\n0 3 0", "_3_2_201030", "0 0\n3_2\n201\n030"] {
            let bytes = text.split('_').map(str::as_bytes).collect::<Vec<_>>().join(space);
            assert_eq!(last_problem(bytes).help.unwrap(), "save the file as UTF-8", "{text}");
        }
    }
}
