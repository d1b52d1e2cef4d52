//! A sheet of pictures as one self-contained SVG file.

use std::fmt;

use curling_core::{Direction, Square};

use super::{Arrow, LEG, Leg, Picture};

pub(crate) const MAX_BOARDS: usize = 100;

/// Lengths in pixels.
const CELL: usize = 28;
const MARGIN: usize = 20;
const LINE: usize = 18;
const LETTER: usize = 8;
const LEGEND: (usize, usize) = (640, 44);
const MIN_TILE_WIDTH: usize = 232;
const MAX_SHEET_WIDTH: usize = 1240;

const MAX_SUMMARY_LETTERS: usize = 44;

const PREAMBLE: &str = r##"<style>
text{font:13px monospace;fill:#1c2733}.name{fill:#5b6875}.summary{font-weight:bold}
.ice{fill:#eef6fb;stroke:#7d8fa0}.grid{stroke:#d0dfea}.block{fill:#46566a}
.broken{fill:#fbe3dc;stroke:#d4553a;stroke-width:1.5}.throw{stroke:#1467c8;stroke-width:2;marker-end:url(#tip)}
.stone{fill:#b87400}.goal{fill:#1d8a4b}.stop{fill:#1467c8}.possible{fill:#fff;stroke:#1467c8;stroke-width:3}.label{fill:#fff;font-size:12px;font-weight:bold;text-anchor:middle}
</style>
<marker id="tip" viewBox="0 0 6 6" refX="5" refY="3" markerWidth="3.5" markerHeight="3.5" orient="auto"><path d="M0 0L6 3L0 6z" fill="#1467c8"/></marker>
<rect width="100%" height="100%" fill="#fff"/>"##;

pub(crate) struct Sheet<'a>(pub(crate) &'a [Picture]);

/// One drawing on the sheet: a leg, with its picture's captions if it is the first.
struct Tile {
    captions: Vec<(&'static str, String)>,
    leg: Option<Leg>,
}

impl fmt::Display for Sheet<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tiles = self.tiles();
        let mut x = MARGIN;
        let mut y = MARGIN + LEGEND.1;
        let mut right = MARGIN + LEGEND.0;
        let mut bottom = y;
        let mut corners = Vec::new();
        for tile in &tiles {
            let (width, height) = tile.size();
            if x > MARGIN && x + width > MAX_SHEET_WIDTH {
                x = MARGIN;
                y = bottom;
            }
            corners.push((x, y));
            x += width;
            right = right.max(x);
            bottom = bottom.max(y + height);
        }

        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{right}" height="{bottom}" viewBox="0 0 {right} {bottom}">"#
        )?;
        writeln!(f, "{PREAMBLE}")?;
        draw_legend(f)?;
        for (tile, (x, y)) in tiles.iter().zip(corners) {
            writeln!(f, r#"<g transform="translate({x} {})">"#, y + LINE * tile.captions.len())?;
            for (line, (class, text)) in tile.captions.iter().rev().enumerate().rev() {
                writeln!(f, r#"<text class="{class}" y="-{}">{}</text>"#, 7 + LINE * line, escape(text))?;
            }
            tile.leg.as_ref().map_or(Ok(()), |leg| draw_leg(f, leg))?;
            writeln!(f, "</g>")?;
        }
        writeln!(f, "</svg>")
    }
}

impl Sheet<'_> {
    fn tiles(&self) -> Vec<Tile> {
        let mut tiles = Vec::new();
        for picture in self.0 {
            let legs = joined_if_short(&picture.legs);
            for index in 0..legs.len().max(1) {
                let leg = legs.get(index);
                let mut captions = vec![("name", picture.name.clone())];
                captions.extend(lines(&picture.summary).map(|line| ("summary", line)));
                captions.extend(picture.notes.iter().map(|note| ("note", note.clone())));
                if index > 0 {
                    // A later leg repeats the name, since it may start a new row. Its other captions are blank
                    // lines, which keep the boards of a row level.
                    captions[1..].fill(("note", String::new()));
                }
                captions
                    .extend(leg.and_then(|leg| leg.heading(legs.len())).map(|heading| ("heading", heading)));
                tiles.push(Tile { captions, leg: leg.cloned() });
            }
        }
        tiles
    }
}

/// Unlike a terminal, a picture has room for several numbers on one square. So here a short route is one leg.
fn joined_if_short(legs: &[Leg]) -> Vec<Leg> {
    let join = |part: &[Leg]| {
        let throws: Vec<_> = part.iter().flat_map(|leg| leg.throws.iter().copied()).collect();
        if throws.len() <= LEG { vec![Leg { throws, ..part[0].clone() }] } else { part.to_vec() }
    };
    legs.chunk_by(|one, other| one.is_hint == other.is_hint).flat_map(join).collect()
}

/// A summary that gives a reason breaks before it, so that its tile is not far wider than its board.
fn lines(summary: &str) -> impl Iterator<Item = String> {
    let is_long = summary.len() > MAX_SUMMARY_LETTERS;
    summary.split_inclusive(move |letter| is_long && letter == ':').map(|line| line.trim().to_owned())
}

impl Tile {
    /// Its width and height, with the margin after it.
    fn size(&self) -> (usize, usize) {
        let (columns, rows) = self.leg.as_ref().map_or((0, 0), |leg| (leg.board.width(), leg.board.height()));
        let letters =
            |text: &str| text.chars().map(|letter| if letter.is_ascii() { 1 } else { 2 }).sum::<usize>();
        let caption =
            self.captions.iter().map(|(_, text)| LETTER * letters(text)).fold(MIN_TILE_WIDTH, usize::max);
        (caption.max(CELL * columns) + MARGIN, LINE * self.captions.len() + CELL * rows + MARGIN)
    }
}

fn draw_legend(f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let at = |column| Square { row: 0, column };
    writeln!(f, r#"<g transform="translate({MARGIN} {})">"#, MARGIN - 6)?;
    draw_label(f, centre(at(0)), "stone", "S")?;
    draw_label(f, centre(at(3)), "goal", "G")?;
    draw_blocks(f, "block", [at(6)])?;
    draw_blocks(f, "broken", [at(9)])?;
    draw_label(f, centre(at(14)), "stop", "3")?;
    for (column, meaning) in
        [(0, "stone"), (3, "goal"), (6, "block"), (9, "broken block"), (14, "where throw 3 stops")]
    {
        writeln!(f, r#"<text x="{}" y="18">{meaning}</text>"#, CELL * (column + 1) + 2)?;
    }
    writeln!(f, "</g>")
}

fn draw_leg(f: &mut fmt::Formatter<'_>, leg: &Leg) -> fmt::Result {
    let board = &leg.board;
    let width = CELL * board.width();
    let height = CELL * board.height();
    write!(f, r#"<rect class="ice" width="{width}" height="{height}"/><path class="grid" d=""#)?;
    (CELL..width).step_by(CELL).try_for_each(|x| write!(f, "M{x} 0v{height}"))?;
    (CELL..height).step_by(CELL).try_for_each(|y| write!(f, "M0 {y}h{width}"))?;
    writeln!(f, r#""/>"#)?;

    let broken: Vec<_> = leg.throws.iter().filter_map(|throw| throw.broken).collect();
    draw_blocks(
        f,
        "block",
        board.squares().filter(|square| board.has_block(*square) && !broken.contains(square)),
    )?;
    draw_blocks(f, "broken", broken)?;
    leg.throws.iter().try_for_each(|throw| draw_throw(f, throw))?;
    for (x, y) in leg.stops.iter().copied().map(centre) {
        writeln!(f, r#"<circle class="possible" cx="{x}" cy="{y}" r="6"/>"#)?;
    }
    draw_label(f, centre(board.start()), "stone", "S")?;
    let mut labelled = vec![board.start()];
    for (number, throw) in leg.numbered().filter(|(_, throw)| throw.broken.is_some()) {
        // Each further stop on a square gets one of its corners.
        let earlier = labelled.iter().filter(|&&square| square == throw.stop).count();
        let (right, down) = [(0, 0), (12, -12), (-12, 12), (12, 12), (-12, -12)][earlier % 5];
        let (x, y) = centre(throw.stop);
        draw_label(f, (x + right, y + down), "stop", &number.to_string())?;
        labelled.push(throw.stop);
    }
    draw_label(f, centre(board.goal()), "goal", "G")
}

fn draw_blocks(
    f: &mut fmt::Formatter<'_>,
    class: &str,
    squares: impl IntoIterator<Item = Square>,
) -> fmt::Result {
    let side = CELL - 4;
    write!(f, r#"<path class="{class}" d=""#)?;
    for square in squares {
        write!(f, "M{} {}h{side}v{side}h-{side}z", CELL * square.column + 2, CELL * square.row + 2)?;
        if class == "broken" {
            write!(f, "l{side} {side}m0 -{side}l-{side} {side}")?;
        }
    }
    writeln!(f, r#""/>"#)
}

/// Two digits fit in the circle, and the circle in its square.
fn draw_label(f: &mut fmt::Formatter<'_>, (x, y): (isize, isize), class: &str, label: &str) -> fmt::Result {
    write!(f, r#"<circle class="{class}" cx="{x}" cy="{y}" r="9.5"/>"#)?;
    writeln!(f, r#"<text class="label" x="{x}" y="{}">{label}</text>"#, y + 4)
}

/// Each arrow is shifted a little to its right, so that two throws in opposite directions do not hide each
/// other.
fn draw_throw(f: &mut fmt::Formatter<'_>, throw: &Arrow) -> fmt::Result {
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
