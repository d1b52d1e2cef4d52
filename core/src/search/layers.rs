//! Layers: for each throw of a route, the squares on which it may stop.
//!
//! They come from an easier game, in which a block that *could* have been broken by now is there
//! or gone, whichever helps. Every real route is a route of that game too, so a stop outside the
//! layers is on no real route, and cutting it never cuts a shortest one.
//!
//! ```text
//! S . . # . #     Throw 1 may stop on `a`, and break the block beside it.
//! . . . . G .     Throw 2 may cross that block and stop on `b`, and throw 3 wins from there.
//!
//! S . a # b #     Going forward finds every such stop.
//! . . . . G .     Going backward from the goal keeps those that finish in the throws left.
//! ```
//!
//! A depth at which the forward pass misses the goal is skipped. If the pass dies out or repeats itself, no depth can
//! work. Inside the search, both passes run again from the real position, which *narrows* the layers.
//!
//! The easier game still knows that a throw breaks only the block beside its stop. Say that throw
//! `t` hits a block as it moves along a row:
//!
//! - throw `t + 1` crosses it only by going straight on;
//! - throw `t + 2` crosses it only along that row, as the stone needs two throws to turn twice and
//!   stand above or below it;
//! - later throws cross it in any direction.

use smallvec::SmallVec;

use super::{blocks::Blocks, squares::Squares, vector::Vector};
use crate::{Board, Direction, Square};

/// Evaluates `$body` for each direction, unrolled so that each copy knows its own.
macro_rules! each_direction {
    (|$direction:ident| $body:expr) => {
        each_direction!($direction, $body, Up, Right, Down, Left)
    };
    ($direction:ident, $body:expr, $($variant:ident),*) => {
        [$({
            let $direction = Direction::$variant;
            $body
        }),*]
    };
}
pub(super) use each_direction;

/// A set of squares for each direction of a throw.
pub(super) type PerDirection<V, const N: usize> = [Squares<V, N>; 4];

/// What a throw may cross: as it moves in a column, and in a row.
type Open<V, const N: usize> = [Squares<V, N>; 2];

fn axis(direction: Direction) -> usize {
    direction as usize % 2
}

/// What the easier game says of the next depth.
pub(super) enum Prospect {
    /// A route of this many throws may exist. Its layers are numbered from 0.
    Possible,
    /// No route has this many throws.
    NotYet,
    /// No route has this many throws or more.
    Never,
}

/// Layers stay off the heap for routes of ordinary length. That makes a stack too large to move, so
/// [`Layers`] borrows its own.
pub(super) type Stack<T> = SmallVec<[T; 32]>;

pub(super) struct Layers<'a, V, const N: usize> {
    area: Squares<V, N>,
    goal: Squares<V, N>,
    /// The forward pass from the start, which all depths share.
    from_start: Forward<V, N>,
    /// Where that pass rested before each of its last two throws.
    rested: [Squares<V, N>; 2],
    /// A stack: the present depth's layers, then those of each narrowing under way.
    stops: &'a mut Stack<PerDirection<V, N>>,
    /// A stack: that pass's open squares for each throw, then those of the narrowing under way.
    open: &'a mut Stack<Open<V, N>>,
}

/// The work of one throw from a whole set of squares, in the meter's units.
#[inline(always)]
pub(super) fn layer_work(board: &Board) -> usize {
    board.height().div_ceil(8) * board.width().div_ceil(32) * 2
}

impl<'a, V: Vector, const N: usize> Layers<'a, V, N> {
    #[inline(always)]
    pub(super) fn new(
        board: &Board,
        blocks: &Blocks,
        stops: &'a mut Stack<PerDirection<V, N>>,
        open: &'a mut Stack<Open<V, N>>,
    ) -> Self {
        let full_row = u64::MAX >> (64 - board.width());
        let area = Squares::from_rows(|row| if row < board.height() { full_row } else { 0 });
        Self {
            area,
            goal: Squares::only(board.goal()),
            from_start: Forward::new(board.start(), area, blocks),
            rested: [Squares::none(); 2],
            stops,
            open,
        }
    }

