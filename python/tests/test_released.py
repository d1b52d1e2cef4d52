"""What releases 0.3.0 and 0.4.0 offered. Add to this file, but change nothing in it: a program written
against either release must still run, and do the same."""

import dataclasses
import inspect
import pickle
import subprocess
import sys
import typing
from pathlib import Path

import numpy as np
import pytest

import curling

ROWS = [[2, 0, 1], [0, 3, 0]]
BOARD = curling.Board(3, 2, "201030")
PACK = Path(__file__).parents[2] / "tests/boards/pack-0.2.0.jsonl"


def test_every_name_is_exported():
    names = """AuthenticationError Board BoardError BoardLike Client Error Hint Level LevelNotFoundError
        RefusedError Replay Solution Step UnavailableError UndecidedError check_route fewest_throws generate
        hint read solve solve_many"""
    assert set(names.split()) <= set(curling.__all__) & set(dir(curling))
    assert curling.__version__.count(".") == 2
    assert curling.Board in typing.get_args(curling.BoardLike)


def test_a_board():
    assert curling.Board(width=3, height=2, cells="201030") in {BOARD}
    assert dataclasses.astuple(BOARD) == (BOARD.width, BOARD.height, BOARD.cells) == (3, 2, "201030")
    assert dataclasses.replace(BOARD, width=2, height=3).rows == [[2, 0], [1, 0], [3, 0]]
    assert (str(BOARD), repr(BOARD)) == ("3 2\n2 0 1\n0 3 0\n", "Board(width=3, height=2, cells='201030')")
    with pytest.raises(dataclasses.FrozenInstanceError):
        BOARD.width = 2


def test_a_board_that_the_release_pickled():
    stored = (
        b"\x80\x02ccurling._boards\nBoard\nq\x00)\x81q\x01]q\x02(K\x03K\x02X\x06\x00\x00\x00201030q\x03eb."
    )
    assert curling.solve(pickle.loads(stored)).board == BOARD


@pytest.mark.filterwarnings("ignore")
def test_the_forms_of_a_board():
    rows = (iter(row) for row in ROWS)
    for board in (BOARD, ROWS, rows, np.array(ROWS), ["201", "030"], "201\n030", "3 2\n201\n030"):
        assert curling.solve(board).board == BOARD
    assert curling.solve("203").board == curling.Board(3, 1, "203")
    assert [board.width for board in curling.read(path=PACK)] == [6, 6]


@pytest.mark.parametrize("is_remote", [None, False, True])
def test_each_call_with_each_argument(is_remote, start_server):
    if is_remote is None:
        client = curling
    else:
        client = curling.Client(address=start_server()[1] if is_remote else None, retry_for=1.5)
    limits = {"max_throws": 5, "time_limit": 9.5}

    solution = client.solve(board=ROWS, count_routes=3, rate=True, **limits)
    assert solution == curling.Solution(BOARD, "solved", 2, "RD", 2, False, 1, 0.0)
    assert list(client.solve_many(boards=[ROWS], count_routes=3, rate=True, **limits)) == [solution]
    assert [found.throws for found in client.solve_many("3 2 201030\n3 1 213")] == [2, None]
    assert client.fewest_throws(boards=[ROWS], **limits).tolist() == [2]

    step = curling.Step(stop=(0, 1), broken=(0, 2))
    replay = curling.Replay(verdict="ends_short", steps=(step,))
    assert client.check_route(board=ROWS, route="r", max_throws=5) == replay
    position = curling.Board(3, 2, "020030")
    finish = curling.Solution(
        board=position,
        outcome="solved",
        throws=1,
        route="D",
        lower_bound=1,
        proven_unreachable=False,
        shortest_routes=None,
        difficulty=None,
    )
    hint = curling.Hint(replay=replay, position=position, solution=finish)
    assert client.hint(board=ROWS, played="R", **limits) == hint
    assert client.hint(ROWS).solution.route == "RD"

    wishes = {"difficulty": 3.0, "blocks": 12, "unique": True, "seed": 4, "time_limit": 9.5}
    level = client.generate(width=7, height=9, throws=5, **wishes)
    assert client.generate(7, 9, 5, **wishes) == curling.Level(board=level.board, solution=level.solution)
    assert (level.board.cells.count("1"), level.solution.throws) == (12, 5)
    assert (client.generate().board.width, client.generate().solution.throws) == (12, 8)
    assert all(shown._repr_svg_().startswith("<svg") for shown in (level, level.board, level.solution))


