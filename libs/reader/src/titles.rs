//! Tells a line that is meant as a judge file's board from a title, a comment, or text pasted under `0 0`.

use curling_core::{Board, BoardError};

use crate::signs::{is_cells, is_digits, is_number, parse, sign, split};

/// A title may end in a few numbers, as `January 10, 2021` does. This many digits are a board's.
const MIN_DIGITS_OF_DAMAGED_BOARD: usize = 7;

/// The fence of a code block in Markdown counts too.
pub(crate) fn is_comment(text: &[u8]) -> bool {
    let text = text.strip_prefix(b"\"").unwrap_or(text);
    text.starts_with(b"#") || text.starts_with(b"//") || text.starts_with(b"```")
}

/// Whether a line is just two numbers, as a board's header is. A row with an empty field has more delimiters.
pub(crate) fn is_size(text: &[u8]) -> bool {
    matches!(&split(text).take(3).collect::<Vec<_>>()[..], [width, height] if size(width, height).is_some())
        && text.iter().filter(|byte| b",;\t".contains(byte)).count() < 2
}

/// Whether a file's last line, `0 0`, has run into the first line of the next file.
pub(crate) fn has_run_into_next_file(text: &[u8]) -> bool {
    let is_next_file =
        |rest: &[u8]| rest.starts_with("\u{feff}".as_bytes()) || !b" .".contains(&sign(rest).0);
    text.strip_prefix(b"0 0").is_some_and(is_next_file)
}

/// Whether a line starts with a board's header, perhaps a damaged one. `12 levels` and `2nd part` are titles. Under
/// `0 0`, where the expected output or source code `is_pasted`, other numbers are usual too.
pub(crate) fn starts_board(text: &[u8], is_pasted: bool) -> bool {
    let is_prose = |word: Vec<u8>| word.windows(2).any(|pair| pair.iter().all(u8::is_ascii_alphabetic));
    if !is_pasted && is_number(text) {
        return !split(text).take(2).any(is_prose);
    }
    // The first few words tell, and the line may hold a whole file.
    let words: Vec<_> = split(text).take(32).collect();
    match &words[..] {
        // No answer is this long, so it is a row whose header has been damaged.
        [row] => row.len() > 2 && is_cells(row) || has_foreign_spaces(text),
        [width, height, rest @ ..] if is_digits(width) && is_digits(height) => {
            let is_answer = |word: &Vec<u8>| parse(word).is_some_and(|throws| (1..=64).contains(&throws));
            let are_answers = rest.iter().all(is_answer) && !rest.iter().all(|word| is_cells(word));
            let fits =
                size(width, height).is_some_and(|(width, height)| width * height == rest.concat().len());
            !rest.iter().any(|word| word.starts_with(b"-")) && (fits || !are_answers)
        }
        _ => has_foreign_spaces(text),
    }
}

/// Whether a line is numbers with the spaces of some older encoding between them. A title in such an encoding has
/// several different bytes outside ASCII.
fn has_foreign_spaces(text: &[u8]) -> bool {
    let mut foreign = text.iter().filter(|byte| !byte.is_ascii());
    let numbers = || text.split(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty());
    foreign.next().is_some_and(|first| foreign.all(|other| other == first))
        && !text.iter().any(u8::is_ascii_alphabetic)
        && numbers().count() > 1
}

/// The board that a title ends in, as `Case 2: 3 2 201030` does, or what is wrong with it.
pub(crate) fn board(text: &[u8], follows_one_line_board: bool) -> Option<Result<Board, String>> {
    let words: Vec<_> = split(text).collect();
    let damaged = || Err("this line ends like a board, but has no size that fits its cells".to_owned());
    let board = labelled_board(&words).map(|board| board.map_err(|error| error.to_string()));
    board.or_else(|| ends_in_cells(&words, follows_one_line_board).then(damaged))
}

fn labelled_board(words: &[Vec<u8>]) -> Option<Result<Board, BoardError>> {
    let board_at = |index: usize| {
        let (width, height) = size(&words[index], words.get(index + 1)?)?;
        let mut rest = words[index + 2..].iter();
        let mut cells = Vec::new();
        while cells.len() < width * height {
            cells.extend(rest.next().filter(|word| word.len() == 1 || word.iter().any(u8::is_ascii_digit))?);
        }
        let slips = cells.iter().filter(|&&cell| !is_cells(&[cell])).count();
        let is_board = cells.len() == width * height
            && cells.len() > 1
            && rest.next().is_none_or(|word| !is_digits(word))
            && slips <= 1
            && cells.iter().any(|cell| b"23".contains(cell));
        is_board.then(|| Board::new(width, height, cells))
    };
    // The label may end in a number itself, as `Case 2` does. Starting further along could give a smaller board.
    let first_pair = words.array_windows().position(|[one, next]| is_digits(one) && is_digits(next))?;
    let ends_label = |word: &Vec<u8>| word.len() > 1 && word.iter().all(u8::is_ascii_alphabetic);
    board_at(first_pair)
        .or_else(|| board_at(first_pair + 1).filter(|_| words[..first_pair].last().is_some_and(ends_label)))
}

/// Whether a line ends as a damaged board on one line does: in a number and then cells, with at most one slip.
fn ends_in_cells(words: &[Vec<u8>], follows_one_line_board: bool) -> bool {
    let mut slips = 0;
    // The punctuation of labels, dates and times is no slip, but the end of the numbers.
    let is_of_board = |word: &&Vec<u8>| {
        slips += word.iter().filter(|byte| !byte.is_ascii_digit()).count();
        slips <= 1 && !word.iter().any(|byte| b":-/.=".contains(byte))
    };
    let numbers = &words[words.len() - words.iter().rev().take_while(is_of_board).count()..];
    let digits = numbers.iter().flatten().filter(|byte| byte.is_ascii_digit()).count();
    let cells = numbers.get(1..).unwrap_or_default().concat();
    // A start, a goal, a height and a slip come to about this many digits above 1.
    let has_few_marks = (1..=5).contains(&cells.iter().filter(|cell| matches!(cell, b'2'..=b'9')).count());
    let has_both_marks = cells.contains(&b'2') && cells.contains(&b'3');
    has_few_marks && (digits >= MIN_DIGITS_OF_DAMAGED_BOARD || follows_one_line_board && has_both_marks)
}

fn size(width: &[u8], height: &[u8]) -> Option<(usize, usize)> {
    let side = |word| parse(word).filter(|side| (1..=Board::MAX_SIDE).contains(side));
    side(width).zip(side(height))
}
