"""Boards, and the files that hold them."""

import inspect
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from . import _native
from ._arrays import Array, DTypeLike


class _Origin:
    """Where a board came from is none of its fields, so that boards with the same cells are equal."""

    __slots__ = ("_is_judged", "_throws")


@dataclass(frozen=True, slots=True)
class Board(_Origin):
    """A valid board. Its `cells` are the digits of its rows, one row after another.

    `str` gives it as it stands in a judge file, and `numpy.array` as a grid of numbers.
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

    @property
    def throws(self) -> int | None:
        """The length that its level was labelled with, if any. No answer depends on it."""
        return getattr(self, "_throws", None)

    @property
    def _is_from_judge_file(self) -> bool:
        return getattr(self, "_is_judged", False)

    def __str__(self) -> str:
        rows = "".join(" ".join(map(str, row)) + "\n" for row in self.rows)
        return f"{self.width} {self.height}\n{rows}"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        import numpy as np

        if copy is False:
            raise ValueError("a board becomes an array only as a copy")
        return np.array(self.rows, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return level_board, (self.width, self.height, self.cells, self.throws, self._is_from_judge_file)

    def _repr_svg_(self) -> str:
        return _native.draw(self, "", "")


def level_board(width: int, height: int, cells: str, throws: int | None, is_judged: bool = False) -> Board:
    """Makes a board that knows its origin. Stored pickles refer to this function by its name."""
    board = Board(width, height, cells)
    object.__setattr__(board, "_throws", throws)
    object.__setattr__(board, "_is_judged", is_judged)
    return board


def read(path: str | os.PathLike[str]) -> Iterator[Board]:
    """Reads a judge file, a pack of levels or a table, one board at a time, as `curling solve` does.

    A judge file's boards are solved within the contest's ten throws, unless `max_throws` is given.

    A name that ends in `.gz` is expanded. A bad board raises `BoardError` with its line. If the rest can
    be read, `next` goes on after it. What the command warns of is a `UserWarning`.
    """
    return _boards_of(_native.Reader.of_file(path))


def parse(text: str) -> Iterator[Board]:
    """Like `read`, for the text of a file."""
    return _boards_of(_native.Reader.of_text(text))


def _boards_of(reader: _native.Reader) -> Iterator[Board]:
    # Unlike a generator, a map and a filter go on after an exception.
    return filter(None, map(_board_or_warning, reader))


def _board_or_warning(entry: Board | str) -> Board | None:
    if isinstance(entry, str):
        warn(entry)
        return None
    return entry


def warn(message: str) -> None:
    """Warns at the line that called into this package."""
    frame = inspect.currentframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(message, stacklevel=level)
