//! What joins in on a hard board: tracking, the diagram, the sweep, and a memo of positions.
//!
//! The first three take turns with the depth-first search, and whichever suits the board ends the work.
//! Tracking has its turns between two depths. The others join in once a depth takes long.

use super::diagram::{Diagram, DiagramStatus};
use super::memo::{LOOKUP_WORK, Memo, Position};
use super::meter::{Meter, Part, Stopped};
#[cfg(test)]
use super::oracle::{Event, note};
use super::sweep::{Sweep, SweepStatus};
use super::tracking::{Tracking, TrackingStatus};
use super::{layers::Layers, vector::Vector};
use crate::{Board, Direction, Square};

/// The rest of the search gets this many times the work of tracking, which is wasted on a board with a route.
const TRACKING_LEAD: u64 = 4;

/// Nearly all proofs take less work than this. Beyond it, the rest of the search has the larger lead.
const USUAL_TRACKING: u64 = 1 << 17;
const LATE_TRACKING_LEAD: u64 = 16;

/// At first the rest of the search gets this many times the work of the sweep, which is of no use on
/// most boards. Later the sweep has the same lead: by then it soon either gives up or ends the work.
const SWEEP_LEAD: u64 = 3;

/// The lead passes to the sweep when the rest has had this much work.
const SWEEP_LEADS_AFTER: u64 = 1 << 22;

/// In a long search, the diagram gets this many times the work of the depth-first search.
const DIAGRAM_LEAD: u64 = 2;

/// The work between the sweep's turns, once the diagram has been dropped.
const TURN: u64 = 1 << 18;

/// The least work for tracking's last try at a proof, and for the sweep's.
const LAST_TRACKING: u64 = 1 << 12;
const LAST_SWEEP: u64 = 1 << 16;

/// What a search is for, which decides the helpers that may join in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// A caller's answer, with every helper.
    Answer,
    /// A draft of a level, without tracking. A draft that has no route within the limit is thrown away,
    /// dead or not, so the proof would only use up the little work that each draft gets.
    Design,
    /// A test of the diagram, which the other helpers would leave nothing to do on a small board.
    #[cfg(test)]
    DiagramTest,
}

impl Purpose {
    fn keeps_positions(self) -> bool {
        matches!(self, Self::Answer | Self::Design)
    }
}

pub(super) enum Finding {
    /// The search may go on until the meter reads this.
    Nothing { due: u64 },
    /// A route, or the proof that this depth has none.
    Depth(Option<Vec<Direction>>),
    /// A shortest route, however long, or the proof that no depth has one.
    Board(Option<Vec<Direction>>),
}

pub(super) struct Helpers<'a, V, const N: usize> {
    board: &'a Board,
    purpose: Purpose,
    /// `None` if it is switched off, or has given up.
    tracking: Option<Tracking<'a, V, N>>,
    tracking_work: u64,
    /// `None` while it is dropped.
    diagram: Option<Diagram>,
    /// `None` if it is switched off, or has given up.
    sweep: Option<Sweep<'a>>,
    sweep_work: u64,
    /// The positions that the search has entered at this depth. `None` until a depth takes long.
    visited: Option<Memo<()>>,
}

impl<'a, V: Vector, const N: usize> Helpers<'a, V, N> {
    #[cold]
    #[inline(never)]
    pub(super) fn new(board: &'a Board, layers: &Layers<V, N>, purpose: Purpose) -> Box<Self> {
        let tracking = (purpose == Purpose::Answer).then(|| {
            V::enabled(
                #[inline(always)]
                || {
                    let (ice, blocks) = layers.ice_and_blocks();
                    Tracking::new(board, ice, blocks)
                },
            )
        });
        Box::new(Self {
            board,
            purpose,
            tracking,
            tracking_work: 0,
            diagram: Some(Diagram::default()),
            sweep: purpose.keeps_positions().then(|| Sweep::new(board)),
            sweep_work: 0,
            visited: None,
        })
    }

    pub(super) fn start_depth(&mut self) {
        self.diagram = Some(Diagram::default());
        if let Some(visited) = &mut self.visited {
            *visited = Memo::default();
        }
    }

    /// Whether the search has been here before at this depth. It then found no route from here, or it
    /// would have ended.
    pub(super) fn is_repeat(
        &mut self,
        stone: Square,
        broken: &[Square],
        meter: &mut Meter,
    ) -> Result<bool, Stopped> {
        let Some(visited) = &mut self.visited else { return Ok(false) };
        meter.hold(Part::Memo, visited.bytes());
        meter.spend(LOOKUP_WORK)?;
        let is_repeat = visited.insert(Position::new(stone, broken), ()).is_some();
        #[cfg(test)]
        if is_repeat {
            note(Event::Repeat);
        }
        Ok(is_repeat)
    }

