//! A board on its way to being a level, and the small changes that may be made to it.

use super::LevelSpec;
use crate::{Board, BoardError, Generator, Square, Step};

pub(super) struct Draft {
    pub(super) board: Board,
    /// A shortest route, or nothing.
    pub(super) steps: Vec<Step>,
    /// The blocks that are known to be out of a player's way.
    pub(super) idle_blocks: Vec<Square>,
    pub(super) score: f64,
}

impl Draft {
    /// A random board with exactly this many blocks. Any change is better than it.
    pub(super) fn scatter(spec: &LevelSpec, blocks: usize, dice: &mut Generator) -> Result<Self, BoardError> {
        let mut cells = [b"23".to_vec(), vec![b'1'; blocks]].concat();
        cells.resize(spec.width * spec.height, b'0');
        for index in 1..cells.len() {
            cells.swap(index, dice.number(0..=index));
        }
        let board = Board::new(spec.width, spec.height, cells)?;
        Ok(Self { board, steps: Vec::new(), idle_blocks: Vec::new(), score: f64::NEG_INFINITY })
    }

    /// The board with a cell or two moved. Cells only swap, so the number of blocks stays.
    pub(super) fn changed(&self, is_choosy: bool, dice: &mut Generator) -> Option<Board> {
        let board = &self.board;
        let mut cells = board.cells().to_vec();
        let mut swap = |one: Square, other: Square| cells.swap(board.index(one), board.index(other));
        // Under the stricter rules of taste, it is more often a new start or goal that lets the route grow.
        match dice.number(0..=if is_choosy { 9 } else { 31 }) {
            _ if self.steps.is_empty() => {
                swap(board.start(), self.anywhere(dice));
                swap(board.goal(), self.anywhere(dice));
            }
            0..2 => swap(board.start(), self.anywhere(dice)),
            2 => swap(board.goal(), self.anywhere(dice)),
            3 => swap(self.a_block(dice)?, self.anywhere(dice)),
            // A block far from the route seldom matters, so most changes bring one to a stop.
            _ => {
                let stop = self.steps[dice.number(0..=self.steps.len() - 1)].stop;
                let place = if is_choosy { self.in_line_with(stop, dice) } else { self.near(stop, dice) };
                swap(self.a_block(dice)?, place);
            }
        }
        Board::new(board.width(), board.height(), cells).ok().filter(|changed| changed != board)
    }

    fn anywhere(&self, dice: &mut Generator) -> Square {
        Square {
            row: dice.number(0..=self.board.height() - 1),
            column: dice.number(0..=self.board.width() - 1),
        }
    }

    fn in_line_with(&self, square: Square, dice: &mut Generator) -> Square {
        let Square { row, column } = self.anywhere(dice);
        if dice.number(0..=1) == 0 { Square { row, ..square } } else { Square { column, ..square } }
    }

    fn near(&self, square: Square, dice: &mut Generator) -> Square {
        let mut near = |at: usize, side: usize| dice.number(at.saturating_sub(2)..=(at + 2).min(side - 1));
        Square { row: near(square.row, self.board.height()), column: near(square.column, self.board.width()) }
    }

    /// The more idle blocks are known, the likelier this is one of them.
    fn a_block(&self, dice: &mut Generator) -> Option<Square> {
        let idle = self.idle_blocks.get(dice.number(0..=self.idle_blocks.len() + 15));
        let mut squares = (0..self.board.cells().len()).map(|_| self.anywhere(dice));
        idle.copied().or_else(|| squares.find(|&square| self.board.has_block(square)))
    }
}
