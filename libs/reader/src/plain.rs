//! The common case at full speed: a header and rows, with one space between their numbers.
//!
//! Anything unusual gives `None`, and is left to the word-by-word reader.

use curling_core::Board;

/// No board that is plainly written takes more bytes than this.
pub(crate) const MAX_LENGTH: usize = (2 * Board::MAX_SIDE + 2) * (Board::MAX_SIDE + 1);

/// Takes a valid board at the start of `text` into `cells`. Gives its width and height, and its
/// length up to the last row's ending.
#[inline]
pub(crate) fn board(text: &[u8], cells: &mut Vec<u8>) -> Option<(usize, usize, usize)> {
    let (width, rest) = side(text)?;
    let (height, rest) = side(rest.strip_prefix(b" ")?)?;
    let rest = rest.strip_prefix(b"\n").or_else(|| rest.strip_prefix(b"\r\n"))?;
    let digits = 2 * width - 1;
    let (ending, trailing_spaces): (&[u8], _) = match rest.get(digits..)? {
        [b'\n', ..] => (b"\n", 0),
        [b'\r', b'\n', ..] => (b"\r\n", 0),
        [b' ', b'\n', ..] => (b" \n", 1),
        [b' ', b'\r', b'\n', ..] => (b" \r\n", 1),
        _ => return None,
    };
    let stride = digits + ending.len();
    let rows = rest.get(..stride * height)?;

    let mut tally = Tally { least: i16::MAX, most: 0, spaces: 0, marks: 0 };
    cells.clear();
    let all_end = if ending.len() == 1 {
        unzip(rows, cells, &mut tally);
        (0..height).all(|row| rows[row * stride + digits] == b'\n')
    } else {
        rows.chunks_exact(stride).all(|row| {
            unzip(&row[..2 * width], cells, &mut tally);
            row[digits..].iter().eq(ending)
        })
    };
    let spaces = ((width - 1 + trailing_spaces) * height) as u16;
    let has_only_cells = tally.least >= i16::from(b'0') && tally.most == i16::from(b'3');
    (all_end && has_only_cells && tally.spaces == spaces && tally.marks == 3).then_some((
        width,
        height,
        text.len() - rest.len() + rows.len() - ending.len(),
    ))
}

#[derive(Clone, Copy)]
struct Tally {
    /// The lowest and the highest cell. They are signed because every processor can compare such vectors.
    least: i16,
    most: i16,
    spaces: u16,
    /// A start adds 1 and a goal 2. So with a goal among the cells, 3 means one of each.
    marks: u16,
}

/// A legal width or height, and the text after it. A caller checks that no third digit follows.
fn side(text: &[u8]) -> Option<(usize, &[u8])> {
    let [first, second] = text.first_chunk()?.map(|digit| usize::from(digit.wrapping_sub(b'0')));
    let (side, digits) = std::hint::select_unpredictable(second < 10, (10 * first + second, 2), (first, 1));
    (first < 10 && (1..=Board::MAX_SIDE).contains(&side)).then(|| (side, &text[digits..]))
}

/// Copies every other byte, and counts what it sees. The loop has no branch, so the compiler turns
/// it into vector code on every processor.
#[inline]
fn unzip(text: &[u8], cells: &mut Vec<u8>, total: &mut Tally) {
    let mut tally = *total;
    cells.extend(text.as_chunks().0.iter().map(|&pair| {
        let pair = u16::from_le_bytes(pair);
        let cell = pair & 0xFF;
        tally.least = tally.least.min(cell as i16);
        tally.most = tally.most.max(cell as i16);
        tally.spaces += u16::from(pair >> 8 == u16::from(b' '));
        tally.marks = tally.marks.wrapping_add(cell.saturating_sub(b'1'.into()));
        cell as u8
    }));
    *total = tally;
}
