//! Recognises a classic bug: a program that takes only the digit 0 for ice, and so never lets the stone back
//! onto its start square.

use curling_core::{Board, Direction, Square, ThrowLimit};

use crate::Error;
use crate::trial::{Fault, Trial};
use crate::{FILE_BOARDS, cases, program::Program};

/// What such a program makes of the start square.
#[derive(Clone, Copy, PartialEq)]
enum Mistake {
    Block,
    Wall,
    Hole,
}

/// Other bugs can give the same answer on one small board. So a guess is tested on this many more.
const TEST_BOARDS: usize = 500;

pub(crate) async fn is_the_cause(program: &Program, failed: &Trial, seed: u64) -> Result<bool, Error> {
    let mut evidence = failed.printed();
    let boards: Vec<_> = cases::mixed(seed).take(TEST_BOARDS).collect();
    for file in boards.chunks(FILE_BOARDS) {
        if failed.fault() != Some(Fault::Wrong) || !explains(&evidence) {
            return Ok(false);
        }
        evidence.extend(Trial::run(program, file.to_vec(), None).await?.printed());
    }
    Ok(explains(&evidence))
}

/// Whether one form of this bug would have given every one of these answers, right and wrong.
fn explains(answers: &[(Board, String)]) -> bool {
    [Mistake::Block, Mistake::Wall, Mistake::Hole].into_iter().any(|mistake| {
        answers.iter().all(|(board, printed)| {
            let wins = |&throws: &u32| wins_within(board, mistake, board.start(), throws, &mut Vec::new());
            let fewest = (1..=ThrowLimit::default().get()).find(wins);
            *printed == fewest.map_or(-1, i64::from).to_string()
        })
    })
}

fn wins_within(
    board: &Board,
    mistake: Mistake,
    stone: Square,
    throws: u32,
    broken: &mut Vec<Square>,
) -> bool {
    let is_obstacle = |square, broken: &[Square]| {
        (board.has_block(square) || square == board.start()) && !broken.contains(&square)
    };
    throws > 0
        && Direction::ALL.into_iter().any(|direction| {
            let mut stop = stone;
            while let Some(next) = board.neighbour(stop, direction) {
                if next == board.goal() {
                    return true;
                } else if !is_obstacle(next, broken) {
                    stop = next;
                    continue;
                } else if stop == stone || next == board.start() && mistake == Mistake::Hole {
                    return false;
                }
                let standing = broken.len();
                if next != board.start() || mistake == Mistake::Block {
                    broken.push(next);
                }
                let wins = wins_within(board, mistake, stop, throws - 1, broken);
                broken.truncate(standing);
                return wins;
            }
            false
        })
}
