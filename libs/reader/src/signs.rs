//! What bytes mean, in UTF-8 and with the separators that people use.

use std::iter;

/// The plain byte that the first few `bytes` stand for, and their number. Every separator stands for a space,
/// and the end of a line or of the text for `\n`.
#[inline]
pub(crate) fn sign(bytes: &[u8]) -> (u8, usize) {
    match *bytes {
        [] | [b'\n' | b'\r', ..] => (b'\n', 1),
        // Quotes are a spreadsheet's, and 1A is Ctrl-Z.
        [b'\t' | b',' | b';' | b'"' | 0x0B | 0x0C | 0x1A, ..] => (b' ', 1),
        [byte, ..] if byte.is_ascii() => (byte, 1),
        // This is the no-break space.
        [0xC2, 0xA0, ..] => (b' ', 2),
        [first, ..] => wide_sign(bytes).map_or((first, 1), |sign| (sign, 3)),
    }
}

#[cold]
fn wide_sign(bytes: &[u8]) -> Option<u8> {
    match parse(bytes.get(..3)?)? {
        '\u{2000}'..='\u{200B}' | '\u{202F}' | '\u{3000}' | '\u{FEFF}' | '，' | '；' => Some(b' '),
        digit @ '０'..='９' => Some(b'0' + (digit as u32 - '０' as u32) as u8),
        '−' | '－' | '–' => Some(b'-'),
        _ => None,
    }
}

/// The text after the separators at its start. Here a quote is text, as in JSON.
pub(crate) fn trim_start(mut text: &[u8]) -> &[u8] {
    while let (b' ', length) = sign(text)
        && text[0] != b'"'
    {
        text = &text[length..];
    }
    text
}

/// The words of one line.
pub(crate) fn split(mut line: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let mut signs = iter::from_fn(move || {
        let (sign, length) = sign(line);
        line.split_off(..length).map(|_| sign)
    });
    iter::from_fn(move || {
        let is_gap = |sign: &u8| b" \n".contains(sign);
        let mut word = signs.by_ref().skip_while(is_gap).take_while(|sign| !is_gap(sign)).collect();
        drop_empty_fraction(&mut word);
        (!word.is_empty()).then_some(word)
    })
}

/// Table libraries write a 3 as `3.0` or `3.000e+00`.
#[inline]
pub(crate) fn drop_empty_fraction(word: &mut Vec<u8>) {
    if (3..=32).contains(&word.len())
        && word.iter().any(|byte| b".eE".contains(byte))
        && let Some(number) =
            parse::<f64>(word).filter(|number| number.fract() == 0.0 && number.abs() < 100.0)
    {
        *word = (number as i8).to_string().into();
    }
}

pub(crate) fn parse<T: std::str::FromStr>(word: &[u8]) -> Option<T> {
    str::from_utf8(word).ok()?.parse().ok()
}

/// Whether the first word of `text` starts with a number.
pub(crate) fn is_number(text: &[u8]) -> bool {
    matches!(split(text).next().as_deref(), Some([b'0'..=b'9', ..] | [b'-' | b'+', b'0'..=b'9', ..]))
}

pub(crate) fn is_digits(word: &[u8]) -> bool {
    word.iter().all(u8::is_ascii_digit)
}

pub(crate) fn is_cells(word: &[u8]) -> bool {
    word.iter().all(|digit| matches!(digit, b'0'..=b'3'))
}

pub(crate) fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}
