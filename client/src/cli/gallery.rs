//! Prints pictures: each at once for a terminal, or all together as one sheet.

use std::io::Write;

use crate::cli::exit::Failure;
use crate::picture::{Picture, svg, text};

pub(crate) enum Gallery {
    Text { has_colour: bool, has_legend: bool },
    Sheet(Vec<Picture>),
}

impl Gallery {
    /// It has colour if standard output is a terminal that wants it.
    pub(crate) fn text() -> Self {
        let has_colour =
            anstream::AutoStream::auto(std::io::stdout()).current_choice() != anstream::ColorChoice::Never;
        Self::Text { has_colour, has_legend: false }
    }

    pub(crate) fn add(&mut self, out: &mut Vec<u8>, picture: Picture) -> Result<(), Failure> {
        match self {
            Self::Text { has_colour, has_legend } => {
                if !std::mem::replace(has_legend, true) {
                    writeln!(out, "{}", text::LEGEND)?;
                }
                text::draw(out, &picture, *has_colour)?;
            }
            Self::Sheet(pictures) if pictures.len() < svg::MAX_BOARDS => pictures.push(picture),
            Self::Sheet(_) => {
                return Err(Failure::bad_input(format!(
                    "an SVG sheet holds at most {} boards, and the one at {} is one too many; split the input, or use --format board",
                    svg::MAX_BOARDS,
                    picture.name,
                )));
            }
        }
        Ok(())
    }

    pub(crate) fn finish(&self, out: &mut Vec<u8>) -> std::io::Result<()> {
        match self {
            Self::Sheet(pictures) => write!(out, "{}", svg::Sheet(pictures)),
            Self::Text { .. } => Ok(()),
        }
    }
}
