//! The vector kernel: [`Vector`] in AVX2 registers.
//!
//! Every `unsafe` block that calls an intrinsic rests on one fact: [`Avx2`] is private to this
//! file, and only [`Detected::run`] names it, which takes the proof that the processor has the
//! instructions.

#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::ops::{BitAnd, BitOr, BitXor};

use super::{Task, vector::Vector};
use crate::Board;

/// The proof that the processor has AVX2, and the bit instructions that came with it.
pub(super) struct Detected(());

impl Detected {
    pub(super) fn new() -> Option<Self> {
        let supported = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        supported.then_some(Self(()))
    }

    /// Runs `task` with the fewest vectors that hold the board.
    pub(super) fn run<T: Task>(self, board: &Board, task: T) -> T::Output {
        match (board.width(), board.height()) {
            (..=16, ..=16) => task.run::<Avx2<16>, 1>(),
            (..=20, ..=12) => task.run::<Avx2<21>, 1>(),
            (..=20, 17..=24) => task.run::<Avx2<21>, 2>(),
            (..=32, ..=16) => task.run::<Avx2<32>, 2>(),
            (..=32, ..=24) => task.run::<Avx2<32>, 3>(),
            (..=32, ..=32) => task.run::<Avx2<32>, 4>(),
            (_, ..=32) => task.run::<Avx2<64>, 8>(),
            _ => task.run::<Avx2<64>, 16>(),
        }
    }
}

/// 256 bits in lanes of `BITS` each, which is 16, 32 or 64; or 21, for the contest's 20 columns.
///
/// Three lanes of 21 share each 64-bit word: lane `l` is in word `l % 4`. No board has a square in a
/// lane's last bit, so a carry or a slide ends there and never reaches the next lane.
#[derive(Clone, Copy)]
struct Avx2<const BITS: usize>(__m256i);

macro_rules! operator {
    ($operator:ident, $method:ident, $intrinsic:ident) => {
        impl<const BITS: usize> $operator for Avx2<BITS> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: AVX2 was detected.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    };
}

operator!(BitAnd, bitand, _mm256_and_si256);
operator!(BitOr, bitor, _mm256_or_si256);
operator!(BitXor, bitxor, _mm256_xor_si256);

impl<const BITS: usize> Vector for Avx2<BITS> {
    const COUNT: usize = 256 / BITS;
    const COLUMNS: usize = BITS;

    #[inline(always)]
    fn enabled<T>(work: impl FnOnce() -> T) -> T {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn run<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: These five features were detected.
        unsafe { run(work) }
    }

    #[inline(always)]
    fn bit_of_each(bytes: &[u8; 32], bit: usize) -> u32 {
        let on_top = Self(bytemuck::cast(*bytes)).columns_on(7 - bit);
        // SAFETY: AVX2 was detected.
        unsafe { _mm256_movemask_epi8(on_top.0) as u32 }
    }

