//! Tells a line that is meant as a judge file's board from a title, a comment, or text pasted under `0 0`.

use curling_core::{Board, BoardError};

use crate::signs::{is_digits, parse, split, starts_with_number};

/// A title may end in a few numbers, as `January 10, 2021` does. This many digits are a board's.
const MIN_DIGITS_OF_DAMAGED_BOARD: usize = 7;

pub(crate) fn is_comment(text: &[u8]) -> bool {
    split(text).next().is_none_or(|word| word.starts_with(b"#") || word.starts_with(b"//"))
}

/// Whether a line starts with a board's header, perhaps a damaged one. `12 levels` and `2nd part` are titles.
pub(crate) fn starts_like_a_header(text: &[u8]) -> bool {
    let is_prose =
        |word: Vec<u8>| word.array_windows().any(|pair: &[u8; 2]| pair.iter().all(u8::is_ascii_alphabetic));
    split(text).next().is_some_and(|word| starts_with_number(&word)) && !split(text).take(2).any(is_prose)
}

/// The same, but strict, for places where other numbers are usual. Under `0 0`, people paste the expected output
/// or their source code.
pub(crate) fn is_surely_of_a_board(text: &[u8]) -> bool {
    let words: Vec<_> = split(text).collect();
    match &words[..] {
        // No answer is this long, so it is a row whose header has been damaged.
        [row] => row.len() > 2 && is_cells(row),
        [width, height, rest @ ..] if is_digits(width) && is_digits(height) => {
            let is_answer = |word: &Vec<u8>| parse(word).is_some_and(|throws| (1..=64).contains(&throws));
            let are_answers = rest.iter().all(is_answer) && !rest.iter().all(|word| is_cells(word));
            let fits =
                size(width, height).is_some_and(|(width, height)| width * height == rest.concat().len());
            !rest.iter().any(|word| word.starts_with(b"-")) && (fits || !are_answers)
        }
        _ => false,
    }
}

/// Whether a line is numbers with the spaces of some older encoding between them. A title in such an encoding has
/// several different bytes outside ASCII.
pub(crate) fn has_foreign_spaces(text: &[u8]) -> bool {
    let mut foreign = text.iter().filter(|byte| !byte.is_ascii());
    let numbers = || text.split(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty());
    foreign.next().is_some_and(|first| foreign.all(|other| other == first))
        && !text.iter().any(u8::is_ascii_alphabetic)
        && numbers().count() > 1
}

/// The board that stands behind a label, as in `Case 2: 3 2 201030`, or what is wrong with it.
pub(crate) fn labelled_board(text: &[u8]) -> Option<Result<Board, BoardError>> {
    let words: Vec<_> = split(text).collect();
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
    // The label may end in a number itself. Starting any further along could take some cells for a smaller board.
    let first_pair = words.array_windows().position(|[one, next]| is_digits(one) && is_digits(next))?;
    board_at(first_pair).or_else(|| board_at(first_pair + 1).filter(|_| is_label_number(&words, first_pair)))
}

/// Whether the number at `index` belongs to the word before it, as in `Case 2`, but not in `Case 2: 3`.
fn is_label_number(words: &[Vec<u8>], index: usize) -> bool {
    index > 0 && words[index - 1].iter().all(u8::is_ascii_alphabetic) && words[index - 1].len() > 1
}

/// Whether a line ends as a damaged board on one line does: in a number and then cells, with at most one slip.
pub(crate) fn ends_in_cells(text: &[u8], follows_one_line_board: bool) -> bool {
    let words: Vec<_> = split(text).collect();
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

fn is_cells(word: &[u8]) -> bool {
    word.iter().all(|digit| matches!(digit, b'0'..=b'3'))
}
