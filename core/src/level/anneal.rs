//! Designs a level by simulated annealing: change a board a little, solve it, and mostly keep the
//! change if the board came nearer to what is wanted.
//!
//! At first the design is *choosy*, and also weighs the faults of [`taste`]. It ends when a draft has
//! none. If that takes too long, it settles for the best draft that meets the spec, or goes on without
//! taste until one does. Only counted work and exactly rounded arithmetic steer it, so a spec gives the
//! same level on any machine.

use super::{Level, LevelError, LevelSpec, TOLERANCE, draft::Draft, taste};
use crate::search::{solve_for_design, tally};
use crate::{Board, Solution, ThrowLimit, replay};

/// What a throw adds to a draft's score.
const THROW_POINTS: f64 = 7.0;

/// Each other shortest route costs a point, up to this many. The route cannot grow until all of them
/// are closed, so this helps even where they are allowed.
const MAX_RIVALS: f64 = 4.0;

/// The cost of each bit by which a draft misses the difficulty that suits its length.
const BIT_POINTS: f64 = 3.0;

/// Where no difficulty is asked for, a choosy design aims at this many bits for each throw but the last,
/// give or take one bit. So a level can be lost, and levels of one length are about equally hard.
const USUAL_BITS: f64 = 0.9;

/// The cost of each position that the search visits for each throw. Without it, a choosy design drifts
/// toward drafts that are slow to solve, and each later change pays for that.
const EFFORT_POINTS: f64 = 1.5;

/// A change that loses this many points is kept half of the time: in a choosy design, and later.
const CHOOSY_HEAT: f64 = 1.7;
const PLAIN_HEAT: f64 = 0.6;

/// The changes, for each throw, that a design may be choosy for: in all, and once a draft meets the spec.
const CHOOSY_CHANGES: u64 = 4000;
const POLISHING_CHANGES: u64 = 1000;

/// Nor may it be choosy for more than this much work, which takes a second or two at most. A change
/// costs one for each throw, and one for each 40 squares.
const MAX_CHOOSY_WORK: u64 = 1_000_000;

/// After this many changes for each throw without a new best score, the design starts afresh.
const CHOOSY_PATIENCE: u64 = 100;
const PLAIN_PATIENCE: u64 = 800;

/// A draft whose search polls more often than this is passed over, which also keeps levels quick to
/// solve for whoever asks for a hint.
const MAX_POLLS: u32 = 2;

/// A change is searched this many throws beyond the present route, since hardly any gains more.
const STRIDE: u32 = 10;

/// A draft, and the level that it is if it meets the spec.
struct Examined {
    draft: Draft,
    solution: Option<Solution>,
    has_faults: bool,
}

pub(super) fn design(spec: &LevelSpec, stop: &mut dyn FnMut() -> bool) -> Result<Level, LevelError> {
    let blocks = spec.check()?;
    let wanted = u64::from(spec.length().get());
    let mut dice = spec.dice();
    let squares = (spec.width * spec.height) as u64;
    let most_changes = (CHOOSY_CHANGES * wanted).min(MAX_CHOOSY_WORK / (wanted + squares / 40));
    let mut choosy_until = if spec.is_plain() { 0 } else { most_changes };
    let mut best_level: Option<(f64, Level)> = None;
    let mut nearest = 0;
    let mut changes = 0;
    loop {
        let mut draft = Draft::scatter(spec, blocks, &mut dice)?;
        let mut best_score = draft.score;
        let mut last_gain = changes;
        while changes - last_gain
            < wanted * if changes < choosy_until { CHOOSY_PATIENCE } else { PLAIN_PATIENCE }
        {
            if stop() {
                return Err(match best_level {
                    Some(_) => LevelError::Unpolished,
                    None => LevelError::Stopped { throws: nearest, wanted: spec.length().get() },
                });
            }
            changes += 1;
            let is_choosy = changes < choosy_until;
            if !is_choosy && let Some((_, level)) = best_level {
                return Ok(level);
            }
            let Some(board) = draft.changed(is_choosy, &mut dice) else { continue };
            let limit = ThrowLimit::nearest(draft.steps.len() as u32 + STRIDE).min(spec.length());
            let heat = if is_choosy { CHOOSY_HEAT } else { PLAIN_HEAT };
            let least_score = draft.score - heat * f64::from(dice.next_bits().trailing_zeros());
            let Some(examined) = examine(spec, board, limit, is_choosy, least_score) else {
                continue;
            };
            draft = examined.draft;
            nearest = nearest.max(draft.steps.len() as u32);
            if draft.score > best_score {
                best_score = draft.score;
                last_gain = changes;
            }
            if let Some(solution) = examined.solution
                && best_level.as_ref().is_none_or(|(score, _)| draft.score > *score || !examined.has_faults)
            {
                best_level = Some((draft.score, Level::new(draft.board.clone(), solution, spec.seed)));
                let polishing = if examined.has_faults { POLISHING_CHANGES * wanted } else { 0 };
                choosy_until = choosy_until.min(changes + polishing);
            }
        }
    }
}

/// Scores a board, the cheapest parts first. Gives `None` as soon as it falls below `least_score`.
fn examine(
    spec: &LevelSpec,
    board: Board,
    limit: ThrowLimit,
    is_choosy: bool,
    least_score: f64,
) -> Option<Examined> {
    let mut polls = 0..MAX_POLLS;
    let stop = &mut || polls.next().is_none();
    let mut solution = solve_for_design(&board, limit, stop);
    let route = solution.route()?;
    let throws = ThrowLimit::new(route.len() as u32).ok()?;
    let mut score = THROW_POINTS * route.len() as f64;
    let mut deduct = |points: f64| {
        score -= points;
        (score >= least_score).then_some(points)
    };
    deduct(if is_choosy { EFFORT_POINTS * solution.nodes as f64 / route.len() as f64 } else { 0.0 })?;

    let steps = replay(&board, route, limit).steps;
    let mut faults = deduct(if is_choosy { taste::route_faults(board.start(), route, &steps) } else { 0.0 })?;

    let is_rated = is_choosy || spec.difficulty.is_some();
    let tally = tally(&board, throws, if is_rated { f64::INFINITY } else { MAX_RIVALS + 1.0 }, stop)?;
    deduct(MAX_RIVALS.min(tally.routes - 1.0))?;

    let bits = tally.difficulty();
    let guesses = f64::from(throws.get() - 1);
    if let Some(aim) = spec.aim() {
        let aim_so_far = aim * guesses / f64::from(spec.length().get() - 1).max(1.0);
        deduct(BIT_POINTS * ((bits - aim_so_far).abs() - TOLERANCE / 2.0).max(0.0))?;
    } else if is_choosy {
        let is_unlosable = bits == 0.0 && guesses > 0.0;
        let miss = ((bits - USUAL_BITS * guesses).abs() - 1.0).max(f64::from(is_unlosable));
        faults += deduct(BIT_POINTS * miss)?;
    }

    let is_complete = throws == spec.length();
    let (idle_blocks, points) =
        if is_choosy && is_complete { taste::idle_blocks(&board, &steps) } else { (Vec::new(), 0.0) };
    // These points never undo the last throw's, or the route could not grow to its full length.
    faults += deduct(THROW_POINTS / 2.0 * points / (points + THROW_POINTS))?;

    let is_level = is_complete && (tally.routes == 1.0 || !spec.unique) && spec.accepts(bits, is_choosy);
    solution.difficulty = spec.difficulty.map(|_| bits);
    Some(Examined {
        draft: Draft { board, steps, idle_blocks, score },
        solution: is_level.then_some(solution),
        has_faults: faults > 0.0,
    })
}
