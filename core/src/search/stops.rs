//! The squares on which a throw can end, on a board that has no route within the limit.
//!
//! A square is listed only once real throws have reached it. The search deepens one throw at a time, so
//! if it is stopped, the squares that are missing are those that take the most throws.
//!
//! It turns back from a position if even the easier game of the layers finds no new stop from there.
//! That loses nothing, because every real throw is a throw of that game too.

use super::Task;
use super::blocks::ahead;
use super::deepen::Search;
use super::memo::{LOOKUP_WORK, Memo, Position};
use super::meter::{Meter, Stopped};
use super::{squares::Squares, vector::Vector};
use crate::{Board, Direction, Square, Stops, ThrowLimit};

/// The memo has room for this many positions, which take 2 MB.
const MEMO_POSITIONS: usize = 14_000;

pub(super) struct FindStops<'a, 'stop> {
    pub(super) board: &'a Board,
    pub(super) limit: ThrowLimit,
    pub(super) meter: &'a mut Meter<'stop>,
}

impl Task for FindStops<'_, '_> {
    type Output = Stops;

    fn run<V: Vector, const N: usize>(self) -> Stops {
        let Self { board, limit, meter } = self;
        Search::<V, N>::start(
            board,
            meter,
            #[inline(always)]
            |search| {
                let mut found = Squares::none();
                let ending = search.find_stops(board.start(), limit.get() as usize, &mut found);
                let squares = board.squares().filter(|&square| found.contains(square)).collect();
                Stops::new(squares, ending.is_err())
            },
        )
    }
}

impl<V: Vector, const N: usize> Search<'_, '_, V, N> {
    fn find_stops(&mut self, start: Square, limit: usize, found: &mut Squares<V, N>) -> Result<(), Stopped> {
        for depth in 1..=limit {
            if !self.may_find_more(start, limit, found)? {
                break;
            }
            self.add_stops(start, depth, found, &mut Memo::new(MEMO_POSITIONS))?;
        }
        Ok(())
    }

    /// Adds the stops of the next `throws` throws to `found`.
    fn add_stops(
        &mut self,
        stone: Square,
        throws: usize,
        found: &mut Squares<V, N>,
        visited: &mut Memo<()>,
    ) -> Result<(), Stopped> {
        self.count_node()?;
        if throws == 0 || !self.may_find_more(stone, throws, found)? {
            return Ok(());
        }
        if throws > 2 {
            self.meter.spend(LOOKUP_WORK)?;
            if visited.insert(Position::new(stone, self.broken), ()).is_some() {
                return Ok(());
            }
        }
        for direction in Direction::ALL {
            let stop = self.blocks.stop(stone, direction);
            if stop == stone {
                continue;
            }
            V::enabled(
                #[inline(always)]
                || *found = *found | Squares::only(stop),
            );
            let block = ahead(stop, direction, 1);
            self.blocks.toggle(block);
            self.broken.push(block);
            self.add_stops(stop, throws - 1, found, visited)?;
            self.broken.pop();
            self.blocks.toggle(block);
        }
        Ok(())
    }

    /// It is a function of its own, so that its large frame is not part of every level of the recursion.
    #[inline(never)]
    fn may_find_more(
        &mut self,
        stone: Square,
        throws: usize,
        found: &Squares<V, N>,
    ) -> Result<bool, Stopped> {
        let first_new_stop = V::enabled(
            #[inline(always)]
            || self.layers.throws_to_leave(self.blocks, stone, throws, *found),
        );
        self.meter.spend(self.layer_work * first_new_stop.unwrap_or(throws))?;
        Ok(first_new_stop.is_some())
    }
}
