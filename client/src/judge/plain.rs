//! The common case at full speed: rows of digits with one space between them.

/// The cells at the start of `text`, and their length up to the last row's line ending.
/// Anything unusual gives `None`, and is left to the word-by-word reader.
pub(super) fn rows(text: &[u8], width: usize, height: usize) -> Option<(String, usize)> {
    let digits = 2 * width - 1;
    let (ending, trailing_spaces): (&[u8], _) = match text.get(digits..)? {
        [b'\n', ..] => (b"\n", 0),
        [b'\r', b'\n', ..] => (b"\r\n", 0),
        [b' ', b'\n', ..] => (b" \n", 1),
        [b' ', b'\r', b'\n', ..] => (b" \r\n", 1),
        _ => return None,
    };
    let stride = digits + ending.len();
    let text = text.get(..stride * height)?;
    if !text.chunks_exact(stride).all(|row| row[digits..].iter().eq(ending)) {
        return None;
    }
    let mut cells = vec![0; width * height];
    let spaces = if stride == 2 * width {
        unzip(text, &mut cells)?
    } else {
        text.chunks_exact(stride)
            .zip(cells.chunks_exact_mut(width))
            .map(|(row, cells)| unzip(row, cells))
            .sum::<Option<_>>()?
    };
    if spaces != (width - 1 + trailing_spaces) * height {
        return None;
    }
    Some((String::from_utf8(cells).ok()?, text.len() - ending.len()))
}

/// Copies every other byte if all of them are cells, and counts the spaces after them.
/// The loop has no branch, so the compiler turns it into vector code on every processor.
fn unzip(text: &[u8], cells: &mut [u8]) -> Option<usize> {
    let (mut strays, mut spaces) = (0u16, 0u16);
    for (cell, &pair) in cells.iter_mut().zip(text.as_chunks().0) {
        let pair = u16::from_le_bytes(pair);
        *cell = pair as u8;
        strays |= (pair & 0xFC) ^ u16::from(b'0');
        spaces += u16::from(pair >> 8 == u16::from(b' '));
    }
    (strays == 0).then_some(spaces.into())
}
