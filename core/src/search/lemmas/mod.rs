//! Proves that no route of any length exists, by property-directed reachability (IC3).
//!
//! A *lemma* says: with the stone on this square, these blocks standing and those gone, no route
//! has this many throws or fewer. It is silent on the other blocks, so it covers many positions.
//!
//! ```text
//! # . . b . S     On `S`, while `b` stands, the only legal throw breaks `b`. Once `b` is gone, no
//! . . . . . .     throw stops above the goal. The lemmas say just that, whatever has become of
//! . . G . . .     the block on the left.
//! ```
//!
//! 1. A depth-first search turns back wherever a lemma covers its position.
//! 2. When all four throws fail, the blocks that they met and the lemmas that they ended under make
//!    a new lemma. It is widened: each block is dropped in turn, if every throw still fails.
//! 3. After each depth, every lemma that holds for one more throw is raised. If that leaves no lemma
//!    of some number of throws, each higher one rests only on the others, so they hold for ever.
//!    One of them covers the start.
//!
//! A lemma is kept only once [`Lemmas::check`] has tried every throw that any of its positions
//! allows, so none is ever false.

mod cube;

use self::cube::{BlockSet, Cube, each};
use super::meter::{Meter, Stopped};
use crate::{Board, Direction, Square, ThrowLimit};

/// At 48 bytes each.
const MOST_LEMMAS: usize = 100_000;

/// Steps here are much smaller than the meter's unit.
const STEPS_PER_UNIT: usize = 8;

/// Why there is no proof, or none yet.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Unproven {
    Stopped,
    /// The next call goes on from here.
    OutOfTurn,
    /// There is a route, or the proof needs more blocks, lemmas or depth than there is room for.
    Never,
}

impl From<Stopped> for Unproven {
    fn from(_: Stopped) -> Self {
        Self::Stopped
    }
}

#[derive(Clone, Copy)]
struct Lemma {
    cube: Cube,
    throws: u32,
}

enum Check {
    /// Every throw fails, in all positions of this cube, which covers the one that was checked.
    Holds(Cube),
    /// A throw may stop here with these blocks gone, and no lemma covers that.
    Escapes(Square, BlockSet),
    /// A throw may win, or there is no number left for a block that it meets.
    Fails,
}

pub(super) struct Lemmas<'a> {
    board: &'a Board,
    /// The set of each square's block, from when a throw first meets it.
    blocks: Vec<BlockSet>,
    numbered: u32,
    /// By square.
    lemmas: Vec<Vec<Lemma>>,
    count: usize,
    depth: u32,
    /// The level that step 3 has come to at this depth.
    level: u32,
    steps: usize,
}

impl<'a> Lemmas<'a> {
    pub(super) fn new(board: &'a Board) -> Self {
        let (blocks, lemmas) = (vec![0; board.cells().len()], vec![Vec::new(); board.cells().len()]);
        Self { board, blocks, numbered: 0, lemmas, count: 0, depth: 1, level: 1, steps: 0 }
    }

    /// Works on the proof until it is done, or the meter reads `until`.
    pub(super) fn prove(&mut self, meter: &mut Meter, until: u64) -> Result<(), Unproven> {
        while self.depth <= ThrowLimit::MAX.get() {
            if self.find(self.board.start(), &Cube::exactly(0), self.depth).is_none() {
                self.refute(self.board.start(), 0, self.depth, meter, until)?;
            }
            while self.level <= self.depth {
                if self.raise(self.level, meter)? {
                    return Ok(());
                }
                self.level += 1;
                self.pay(meter, until)?;
            }
            (self.depth, self.level) = (self.depth + 1, 1);
        }
        Err(Unproven::Never)
    }

    /// Steps 1 and 2: learns a lemma that covers this position.
    fn refute(
        &mut self,
        stone: Square,
        gone: BlockSet,
        throws: u32,
        meter: &mut Meter,
        until: u64,
    ) -> Result<(), Unproven> {
        let mut cube = loop {
            match self.check(stone, Cube::exactly(gone), throws, true) {
                Check::Holds(cube) => break cube,
                Check::Escapes(stop, gone) => self.refute(stop, gone, throws - 1, meter, until)?,
                Check::Fails => return Err(Unproven::Never),
            }
        };
        for block in each(cube.gone).chain(each(cube.standing)) {
            if (cube.gone | cube.standing) & block != 0
                && let Check::Holds(wider) = self.check(stone, cube.without(block), throws, false)
            {
                cube = wider;
            }
        }
        self.add(self.index(stone), Lemma { cube, throws });
        if self.count > MOST_LEMMAS { Err(Unproven::Never) } else { self.pay(meter, until) }
    }

