"""Feeds a job from an iterable or an array, with a bounded number of boards under way."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any

from . import _native
from ._arrays import Array, ArrayLike, Labels
from ._boards import Board
from ._errors import BoardError, UndecidedError
from ._forms import BoardLike, as_array, as_board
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


def label(
    job: _native.Job, boards: ArrayLike, take: Callable[[int], bytes], shape: tuple[int, ...]
) -> Labels:
    """Gives numbers of this `shape` for each board of an array, which `take` gets from the job as bytes."""
    # Importing numpy takes longer than most commands do, so it waits until it is needed.
    import numpy as np

    array = as_array(boards)
    if array.dtype.kind in "OU":
        raise TypeError(
            "the boards must be one array of integers; for a column of grids of one size, pass "
            "`[numpy.stack(grid) for grid in column]`, and for any other boards use solve_many"
        )
    if array.ndim != 3:
        raise ValueError(f"the boards must have the shape (n, height, width), not {array.shape}")
    if array.dtype.kind not in "iu":
        raise TypeError(f"the cells must be integers, not {array.dtype}")
    count, height, width = array.shape
    answers = np.empty((count, *shape), np.int64)
    if count == 0:
        return answers
    # This refuses a bad size before anything is copied.
    _check(array[0], 0)
    mask: Array = getattr(array, "mask", np.zeros(1, bool))
    if mask.any():
        first_masked = int(mask.any(axis=(1, 2)).argmax())
        _check(array[first_masked], first_masked)
    step = _CHUNK_CELLS // (width * height)

    # A list of `Board`s goes in as it is, since those of a judge file have their own limit.
    listed = boards if isinstance(boards, list | tuple) else []
    has_own_limits = any(isinstance(board, Board) for board in listed)

    def add(start: int) -> None:
        if has_own_limits:
            for index, board in enumerate(listed[start : start + step], start):
                job.add_board(_check(board, index))
            return job.flush()
        chunk = np.asarray(array[start : start + step])
        if chunk.itemsize > 1:
            # Seen as unsigned, every bad cell is above 3, and stays so as a byte.
            chunk = np.minimum(chunk.view(chunk.dtype.str.replace("i", "u")), 4).astype(np.uint8)
        job.add_cells(width, height, chunk.tobytes())

    with closing(job):
        add(0)
        for start in range(0, count, step):
            add(start + step)
            part = answers[start : start + step]
            try:
                part[:] = np.frombuffer(take(len(part)), np.int8).reshape(part.shape)
            except BoardError as error:
                # This names the cell's own value, which the bytes have lost.
                _check(array[error.index or 0], error.index or 0)
                raise
        job.finish()
        if undecided := job.first_undecided():
            raise UndecidedError(*undecided, answers)
    return answers


def _check(board: Any, index: int) -> Board:
    try:
        return as_board(board)
    except BoardError as error:
        raise BoardError(error.cause, index) from None
