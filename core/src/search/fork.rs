//! One step of a depth-first search: the throws from a position that the layers allow.

use super::blocks::ahead;
use super::deepen::Search;
use super::layers::each_direction;
use super::meter::Stopped;
use super::vector::Vector;
use crate::{Direction, Square};

/// With no more throws left than this, trying them all is cheaper than narrowing the layers.
const NARROW_ABOVE: usize = 5;

/// The work of visiting one position, in the meter's units.
const NODE_WORK: usize = 4;

pub(super) struct Fork {
    stone: Square,
    /// Where each throw stops. That is the stone's own square if it is blocked or leaves the board.
    stops: [Square; 4],
    /// One bit for each direction that is still to be tried.
    choices: u32,
    /// The layer of these throws.
    layer: usize,
    /// The height of the layers' stack before any narrowing here.
    outer_layers: usize,
}

impl Fork {
    pub(super) fn legal_throws(&self) -> usize {
        self.stops.iter().filter(|&&stop| stop != self.stone).count()
    }

    #[inline(always)]
    pub(super) fn next_choice(&mut self) -> Option<Direction> {
        let direction = *Direction::ALL.get(self.choices.trailing_zeros() as usize)?;
        self.choices &= self.choices - 1;
        Some(direction)
    }
}

impl<V: Vector, const N: usize> Search<'_, '_, V, N> {
    #[inline(always)]
    pub(super) fn count_node(&mut self) -> Result<(), Stopped> {
        self.nodes += 1;
        self.meter.spend(NODE_WORK)
    }

    #[inline(always)]
    pub(super) fn winning_throw(&self, stone: Square) -> Option<Direction> {
        self.blocks.winning_throw(stone, self.goal)
    }

    #[inline(always)]
    pub(super) fn fork(&self, stone: Square, layer: usize) -> Fork {
        let stops = each_direction!(|to| self.blocks.stop(stone, to));
        let choices = self.choices(stone, &stops, layer);
        Fork { stone, stops, choices, layer, outer_layers: self.layers.len() }
    }

    /// The layers are fresh before the first throw, and grow stale with each block that is broken.
    #[inline(always)]
    pub(super) fn is_worth_narrowing(&self, fork: &Fork, throws: usize) -> bool {
        throws > NARROW_ABOVE && !self.broken.is_empty() && fork.choices.count_ones() > 1
    }

    /// Works out the layers afresh from the fork's position, and drops the choices that they rule out.
    /// It is a function of its own, so that its large frame is not part of every level of the recursion.
    #[inline(never)]
    pub(super) fn narrow(&mut self, fork: &mut Fork, throws: usize) -> Result<(), Stopped> {
        V::enabled(
            #[inline(always)]
            || {
                let narrowed = self.layers.narrow(self.blocks, fork.stone, throws, fork.layer);
                fork.choices = narrowed.map_or(0, |layer| self.choices(fork.stone, &fork.stops, layer));
                fork.layer = narrowed.unwrap_or(fork.layer);
                self.meter.spend(2 * self.layer_work * (self.layers.len() - fork.outer_layers))
            },
        )
    }

    /// Makes a throw, runs `go_on` with its stop and the next layer, and takes the throw back.
    #[inline(always)]
    pub(super) fn after_throw<T>(
        &mut self,
        fork: &Fork,
        direction: Direction,
        go_on: impl FnOnce(&mut Self, Square, usize) -> T,
    ) -> T {
        let stop = fork.stops[direction as usize];
        let block = ahead(stop, direction, 1);
        self.blocks.toggle(block);
        self.broken.push(block);
        let result = go_on(self, stop, fork.layer + 1);
        self.broken.pop();
        self.blocks.toggle(block);
        result
    }

    /// Forgets the fork's narrowing.
    #[inline(always)]
    pub(super) fn leave(&mut self, fork: &Fork) {
        self.layers.truncate(fork.outer_layers);
    }

    /// One bit for each direction whose throw is legal and stops where `layer` allows.
    #[inline(always)]
    fn choices(&self, stone: Square, stops: &[Square; 4], layer: usize) -> u32 {
        let [up, right, down, left] = each_direction!(|to| {
            let stop = stops[to as usize];
            u32::from((stop != stone) & self.layers.allows(layer, to, stop)) << to as u32
        });
        up | right | down | left
    }
}
