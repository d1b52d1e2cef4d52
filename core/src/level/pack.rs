//! Packs: levels that rise evenly, no two of which play the same.

use std::collections::HashSet;
use std::{fmt, ops::RangeInclusive};

use super::repeats::{board_fingerprint, route_fingerprint};
use super::{Level, LevelSpec};
use crate::{Generator, ThrowLimit};

/// A level that repeats an earlier one is designed again from another seed, up to this many times.
const MAX_TRIES: u64 = 1000;

/// After this many tries without a new route, the routes of that length count as used up. Levels of that length
/// then only need a new board.
const ROUTE_TRIES: u64 = 40;

/// Designing a level takes time in proportion to its squares. So that the search for new routes takes no longer
/// than the pack itself, all its designs together may have this many squares, and some more for each level.
const RETRY_SQUARES: u64 = 2000;
const RETRY_SQUARES_PER_LEVEL: u64 = 40;

/// On a small board, only this many tries are to taste. Later ones are plain, so they vary more and are quicker.
const TASTEFUL_TRIES: u64 = 2;

/// The seeds that a pack draws have this many bits, because many JSON readers round larger numbers.
const SEED_BITS: u32 = 53;

/// The pack that is wanted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PackSpec {
    /// The number of levels.
    pub count: u64,
    /// What each level is like. The first has this very seed, and the others draw theirs from it.
    pub level: LevelSpec,
    /// Lengths that rise evenly over this range, in place of the level's own.
    pub throws: Option<RangeInclusive<ThrowLimit>>,
    /// Difficulties that rise evenly over this range, in place of the level's own.
    pub difficulty: Option<RangeInclusive<f64>>,
}

impl PackSpec {
    /// The most levels that the command and Python put in a pack, which remembers something of each.
    pub const MAX_COUNT: u64 = 100_000;

    /// A pack of `count` levels like this one.
    pub fn new(count: u64, level: LevelSpec) -> Self {
        Self { count, level, throws: None, difficulty: None }
    }

    /// The first design of each level, in order. None depends on another, so they can all be made at once.
    pub fn first_designs(&self) -> impl Iterator<Item = LevelSpec> + use<> {
        let spec = self.clone();
        (0..self.count).map(move |index| spec.design(index, 0))
    }

    /// The level with this index, as it is asked for at this try.
    fn design(&self, index: u64, attempt: u64) -> LevelSpec {
        let last_index = self.count.saturating_sub(1).max(1);
        let mut level = self.level;
        if let Some(range) = &self.throws {
            // Each length gets an equal stretch of the indices, so their counts differ by at most one.
            let lengths = u64::from(range.end().get().saturating_sub(range.start().get())) + 1;
            let step = (index.saturating_mul(lengths) / last_index).min(lengths - 1);
            level.throws = Some(ThrowLimit::nearest(range.start().get() + step as u32));
        }
        if let Some(range) = &self.difficulty {
            let share = index as f64 / last_index as f64;
            level.difficulty = Some(range.start() + share * (range.end() - range.start()));
        }
        level.throws = Some(level.length());
        if (index, attempt) != (0, 0) {
            let mut seeds = self.seeds(index, attempt);
            level.seed = seeds();
            while attempt >= TASTEFUL_TRIES && level.is_small() && !level.is_plain() {
                level.seed = seeds();
            }
        }
        level
    }

    /// The seeds that one try may draw. Packs with neighbouring seeds of their own share none of them.
    fn seeds(&self, index: u64, attempt: u64) -> impl FnMut() -> u64 + use<> {
        let try_number = index.wrapping_mul(MAX_TRIES).wrapping_add(attempt);
        let mut dice = Generator::new(Generator::new(self.level.seed).next_bits() ^ try_number);
        move || dice.next_bits() >> (u64::BITS - SEED_BITS)
    }

    fn error(&self, index: u64, cause: impl fmt::Display) -> PackError {
        let level = self.design(index, 0);
        let throws = level.length().get();
        let plural = if throws == 1 { "" } else { "s" };
        let bits = level.difficulty.map(|bits| format!(" and {bits:.1} bits")).unwrap_or_default();
        let place = format!("level {} of {}", index + 1, self.count);
        PackError(format!("cannot make {place}, with {throws} throw{plural}{bits}: {cause}"))
    }
}

/// Why a pack cannot be finished. The message names the level.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PackError(String);

