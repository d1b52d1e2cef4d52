//! The vector kernel for Arm: [`Vector`] in NEON registers.
//!
//! Every `unsafe` block rests on one fact: this file is compiled only for targets that have NEON.

#![allow(unsafe_code)]

use std::arch::aarch64::*;
use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::{cast, cast_ref};

use super::{Task, vector::Vector};
use crate::Board;

/// Runs `task` with the fewest vectors that hold the board.
pub(super) fn run<T: Task>(board: &Board, task: T) -> T::Output {
    match (board.width(), board.height()) {
        (..=16, ..=16) => task.run::<Neon<16>, 2>(),
        (..=32, ..=12) => task.run::<Neon<32>, 3>(),
        (..=32, ..=20) => task.run::<Neon<32>, 5>(),
        (..=32, ..=32) => task.run::<Neon<32>, 8>(),
        (_, ..=32) => task.run::<Neon<64>, 16>(),
        _ => task.run::<Neon<64>, 32>(),
    }
}

/// 128 bits in lanes of `BITS` each, which is 16, 32 or 64.
#[derive(Clone, Copy)]
struct Neon<const BITS: usize>(uint8x16_t);

macro_rules! operator {
    ($operator:ident, $method:ident, $intrinsic:ident) => {
        impl<const BITS: usize> $operator for Neon<BITS> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: The target has NEON.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    };
}

operator!(BitAnd, bitand, vandq_u8);
operator!(BitOr, bitor, vorrq_u8);
operator!(BitXor, bitxor, veorq_u8);

impl<const BITS: usize> Neon<BITS> {
    /// Toward the higher columns, or toward column 0 if `columns` is negative.
    #[inline(always)]
    fn shifted(self, columns: i16) -> Self {
        // SAFETY: The target has NEON.
        Self(unsafe {
            match BITS {
                16 => cast(vshlq_u16(cast(self.0), vdupq_n_s16(columns))),
                32 => cast(vshlq_u32(cast(self.0), vdupq_n_s32(columns.into()))),
                _ => cast(vshlq_u64(cast(self.0), vdupq_n_s64(columns.into()))),
            }
        })
    }
}

impl<const BITS: usize> Vector for Neon<BITS> {
    const COUNT: usize = 128 / BITS;
    const COLUMNS: usize = BITS;

    #[inline(always)]
    fn enabled<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(always)]
    fn from_fn(row_in_lane: impl Fn(usize) -> u64) -> Self {
        Self(match BITS {
            16 => cast::<[u16; 8], _>(std::array::from_fn(|lane| row_in_lane(lane) as u16)),
            32 => cast::<[u32; 4], _>(std::array::from_fn(|lane| row_in_lane(lane) as u32)),
            _ => cast::<[u64; 2], _>(std::array::from_fn(row_in_lane)),
        })
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> u64 {
        match BITS {
            16 => cast_ref::<_, [u16; 8]>(&self.0)[lane % 8].into(),
            32 => cast_ref::<_, [u32; 4]>(&self.0)[lane % 4].into(),
            _ => cast_ref::<_, [u64; 2]>(&self.0)[lane % 2],
        }
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        // SAFETY: The target has NEON.
        unsafe { vmaxvq_u32(cast(self.0)) == 0 }
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        // SAFETY: The target has NEON.
        Self(unsafe {
            match BITS {
                16 => cast(vaddq_u16(cast(self.0), cast(other.0))),
                32 => cast(vaddq_u32(cast(self.0), cast(other.0))),
                _ => cast(vaddq_u64(cast(self.0), cast(other.0))),
            }
        })
    }

    #[inline(always)]
    fn columns_on(self, columns: usize) -> Self {
        self.shifted(columns as i16)
    }

    #[inline(always)]
    fn columns_back(self, columns: usize) -> Self {
        self.shifted(-(columns as i16))
    }

    #[inline(always)]
    fn lanes_on(self, lanes: usize) -> Self {
        // SAFETY: The target has NEON.
        Self(unsafe {
            match lanes * BITS {
                16 => vextq_u8::<14>(vdupq_n_u8(0), self.0),
                32 => vextq_u8::<12>(vdupq_n_u8(0), self.0),
                _ => vextq_u8::<8>(vdupq_n_u8(0), self.0),
            }
        })
    }

    #[inline(always)]
    fn lanes_back(self, lanes: usize) -> Self {
        // SAFETY: The target has NEON.
        Self(unsafe {
            match lanes * BITS {
                16 => vextq_u8::<2>(self.0, vdupq_n_u8(0)),
                32 => vextq_u8::<4>(self.0, vdupq_n_u8(0)),
                _ => vextq_u8::<8>(self.0, vdupq_n_u8(0)),
            }
        })
    }
}
