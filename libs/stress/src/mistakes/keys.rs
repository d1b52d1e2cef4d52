//! Keys of a memo that are equal for different positions.

use curling_core::{Board, Square};

use super::Position;

/// How a program numbers the squares or the blocks.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Numbering {
    /// Row after row, with so many numbers to a row, and from this first one.
    Rows(usize, usize),
    /// Column after column, with 20 numbers to a column.
    Columns,
    /// Only the blocks, in reading order.
    Blocks,
}

/// What a memo keeps of the broken blocks, beside the stone and the number of throws.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Key {
    /// A mask of 64 bits, whose shifts wrap around. What confuses it also confuses one of 32 bits.
    Mask(Numbering),
    /// A mask that drops what lies beyond its 64 bits.
    ShortMask(Numbering),
    Xor(Numbering),
    /// The sums of the rows and of the columns. What confuses it confuses a sum of squares in any numbering.
    Sum,
    /// Only the last three. What confuses it also confuses keys with fewer, with a direction, or with nothing.
    LastThree,
    /// All of them, but not the stone.
    WithoutStone,
}

/// The boards that expose these are 20x20. So 20, 21 and 22 to a row also stand for the width with its borders.
pub(crate) const KEYS: [Key; 21] = {
    use {Key::*, Numbering::*};
    [
        Mask(Rows(20, 0)),
        Mask(Rows(21, 0)),
        Mask(Rows(22, 0)),
        Mask(Rows(23, 0)),
        Mask(Rows(24, 0)),
        Mask(Rows(25, 0)),
        Mask(Rows(30, 0)),
        Mask(Rows(32, 0)),
        Mask(Columns),
        Mask(Blocks),
        ShortMask(Rows(20, 0)),
        ShortMask(Blocks),
        Xor(Rows(20, 0)),
        Xor(Rows(20, 1)),
        Xor(Rows(20, 21)),
        Xor(Rows(21, 22)),
        Xor(Rows(22, 23)),
        Xor(Rows(32, 0)),
        Sum,
        LastThree,
        WithoutStone,
    ]
};

impl Numbering {
    fn of(self, board: &Board, Square { row, column }: Square) -> u64 {
        let before = &board.cells()[..row * board.width() + column];
        (match self {
            Self::Rows(length, first) => first + row * length + column,
            Self::Columns => column * 20 + row,
            Self::Blocks => before.iter().filter(|&&cell| cell == b'1').count(),
        }) as u64
    }
}

impl Key {
    pub(crate) fn of(
        self,
        board: &Board,
        Position { stone, broken }: &Position,
    ) -> (Option<Square>, usize, u64) {
        let numbers = |numbering: Numbering| broken.iter().map(move |&block| numbering.of(board, block));
        let squares = numbers(Numbering::Rows(1 << 10, 0));
        let blocks = match self {
            Self::Mask(numbering) => {
                numbers(numbering).map(|number| 1 << (number % 64)).fold(0, u64::wrapping_add)
            }
            Self::ShortMask(numbering) => {
                numbers(numbering).filter(|&number| number < 64).map(|number| 1 << number).sum()
            }
            Self::Xor(numbering) => numbers(numbering).fold(0, |key, number| key ^ number),
            Self::Sum => squares.sum(),
            Self::LastThree => squares.rev().take(3).fold(0, |key, number| key << 16 | number),
            // The sum of a high power stands for the whole set.
            Self::WithoutStone => {
                squares.map(|number| (number + 3).wrapping_pow(9)).fold(0, u64::wrapping_add)
            }
        };
        (Some(*stone).filter(|_| !matches!(self, Self::WithoutStone)), broken.len(), blocks)
    }
}