def test_a_client_takes_credentials_and_closes():
    names = {"token", "tls_ca", "tls_cert", "tls_key", "tls_server_name"}
    assert names <= set(inspect.signature(curling.Client).parameters)
    with pickle.loads(pickle.dumps(curling.Client())) as client:
        assert client.solve(ROWS).throws == 2
    client.close()
    with pytest.raises(ValueError, match="closed"):
        client.solve(ROWS)


def test_the_errors():
    for name in ("Authentication", "Board", "LevelNotFound", "Refused", "Unavailable", "Undecided"):
        assert issubclass(getattr(curling, f"{name}Error"), curling.Error)
    assert issubclass(curling.Error, Exception)
    assert issubclass(curling.BoardError, ValueError)
    assert issubclass(curling.UnavailableError, ConnectionError)
    bad = pickle.loads(pickle.dumps(curling.BoardError(cause="why", index=3)))
    undecided = pickle.loads(pickle.dumps(curling.UndecidedError(index=3, lower_bound=7)))
    assert (bad.cause, bad.index, undecided.index, undecided.lower_bound) == ("why", 3, 3, 7)


# Release 0.4.0 added the rest.

LONG_LEVEL = {"width": 13, "height": 1, "cells": "2011111111113", "throws": 11}


def test_a_mapping_and_anything_with_an_array_are_boards():
    class Grid:
        def __array__(self, dtype=None, copy=None):
            return np.array(ROWS)

    for board in ({"width": 3, "height": 2, "cells": "201030"}, Grid()):
        assert curling.solve(board).board == BOARD
    assert np.array(BOARD).tolist() == ROWS


def test_a_level_raises_the_default_limit():
    level = curling.solve(LONG_LEVEL).board
    assert (level.throws, BOARD.throws) == (11, None)
    assert curling.solve(level).throws == curling.hint(level).solution.throws == 11
    assert [found.throws for found in curling.solve_many([level])] == [11]
    assert curling.fewest_throws([level]).tolist() == [11]
    assert curling.check_route(level, ["R"] * 11).verdict == "wins"
    assert curling.solve(level, max_throws=None).throws == 11
    assert curling.solve(level, max_throws=10).throws is None


def test_a_level_that_the_release_pickled():
    stored = b"\x80\x02ccurling._boards\nlevel_board\n(K\x0dK\x01X\x0d\x00\x00\x002011111111113K\x0btR."
    assert curling.solve(pickle.loads(stored)).throws == 11


@pytest.mark.parametrize("is_remote", [False, True])
def test_every_call_takes_a_timeout(is_remote, start_server, hard_board):
    client = curling.Client(f"{start_server()[1]},{start_server()[1]}" if is_remote else None)
    assert client.solve(ROWS, timeout=60).throws == 2
    assert next(client.solve_many([ROWS], timeout=60)).throws == 2
    assert client.fewest_throws([ROWS], timeout=60).tolist() == [2]
    assert client.check_route(ROWS, ["R", "D"], timeout=60).verdict == "wins"
    assert client.hint(ROWS, ["R"], timeout=60).solution.route == "D"
    assert client.generate(timeout=60).solution.throws == 8
    with pytest.raises(curling.TimedOutError):
        client.solve(hard_board, max_throws=64, timeout=0.05)
    assert "TimedOutError" in curling.__all__
    assert issubclass(curling.TimedOutError, curling.Error)
    assert issubclass(curling.TimedOutError, TimeoutError)


def test_the_module_runs_as_the_command():
    words = [sys.executable, "-m", "curling", "solve"]
    assert (
        subprocess.run(words, input="3 2 201030", capture_output=True, text=True, check=True).stdout == "2\n"
    )


def test_a_pickled_clients_address_still_loads():
    # This is how releases up to 0.4.0 name its class in a pickle.
    assert "address" in pickle.loads(b"ccurling._client\n_Remote\n.").__annotations__