    pub(super) fn take_turn(
        &mut self,
        layers: &Layers<V, N>,
        depth: usize,
        meter: &mut Meter,
    ) -> Result<Finding, Stopped> {
        if self.purpose.keeps_positions() {
            self.visited.get_or_insert_default();
        }
        let others = meter.spent() - self.sweep_work - self.tracking_work;
        let share = others / SWEEP_LEAD + others.saturating_sub(SWEEP_LEADS_AFTER) * SWEEP_LEAD;
        if let Some(finding) = self.sweep_until(share, meter)? {
            return Ok(finding);
        }
        let before = meter.spent();
        let progress = match &mut self.diagram {
            None => DiagramStatus::TooLarge,
            Some(diagram) if diagram.is_blank() => diagram.fill(self.board, layers, depth, meter)?,
            Some(diagram) => diagram.refine(self.board, meter)?,
        };
        let work = (meter.spent() - before) / if meter.is_long() { DIAGRAM_LEAD } else { 1 };
        Ok(match progress {
            DiagramStatus::Settled(route) => {
                #[cfg(test)]
                note(if route.is_some() { Event::DiagramFoundRoute } else { Event::DiagramRefutedDepth });
                Finding::Depth(route)
            }
            DiagramStatus::Open => Finding::Nothing { due: meter.spent() + work },
            DiagramStatus::TooLarge => {
                #[cfg(test)]
                note(Event::DiagramDropped);
                self.diagram = None;
                Finding::Nothing { due: meter.spent() + TURN }
            }
        })
    }

    /// Gives tracking its share of the work so far, and says whether it proved the board dead.
    pub(super) fn track(&mut self, meter: &mut Meter) -> Result<bool, Stopped> {
        let others = meter.spent() - self.tracking_work;
        let share = (others / TRACKING_LEAD).min(USUAL_TRACKING).max(others / LATE_TRACKING_LEAD);
        self.track_until(share, meter)
    }

    /// A last try at a proof, for a search that has found no route. Each of the two helpers may bring
    /// its work up to that of the whole search. The answer stands even if the caller stops this.
    pub(super) fn prove_at_last(&mut self, meter: &mut Meter) -> bool {
        self.diagram = None;
        let spent = meter.spent();
        match self.track_until(spent.max(LAST_TRACKING), meter) {
            Ok(true) => true,
            Ok(false) => {
                matches!(self.sweep_until(spent.max(LAST_SWEEP), meter), Ok(Some(Finding::Board(None))))
            }
            Err(Stopped) => false,
        }
    }

    /// Lets tracking go on until it has had this much `work` in all.
    #[inline(never)]
    fn track_until(&mut self, work: u64, meter: &mut Meter) -> Result<bool, Stopped> {
        while self.tracking_work < work
            && let Some(tracking) = &mut self.tracking
        {
            let before = meter.spent();
            let progress = V::enabled(
                #[inline(always)]
                || tracking.advance(meter),
            );
            match progress? {
                TrackingStatus::Open => {}
                TrackingStatus::GaveUp => {
                    self.tracking = None;
                    meter.hold(Part::Tracking, 0);
                }
                TrackingStatus::Dead => {
                    #[cfg(test)]
                    note(Event::TrackingProvedDead);
                    return Ok(true);
                }
            }
            self.tracking_work += meter.spent() - before;
        }
        Ok(false)
    }

    /// Lets the sweep go on until it has had this much `work` in all.
    fn sweep_until(&mut self, work: u64, meter: &mut Meter) -> Result<Option<Finding>, Stopped> {
        while self.sweep_work < work
            && let Some(sweep) = &mut self.sweep
        {
            let before = meter.spent();
            match sweep.advance(meter)? {
                SweepStatus::Open => {}
                SweepStatus::GaveUp => {
                    #[cfg(test)]
                    note(Event::SweepGaveUp);
                    self.sweep = None;
                }
                SweepStatus::Route(route) => {
                    #[cfg(test)]
                    note(Event::SweepFoundRoute);
                    return Ok(Some(Finding::Board(Some(route))));
                }
                SweepStatus::DiedOut => {
                    #[cfg(test)]
                    note(Event::SweepDiedOut);
                    return Ok(Some(Finding::Board(None)));
                }
            }
            self.sweep_work += meter.spent() - before;
        }
        Ok(None)
    }
}
