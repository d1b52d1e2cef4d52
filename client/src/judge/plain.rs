//! The common case at full speed: a header and rows, with one space between their numbers.
//!
//! Anything unusual gives `None`, and is left to the word-by-word reader.

use curling_core::Board;

/// The width and height on the first line of `text`, and their length up to its ending.
pub(super) fn header(text: &[u8]) -> Option<((usize, usize), usize)> {
    let (width, rest) = side(text)?;
    let (height, rest) = side(rest.strip_prefix(b" ")?)?;
    matches!(rest.first()?, b'\n' | b'\r').then_some(((width, height), text.len() - rest.len()))
}

/// The cells at the start of `text`, and their length up to the last row's ending.
pub(super) fn rows(text: &[u8], width: usize, height: usize) -> Option<(Vec<u8>, usize)> {
    let digits = 2 * width - 1;
    let (ending, trailing_spaces): (&[u8], _) = match text.get(digits..)? {
        [b'\n', ..] => (b"\n", 0),
        [b'\r', b'\n', ..] => (b"\r\n", 0),
        [b' ', b'\n', ..] => (b" \n", 1),
        [b' ', b'\r', b'\n', ..] => (b" \r\n", 1),
        _ => return None,
    };
    let stride = digits + ending.len();
    let rows = text.get(..stride * height)?;

    let mut cells = Vec::with_capacity(width * height);
    let spaces = if ending.len() == 1 {
        let all_end = (0..height).all(|row| rows[row * stride + digits] == b'\n');
        unzip(rows, &mut cells).filter(|_| all_end)?
    } else {
        let row =
            |row: &[u8]| unzip(&row[..2 * width], &mut cells).filter(|_| row[digits..].iter().eq(ending));
        rows.chunks_exact(stride).map(row).sum::<Option<_>>()?
    };
    (spaces == (width - 1 + trailing_spaces) * height).then_some((cells, rows.len() - ending.len()))
}

/// A legal width or height, and the text after it. A caller checks that no third digit follows.
fn side(text: &[u8]) -> Option<(usize, &[u8])> {
    let [first, second] = text.first_chunk()?.map(|digit| usize::from(digit.wrapping_sub(b'0')));
    let (side, digits) = std::hint::select_unpredictable(second < 10, (10 * first + second, 2), (first, 1));
    (first < 10 && (1..=Board::MAX_SIDE).contains(&side)).then(|| (side, &text[digits..]))
}

/// Copies every other byte, and if all of them are cells, counts the spaces after them.
/// The loop has no branch, so the compiler turns it into vector code on every processor.
fn unzip(text: &[u8], cells: &mut Vec<u8>) -> Option<usize> {
    let (mut strays, mut spaces) = (0u16, 0u16);
    cells.extend(text.as_chunks().0.iter().map(|&pair| {
        let pair = u16::from_le_bytes(pair);
        strays |= (pair & 0xFC) ^ u16::from(b'0');
        spaces += u16::from(pair >> 8 == u16::from(b' '));
        pair as u8
    }));
    (strays == 0).then_some(spaces.into())
}
