//! Depth-first search with backtracking, deepened one throw at a time, so that the first route
//! found is a shortest one.

use super::Task;
use super::blocks::Blocks;
use super::helpers::{Finding, Helpers, Purpose};
use super::layers::{Layers, Prospect, Stack, layer_work};
use super::meter::{Meter, Stopped};
use super::vector::Vector;
use crate::{Board, Direction, Outcome, Solution, Square, ThrowLimit};

/// The work for each square and throw that a depth may take before the helpers join in.
const HEAD_START: u64 = 8;

/// Tracking joins in after this much work. Most boards are decided for less than it takes to set it up.
const TRACKING_STARTS_AFTER: u64 = 500;

/// Finds a shortest route within the limit.
pub(super) struct Solve<'a, 'stop> {
    pub(super) board: &'a Board,
    pub(super) limit: ThrowLimit,
    pub(super) purpose: Purpose,
    pub(super) meter: &'a mut Meter<'stop>,
}

impl Task for Solve<'_, '_> {
    type Output = Solution;

    fn run<V: Vector, const N: usize>(self) -> Solution {
        Search::<V, N>::start(
            self.board,
            self.meter,
            #[inline(always)]
            |search| {
                search.purpose = self.purpose;
                Solution::new(search.deepen(self.limit.get()), search.nodes)
            },
        )
    }
}

/// Why the search of one depth ended before it had tried everything. It travels as an `Err`, a win
/// included, because each of these must unwind the whole recursion, which is what `?` does.
enum Exit {
    /// The search found a route, which grows from its last throw back as the stack unwinds.
    Won(Vec<Direction>),
    /// The diagram found a route, or showed that this depth has none.
    DepthSettled(Option<Vec<Direction>>),
    /// The sweep found a shortest route, however long, or showed that no depth has one.
    BoardSettled(Option<Vec<Direction>>),
    Stopped,
}

impl From<Stopped> for Exit {
    fn from(_: Stopped) -> Self {
        Self::Stopped
    }
}

pub(super) struct Search<'a, 'stop, V, const N: usize> {
    board: &'a Board,
    pub(super) goal: Square,
    pub(super) blocks: &'a mut Blocks,
    /// The blocks that the throws so far have broken.
    pub(super) broken: &'a mut Stack<Square>,
    pub(super) layers: Layers<'a, V, N>,
    /// The work of one layer of one pass.
    pub(super) layer_work: usize,
    pub(super) meter: &'a mut Meter<'stop>,
    pub(super) nodes: u64,
    depth: usize,
    purpose: Purpose,
    helpers: Option<Box<Helpers<'a, V, N>>>,
    /// The meter's reading at which the helpers have their next turn.
    helpers_due: u64,
}

impl<V: Vector, const N: usize> Search<'_, '_, V, N> {
    /// Sets up a search, which borrows its large parts from this frame, and lends it to `work`.
    #[inline(always)]
    pub(super) fn start<T>(board: &Board, meter: &mut Meter, work: impl FnOnce(&mut Search<V, N>) -> T) -> T {
        V::enabled(
            #[inline(always)]
            || {
                let mut stops = Stack::new();
                let mut open = Stack::new();
                let mut broken = Stack::new();
                let mut blocks = Blocks::NONE;
                blocks.place::<V>(board);
                work(&mut Search {
                    board,
                    goal: board.goal(),
                    layers: Layers::new(board, &blocks, &mut stops, &mut open),
                    blocks: &mut blocks,
                    broken: &mut broken,
                    layer_work: layer_work(board),
                    meter,
                    nodes: 0,
                    depth: 0,
                    purpose: Purpose::Answer,
                    helpers: None,
                    helpers_due: u64::MAX,
                })
            },
        )
    }

