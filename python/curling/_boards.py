"""Boards, and the files that hold them."""

import inspect
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from . import _native
from ._arrays import Array, DTypeLike


@dataclass(frozen=True, slots=True)
class Board:
    """A valid board. Its `cells` are the digits of its rows, one row after another.

    `str` gives it as it stands in a judge file, and `numpy.array` as a grid of numbers. Neither has its limit.
    """

    width: int
    height: int
    cells: str
    max_throws: int | None = None
    """Its limit for solving, 1 to 64, unless a call gives one. Games do not use it."""

    def __post_init__(self) -> None:
        _native.check_board(self)
        # numpy's small integers would overflow in `width * height`, and its types do not go into JSON.
        for name, plain in (("width", int), ("height", int), ("cells", str), ("max_throws", int)):
            value = getattr(self, name)
            if value is not None and type(value) is not plain:
                object.__setattr__(self, name, plain(value))

    @property
    def rows(self) -> list[list[int]]:
        """The cells as numbers, in a list for each row."""
        starts = range(0, len(self.cells), self.width)
        return [[int(digit) for digit in self.cells[start : start + self.width]] for start in starts]

    def __str__(self) -> str:
        rows = "".join(" ".join(map(str, row)) + "\n" for row in self.rows)
        return f"{self.width} {self.height}\n{rows}"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        import numpy as np

        if copy is False:
            raise ValueError("a board becomes an array only as a copy")
        return np.array(self.rows, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return Board, (self.width, self.height, self.cells, self.max_throws)

    def _repr_svg_(self) -> str:
        return _native.draw(self, "", "")


def restore(value: Any, fields: list[Any]) -> None:
    """Opens a pickle that holds a list of fields. Those that its release did not have get their defaults."""
    value.__init__(*fields)


# Up to Python 3.11.3, `dataclass` would replace such a method if it stood in the class.
Board.__setstate__ = restore  # type: ignore[attr-defined]


def level_board(width: int, height: int, cells: str, throws: int | None, is_judged: bool = False) -> Board:
    """Opens the pickles of releases up to 0.6.0, which refer to this function by its name."""
    return Board(width, height, cells, 10 if is_judged else None)


def read(path: str | os.PathLike[str]) -> Iterator[Board]:
    """Reads a judge file, a pack of levels or a table, one board at a time, as `curling solve` does.

    A judge file's boards have a `max_throws` of 10, as in the contest. A record has its own, or none.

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
