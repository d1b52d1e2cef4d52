//! The machine word that the layer passes work on: one row of a board in each lane.

use std::ops::{BitAnd, BitOr, BitXor};

/// Some rows of a board, side by side. Bit `c` of a lane is column `c`.
pub(super) trait Vector:
    'static + Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
    /// The number of lanes: 1, 2, 4, 8, 12 or 16.
    const COUNT: usize;
    /// The columns in a lane: 16, 21, 32 or 64.
    const COLUMNS: usize;

    /// Runs `work` with this type's instructions enabled, in all the code that is inlined into it.
    fn enabled<T>(work: impl FnOnce() -> T) -> T;

    /// Gathers one bit from each of 32 bytes.
    fn bit_of_each(bytes: &[u8; 32], bit: usize) -> u32 {
        u32::from_le_bytes(std::array::from_fn(|eight| {
            let bits = u64::from_le_bytes(bytes.as_chunks().0[eight]) >> bit & 0x0101_0101_0101_0101;
            // The multiplication moves all eight into the top byte.
            (bits.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
        }))
    }

    fn from_fn(row_in_lane: impl Fn(usize) -> u64) -> Self;
    fn lane(&self, lane: usize) -> u64;
    fn is_zero(self) -> bool;

    /// Adds lane to lane, wrapping.
    fn plus(self, other: Self) -> Self;
    /// Moves every bit toward the higher columns.
    fn columns_on(self, columns: usize) -> Self;
    /// Moves every bit toward column 0.
    fn columns_back(self, columns: usize) -> Self;
    /// Moves every lane toward the higher lanes, by a power of two.
    fn lanes_on(self, lanes: usize) -> Self;
    /// Moves every lane toward lane 0, by a power of two.
    fn lanes_back(self, lanes: usize) -> Self;
}

/// The portable path: an integer is a vector of one lane.
macro_rules! single_lane {
    ($word:ty) => {
        impl Vector for $word {
            const COUNT: usize = 1;
            const COLUMNS: usize = Self::BITS as usize;

            fn enabled<T>(work: impl FnOnce() -> T) -> T {
                work()
            }

            fn from_fn(row_in_lane: impl Fn(usize) -> u64) -> Self {
                row_in_lane(0) as Self
            }

            fn lane(&self, _: usize) -> u64 {
                (*self).into()
            }

            fn is_zero(self) -> bool {
                self == 0
            }

            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            fn columns_on(self, columns: usize) -> Self {
                self << columns
            }

            fn columns_back(self, columns: usize) -> Self {
                self >> columns
            }

            fn lanes_on(self, _: usize) -> Self {
                0
            }

            fn lanes_back(self, _: usize) -> Self {
                0
            }
        }
    };
}

single_lane!(u32);
single_lane!(u64);
