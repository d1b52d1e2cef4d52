//! A sheet of pictures as one self-contained SVG file.

use std::fmt;

use curling_core::{Board, Direction, Square};

use super::{Picture, Throw, squares};

pub(crate) const MOST_BOARDS: usize = 100;

/// Lengths in pixels.
const CELL: usize = 28;
const MARGIN: usize = 20;
const CAPTION: usize = 42;
const LETTER: usize = 8;
const ROW_OF_TILES: usize = 900;

const LEGEND: &str = "S start, G goal, crosses are broken blocks, numbers are stops";

const PREAMBLE: &str = r##"<style>
text{font:13px monospace;fill:#1c2733}.name{fill:#5b6875}.verdict{font-weight:bold}
.ice{fill:#eef6fb;stroke:#7d8fa0}.grid{stroke:#d0dfea}.block{fill:#46566a}
.broken{fill:#fbe3dc;stroke:#d4553a;stroke-width:1.5}.throw{stroke:#1467c8;stroke-width:2;marker-end:url(#tip)}
.start{fill:#e8a20c}.goal{fill:#1d8a4b}.stop{fill:#1467c8}.label{fill:#fff;font-weight:bold;text-anchor:middle}
</style>
<marker id="tip" viewBox="0 0 6 6" refX="5" refY="3" markerWidth="3.5" markerHeight="3.5" orient="auto"><path d="M0 0L6 3L0 6z" fill="#1467c8"/></marker>
<rect width="100%" height="100%" fill="#fff"/>"##;

pub(crate) struct Sheet<'a>(pub(crate) &'a [Picture]);

impl fmt::Display for Sheet<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row_width = self
            .0
            .iter()
            .map(|picture| size(picture).0 * self.0.len().isqrt())
            .fold(ROW_OF_TILES, usize::max);
        let (mut x, mut y) = (MARGIN, MARGIN);
        let (mut right, mut bottom) = (2 * MARGIN + LETTER * LEGEND.len(), MARGIN);
        let mut corners = Vec::new();
        for (width, height) in self.0.iter().map(size) {
            if x > MARGIN && x + width > MARGIN + row_width {
                (x, y) = (MARGIN, bottom);
            }
            corners.push((x, y));
            x += width;
            (right, bottom) = (right.max(x), bottom.max(y + height));
        }

        let height = bottom + MARGIN + 10;
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{right}" height="{height}" viewBox="0 0 {right} {height}">"#
        )?;
        writeln!(f, "{PREAMBLE}")?;
        for (picture, (x, y)) in self.0.iter().zip(corners) {
            writeln!(f, r#"<g transform="translate({x} {})">"#, y + CAPTION)?;
            writeln!(f, r#"<text class="name" y="-28">{}</text>"#, escape(&picture.name))?;
            writeln!(f, r#"<text class="verdict" y="-10">{}</text>"#, escape(&picture.verdict))?;
            if let Some(board) = &picture.board {
                draw_board(f, picture, board)?;
                draw_route(f, picture, board)?;
            }
            writeln!(f, "</g>")?;
        }
        writeln!(f, r#"<text class="name" x="{MARGIN}" y="{}">{LEGEND}</text>"#, bottom + 10)?;
        writeln!(f, "</svg>")
    }
}

/// A tile's width and height, with the margin after it.
fn size(picture: &Picture) -> (usize, usize) {
    let (columns, rows) = picture.board.as_ref().map_or((0, 0), |board| (board.width(), board.height()));
    let letters =
        |text: &str| text.chars().map(|letter| if letter.is_ascii() { 1 } else { 2 }).sum::<usize>();
    let caption = LETTER * letters(&picture.name).max(letters(&picture.verdict));
    (caption.max(CELL * columns) + MARGIN, CAPTION + CELL * rows + MARGIN)
}

fn draw_board(f: &mut fmt::Formatter<'_>, picture: &Picture, board: &Board) -> fmt::Result {
    let (width, height) = (CELL * board.width(), CELL * board.height());
    write!(f, r#"<rect class="ice" width="{width}" height="{height}"/><path class="grid" d=""#)?;
    (CELL..width).step_by(CELL).try_for_each(|x| write!(f, "M{x} 0v{height}"))?;
    (CELL..height).step_by(CELL).try_for_each(|y| write!(f, "M0 {y}h{width}"))?;
    writeln!(f, r#""/>"#)?;
    let side = CELL - 4;
    for (class, broken) in [("block", false), ("broken", true)] {
        write!(f, r#"<path class="{class}" d=""#)?;
        for square in
            squares(board).filter(|&square| board.has_block(square) && picture.breaks(square) == broken)
        {
            write!(f, "M{} {}h{side}v{side}h-{side}z", CELL * square.column + 2, CELL * square.row + 2)?;
            if broken {
                write!(f, "l{side} {side}m0 -{side}l-{side} {side}")?;
            }
        }
        writeln!(f, r#""/>"#)?;
    }
    Ok(())
}

fn draw_route(f: &mut fmt::Formatter<'_>, picture: &Picture, board: &Board) -> fmt::Result {
    picture.throws.iter().try_for_each(|throw| draw_throw(f, throw))?;
    for square in squares(board) {
        let stops = picture.stops_on(square);
        let (class, label) = match square {
            _ if square == board.goal() => ("goal", "G".to_owned()),
            _ if square == board.start() => ("start", stops + "S"),
            _ if !stops.is_empty() => ("stop", stops),
            _ => continue,
        };
        let ((x, y), width) = (centre(square), (LETTER * label.len() + 2).max(18) as isize);
        write!(
            f,
            r#"<rect class="{class}" x="{}" y="{}" width="{width}" height="18" rx="9"/>"#,
            x - width / 2,
            y - 9
        )?;
        writeln!(f, r#"<text class="label" x="{x}" y="{}">{label}</text>"#, y + 4)?;
    }
    Ok(())
}

/// Each arrow keeps to its right, so that a throw and its return do not hide each other.
fn draw_throw(f: &mut fmt::Formatter<'_>, throw: &Throw) -> fmt::Result {
    let (right, down) = match throw.direction {
        Direction::Up => (0, -1),
        Direction::Right => (1, 0),
        Direction::Down => (0, 1),
        Direction::Left => (-1, 0),
    };
    let point = |square, ahead: isize| {
        let (x, y) = centre(square);
        (x + ahead * right - 3 * down, y + ahead * down + 3 * right)
    };
    let ((x1, y1), (x2, y2)) = (point(throw.from, 0), point(throw.stop, -10));
    writeln!(f, r#"<line class="throw" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>"#)
}

fn centre(square: Square) -> (isize, isize) {
    ((CELL * square.column + CELL / 2) as isize, (CELL * square.row + CELL / 2) as isize)
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
