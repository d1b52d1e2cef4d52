//! Depth-first search with backtracking, deepened one throw at a time, so that the first route
//! found is a shortest one.

use super::Task;
use super::blocks::Blocks;
use super::helpers::{Depth, Finding, Helpers, Stage};
use super::layers::{Layers, Prospect, Stack, layer_work};
use super::memo::{LOOKUP_WORK, Memo, Position};
use super::meter::{Meter, Stopped};
use super::vector::Vector;
use crate::{Board, Direction, Outcome, Solution, Square, ThrowLimit};

/// The helpers stay out of this many depths, which are so quick that they would save nothing.
const DEPTHS_WITHOUT_HELP: usize = 10;

/// The memo has room for this many positions, which take 1 MB. Most repeats come soon.
const MEMO_POSITIONS: usize = 7000;

/// Between two turns of the helpers, the search does this part of all the work so far, up to a limit.
const TURN_DIVISOR: u64 = 8;
const MAX_TURN: u64 = 1 << 14;

/// Finds a shortest route within the limit.
pub(super) struct Solve<'a, 'stop> {
    pub(super) board: &'a Board,
    pub(super) limit: ThrowLimit,
    pub(super) schedule: &'static [Stage],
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
                search.schedule = self.schedule;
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
    /// A helper got there first.
    Settled(Finding),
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
    schedule: &'static [Stage],
    helpers: Option<Helpers<'a, V, N>>,
    /// The meter's reading at which the helpers have their next turn.
    helpers_due: u64,
    /// The positions that the search has entered at this depth, once the schedule asks for a memo.
    visited: Option<Memo<()>>,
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
                    schedule: &[],
                    helpers: None,
                    helpers_due: u64::MAX,
                    visited: None,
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
            self.depth = depth as usize;
            if self.depth > DEPTHS_WITHOUT_HELP {
                self.start_helped_depth();
            }
            let backward_pass = self.meter.spend(self.layer_work * self.depth).map_err(Exit::from);
            match backward_pass.and_then(|()| self.visit(self.board.start(), self.depth, 0)) {
                Ok(()) | Err(Exit::Settled(Finding::NoRouteAtDepth)) => {}
                Err(Exit::Won(mut route)) => {
                    route.reverse();
                    return Outcome::Solved(route);
                }
                Err(Exit::Settled(Finding::Route(route))) if route.len() > limit as usize => {
                    return no_route(false);
                }
                Err(Exit::Settled(Finding::Route(route))) => return Outcome::Solved(route),
                Err(Exit::Settled(Finding::Dead)) => return no_route(true),
                Err(Exit::Stopped) => return Outcome::Undecided { lower_bound: depth },
            }
        }
        no_route(self.no_limit_would_help(limit))
    }

    #[inline(never)]
    fn start_helped_depth(&mut self) {
        self.helpers_due = self.schedule.first().map_or(u64::MAX, |stage| stage.from);
        self.visited = None;
        if let Some(helpers) = &mut self.helpers {
            helpers.end_depth();
        }
    }

    /// For a board with no route within `limit`. Every throw but the last breaks a block, so a board
    /// with fewer blocks has no longer route either. A caller who has tried the highest limit can
    /// only want to know whether any would do, so then the helpers get a last try.
    #[inline(always)]
    fn no_limit_would_help(&mut self, limit: u32) -> bool {
        let blocks: u32 = (0..self.board.height()).map(|row| self.blocks.row(row).count_ones()).sum();
        if blocks < limit || limit < ThrowLimit::MAX.get() || self.schedule.is_empty() {
            return blocks < limit;
        }
        let helpers = self.helpers.get_or_insert_with(|| Helpers::new(self.board, &self.layers));
        helpers
            .prove_at_last(&Depth { board: self.board, layers: &self.layers, throws: self.depth }, self.meter)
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
                    if self.visited.is_some() && self.is_repeat(stone)? {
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

    /// Whether the search has been here before at this depth. It then found no route from here, or it
    /// would have ended.
    #[inline(never)]
    fn is_repeat(&mut self, stone: Square) -> Result<bool, Stopped> {
        self.meter.spend(LOOKUP_WORK)?;
        let position = Position::new(stone, self.broken);
        let is_repeat = self.visited.as_mut().is_some_and(|visited| visited.insert(position, ()).is_some());
        #[cfg(test)]
        if is_repeat {
            super::oracle::note(super::oracle::Event::Repeat);
        }
        Ok(is_repeat)
    }

    #[cold]
    #[inline(never)]
    fn let_helpers_work(&mut self) -> Result<(), Exit> {
        let Some(stage) = self.schedule.iter().rfind(|stage| stage.from <= self.meter.spent()) else {
            return Ok(());
        };
        if stage.has_memo {
            self.visited.get_or_insert_with(|| Memo::new(MEMO_POSITIONS));
        }
        let helpers = self.helpers.get_or_insert_with(|| Helpers::new(self.board, &self.layers));
        let depth = Depth { board: self.board, layers: &self.layers, throws: self.depth };
        let finding = helpers.take_turn(stage, &depth, self.meter)?;
        self.helpers_due = self.meter.spent() + MAX_TURN.min(self.meter.spent() / TURN_DIVISOR);
        #[cfg(test)]
        finding.iter().for_each(super::oracle::note_finding);
        finding.map_or(Ok(()), |finding| Err(Exit::Settled(finding)))
    }
}

fn route_ending_in(last: Direction, throws: usize) -> Vec<Direction> {
    let mut route = Vec::with_capacity(throws);
    route.push(last);
    route
}
