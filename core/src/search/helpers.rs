//! What joins in when a depth takes long: the diagram, and later the lemmas.
//!
//! They take turns with the depth-first search, and whichever suits the board ends the work.

use super::diagram::{Diagram, Progress};
use super::lemmas::{Lemmas, Unproven};
use super::meter::{Meter, Stopped};
#[cfg(test)]
use super::oracle::{Event, note};
use super::{layers::Layers, vector::Vector};
use crate::{Board, Direction};

/// The lemmas get as much work as all the rest until that has had this much, and an eighth after.
const LEMMAS_EQUAL_SHARE: u64 = 1 << 24;

/// In a long search, the diagram gets this many times the work of the depth-first search, since a
/// depth that has not ended by then is nearly always the diagram's to end.
const DIAGRAM_LEAD: u64 = 16;

/// The work between the lemmas' turns, once the diagram has been dropped.
const TURN: u64 = 1 << 18;

/// The work for a last try at a proof, after a short search.
const QUICK_PROOF: u64 = 1 << 16;

pub(super) enum Finding {
    /// The search may go on until the meter reads this.
    Nothing {
        due: u64,
    },
    /// A route, or the proof that this depth has none.
    Depth(Option<Vec<Direction>>),
    Unreachable,
}

pub(super) struct Helpers<'a> {
    board: &'a Board,
    diagram: Diagram,
    diagram_is_dropped: bool,
    /// `None` once they have given up.
    lemmas: Option<Lemmas<'a>>,
    lemmas_work: u64,
}

impl<'a> Helpers<'a> {
    pub(super) fn new(board: &'a Board) -> Box<Self> {
        let lemmas = Some(Lemmas::new(board));
        Box::new(Self {
            board,
            diagram: Diagram::default(),
            diagram_is_dropped: false,
            lemmas,
            lemmas_work: 0,
        })
    }

    pub(super) fn start_depth(&mut self) {
        self.diagram = Diagram::default();
        self.diagram_is_dropped = false;
    }

    pub(super) fn take_turn<V: Vector, const N: usize>(
        &mut self,
        layers: &Layers<V, N>,
        depth: usize,
        meter: &mut Meter,
    ) -> Result<Finding, Stopped> {
        if meter.is_long() {
            let others = meter.spent() - self.lemmas_work;
            if self
                .prove(others.min(LEMMAS_EQUAL_SHARE + others / 8).saturating_sub(self.lemmas_work), meter)?
            {
                return Ok(Finding::Unreachable);
            }
        }
        let before = meter.spent();
        let progress = match (self.diagram_is_dropped, self.diagram.is_blank()) {
            (true, _) => Progress::TooLarge,
            (false, true) => self.diagram.fill(self.board, layers, depth, meter)?,
            (false, false) => self.diagram.refine(self.board, meter)?,
        };
        let work = (meter.spent() - before) / if meter.is_long() { DIAGRAM_LEAD } else { 1 };
        Ok(match progress {
            Progress::Settled(route) => {
                #[cfg(test)]
                note(if route.is_some() { Event::DiagramFoundRoute } else { Event::DiagramRefutedDepth });
                Finding::Depth(route)
            }
            Progress::Open => Finding::Nothing { due: meter.spent() + work },
            Progress::TooLarge => {
                #[cfg(test)]
                note(Event::DiagramDropped);
                self.diagram = Diagram::default();
                self.diagram_is_dropped = true;
                Finding::Nothing { due: meter.spent() + TURN }
            }
        })
    }

    /// A last try at a proof, for a search that has found no route. It costs at most about as much again.
    pub(super) fn prove_at_last(&mut self, meter: &mut Meter) -> bool {
        self.diagram = Diagram::default();
        if meter.is_long() {
            // The answer stands even if the caller stops this.
            return self.prove(meter.spent(), meter).unwrap_or(false);
        }
        // This is too brief to need a poll, and a short search must not add any.
        self.prove(QUICK_PROOF, &mut Meter::long(&mut || false)).unwrap_or(false)
    }

    fn prove(&mut self, work: u64, meter: &mut Meter) -> Result<bool, Stopped> {
        let Some(lemmas) = self.lemmas.as_mut().filter(|_| work > 0) else { return Ok(false) };
        let before = meter.spent();
        let proof = lemmas.prove(meter, before + work);
        self.lemmas_work += meter.spent() - before;
        match proof {
            Err(Unproven::Stopped) => return Err(Stopped),
            Err(Unproven::Never) => self.lemmas = None,
            Err(Unproven::OutOfTurn) | Ok(()) => {}
        }
        #[cfg(test)]
        if proof.is_ok() {
            note(Event::Proof);
        }
        Ok(proof.is_ok())
    }
}
