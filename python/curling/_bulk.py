"""Feeds a job from an iterable, a table or an array, with a bounded number of boards under way."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any

from . import _native
from ._arrays import Array, ArrayLike, Labels
from ._boards import Board
from ._errors import BoardError, UndecidedError
from ._forms import TABLE_CHUNK_ROWS, BoardLike, as_array, as_board, is_table, table_rows
from ._results import Solution

_MAX_GROUP_BOARDS = 4096

# A slow source is not waited for any longer than this before its boards are solved.
_MAX_GROUP_SECONDS = 0.05

# An array is converted in chunks of about this many cells, two of which are under way at a time.
_CHUNK_CELLS = 1 << 20


def solve_each(job: _native.Job, boards: Iterable[BoardLike], advice: str) -> Iterator[Solution]:
    """Gives each board's solution, or raises its error in its place, followed by any `advice`."""
    # Unlike a generator, a map goes on after an exception.
    return map(_unwrap, _outcomes(job, _groups(iter(boards), advice)))


def _unwrap(outcome: Solution | Exception) -> Solution:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _outcomes(job: _native.Job, groups: Iterator[list[Board | Exception]]) -> Iterator[Solution | Exception]:
    with closing(job):
        for group in groups:
            for entry in group:
                if isinstance(entry, Board):
                    job.add_board(entry)
            job.flush()
            for entry in group:
                yield job.take_solution(entry) if isinstance(entry, Board) else entry
        job.finish()


def _groups(boards: Iterator[BoardLike], advice: str) -> Iterator[list[Board | Exception]]:
    """Groups double in size, so that no more is read ahead than has been taken."""
    index = 0
    while True:
        group: list[Board | Exception] = []
        size = min(max(index, 1), _MAX_GROUP_BOARDS)
        deadline = time.monotonic() + _MAX_GROUP_SECONDS
        while len(group) < size and time.monotonic() < deadline:
            try:
                group.append(as_board(next(boards)))
            except StopIteration:
                yield group
                return
            except BoardError as error:
                group.append(BoardError(error.cause + advice, index))
            except Exception as error:  # noqa: BLE001
                # The source has failed, but the boards before that are still answered.
                yield [*group, error]
                return
            index += 1
        yield group


def label(job: _native.Job, boards: Any, take: Callable[[int], bytes], shape: tuple[int, ...]) -> Labels:
    """Gives numbers of this `shape` for each board, which `take` gets from the job as bytes."""

    def label_chunks(count: int, step: int, add: Callable[[int], None]) -> Labels:
        # Importing numpy takes longer than most commands do, so it waits until it is needed.
        import numpy as np

        answers = np.empty((count, *shape), np.int64)
        if count == 0:
            return answers
        add(0)
        for start in range(0, count, step):
            if start + step < count:
                add(start + step)
            part = answers[start : start + step]
            part[:] = np.frombuffer(take(len(part)), np.int8).reshape(part.shape)
        job.finish()
        if undecided := job.first_undecided():
            raise UndecidedError(*undecided, answers)
        return answers

    def add_boards(start: int) -> None:
        for index, board in enumerate(boards[start : start + _MAX_GROUP_BOARDS], start):
            job.add_board(_check(board, index))
        job.flush()

    with closing(job):
        if is_table(boards):
            return label_chunks(
                len(boards), TABLE_CHUNK_ROWS, lambda start: job.add_rows(*table_rows(boards, start), start)
            )
        # As an array, `Board`s would lose their limits.
        if isinstance(boards, Sequence) and any(isinstance(board, Board) for board in boards):
            boards = list(boards)
            return label_chunks(len(boards), _MAX_GROUP_BOARDS, add_boards)
        array = _checked_array(boards)
        step = _CHUNK_CELLS // max(array[:1].size, 1)
        try:
            return label_chunks(len(array), step, lambda start: _add_cells(job, array[start : start + step]))
        except BoardError as error:
            # This names the cell's own value, which the bytes have lost.
            _check(array[error.index or 0], error.index or 0)
            raise


def _checked_array(boards: ArrayLike) -> Array:
    """Checks all but the cells themselves, which the server does."""
    array = as_array(boards)
    if array.dtype.kind in "OU":
        raise TypeError(
            "the boards must be one array of integers, or a frame with the columns width, height and cells; "
            "for a column of grids of one size, pass `[numpy.stack(grid) for grid in column]`, and for any "
            "other boards use solve_many"
        )
    if array.ndim != 3:
        raise ValueError(f"the boards must have the shape (n, height, width), not {array.shape}")
    if array.dtype.kind not in "iu":
        raise TypeError(f"the cells must be integers, not {array.dtype}")
    if len(array) > 0:
        # This refuses a bad size before anything is copied.
        _check(array[0], 0)
    if hasattr(array, "mask") and array.mask.any():
        first_masked = int(array.mask.any(axis=(1, 2)).argmax())
        _check(array[first_masked], first_masked)
    return array


def _add_cells(job: _native.Job, boards: Array) -> None:
    import numpy as np

    chunk = np.asarray(boards)
    if chunk.itemsize > 1:
        # Seen as unsigned, every bad cell is above 3, and stays so as a byte.
        chunk = np.minimum(chunk.view(chunk.dtype.str.replace("i", "u")), 4).astype(np.uint8)
    _, height, width = chunk.shape
    job.add_cells(width, height, chunk.tobytes())


def _check(board: Any, index: int) -> Board:
    try:
        return as_board(board)
    except BoardError as error:
        raise BoardError(error.cause, index) from None