    /// Step 3, for the lemmas of this many throws. Gives whether none is left.
    fn raise(&mut self, throws: u32, meter: &mut Meter) -> Result<bool, Stopped> {
        let mut none_is_left = true;
        for index in 0..self.lemmas.len() {
            let stone = Square { row: index / self.board.width(), column: index % self.board.width() };
            let due: Vec<_> =
                self.lemmas[index].iter().filter(|lemma| lemma.throws == throws).copied().collect();
            self.steps += 2 + self.lemmas[index].len();
            for lemma in due {
                if let Check::Holds(cube) = self.check(stone, lemma.cube, throws + 1, false) {
                    self.add(index, Lemma { cube, throws: throws + 1 });
                }
                meter.spend(std::mem::take(&mut self.steps) / STEPS_PER_UNIT)?;
            }
            none_is_left &= self.lemmas[index].iter().all(|lemma| lemma.throws != throws);
        }
        Ok(none_is_left)
    }

    /// Tries every throw that any position of `cube` allows. A block that the cube is silent on both
    /// stops the stone and lets it through. Only a real position `may_number` the blocks that it meets.
    fn check(&mut self, stone: Square, cube: Cube, throws: u32, may_number: bool) -> Check {
        let (board, mut reason) = (self.board, Cube::default());
        for direction in Direction::ALL {
            // Whatever stood where the stone is or has passed, is gone.
            let (mut stop, mut cleared) = (stone, self.blocks[self.index(stone)]);
            while let Some(next) = board.neighbour(stop, direction) {
                let index = self.index(next);
                self.steps += 4;
                if board.cells()[index] == b'3' {
                    return Check::Fails;
                }
                if board.cells()[index] == b'1' {
                    if self.blocks[index] == 0 && may_number {
                        let Some(block) = BlockSet::checked_shl(1, self.numbered) else {
                            return Check::Fails;
                        };
                        (self.blocks[index], self.numbered) = (block, self.numbered + 1);
                    }
                    let block = self.blocks[index];
                    cleared |= block;
                    if stop != stone && throws > 1 {
                        let after = cube.after_breaking(cleared);
                        if cube.gone & block != 0 {
                            reason.gone |= block;
                        } else if let Some(lemma) = self.find(stop, &after, throws - 1) {
                            reason = reason.and(lemma.without(cleared));
                        } else {
                            return Check::Escapes(stop, after.gone);
                        }
                    }
                    if cube.standing & block != 0 {
                        reason.standing |= block;
                        break;
                    }
                }
                stop = next;
            }
        }
        Check::Holds(reason)
    }

    /// A lemma of at least this many throws that covers `cube`. Useful ones move to where the search starts.
    fn find(&mut self, stone: Square, cube: &Cube, throws: u32) -> Option<Cube> {
        let index = self.index(stone);
        let lemmas = &mut self.lemmas[index];
        let found = lemmas.iter().rposition(|lemma| lemma.throws >= throws && lemma.cube.covers(cube));
        self.steps += 8 + lemmas.len() - found.unwrap_or(0);
        let nearer = found?.midpoint(lemmas.len());
        lemmas.swap(found?, nearer);
        Some(lemmas[nearer].cube)
    }

    fn add(&mut self, index: usize, new: Lemma) {
        let lemmas = &mut self.lemmas[index];
        (self.steps, self.count) = (self.steps + lemmas.len(), self.count - lemmas.len());
        lemmas.retain(|old| !(new.throws >= old.throws && new.cube.covers(&old.cube)));
        lemmas.push(new);
        self.count += lemmas.len();
    }

    fn pay(&mut self, meter: &mut Meter, until: u64) -> Result<(), Unproven> {
        meter.spend(std::mem::take(&mut self.steps) / STEPS_PER_UNIT)?;
        if meter.spent() >= until { Err(Unproven::OutOfTurn) } else { Ok(()) }
    }

    fn index(&self, square: Square) -> usize {
        square.row * self.board.width() + square.column
    }
}
