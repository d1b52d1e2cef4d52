//! Adds up all the shortest routes of a board, to count them or to rate the board.
//!
//! The layers keep every shortest route, so this tries the same throws as the search. The diagram and
//! the sweep cannot add up, so on a hard board it can run out of time although the search did not.

use super::Task;
use super::deepen::Search;
use super::layers::Prospect;
use super::memo::{LOOKUP_WORK, Memo, Position};
use super::meter::{Meter, Stopped};
use super::vector::Vector;
use crate::{Board, Square, ThrowLimit};

/// The memo joins in after this much work, which ordinary boards never need.
const MEMO_AFTER: u64 = 1 << 12;

/// The memo is the only helper here, so it has room for this many positions, which take 5 MB.
const MEMO_POSITIONS: usize = 28_000;

/// The shortest routes from one position.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    /// Their number, which can outgrow any integer. It is exact up to 2^53.
    pub(crate) routes: f64,
    /// The chance that a guessing player takes one of them.
    chance: f64,
}

impl Tally {
    /// The difficulty in bits. `libm` gives the same number on every machine, which `f64::log2` may not.
    pub(crate) fn difficulty(self) -> f64 {
        libm::log2(1.0 / self.chance).max(0.0)
    }
}

/// Tallies the routes of the fewest `throws`, but stops once it has found `enough`.
pub(super) struct AddUp<'a, 'stop> {
    pub(super) board: &'a Board,
    pub(super) throws: ThrowLimit,
    pub(super) enough: f64,
    pub(super) meter: &'a mut Meter<'stop>,
}

impl Task for AddUp<'_, '_> {
    type Output = Result<Tally, Stopped>;

    fn run<V: Vector, const N: usize>(self) -> Self::Output {
        let throws = self.throws.get() as usize;
        Search::<V, N>::start(
            self.board,
            self.meter,
            #[inline(always)]
            |search| {
                for _ in 1..throws {
                    search.layers.deepen();
                }
                let Prospect::Possible = search.layers.deepen() else { return Ok(Tally::default()) };
                search.add_up(self.board.start(), throws, 0, self.enough, &mut Memo::new(MEMO_POSITIONS))
            },
        )
    }
}

impl<V: Vector, const N: usize> Search<'_, '_, V, N> {
    fn add_up(
        &mut self,
        stone: Square,
        throws: usize,
        layer: usize,
        enough: f64,
        memo: &mut Memo<Tally>,
    ) -> Result<Tally, Stopped> {
        self.count_node()?;
        if throws == 1 {
            return Ok(self
                .winning_throw(stone)
                .map_or(Tally::default(), |_| Tally { routes: 1.0, chance: 1.0 }));
        }
        let mut fork = self.fork(stone, layer);
        let mut position = None;
        if self.is_worth_narrowing(&fork, throws) {
            if self.meter.spent() > MEMO_AFTER {
                self.meter.spend(LOOKUP_WORK)?;
                if let Some(&known) = memo.get(position.insert(Position::new(stone, self.broken))) {
                    return Ok(known);
                }
            }
            self.narrow(&mut fork, throws)?;
        }

        // No throw from here wins at once, or there would be a shorter route. So the player guesses.
        let guesses = fork.legal_throws() as f64;
        let mut tally = Tally::default();
        while tally.routes < enough
            && let Some(direction) = fork.next_choice()
        {
            let rest = self.after_throw(&fork, direction, |search, stop, layer| {
                search.add_up(stop, throws - 1, layer, enough - tally.routes, memo)
            })?;
            tally.routes += rest.routes;
            tally.chance += rest.chance / guesses;
        }
        self.leave(&fork);
        if let Some(position) = position {
            memo.insert(position, tally);
        }
        Ok(tally)
    }
}
