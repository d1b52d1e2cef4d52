//! Prints pictures: each at once for a terminal, or all together as one sheet.

use crate::{Picture, svg, text};

/// Prints pictures in one of the two formats.
pub struct Gallery(Format);

enum Format {
    Text { has_colour: bool, has_legend: bool },
    Sheet(Vec<Picture>),
}

/// A sheet has no room for the picture with this name.
#[derive(Debug, thiserror::Error)]
#[error("an SVG sheet holds at most {} boards, and the one at {} is one too many", svg::MAX_BOARDS, .0)]
pub struct SheetIsFull(String);

impl Gallery {
    /// Prints each picture as it is added, in characters.
    pub fn text(has_colour: bool) -> Self {
        Self(Format::Text { has_colour, has_legend: false })
    }

    /// Prints all pictures at the end, as one self-contained SVG file.
    pub fn sheet() -> Self {
        Self(Format::Sheet(Vec::new()))
    }

    /// Adds a picture, and appends to `out` what can be printed now.
    pub fn add(&mut self, out: &mut Vec<u8>, picture: Picture) -> Result<(), SheetIsFull> {
        match &mut self.0 {
            Format::Text { has_colour, has_legend } => {
                if !std::mem::replace(has_legend, true) {
                    out.extend(text::LEGEND.as_bytes());
                }
                text::draw(out, &picture, *has_colour).expect("writing to memory cannot fail");
            }
            Format::Sheet(pictures) if pictures.len() < svg::MAX_BOARDS => pictures.push(picture),
            Format::Sheet(_) => return Err(SheetIsFull(picture.name)),
        }
        Ok(())
    }

    /// Appends what is left to print.
    pub fn finish(&self, out: &mut Vec<u8>) {
        if let Format::Sheet(pictures) = &self.0 {
            out.extend(svg::Sheet(pictures).to_string().as_bytes());
        }
    }
}
