//! Random boards from a seed.

use std::ops::RangeInclusive;

use crate::{Board, BoardError};

/// A source of random boards. A seed gives the same boards on every machine and in every release.
#[derive(Clone, Debug)]
pub struct Generator {
    state: u64,
}

impl Generator {
    /// Starts the sequence of `seed`.
    pub fn new(seed: u64) -> Self {
        Self { state: seed }
    }

    /// A board on which each square is a block with the chance `density`, and whose start and goal
    /// are anywhere. It needs a legal size of at least two squares.
    pub fn board(&mut self, width: usize, height: usize, density: f64) -> Result<Board, BoardError> {
        Board::check_size(width, height)?;
        let squares = width * height;
        if squares < 2 {
            return Err(BoardError::NoGoal);
        }
        let start = self.number(0..=squares - 1);
        let goal = (start + self.number(1..=squares - 1)) % squares;
        let cells = (0..squares).map(|index| match index {
            _ if index == start => '2',
            _ if index == goal => '3',
            _ if self.share(0.0..=1.0) < density => '1',
            _ => '0',
        });
        Board::new(width, height, cells.collect::<String>())
    }

    /// A whole number in `range`, or its start if it is empty.
    pub fn number(&mut self, range: RangeInclusive<usize>) -> usize {
        let choices = range.end().saturating_sub(*range.start()) as u128 + 1;
        range.start() + ((u128::from(self.next_bits()) * choices) >> 64) as usize
    }

    /// A real number in `range`.
    pub fn share(&mut self, range: RangeInclusive<f64>) -> f64 {
        let unit = (self.next_bits() >> 11) as f64 / (1u64 << 53) as f64;
        range.start() + unit * (range.end() - range.start())
    }

    /// SplitMix64, written out because random-number crates may change their sequences.
    pub(crate) fn next_bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let bits = (self.state ^ (self.state >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ (bits >> 31)
    }
}
