//! Depth-first search with backtracking, deepened one throw at a time, so that the first route
//! found is a shortest one.

use super::Task;
use super::blocks::{Blocks, ahead};
use super::helpers::{Finding, Helpers};
use super::layers::{Layers, Prospect, Stack, each_direction};
use super::meter::{Meter, Stopped};
use super::vector::Vector;
use crate::{Board, Direction, Outcome, Solution, Square, ThrowLimit};

/// With no more throws left than this, trying them all is cheaper than narrowing the layers.
const NARROW_ABOVE: usize = 5;

/// The work of visiting one position, in the meter's units.
const NODE_WORK: usize = 4;

/// The work for each square and throw that a depth may take before the helpers join in.
const HEAD_START: u64 = 8;

/// Finds a shortest route within the limit.
pub(super) struct Solve<'a, 'stop> {
    pub(super) board: &'a Board,
    pub(super) limit: ThrowLimit,
    /// Whether the sweep and the memo may join in, as well as the diagram.
    pub(super) all_helpers: bool,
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
                search.all_helpers = self.all_helpers;
                Solution::new(search.deepen(self.limit.get()), search.nodes)
            },
        )
    }
}

/// Counts the routes of the fewest throws.
pub(super) struct Count<'a, 'stop> {
    pub(super) board: &'a Board,
    pub(super) throws: ThrowLimit,
    pub(super) up_to: u32,
    pub(super) meter: &'a mut Meter<'stop>,
}

impl Task for Count<'_, '_> {
    type Output = Option<u32>;

    fn run<V: Vector, const N: usize>(self) -> Option<u32> {
        Search::<V, N>::start(
            self.board,
            self.meter,
            #[inline(always)]
            |search| search.count(self.throws.get(), self.up_to),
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

struct Search<'a, 'stop, V, const N: usize> {
    board: &'a Board,
    goal: Square,
    blocks: &'a mut Blocks,
    /// The blocks that the throws so far have broken.
    broken: &'a mut Stack<Square>,
    layers: Layers<'a, V, N>,
    /// The work of one layer of one pass.
    layer_work: usize,
    meter: &'a mut Meter<'stop>,
    nodes: u64,
    depth: usize,
    /// The search ends when it has found this many more routes.
    routes_wanted: u32,
    all_helpers: bool,
    helpers: Option<Box<Helpers<'a>>>,
    /// The meter's reading at which the helpers have their next turn.
    helpers_due: u64,
}

impl<V: Vector, const N: usize> Search<'_, '_, V, N> {
    /// Sets up a search, which borrows its large parts from this frame, and lends it to `work`.
    #[inline(always)]
    fn start<T>(board: &Board, meter: &mut Meter, work: impl FnOnce(&mut Search<V, N>) -> T) -> T {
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
                    layer_work: board.height().div_ceil(8) * board.width().div_ceil(32) * 2,
                    meter,
                    nodes: 0,
                    depth: 0,
                    routes_wanted: 1,
                    all_helpers: false,
                    helpers: None,
                    helpers_due: u64::MAX,
                })
            },
        )
    }

    /// The helpers never join in here, since they cannot count.
    #[inline(always)]
    fn count(&mut self, throws: u32, up_to: u32) -> Option<u32> {
        self.depth = throws as usize;
        self.routes_wanted = up_to;
        for _ in 1..throws {
            self.layers.deepen();
        }
        if up_to > 0
            && let Prospect::Possible = self.layers.deepen()
            && let Err(Exit::Stopped) = self.visit(self.board.start(), self.depth, 0)
        {
            return None;
        }
        Some(up_to - self.routes_wanted)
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

    /// For a board with no route within `limit`. Every throw but the last breaks a block, so a board
    /// with fewer blocks has no longer route either. A caller who has tried the highest limit can
    /// only want to know whether any would do, so then the sweep gets a last try.
    #[inline(always)]
    fn no_limit_would_help(&mut self, limit: u32) -> bool {
        let blocks: u32 = (0..self.board.height()).map(|row| self.blocks.row(row).count_ones()).sum();
        blocks < limit
            || limit == ThrowLimit::MAX.get()
                && self
                    .helpers
                    .get_or_insert_with(|| Helpers::new(self.board, self.all_helpers))
                    .prove_at_last(self.meter)
    }

    /// Tries every way to win in exactly `throws` more throws, the next of which has `layer`.
    ///
    /// Only the last throw looks for the goal: an earlier win would be a shorter route, and every
    /// smaller depth has been searched.
    fn visit(&mut self, stone: Square, throws: usize, mut layer: usize) -> Result<(), Exit> {
        V::enabled(
            #[inline(always)]
            || {
                self.nodes += 1;
                self.meter.spend(NODE_WORK)?;
                if throws == 1 {
                    let Some(last) = self.blocks.winning_throw(stone, self.goal) else { return Ok(()) };
                    self.routes_wanted -= 1;
                    return match self.routes_wanted {
                        0 => Err(Exit::Won(route_ending_in(last, self.depth))),
                        _ => Ok(()),
                    };
                }
                if self.meter.spent() >= self.helpers_due {
                    self.let_helpers_work()?;
                }

                let stops = each_direction!(|to| self.blocks.stop(stone, to));
                let mut choices = self.choices(stone, &stops, layer);
                let outer_layers = self.layers.len();
                let layers_are_stale = throws < self.depth;
                if throws > NARROW_ABOVE && layers_are_stale && choices.count_ones() > 1 {
                    if let Some(helpers) = &mut self.helpers
                        && helpers.is_repeat(stone, self.broken, self.meter)?
                    {
                        return Ok(());
                    }
                    let narrowed = self.narrow(stone, throws, layer);
                    self.meter.spend(2 * self.layer_work * (self.layers.len() - outer_layers))?;
                    (layer, choices) = match narrowed {
                        Some(layer) => (layer, self.choices(stone, &stops, layer)),
                        None => (layer, 0),
                    };
                }

                while choices != 0 {
                    let direction = Direction::ALL[choices.trailing_zeros() as usize % 4];
                    choices &= choices - 1;
                    let stop = stops[direction as usize];
                    let block = ahead(stop, direction, 1);
                    self.blocks.toggle(block);
                    self.broken.push(block);
                    let mut searched = self.visit(stop, throws - 1, layer + 1);
                    self.broken.pop();
                    self.blocks.toggle(block);
                    if let Err(Exit::Won(route)) = &mut searched {
                        route.push(direction);
                    }
                    searched?;
                }
                self.layers.truncate(outer_layers);
                Ok(())
            },
        )
    }

    /// A function of its own, so that its large frame is not part of every level of the recursion.
    #[inline(never)]
    fn narrow(&mut self, stone: Square, throws: usize, layer: usize) -> Option<usize> {
        V::enabled(
            #[inline(always)]
            || self.layers.narrow(self.blocks, stone, throws, layer),
        )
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

    #[cold]
    #[inline(never)]
    fn let_helpers_work(&mut self) -> Result<(), Exit> {
        let helpers = self.helpers.get_or_insert_with(|| Helpers::new(self.board, self.all_helpers));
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
