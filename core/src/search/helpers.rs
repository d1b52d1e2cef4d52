//! What joins in when a depth takes long: the diagram, the sweep, and a memo of positions.
//!
//! The first two take turns with the depth-first search, and whichever suits the board ends the work.

use super::diagram::{self, Diagram};
use super::memo::{LOOKUP_WORK, Memo, Position};
use super::meter::{Meter, Stopped};
#[cfg(test)]
use super::oracle::{Event, note};
use super::sweep::{self, Sweep};
use super::{layers::Layers, vector::Vector};
use crate::{Board, Direction, Square};

/// At first the rest of the search gets this many times the work of the sweep, which is of no use on
/// most boards. Later the sweep has the same lead: by then it soon either gives up or ends the work.
const SWEEP_LEAD: u64 = 3;

/// The lead passes to the sweep when the rest has had this much work.
const SWEEP_LEADS_AFTER: u64 = 1 << 22;

/// In a long search, the diagram gets this many times the work of the depth-first search.
const DIAGRAM_LEAD: u64 = 2;

/// The work between the sweep's turns, once the diagram has been dropped.
const TURN: u64 = 1 << 18;

/// The least work for a last try at a proof.
const QUICK_PROOF: u64 = 1 << 16;

pub(super) enum Finding {
    /// The search may go on until the meter reads this.
    Nothing { due: u64 },
    /// A route, or the proof that this depth has none.
    Depth(Option<Vec<Direction>>),
    /// A shortest route, however long, or the proof that no depth has one.
    Board(Option<Vec<Direction>>),
}

pub(super) struct Helpers<'a> {
    board: &'a Board,
    /// `None` while it is dropped.
    diagram: Option<Diagram>,
    /// `None` if it is switched off, or has given up.
    sweep: Option<Sweep<'a>>,
    sweep_work: u64,
    /// The positions that the search has entered at this depth. `None` if it is switched off.
    visited: Option<Memo<()>>,
}

impl<'a> Helpers<'a> {
    pub(super) fn new(board: &'a Board, all_helpers: bool) -> Box<Self> {
        Box::new(Self {
            board,
            diagram: Some(Diagram::default()),
            sweep: all_helpers.then(|| Sweep::new(board)),
            sweep_work: 0,
            visited: all_helpers.then(Memo::default),
        })
    }

    pub(super) fn start_depth(&mut self) {
        self.diagram = Some(Diagram::default());
        self.visited.iter_mut().for_each(|visited| *visited = Memo::default());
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
        meter.spend(LOOKUP_WORK)?;
        let is_repeat = visited.insert(Position::new(stone, broken), ()).is_some();
        #[cfg(test)]
        if is_repeat {
            note(Event::Repeat);
        }
        Ok(is_repeat)
    }

    pub(super) fn take_turn<V: Vector, const N: usize>(
        &mut self,
        layers: &Layers<V, N>,
        depth: usize,
        meter: &mut Meter,
    ) -> Result<Finding, Stopped> {
        let others = meter.spent() - self.sweep_work;
        let share = others / SWEEP_LEAD + others.saturating_sub(SWEEP_LEADS_AFTER) * SWEEP_LEAD;
        if let Some(finding) = self.sweep_until(share, meter)? {
            return Ok(finding);
        }
        let before = meter.spent();
        let progress = match &mut self.diagram {
            None => diagram::Progress::TooLarge,
            Some(diagram) if diagram.is_blank() => diagram.fill(self.board, layers, depth, meter)?,
            Some(diagram) => diagram.refine(self.board, meter)?,
        };
        let work = (meter.spent() - before) / if meter.is_long() { DIAGRAM_LEAD } else { 1 };
        Ok(match progress {
            diagram::Progress::Settled(route) => {
                #[cfg(test)]
                note(if route.is_some() { Event::DiagramFoundRoute } else { Event::DiagramRefutedDepth });
                Finding::Depth(route)
            }
            diagram::Progress::Open => Finding::Nothing { due: meter.spent() + work },
            diagram::Progress::TooLarge => {
                #[cfg(test)]
                note(Event::DiagramDropped);
                self.diagram = None;
                Finding::Nothing { due: meter.spent() + TURN }
            }
        })
    }

    /// A last try at a proof, for a search that has found no route. It costs at most about as much again.
    pub(super) fn prove_at_last(&mut self, meter: &mut Meter) -> bool {
        self.diagram = None;
        // The answer stands even if the caller stops this.
        matches!(self.sweep_until(meter.spent().max(QUICK_PROOF), meter), Ok(Some(Finding::Board(None))))
    }

    /// Lets the sweep go on until it has had this much `work` in all.
    fn sweep_until(&mut self, work: u64, meter: &mut Meter) -> Result<Option<Finding>, Stopped> {
        while self.sweep_work < work
            && let Some(sweep) = &mut self.sweep
        {
            let before = meter.spent();
            match sweep.advance(meter)? {
                sweep::Progress::Open => {}
                sweep::Progress::GaveUp => {
                    #[cfg(test)]
                    note(Event::SweepGaveUp);
                    self.sweep = None;
                }
                sweep::Progress::Route(route) => {
                    #[cfg(test)]
                    note(Event::SweepFoundRoute);
                    return Ok(Some(Finding::Board(Some(route))));
                }
                sweep::Progress::DiedOut => {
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
