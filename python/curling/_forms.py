"""The forms in which a caller may give a board. Anything else is refused."""

import io
import os
import re
from collections.abc import Iterable, Mapping, Sized
from contextlib import suppress
from itertools import islice
from typing import Any, Protocol, TypeAlias, cast

from . import _native
from ._arrays import Array
from ._boards import Board, parse
from ._errors import BoardError
from ._results import Level

# This turns a byte into its digit if it is a cell, and into no ASCII if it is not.
_DIGITS = b"0123".ljust(256, b"\xff")

_FIELDS = ("width", "height", "cells", "max_throws")

TABLE_CHUNK_ROWS = 4096

# Iterating over one of these gives its keys, or its members in no order.
_NOT_ROWS = (Mapping, set, frozenset)

_READ_HELP = "to solve the boards of a file, write `solve_many(curling.read(path))`"

_BARE_CELLS_HELP = (
    "if these are a board's `cells`, give them with their size, as in "
    '{"width": 3, "height": 2, "cells": "201030"}; if they are one row, put it in a list, as in ["203"]'
)


class HasArray(Protocol):
    def __array__(self) -> Any: ...


BoardLike: TypeAlias = Board | str | Mapping[str, Any] | HasArray | Iterable[str | Iterable[int]]
"""A `Board` or a `Level`; text, with or without its size; a mapping or a pandas row with `width`, `height` and
`cells`; anything with `__array__` that has two dimensions; or rows, as lists or strings."""


def as_board(board: BoardLike) -> Board:
    """Checks a board in any form."""
    if isinstance(board, Board):
        return board
    if isinstance(board, Level):
        return board.board
    if isinstance(board, tuple) and _has_cells(getattr(board, "_fields", ())):
        return _from_record(board._asdict())  # type: ignore[attr-defined]
    if isinstance(board, list | tuple):
        return _from_rows(board)
    if isinstance(board, str):
        return _from_text(board)
    if isinstance(board, Mapping) or _is_labelled_row(board):
        return _from_record(board)
    rows: Any = as_array(board) if hasattr(board, "__array__") else board
    rows = rows.tolist() if hasattr(rows, "tolist") else rows
    if isinstance(rows, (str, *_NOT_ROWS)) or not isinstance(rows, Iterable):
        kind = type(board).__name__
        raise BoardError(f"a board is a list of rows, an array, a mapping or a string, not {kind}")
    return _from_rows(rows)


def as_boards(boards: Iterable[BoardLike] | HasArray | str) -> Iterable[BoardLike]:
    """Takes apart a file's text, a table or an array. Iterating over a table would give its labels or its columns."""
    if isinstance(boards, str):
        return parse(boards)
    if isinstance(boards, os.PathLike):
        raise TypeError(_READ_HELP)
    if is_table(boards):
        chunks = (table_rows(boards, start) for start in range(0, len(cast(Sized, boards)), TABLE_CHUNK_ROWS))
        return (dict(zip(names, row, strict=True)) for names, rows in chunks for row in rows)
    return as_array(boards) if hasattr(boards, "__array__") else boards


def is_table(boards: object) -> bool:
    """Whether this is a pandas or polars frame of records. Any other frame is the grid of one board."""
    return _has_cells(getattr(boards, "columns", ()))


def table_rows(table: Any, start: int) -> tuple[list[str], list[tuple[str, ...]]]:
    """The names of the columns that make a board, and their texts for a chunk of rows."""
    names = {place: str(name) for place, name in enumerate(table.columns) if _is_field(str(name))}
    by_position = getattr(table, "iloc", table)
    columns = (by_position[start : start + TABLE_CHUNK_ROWS, place].to_list() for place in names)
    texts = (["" if value is None else str(value) for value in column] for column in columns)
    return list(names.values()), list(zip(*texts, strict=True))


def help_for(boards: object) -> str:
    """What to add to the error of a bad board, if `boards` looks like a file or its name."""
    is_name = isinstance(boards, str) and (
        re.fullmatch(r".*\.[a-zA-Z]\w*", boards[:4096]) or os.path.isfile(boards)
    )
    return f"; {_READ_HELP}" if is_name or isinstance(boards, io.IOBase) else ""


def as_array(array: object) -> Array:
    """Makes no copy of an array, and keeps its mask. A masked cell is `None` in `tolist`."""
    # Importing numpy takes longer than most commands do, so it waits until it is needed.
    import numpy as np

    # `numpy.ma` is imported on first use, and a process that forks during an import leaves its child hanging.
    # So it is never named here: a masked array, or a list that holds one, brings its own class.
    parts = array if isinstance(array, list | tuple) else [array]
    masked: Any = next(
        (type(part) for part in parts if isinstance(part, np.ndarray) and hasattr(part, "mask")), None
    )
    return masked(array) if masked else np.asarray(array)


def _from_record(record: Any) -> Board:
    fields = ((str(name), value) for name, value in record.items() if value is not None)
    return _native.record([(name, str(value)) for name, value in fields if _is_field(name)])


def _is_field(name: str) -> bool:
    return name.strip().lower() in _FIELDS


def _is_labelled_row(row: Any) -> bool:
    """Whether this is a pandas row of a table. Otherwise a series holds the rows of one board."""
    return hasattr(row, "items") and getattr(row, "ndim", 0) == 1 and _has_cells(row.keys())


def _has_cells(names: Iterable[object]) -> bool:
    return any(str(name).strip().lower() == "cells" for name in names)


def _from_text(text: str) -> Board:
    """Only a single line can be valid both as bare rows and as a judge's board, which then counts."""
    lines = [line for line in text.splitlines() if line.strip()]
    if text.strip().isdigit():
        raise BoardError(f"a string of digits does not say how wide its board is; {_BARE_CELLS_HELP}")
    if len(lines) == 1:
        with suppress(BoardError):
            return _only_board(text)
    try:
        return _from_rows(lines)
    except BoardError:
        if not lines or _is_a_row(lines[0]):
            raise
    return _only_board(text)


def _only_board(text: str) -> Board:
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
    if not isinstance(row, list | tuple):
        row = as_array(row).tolist() if hasattr(row, "__array__") else row
        if isinstance(row, _NOT_ROWS) or not isinstance(row, Iterable):
            raise BoardError(f"row {number} is not a list of numbers or a string")
        row = list(row)
    try:
        return bytes(row).translate(_DIGITS).decode("ascii")
    except (TypeError, ValueError):
        return "".join(_digit(cell, number, column) for column, cell in enumerate(row, 1))


def _digit(cell: object, row: int, column: int) -> str:
    digit = str(cell).removesuffix(".0")
    if digit not in ("0", "1", "2", "3"):
        found = "is masked or None" if cell is None else f"holds {cell!r}"
        raise BoardError(f"row {row}, column {column} {found}, but a cell is one of 0, 1, 2 and 3")
    return digit
