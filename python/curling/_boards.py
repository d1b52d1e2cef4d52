"""Boards, and the forms in which a caller may give one."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeAlias

from . import _native
from ._errors import BoardError

# This turns a byte into its digit if it is a cell, and into no ASCII if it is not.
_DIGITS = b"0123".ljust(256, b"\xff")


@dataclass(frozen=True, slots=True)
class Board:
    """A valid board. Its `cells` are the digits of its rows, one row after another.

    `str` gives it as it stands in a judge file.
    """

    width: int
    height: int
    cells: str

    def __post_init__(self) -> None:
        _native.check_board(self)

    @property
    def rows(self) -> list[list[int]]:
        """The cells as numbers, in a list for each row."""
        starts = range(0, len(self.cells), self.width)
        return [[int(digit) for digit in self.cells[start : start + self.width]] for start in starts]

    def __str__(self) -> str:
        rows = "".join(" ".join(map(str, row)) + "\n" for row in self.rows)
        return f"{self.width} {self.height}\n{rows}"

    def _repr_svg_(self) -> str:
        return _native.draw(self, "", "")


BoardLike: TypeAlias = Board | str | Iterable[str | Iterable[int]]
"""A `Board`, rows as lists or strings, an array of two dimensions, or text with or without its size."""


def read(path: str | os.PathLike[str]) -> Iterator[Board]:
    """Reads a judge file or a pack of levels, one board at a time, as `curling solve` does.

    A bad board raises `BoardError` with its line. If the rest can be read, `next` goes on after it.
    """
    return _boards_of(_native.Reader.of_file(path))


def parse(text: str) -> Iterator[Board]:
    """Like `read`, for the text of a file."""
    return _boards_of(_native.Reader.of_text(text))


def _boards_of(reader: _native.Reader) -> Iterator[Board]:
    # Unlike a generator, a map goes on after an exception.
    return map(lambda fields: Board(**fields), reader)  # noqa: C417


def as_board(board: BoardLike) -> Board:
    """Checks a board in any form."""
    if isinstance(board, Board):
        return board
    if isinstance(board, str):
        return _from_text(board)
    rows = board.tolist() if hasattr(board, "tolist") else board
    if not isinstance(rows, Iterable):
        raise BoardError(f"a board is a list of rows, an array or a string, not {type(rows).__name__}")
    return _from_rows(rows)


def _from_text(text: str) -> Board:
    """No text is valid both as bare rows and as a judge's board, so the order of the tries is free."""
    lines = [line for line in text.splitlines() if line.strip()]
    try:
        return _from_rows(lines)
    except BoardError:
        if not lines or _is_a_row(lines[0]):
            raise
    boards = list(islice(parse(text), 2))
    if len(boards) != 1:
        raise BoardError("this text holds several boards; use solve_many" if boards else "this text is empty")
    return boards[0]


def _is_a_row(line: str) -> bool:
    words = line.split()
    return len(words) != 2 and "".join(words).isdigit()


def _from_rows(rows: Iterable[Any]) -> Board:
    digits = [_digits(row, number) for number, row in enumerate(rows, 1)]
    width = len(digits[0]) if digits else 0
    for number, row in enumerate(digits, 1):
        if len(row) != width:
            raise BoardError(f"row {number} has {len(row)} cells, but row 1 has {width}")
    return Board(width, len(digits), "".join(digits))


def _digits(row: Any, number: int) -> str:
    if isinstance(row, str):
        return "".join(row.split())
    if not isinstance(row, Iterable):
        raise BoardError(f"row {number} is not a list of numbers or a string")
    cells = list(row)
    try:
        return bytes(cells).translate(_DIGITS).decode("ascii")
    except (TypeError, ValueError):
        return "".join(_digit(cell, number, column) for column, cell in enumerate(cells, 1))


def _digit(cell: object, row: int, column: int) -> str:
    digit = str(cell).removesuffix(".0")
    if digit not in ("0", "1", "2", "3"):
        raise BoardError(f"row {row}, column {column} holds {cell!r}, but a cell is one of 0, 1, 2 and 3")
    return digit
