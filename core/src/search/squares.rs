//! A set of squares that moves as a whole, with a few shifts and masks.
//!
//! It holds one row in each lane. With AVX2 that is one vector up to 16x16, two for 20x20 and sixteen for 64x64.
//! A slide to the right is an addition, whose carry runs over the ice. The other directions are Kogge-Stone fills.

use std::ops::{BitAnd, BitOr, BitXor};

use super::vector::Vector;
use crate::{Direction, Square};

/// A set of squares in `N` words. Row `r` is in word `r % N`, lane `r / N`:
///
/// ```text
///           lane 0   lane 1   lane 2  ...
/// word 0    row 0    row 3    row 6
/// word 1    row 1    row 4    row 7
/// word 2    row 2    row 5    row 8
/// ```
///
/// So each lane holds a strip of neighbouring rows, and a vertical move seldom crosses lanes.
#[derive(Clone, Copy)]
pub(super) struct Squares<V, const N: usize>([V; N]);

impl<V: Vector, const N: usize> Squares<V, N> {
    #[inline(always)]
    pub(super) fn none() -> Self {
        Self([V::from_fn(|_| 0); N])
    }

    #[inline(always)]
    pub(super) fn from_rows(row: impl Fn(usize) -> u64) -> Self {
        let mut set = Self::none();
        for word in 0..N {
            set.0[word] = V::from_fn(|lane| row(lane * N + word));
        }
        set
    }

    #[inline(always)]
    pub(super) fn only(square: Square) -> Self {
        let mut set = Self::none();
        set.0[square.row % N] =
            V::from_fn(|lane| u64::from(lane == square.row / N)).columns_on(square.column);
        set
    }

    #[inline(always)]
    pub(super) fn contains(&self, square: Square) -> bool {
        self.0[square.row % N].lane(square.row / N) >> square.column & 1 == 1
    }

    #[inline(always)]
    pub(super) fn is_empty(self) -> bool {
        let mut any = self.0[0];
        for word in self.0 {
            any = any | word;
        }
        any.is_zero()
    }

    #[inline(always)]
    pub(super) fn is_within(self, other: Self) -> bool {
        ((self | other) ^ other).is_empty()
    }

    /// Every square moved one step.
    #[inline(always)]
    pub(super) fn step(self, direction: Direction) -> Self {
        let mut moved = self;
        for word in 0..N {
            moved.0[word] = match direction {
                Direction::Right => self.0[word].columns_on(1),
                Direction::Left => self.0[word].columns_back(1),
                Direction::Down if word == 0 => self.0[N - 1].lanes_on(1),
                Direction::Down => self.0[word - 1],
                Direction::Up if word == N - 1 => self.0[0].lanes_back(1),
                Direction::Up => self.0[word + 1],
            };
        }
        moved
    }

    /// These squares, and all that a stone crosses as it slides on from them over `open` ones.
    #[inline(always)]
    pub(super) fn slide(mut self, direction: Direction, open: Self) -> Self {
        match direction {
            Direction::Right => {
                for word in 0..N {
                    // The carry of an addition runs through a row of ones as a stone does over ice.
                    let (from, track) = (self.0[word], open.0[word] | self.0[word]);
                    self.0[word] = from | (track.plus(from) ^ track) & track;
                }
            }
            Direction::Left => {
                for word in 0..N {
                    self.0[word] = spread(self.0[word], open.0[word], direction);
                }
            }
            Direction::Down | Direction::Up => self.slide_across_rows(open, direction),
        }
        self
    }

    #[inline(always)]
    fn slide_across_rows(&mut self, open: Self, direction: Direction) {
        // The words of a strip, as the stone meets them.
        let order = |index| if direction == Direction::Down { index } else { N - 1 - index };
        let mut whole_strip_open = open.0[order(0)];
        for index in 1..N {
            let word = order(index);
            self.0[word] = self.0[word] | self.0[order(index - 1)] & open.0[word];
            whole_strip_open = whole_strip_open & open.0[word];
        }
        if V::COUNT > 1 {
            let leaving = spread(self.0[order(N - 1)], whole_strip_open, direction);
            let mut entering = shift(leaving, direction, 1);
            for index in 0..N {
                let word = order(index);
                entering = entering & open.0[word];
                self.0[word] = self.0[word] | entering;
            }
        }
    }
}

/// Spreads `bits` over `open` ones in doubling strides, along a lane or across the lanes: a
/// Kogge-Stone fill.
#[inline(always)]
fn spread<V: Vector>(mut bits: V, mut open: V, direction: Direction) -> V {
    let length = if matches!(direction, Direction::Left | Direction::Right) { V::COLUMNS } else { V::COUNT };
    // Written out, since each stride must be a constant to become one instruction.
    macro_rules! strides {
        ($($stride:literal)*) => {$(
            if $stride < length {
                (bits, open) = (bits | shift(bits, direction, $stride) & open, open & shift(open, direction, $stride));
            }
        )*};
    }
    strides!(1 2 4 8 16);
    if length > 32 { bits | shift(bits, direction, 32) & open } else { bits }
}

/// Moves a word by some columns, or by some whole strips.
#[inline(always)]
fn shift<V: Vector>(word: V, direction: Direction, by: usize) -> V {
    match direction {
        Direction::Up => word.lanes_back(by),
        Direction::Right => word.columns_on(by),
        Direction::Down => word.lanes_on(by),
        Direction::Left => word.columns_back(by),
    }
}

macro_rules! operator {
    ($operator:ident, $method:ident) => {
        impl<V: Vector, const N: usize> $operator for Squares<V, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for word in 0..N {
                    self.0[word] = self.0[word].$method(other.0[word]);
                }
                self
            }
        }
    };
}

operator!(BitAnd, bitand);
operator!(BitOr, bitor);
operator!(BitXor, bitxor);
