//! Whether a line that is no board is plainly a title or a comment, or needs a warning.

use memchr::memmem::find;

use crate::boards::HEADER_HELP;
use crate::signs::split;
use crate::{entry::Entry, problem::Problem};

/// Any such line is a title there, unless it looks like a board or a level.
pub(crate) fn in_judge_file(line: u64, text: &[u8]) -> Option<Entry> {
    let (cause, help) = if is_comment(text) {
        return None;
    } else if find(text, br#""cells""#).or_else(|| find(text, br#""width""#)).is_some() {
        (
            "this looks like a level, and is skipped among a judge file's boards",
            "give a pack a file of its own",
        )
    } else if ends_in_cells(text) {
        ("this line ends like a board, but is skipped as a title", HEADER_HELP)
    } else {
        return None;
    };
    Some(Entry::Warning(Problem::quoting(line, cause, text, help)))
}

/// There, only a comment goes without a warning.
pub(crate) fn in_pack(line: u64, text: &[u8]) -> Option<Entry> {
    let cause = "this line is no level, and is skipped";
    let help = "if it is a title or a comment, start it with `#`";
    (!is_comment(text)).then(|| Entry::Warning(Problem::quoting(line, cause, text, help)))
}

/// Whether `text` has the marks of a damaged level or a board, which a title does not, even in braces.
pub(crate) fn is_debris(text: &[u8]) -> bool {
    let count = |brace| text.iter().filter(|&&byte| byte == brace).count();
    let has_key = text.array_windows().any(|pair| matches!(pair, [b'"' | b'\'', b':']));
    has_key || count(b'{') != count(b'}') || ends_in_cells(text)
}

fn is_comment(text: &[u8]) -> bool {
    split(text).next().is_none_or(|word| word.starts_with(b"#") || word.starts_with(b"//"))
}

/// Whether a line ends in a number and then cells with a start and a goal, as does a board on one line
/// that has a label before it, or a slip in its width.
fn ends_in_cells(text: &[u8]) -> bool {
    let words = split(text).collect::<Vec<_>>().join(&b' ');
    let numbers = words.rsplit(|byte| !matches!(byte, b' ' | b'0'..=b'9')).next().unwrap_or_default();
    let cells: Vec<u8> = split(numbers).skip(1).flatten().collect();
    cells.contains(&b'2') && cells.contains(&b'3')
}