/// A pack while it is being made. It says which design it wants next, and the caller has that made, here or on a
/// server. Within one release, a spec always gives the same pack.
///
/// ```
/// use curling_core::{LevelSpec, Pack, PackSpec, design_level};
///
/// let mut pack = Pack::new(PackSpec::new(3, LevelSpec::new(7, 9, None)))?;
/// while let Some(wanted) = pack.wanted() {
///     pack.offer(design_level(&wanted, &mut || false))?;
/// }
/// assert_eq!(pack.take_ready().len(), 3);
/// # Ok::<(), curling_core::PackError>(())
/// ```
#[derive(Debug)]
pub struct Pack {
    spec: PackSpec,
    /// The index of the level that is being made, and how many designs it has had.
    index: u64,
    attempt: u64,
    has_failed: bool,
    /// The level's first design whose board is new, in case none has a new route.
    fallback: Option<Level>,
    boards: HashSet<Option<u64>>,
    routes: HashSet<Option<u64>>,
    lengths_without_new_routes: HashSet<Option<u32>>,
    route_retries_left: u64,
    /// The finished levels that the caller has not taken.
    levels: Vec<Level>,
}

impl Pack {
    /// Starts a pack, unless one of its levels is plainly impossible.
    pub fn new(spec: PackSpec) -> Result<Self, PackError> {
        for (index, level) in (0..).zip(spec.first_designs()) {
            level.check().map_err(|error| spec.error(index, error))?;
        }
        let squares = spec.level.width.saturating_mul(spec.level.height).max(1) as u64;
        Ok(Self {
            index: 0,
            attempt: 0,
            has_failed: false,
            fallback: None,
            boards: HashSet::new(),
            routes: HashSet::new(),
            lengths_without_new_routes: HashSet::new(),
            route_retries_left: (RETRY_SQUARES + RETRY_SQUARES_PER_LEVEL * spec.count) / squares,
            levels: Vec::new(),
            spec,
        })
    }

    /// What the pack is to be.
    pub fn spec(&self) -> &PackSpec {
        &self.spec
    }

    /// The design to [`offer`](Self::offer) next. There is none once the pack is finished, or has failed.
    pub fn wanted(&self) -> Option<LevelSpec> {
        (!self.has_ended()).then(|| self.spec.design(self.index, self.attempt))
    }

    /// Whether the design that is wanted is the next of the spec's [`first_designs`](PackSpec::first_designs).
    pub fn wants_first_design(&self) -> bool {
        self.attempt == 0
    }

    /// Takes the design that was wanted, or the reason why it could not be made.
    pub fn offer(&mut self, design: Result<Level, impl fmt::Display>) -> Result<(), PackError> {
        self.attempt += 1;
        let chosen = match design {
            Ok(level) => self.choose(level),
            // A design that fails is no reason to give up while there is a level to fall back on.
            Err(_) if self.fallback.is_some() => self.fallback.take(),
            Err(cause) => return Err(self.fail(cause)),
        };
        match chosen {
            Some(level) => self.add(level),
            None if self.attempt < MAX_TRIES => {}
            None => return Err(self.fail("every design repeats an earlier level; try a larger size")),
        }
        Ok(())
    }

    /// Takes out the levels whose place in the pack is certain. A level is only near the difficulty that was asked
    /// for, so levels with one wait until the pack has ended, and are then sorted by it.
    pub fn take_ready(&mut self) -> Vec<Level> {
        if self.spec.difficulty.is_some() {
            if !self.has_ended() {
                return Vec::new();
            }
            let bits = |level: &Level| level.solution.difficulty.unwrap_or_default();
            self.levels.sort_by(|one, other| bits(one).total_cmp(&bits(other)));
        }
        std::mem::take(&mut self.levels)
    }

    /// Gives up on the level that is being made, and so ends the pack.
    pub fn fail(&mut self, cause: impl fmt::Display) -> PackError {
        self.has_failed = true;
        self.spec.error(self.index, cause)
    }

    fn has_ended(&self) -> bool {
        self.has_failed || self.index == self.spec.count
    }

    /// Gives the level to add, or `None` to try again.
    fn choose(&mut self, level: Level) -> Option<Level> {
        let throws = level.solution.throws();
        if !self.boards.contains(&board_fingerprint(&level.board)) {
            if !self.routes.contains(&route_fingerprint(&level)) {
                return Some(level);
            }
            self.fallback.get_or_insert(level);
        }
        let seeks_new_route = self.fallback.is_some() && !self.lengths_without_new_routes.contains(&throws);
        if self.attempt >= ROUTE_TRIES || seeks_new_route && self.route_retries_left == 0 {
            self.lengths_without_new_routes.insert(throws);
        } else if seeks_new_route {
            self.route_retries_left -= 1;
        }
        self.fallback.take_if(|_| self.lengths_without_new_routes.contains(&throws))
    }

    fn add(&mut self, level: Level) {
        self.boards.insert(board_fingerprint(&level.board));
        self.routes.insert(route_fingerprint(&level));
        self.levels.push(level);
        self.index += 1;
        self.attempt = 0;
        self.fallback = None;
    }
}