    /// Moves on to routes one throw longer than at the last call.
    #[inline(always)]
    pub(super) fn deepen(&mut self) -> Prospect {
        let forward = &mut self.from_start;
        self.open.push(forward.open);
        self.rested = [self.rested[1], forward.resting];
        let crossed = forward.crossed();
        let backed = each_direction!(|to| forward.backed(to));
        forward.advance(&each_direction!(|to| crossed[to as usize] & backed[to as usize]));
        if !(union(&crossed) & self.goal).is_empty() {
            // The search meets only stops that the forward pass found, so those need no keeping.
            self.stops.clear();
            for _ in 1..self.open.len() {
                self.stops.push(backed);
            }
            self.backward(0, 0);
            Prospect::Possible
        } else if forward.resting.is_empty() || self.goes_in_circles() {
            Prospect::Never
        } else {
            Prospect::NotYet
        }
    }

    /// Whether the forward pass repeats itself every two throws, without meeting the goal: it rests
    /// nowhere new, and has broken nothing new since. From then on it can only repeat what it has done.
    ///
    /// ```text
    /// # a . S . b #     The easier game never runs out of throws here: its stone goes from `a` to
    /// . . . . G . .     `b` and back for ever, and hits blocks that it has already broken.
    /// ```
    #[inline(always)]
    fn goes_in_circles(&self) -> bool {
        let (forward, [.., open_then, _]) = (&self.from_start, &self.open[..]) else { return false };
        let open_soon = forward.open[0] | forward.open[1] | union(&forward.just_hit);
        open_soon.is_within(open_then[0] & open_then[1])
            && forward.resting.is_within(self.rested[0])
            && (union(&forward.crossed()) & self.goal).is_empty()
    }

    /// Works out the last `throws` throws afresh from the real position, within the layers from
    /// `outer` on. Gives the first of the new layers, unless they show that no route is left.
    #[inline(always)]
    pub(super) fn narrow(
        &mut self,
        blocks: &Blocks,
        stone: Square,
        throws: usize,
        outer: usize,
    ) -> Option<usize> {
        let (first_stops, first_open) = (self.stops.len(), self.open.len());
        let mut forward = Forward::new(stone, self.area, blocks);
        let mut layer = outer;
        let wins = loop {
            self.open.push(forward.open);
            let crossed = forward.crossed();
            if layer == outer + throws - 1 {
                break !(union(&crossed) & self.goal).is_empty();
            }
            let allowed = &self.stops[layer];
            let stops =
                each_direction!(|to| crossed[to as usize] & forward.backed(to) & allowed[to as usize]);
            forward.advance(&stops);
            if forward.resting.is_empty() {
                break false;
            }
            self.stops.push(stops);
            layer += 1;
        };
        if wins {
            self.backward(first_stops, first_open);
        }
        self.open.truncate(first_open);
        wins.then_some(first_stops)
    }

    /// The fewest throws from a real position, up to `throws`, with which the easier game stops outside `squares`.
    #[inline(always)]
    pub(super) fn throws_to_leave(
        &self,
        blocks: &Blocks,
        stone: Square,
        throws: usize,
        squares: Squares<V, N>,
    ) -> Option<usize> {
        let mut forward = Forward::new(stone, self.area, blocks);
        for throw in 1..=throws {
            let crossed = forward.crossed();
            forward.advance(&each_direction!(|to| crossed[to as usize] & forward.backed(to)));
            if !forward.resting.is_within(squares) {
                return Some(throw);
            }
            if forward.resting.is_empty() {
                break;
            }
        }
        None
    }