    #[inline(always)]
    fn from_fn(row_in_lane: impl Fn(usize) -> u64) -> Self {
        Self(match BITS {
            16 => bytemuck::cast::<[u16; 16], _>(array(|lane| row_in_lane(lane) as u16)),
            21 => bytemuck::cast::<[u64; 4], _>(array(|word| {
                row_in_lane(word) | row_in_lane(word + 4) << 21 | row_in_lane(word + 8) << 42
            })),
            32 => bytemuck::cast::<[u32; 8], _>(array(|lane| row_in_lane(lane) as u32)),
            _ => bytemuck::cast::<[u64; 4], _>(array(row_in_lane)),
        })
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> u64 {
        match BITS {
            16 => bytemuck::cast_ref::<_, [u16; 16]>(&self.0)[lane % 16].into(),
            21 => bytemuck::cast_ref::<_, [u64; 4]>(&self.0)[lane % 4] >> (21 * (lane / 4)),
            32 => bytemuck::cast_ref::<_, [u32; 8]>(&self.0)[lane % 8].into(),
            _ => bytemuck::cast_ref::<_, [u64; 4]>(&self.0)[lane % 4],
        }
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        // SAFETY: AVX2 was detected.
        unsafe { _mm256_testz_si256(self.0, self.0) == 1 }
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        // SAFETY: AVX2 was detected.
        Self(unsafe {
            match BITS {
                16 => _mm256_add_epi16(self.0, other.0),
                32 => _mm256_add_epi32(self.0, other.0),
                _ => _mm256_add_epi64(self.0, other.0),
            }
        })
    }

    #[inline(always)]
    fn columns_on(self, columns: usize) -> Self {
        // SAFETY: AVX2 was detected.
        Self(unsafe {
            match BITS {
                16 => _mm256_sll_epi16(self.0, _mm_cvtsi32_si128(columns as i32)),
                32 => _mm256_sll_epi32(self.0, _mm_cvtsi32_si128(columns as i32)),
                _ => _mm256_sll_epi64(self.0, _mm_cvtsi32_si128(columns as i32)),
            }
        })
    }

    #[inline(always)]
    fn columns_back(self, columns: usize) -> Self {
        // SAFETY: AVX2 was detected.
        Self(unsafe {
            match BITS {
                16 => _mm256_srl_epi16(self.0, _mm_cvtsi32_si128(columns as i32)),
                32 => _mm256_srl_epi32(self.0, _mm_cvtsi32_si128(columns as i32)),
                _ => _mm256_srl_epi64(self.0, _mm_cvtsi32_si128(columns as i32)),
            }
        })
    }

    #[inline(always)]
    fn lanes_on(self, lanes: usize) -> Self {
        // SAFETY: AVX2 was detected.
        Self(unsafe {
            // AVX2 shifts each half by itself, so what crosses the middle comes from a copy.
            let by_half = _mm256_permute2x128_si256::<0x08>(self.0, self.0);
            match lanes * BITS {
                21 => _mm256_sllv_epi64(
                    _mm256_permute4x64_epi64::<0x93>(self.0),
                    _mm256_set_epi64x(0, 0, 0, 21),
                ),
                42 => _mm256_sllv_epi64(
                    _mm256_permute4x64_epi64::<0x4E>(self.0),
                    _mm256_set_epi64x(0, 0, 21, 21),
                ),
                84 | 168 => self.columns_on(21 * lanes / 4).0,
                16 => _mm256_alignr_epi8::<14>(self.0, by_half),
                32 => _mm256_alignr_epi8::<12>(self.0, by_half),
                64 => _mm256_alignr_epi8::<8>(self.0, by_half),
                _ => by_half,
            }
        })
    }

    #[inline(always)]
    fn lanes_back(self, lanes: usize) -> Self {
        // SAFETY: AVX2 was detected.
        Self(unsafe {
            let by_half = _mm256_permute2x128_si256::<0x81>(self.0, self.0);
            match lanes * BITS {
                21 => _mm256_srlv_epi64(
                    _mm256_permute4x64_epi64::<0x39>(self.0),
                    _mm256_set_epi64x(21, 0, 0, 0),
                ),
                42 => _mm256_srlv_epi64(
                    _mm256_permute4x64_epi64::<0x4E>(self.0),
                    _mm256_set_epi64x(21, 21, 0, 0),
                ),
                84 | 168 => self.columns_back(21 * lanes / 4).0,
                16 => _mm256_alignr_epi8::<2>(by_half, self.0),
                32 => _mm256_alignr_epi8::<4>(by_half, self.0),
                64 => _mm256_alignr_epi8::<8>(by_half, self.0),
                _ => by_half,
            }
        })
    }
}

/// Unlike `std::array::from_fn`, this is always inlined, and so compiled with AVX2.
#[inline(always)]
fn array<T: Copy + Default, const N: usize>(element: impl Fn(usize) -> T) -> [T; N] {
    let mut array = [T::default(); N];
    for (index, slot) in array.iter_mut().enumerate() {
        *slot = element(index);
    }
    array
}
