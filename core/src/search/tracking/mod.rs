//! Tracking: a proof that a board has no route of any length.
//!
//! The layers let a block be both there and gone, so on some boards they promise a route at every depth. Tracking
//! plays [the loose game](super::loose) from the start. If that is lost, the board is dead. If it reaches the goal,
//! tracking chooses one more block, which a path to the goal misuses, and starts again.
//!
//! ```text
//! # . . b . S     With no block tracked, the only path to the goal hits `b` twice. So `b` is
//! . . . . . .     tracked from then on. Now no path reaches the goal, and the board is dead.
//! . . G . . .
//! ```

mod misuse;

use std::{cell::RefCell, rc::Rc};

use super::helpers::{Depth, Finding, Helper, Progress};
use super::layers::Layers;
use super::loose::{BrokenBits, LooseGame, Outlook, Subset};
use super::meter::{Meter, Stopped};
use super::vector::Vector;
use crate::{Board, Square};

/// Tracking gives up beyond this many subsets.
const MAX_SUBSETS: usize = 4000;

/// The blocks that tracking has chosen, the first first. They serve the sweep even after tracking has given up.
pub(super) type Chosen = Rc<RefCell<Vec<Square>>>;

pub(super) struct Tracking<'a, V, const N: usize> {
    game: LooseGame<'a, V, N>,
    pub(super) chosen: Chosen,
}

impl<V: Vector, const N: usize> Helper<V, N> for Tracking<'_, V, N> {
    fn advance(&mut self, _: &Depth<V, N>, room: usize, meter: &mut Meter) -> Result<Progress, Stopped> {
        // A step adds at most one subset for each tracked block, and the list grows by doubling.
        let subsets = self.game.subsets.len();
        if (subsets + self.game.tracked.len()).next_power_of_two() * size_of::<Subset<V, N>>() > room {
            return Ok(Progress::Full);
        }
        V::enabled(
            #[inline(always)]
            || match self.game.explore(meter)? {
                Outlook::Lost => Ok(Progress::Found(Finding::Dead)),
                Outlook::Open if subsets > MAX_SUBSETS => Ok(Progress::GaveUp),
                Outlook::Open => Ok(Progress::Open),
                Outlook::ReachesGoal => self.choose_block(meter),
            },
        )
    }
}

impl<'a, V: Vector, const N: usize> Tracking<'a, V, N> {
    pub(super) fn new(board: &'a Board, layers: &Layers<V, N>) -> Self {
        Self { game: LooseGame::new(board, layers), chosen: Chosen::default() }
    }

    #[inline(always)]
    fn choose_block(&mut self, meter: &mut Meter) -> Result<Progress, Stopped> {
        match self.game.misused_block(self.game.explored, meter)? {
            Some(block) if self.game.tracked.len() < BrokenBits::BITS as usize => {
                self.game.track(block);
                self.chosen.borrow_mut().push(block);
                Ok(Progress::Open)
            }
            // The path to the goal is a real route, or too many blocks would have to be tracked.
            _ => Ok(Progress::GaveUp),
        }
    }
}
