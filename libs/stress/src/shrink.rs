//! Takes boards, rows, columns and blocks out of a failing input for as long as it still fails.

use std::ops::Range;
use std::time::{Duration, Instant};

use curling_core::Board;

use crate::Error;
use crate::trial::{Fault, Trial};
use crate::{cases::MIN_WIDTH, program::Program};

const TIME_ALLOWED: Duration = Duration::from_secs(60);

/// Gives the smallest failure found, and whether nothing more can be taken out of it.
/// `slowest` is the longest that the program has taken over a file that it got right.
pub(crate) async fn shrink(
    program: &Program,
    failed: Trial,
    slowest: Duration,
) -> Result<(Trial, bool), Error> {
    let mut shrinker = Shrinker { program, failed, hurry: None, began: Instant::now() };
    if shrinker.failed.fault() != Some(Fault::Timeout) {
        let is_minimal = shrinker.run().await?;
        return Ok((shrinker.failed, is_minimal));
    }
    // Each smaller input that still times out costs a whole timeout. So we shrink with a short timeout, and check
    // each stage with the real one. A program that is only slow fails the first check, and keeps its input.
    let original = shrinker.failed.clone();
    shrinker.hurry = Some((4 * slowest).max(Duration::from_millis(200)));
    shrinker.thin(Removable::Boards).await?;
    let Some(fewer) = shrinker.confirm().await?.filter(|fewer| fewer.boards.len() <= 2) else {
        return Ok((original, false));
    };
    let is_minimal = shrinker.run().await?;
    Ok(shrinker.confirm().await?.map_or((fewer, false), |smallest| (smallest, is_minimal)))
}

/// What can be taken out: whole boards, or parts of the boards with these indices.
enum Removable {
    Boards,
    Rows(Range<usize>),
    Columns(Range<usize>),
    Blocks(usize),
}

struct Shrinker<'a> {
    program: &'a Program,
    failed: Trial,
    hurry: Option<Duration>,
    began: Instant,
}

impl Shrinker<'_> {
    /// Gives `false` if time ran out first.
    async fn run(&mut self) -> Result<bool, Error> {
        loop {
            let before = self.failed.boards.clone();
            self.thin(Removable::Boards).await?;
            let boards = self.failed.boards.len();
            // If the bug is a cell left over from an earlier board, the boards must stay aligned. So we first
            // try to remove the same rows and columns from all of them.
            if boards > 1 {
                self.thin(Removable::Rows(0..boards)).await?;
                self.thin(Removable::Columns(0..boards)).await?;
            }
            for index in 0..boards {
                self.thin(Removable::Rows(index..index + 1)).await?;
                self.thin(Removable::Columns(index..index + 1)).await?;
                self.thin(Removable::Blocks(index)).await?;
            }
            if self.is_late() || self.failed.boards == before {
                return Ok(!self.is_late());
            }
        }
    }

    /// Tries to remove all the items of a part, then each half of them, then each quarter, and so on.
    async fn thin(&mut self, part: Removable) -> Result<(), Error> {
        let mut length = part.count(&self.failed.boards);
        while length > 0 {
            let mut end = part.count(&self.failed.boards);
            while end > 0 && !self.is_late() {
                let run = end.saturating_sub(length)..end;
                end = run.start;
                if let Some(smaller) = part.remove(&self.failed.boards, run) {
                    self.keep_if_failing(smaller).await?;
                }
            }
            length /= 2;
        }
        Ok(())
    }

    /// Runs the smallest input so far without a hurry, and gives that trial if it fails in the same way.
    async fn confirm(&self) -> Result<Option<Trial>, Error> {
        let trial = Trial::run(self.program, self.failed.boards.clone(), None).await?;
        Ok(Some(trial).filter(|trial| trial.fault() == self.failed.fault()))
    }

    /// Only the same kind of fault counts, so that the report is about the bug first seen.
    async fn keep_if_failing(&mut self, boards: Vec<Board>) -> Result<(), Error> {
        let trial = Trial::run(self.program, boards, self.hurry).await?;
        if trial.fault() == self.failed.fault() {
            self.failed = trial;
        }
        Ok(())
    }

    fn is_late(&self) -> bool {
        self.began.elapsed() > TIME_ALLOWED
    }
}

impl Removable {
    fn count(&self, boards: &[Board]) -> usize {
        match self {
            Self::Boards => boards.len(),
            Self::Rows(of) => boards[of.clone()].iter().map(Board::height).min().unwrap_or(0),
            Self::Columns(of) => boards[of.clone()].iter().map(Board::width).min().unwrap_or(0),
            Self::Blocks(of) => blocks_of(&boards[*of]).count(),
        }
    }

    /// The input without a `run` of this part, if a judge could still give that.
    fn remove(&self, boards: &[Board], run: Range<usize>) -> Option<Vec<Board>> {
        let mut boards = boards.to_vec();
        match self {
            Self::Boards => drop(boards.drain(run)),
            Self::Rows(of) | Self::Columns(of) => {
                let (rows, columns) = if let Self::Rows(_) = self { (run, 0..0) } else { (0..0, run) };
                for board in &mut boards[of.clone()] {
                    *board = crop(board, rows.clone(), columns.clone())?;
                }
            }
            Self::Blocks(of) => boards[*of] = melt(&boards[*of], run)?,
        }
        (!boards.is_empty()).then_some(boards)
    }
}

/// Cuts out some rows and columns. A start or goal among them moves to the nearest that stays.
fn crop(board: &Board, rows: Range<usize>, columns: Range<usize>) -> Option<Board> {
    let width = board.width() - columns.len();
    let height = board.height() - rows.len();
    if width < MIN_WIDTH || height == 0 {
        return None;
    }
    let stays = |index: usize| {
        !rows.contains(&(index / board.width())) && !columns.contains(&(index % board.width()))
    };
    let kept = board.cells().iter().enumerate().filter(|&(index, _)| stays(index));
    let mut cells: Vec<u8> = kept.map(|(_, &cell)| cell).collect();
    let moved = |at: usize, cut: &Range<usize>, size: usize| {
        (at - at.saturating_sub(cut.start).min(cut.len())).min(size - 1)
    };
    for (square, cell) in [(board.start(), b'2'), (board.goal(), b'3')] {
        cells[moved(square.row, &rows, height) * width + moved(square.column, &columns, width)] = cell;
    }
    Board::new(width, height, cells).ok()
}

/// Turns some of the blocks, counted in reading order, into ice.
fn melt(board: &Board, blocks: Range<usize>) -> Option<Board> {
    let mut cells = board.cells().to_owned();
    for index in blocks_of(board).skip(blocks.start).take(blocks.len()) {
        cells[index] = b'0';
    }
    Board::new(board.width(), board.height(), cells).ok()
}

fn blocks_of(board: &Board) -> impl Iterator<Item = usize> {
    (0..board.cells().len()).filter(|&index| board.cells()[index] == b'1')
}