    #[inline(always)]
    fn deepen(&mut self, limit: u32) -> Outcome {
        let no_route = |proven_unreachable| Outcome::NoRoute { lower_bound: limit + 1, proven_unreachable };
        for depth in 1..=limit {
            match self.layers.deepen() {
                Prospect::Possible => {}
                Prospect::NotYet => continue,
                Prospect::Never => return no_route(true),
            }
            match self.is_proven_dead(depth) {
                Ok(false) => {}
                Ok(true) => return no_route(true),
                Err(Stopped) => return Outcome::Undecided { lower_bound: depth },
            }
            self.depth = depth as usize;
            if let Some(helpers) = &mut self.helpers {
                helpers.start_depth();
            }
            self.helpers_due =
                self.meter.spent() + HEAD_START * (self.board.cells().len() * self.depth) as u64;
            let backward_pass = self.meter.spend(self.layer_work * self.depth).map_err(Exit::from);
            match backward_pass.and_then(|()| self.visit(self.board.start(), self.depth, 0)) {
                Ok(()) | Err(Exit::DepthSettled(None)) => {}
                Err(Exit::Won(mut route)) => {
                    route.reverse();
                    return Outcome::Solved(route);
                }
                Err(Exit::DepthSettled(Some(route)) | Exit::BoardSettled(Some(route))) => {
                    return if route.len() <= limit as usize {
                        Outcome::Solved(route)
                    } else {
                        no_route(false)
                    };
                }
                Err(Exit::BoardSettled(None)) => return no_route(true),
                Err(Exit::Stopped) => return Outcome::Undecided { lower_bound: depth },
            }
        }
        no_route(self.no_limit_would_help(limit))
    }

    /// Gives tracking its turn before a depth is searched. It stays out of the first ten depths, which
    /// are so quick that a proof would save nothing.
    #[inline(always)]
    fn is_proven_dead(&mut self, depth: u32) -> Result<bool, Stopped> {
        if depth <= ThrowLimit::default().get()
            || self.purpose != Purpose::Answer
            || self.meter.spent() <= TRACKING_STARTS_AFTER
        {
            return Ok(false);
        }
        let helpers =
            self.helpers.get_or_insert_with(|| Helpers::new(self.board, &self.layers, self.purpose));
        helpers.track(self.meter)
    }

    /// For a board with no route within `limit`. Every throw but the last breaks a block, so a board
    /// with fewer blocks has no longer route either. A caller who has tried the highest limit can
    /// only want to know whether any would do, so then the helpers get a last try.
    #[inline(always)]
    fn no_limit_would_help(&mut self, limit: u32) -> bool {
        let blocks: u32 = (0..self.board.height()).map(|row| self.blocks.row(row).count_ones()).sum();
        blocks < limit
            || limit == ThrowLimit::MAX.get()
                && self
                    .helpers
                    .get_or_insert_with(|| Helpers::new(self.board, &self.layers, self.purpose))
                    .prove_at_last(self.meter)
    }

    /// Tries every way to win in exactly `throws` more throws, the next of which has `layer`.
    ///
    /// Only the last throw looks for the goal: an earlier win would be a shorter route, and every
    /// smaller depth has been searched.
    fn visit(&mut self, stone: Square, throws: usize, layer: usize) -> Result<(), Exit> {
        V::enabled(
            #[inline(always)]
            || {
                self.count_node()?;
                if throws == 1 {
                    let Some(last) = self.winning_throw(stone) else { return Ok(()) };
                    return Err(Exit::Won(route_ending_in(last, self.depth)));
                }
                if self.meter.spent() >= self.helpers_due {
                    self.let_helpers_work()?;
                }

                let mut fork = self.fork(stone, layer);
                if self.is_worth_narrowing(&fork, throws) {
                    if let Some(helpers) = &mut self.helpers
                        && helpers.is_repeat(stone, self.broken, self.meter)?
                    {
                        return Ok(());
                    }
                    self.narrow(&mut fork, throws)?;
                }
                while let Some(direction) = fork.next_choice() {
                    let mut searched = self.after_throw(&fork, direction, |search, stop, layer| {
                        search.visit(stop, throws - 1, layer)
                    });
                    if let Err(Exit::Won(route)) = &mut searched {
                        route.push(direction);
                    }
                    searched?;
                }
                self.leave(&fork);
                Ok(())
            },
        )
    }

    #[cold]
    #[inline(never)]
    fn let_helpers_work(&mut self) -> Result<(), Exit> {
        let helpers =
            self.helpers.get_or_insert_with(|| Helpers::new(self.board, &self.layers, self.purpose));
        match helpers.take_turn(&self.layers, self.depth, self.meter)? {
            Finding::Nothing { due } => self.helpers_due = due,
            Finding::Depth(route) => return Err(Exit::DepthSettled(route)),
            Finding::Board(route) => return Err(Exit::BoardSettled(route)),
        }
        Ok(())
    }
}

fn route_ending_in(last: Direction, throws: usize) -> Vec<Direction> {
    let mut route = Vec::with_capacity(throws);
    route.push(last);
    route
}