    /// Keeps only stops that lead to the goal, in the layers from these heights to the stacks' tops.
    /// A stop is kept if a throw from it can end on a kept stop of the next layer, which holds for
    /// every stop of a real route.
    ///
    /// ```text
    /// # a . S . b #     With two throws, the first may stop on `a` or on `b`. Sliding back from
    /// . . . . . G .     the goal meets only `b`, so `a` is dropped.
    /// ```
    #[inline(always)]
    fn backward(&mut self, first_stops: usize, first_open: usize) {
        let mut ends = [self.goal; 4];
        for (stops, open) in self.stops[first_stops..].iter_mut().zip(&self.open[first_open + 1..]).rev() {
            let origins = each_direction!(|to| {
                let open = open[axis(to)];
                (ends[to as usize] & open).slide(to.opposite(), open).step(to.opposite())
            });
            let any_origin = union(&origins);
            ends = each_direction!(|to| {
                let straight_on = (ends[to as usize] | origins[to as usize]).step(to.opposite());
                stops[to as usize] & (any_origin | straight_on)
            });
            *stops = ends;
        }
    }

    #[inline(always)]
    pub(super) fn allows(&self, layer: usize, direction: Direction, stop: Square) -> bool {
        self.stops[layer][direction as usize].contains(stop)
    }

    /// Whether the route's throw number `throw`, from 0, may cross `square` after its first step.
    pub(super) fn is_open(&self, throw: usize, direction: Direction, square: Square) -> bool {
        self.open[throw][axis(direction)].contains(square)
    }

    /// The squares of the untouched board that have no block, and those that have one.
    #[inline(always)]
    pub(super) fn ice_and_blocks(&self) -> (Squares<V, N>, Squares<V, N>) {
        (self.area ^ self.from_start.blocks, self.from_start.blocks)
    }

    /// The memory that the stacks hold.
    pub(super) fn bytes(&self) -> usize {
        self.stops.capacity() * size_of::<PerDirection<V, N>>()
            + self.open.capacity() * size_of::<Open<V, N>>()
    }

    pub(super) fn len(&self) -> usize {
        self.stops.len()
    }

    /// Forgets the narrowings made since the stack was `len` high.
    pub(super) fn truncate(&mut self, len: usize) {
        self.stops.truncate(len);
    }
}

/// The easier game between two throws.
struct Forward<V, const N: usize> {
    blocks: Squares<V, N>,
    resting: Squares<V, N>,
    just_hit: PerDirection<V, N>,
    open: Open<V, N>,
}

impl<V: Vector, const N: usize> Forward<V, N> {
    #[inline(always)]
    fn new(stone: Square, area: Squares<V, N>, blocks: &Blocks) -> Self {
        let blocks = Squares::from_rows(|row| blocks.row(row));
        Self {
            blocks,
            resting: Squares::only(stone),
            just_hit: [Squares::none(); 4],
            open: [area ^ blocks; 2],
        }
    }

    /// The squares that the next throw may enter.
    #[inline(always)]
    fn crossed(&self) -> PerDirection<V, N> {
        each_direction!(|to| {
            let open = self.open[axis(to)];
            (self.resting.step(to) & open | self.just_hit[to as usize]).slide(to, open)
        })
    }

    /// The squares with a block next in `direction`.
    #[inline(always)]
    fn backed(&self, direction: Direction) -> Squares<V, N> {
        self.blocks.step(direction.opposite())
    }

    #[inline(always)]
    fn advance(&mut self, stops: &PerDirection<V, N>) {
        let [up, right, down, left] = self.just_hit;
        let open_both_ways = self.open[0] | self.open[1];
        self.open = [open_both_ways | up | down, open_both_ways | right | left];
        self.just_hit = each_direction!(|to| stops[to as usize].step(to));
        self.resting = union(stops);
    }
}

#[inline(always)]
pub(super) fn union<V: Vector, const N: usize>(sets: &PerDirection<V, N>) -> Squares<V, N> {
    sets[0] | sets[1] | sets[2] | sets[3]
}
