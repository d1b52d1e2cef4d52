//! What bytes mean, in UTF-8 and with the separators that people use.

use std::iter;

pub(crate) enum Sign {
    LineEnd,
    Separator,
    Other(u8),
}

/// The meaning of the first few `bytes`, and their number.
#[inline]
pub(crate) fn sign(bytes: &[u8]) -> (Sign, usize) {
    match *bytes {
        [] | [b'\n' | b'\r', ..] => (Sign::LineEnd, 1),
        // Quotes are a spreadsheet's, and 1A is Ctrl-Z.
        [b' ' | b'\t' | b',' | b';' | b'"' | 0x0B | 0x0C | 0x1A, ..] => (Sign::Separator, 1),
        [byte, ..] if byte.is_ascii() => (Sign::Other(byte), 1),
        // This is the no-break space.
        [0xC2, 0xA0, ..] => (Sign::Separator, 2),
        [first, ..] => wide_sign(bytes).map_or((Sign::Other(first), 1), |sign| (sign, 3)),
    }
}

#[cold]
fn wide_sign(bytes: &[u8]) -> Option<Sign> {
    match str::from_utf8(bytes.get(..3)?).ok()?.parse().ok()? {
        '\u{2000}'..='\u{200B}' | '\u{202F}' | '\u{3000}' | '\u{FEFF}' | '，' | '；' => {
            Some(Sign::Separator)
        }
        digit @ '０'..='９' => Some(Sign::Other(b'0' + (digit as u32 - '０' as u32) as u8)),
        '−' | '－' | '–' => Some(Sign::Other(b'-')),
        _ => None,
    }
}

/// The text after the separators at its start. Here a quote is text, as in JSON.
pub(crate) fn trim_start(mut text: &[u8]) -> &[u8] {
    while let (Sign::Separator, length) = sign(text)
        && text[0] != b'"'
    {
        text = &text[length..];
    }
    text
}

/// The words of one line.
pub(crate) fn split(mut line: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    iter::from_fn(move || {
        let mut word = Vec::new();
        while !line.is_empty() {
            let (sign, length) = sign(line);
            line = &line[length..];
            match sign {
                Sign::Other(byte) => word.push(byte),
                _ if word.is_empty() => {}
                _ => break,
            }
        }
        drop_empty_fraction(&mut word);
        (!word.is_empty()).then_some(word)
    })
}

/// Table libraries write a 3 as `3.0` or `3.000e+00`.
#[inline]
pub(crate) fn drop_empty_fraction(word: &mut Vec<u8>) {
    if word.len() > 2
        && word.iter().any(|byte| b".eE".contains(byte))
        && let Some(number) = parse::<f64>(word)
        && number.fract() == 0.0
        && number.abs() < 100.0
    {
        *word = (number as i8).to_string().into();
    }
}

pub(crate) fn parse<T: std::str::FromStr>(word: &[u8]) -> Option<T> {
    str::from_utf8(word).ok()?.parse().ok()
}

pub(crate) fn starts_with_number(word: &[u8]) -> bool {
    matches!(word, [b'0'..=b'9', ..] | [b'-' | b'+', b'0'..=b'9', ..])
}

pub(crate) fn is_digits(word: &[u8]) -> bool {
    word.iter().all(u8::is_ascii_digit)
}
