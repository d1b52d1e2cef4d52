//! What joins in on a hard board. Tracking, the sweep and the diagram are other ways to settle it. They take turns
//! with the depth-first search, and whichever suits the board ends the work.

use super::meter::{Meter, Stopped, WORK_BETWEEN_POLLS};
use super::{diagram::Diagram, layers::Layers, sweep::Sweep, tracking::Tracking, vector::Vector};
use crate::{Board, Direction, budget::LITTLE_MEMORY_POLLS};

/// When each helper starts, and what share it gets. Tracking is quick to succeed or to give up, so it comes first.
/// The diagram is costly to set up, but the only hope for a long route, so it comes last.
#[rustfmt::skip]
pub(super) const SCHEDULE: &[Stage] = &[
    //                                 tracking, sweep, diagram
    Stage { from:         500, shares: [     50,     0,       0], has_memo: false },
    Stage { from:      20_000, shares: [     50,    15,       0], has_memo: true },
    Stage { from:     300_000, shares: [     20,    20,       0], has_memo: true },
    Stage { from:   2_000_000, shares: [     40,    25,     200], has_memo: true },
    Stage { from:   8_000_000, shares: [    300,    70,     800], has_memo: true },
    Stage { from: 150_000_000, shares: [    300,   400,     800], has_memo: true },
];

/// The KiB that each helper may hold: at first, and once the search has been allowed much memory. The rest of each
/// allowance is for the memo, and for what one step takes on the way.
const LITTLE_ROOM: [usize; 3] = [1000, 1500, 3000];
const MUCH_ROOM: [usize; 3] = [5000, 19_000, 28_000];

/// A helper that looks likely to settle the board gets this many times its share.
const PROMISING: u64 = 50;

/// The least work for each helper's last try at a proof.
const LAST_TRY: u64 = 1 << 17;

/// How the work is shared, once the whole search has done `from` units of it.
pub(super) struct Stage {
    pub(super) from: u64,
    /// The work that each helper gets for every 100 units of the depth-first search.
    pub(super) shares: [u64; 3],
    /// Whether the depth-first search keeps a memo of its positions.
    pub(super) has_memo: bool,
}

/// Another way to settle a board, or one depth of it.
pub(super) trait Helper<V, const N: usize> {
    /// Does one step of its work, within `room` bytes.
    fn advance(&mut self, depth: &Depth<V, N>, room: usize, meter: &mut Meter) -> Result<Progress, Stopped>;

    /// Whether it looks likely to settle the board, which earns it several times its share.
    fn is_promising(&self) -> bool {
        false
    }

    /// Forgets what held only for the depth that has been searched.
    fn end_depth(&mut self) {}
}

/// The depth that is being searched.
pub(super) struct Depth<'a, 'layers, V, const N: usize> {
    pub(super) board: &'a Board,
    pub(super) layers: &'a Layers<'layers, V, N>,
    pub(super) throws: usize,
}

/// What a helper's step came to.
#[derive(Debug, PartialEq)]
pub(super) enum Progress {
    Open,
    /// It can go on only with more room, or at the next depth.
    Full,
    GaveUp,
    Found(Finding),
}

#[derive(Debug, PartialEq)]
pub(super) enum Finding {
    /// A shortest route, however long.
    Route(Vec<Direction>),
    /// This depth has no route.
    NoRouteAtDepth,
    /// No depth has one.
    Dead,
}

pub(super) struct Helpers<'a, V, const N: usize> {
    members: [Member<'a, V, N>; 3],
    /// The meter's reading at the end of their last turn.
    last_turn: u64,
}

struct Member<'a, V, const N: usize> {
    /// `None` once it has given up.
    helper: Option<Box<dyn Helper<V, N> + 'a>>,
    /// The work that it is owed. A step may take more, and the helper then waits until that is paid off.
    credit: i64,
    is_full: bool,
}

impl<'a, V: Vector, const N: usize> Helpers<'a, V, N> {
    #[cold]
    pub(super) fn new(board: &'a Board, layers: &Layers<V, N>) -> Self {
        let tracking = Tracking::new(board, layers);
        let sweep = Sweep::new(board, layers, tracking.chosen.clone());
        let helpers: [Box<dyn Helper<V, N>>; 3] =
            [Box::new(tracking), Box::new(sweep), Box::new(Diagram::default())];
        Self {
            members: helpers.map(|helper| Member { helper: Some(helper), credit: 0, is_full: false }),
            last_turn: 0,
        }
    }

    pub(super) fn end_depth(&mut self) {
        for member in &mut self.members {
            member.helper.iter_mut().for_each(|helper| helper.end_depth());
            member.credit = 0;
            member.is_full = false;
        }
    }

    /// Gives each helper its share of what the depth-first search has done since their last turn.
    pub(super) fn take_turn(
        &mut self,
        stage: &Stage,
        depth: &Depth<V, N>,
        meter: &mut Meter,
    ) -> Result<Option<Finding>, Stopped> {
        let searched = meter.spent() - self.last_turn;
        let finding = self.work(stage.shares.map(|share| searched * share / 100), depth, meter);
        self.last_turn = meter.spent();
        finding
    }

    /// A last try at a proof, for a search that has found no route. Tracking and the sweep each get as much work as
    /// the whole search has had. The answer stands even if the caller stops this.
    pub(super) fn prove_at_last(&mut self, depth: &Depth<V, N>, meter: &mut Meter) -> bool {
        self.end_depth();
        let work = meter.spent().max(LAST_TRY);
        matches!(self.work([work, work, 0], depth, meter), Ok(Some(Finding::Dead)))
    }

    fn work(
        &mut self,
        credits: [u64; 3],
        depth: &Depth<V, N>,
        meter: &mut Meter,
    ) -> Result<Option<Finding>, Stopped> {
        let may_grow = !meter.has_much_memory() && meter.spent() > LITTLE_MEMORY_POLLS * WORK_BETWEEN_POLLS;
        if may_grow && self.members.iter().any(|member| member.is_full) {
            meter.ask_for_much_memory()?;
            self.members.iter_mut().for_each(|member| member.is_full = false);
        }
        let rooms = if meter.has_much_memory() { MUCH_ROOM } else { LITTLE_ROOM };
        // On the largest boards, the layers of a long route take megabytes, and each helper gives up a part for them.
        let rooms = rooms.map(|room| (room << 10).saturating_sub(depth.layers.bytes() / 3));
        for ((member, credit), room) in self.members.iter_mut().zip(credits).zip(rooms) {
            let is_promising = member.helper.as_ref().is_some_and(|helper| helper.is_promising());
            member.credit += (if is_promising { PROMISING * credit } else { credit }) as i64;
            while member.credit > 0
                && !member.is_full
                && let Some(helper) = &mut member.helper
            {
                let before = meter.spent();
                match helper.advance(depth, room, meter)? {
                    Progress::Open => {}
                    Progress::Full => member.is_full = true,
                    Progress::GaveUp => member.helper = None,
                    Progress::Found(finding) => return Ok(Some(finding)),
                }
                member.credit -= (meter.spent() - before) as i64;
            }
        }
        Ok(None)
    }
}
