//! A set of squares that moves as a whole, with a few shifts and masks.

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
                    self.0[word] = spread(self.0[word], open.0[word], V::COLUMNS, V::columns_back);
                }
            }
            Direction::Down => self.slide_across_rows(open, |index| index, V::lanes_on),
            Direction::Up => self.slide_across_rows(open, |index| N - 1 - index, V::lanes_back),
        }
        self
    }

    /// `order` lists the words of a strip as the stone meets them, and `shift` moves on by strips.
    #[inline(always)]
    fn slide_across_rows(
        &mut self,
        open: Self,
        order: impl Fn(usize) -> usize,
        shift: impl Fn(V, usize) -> V + Copy,
    ) {
        let mut whole_strip_open = open.0[order(0)];
        for index in 1..N {
            let word = order(index);
            self.0[word] = self.0[word] | self.0[order(index - 1)] & open.0[word];
            whole_strip_open = whole_strip_open & open.0[word];
        }
        if V::COUNT > 1 {
            let leaving = spread(self.0[order(N - 1)], whole_strip_open, V::COUNT, shift);
            let mut entering = shift(leaving, 1);
            for index in 0..N {
                let word = order(index);
                entering = entering & open.0[word];
                self.0[word] = self.0[word] | entering;
            }
        }
    }
}

/// Spreads `bits` over `open` places in doubling strides: a Kogge-Stone fill of `length` places.
#[inline(always)]
fn spread<V: Vector>(mut bits: V, mut open: V, length: usize, shift: impl Fn(V, usize) -> V) -> V {
    for doubling in 0..length.ilog2() {
        bits = bits | shift(bits, 1 << doubling) & open;
        open = open & shift(open, 1 << doubling);
    }
    bits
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
