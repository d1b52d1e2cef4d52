"""Single boards, iterables of them, and the game's calls."""

import doctest
import io
import itertools
import json
import pickle
import time
from dataclasses import astuple
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest

import curling

ROWS = [[2, 0, 1], [0, 3, 0]]


@pytest.mark.parametrize(
    "board",
    [
        ROWS,
        ((2, 0, 1), (0, 3, 0)),
        ["201", "0 3 0"],
        [list("201"), list("030")],
        np.array(ROWS, np.int16),
        np.array(ROWS, float),
        list(np.array(ROWS)),
        "\n    201\n    030\n",
        "2 0 1\r\n0 3 0",
        "3 2 201 030",
        "3 2\n2 0 1\n0 3 0\n0 0\n",
        "\ufeff3 2\r\n201\r\n030",
        curling.Board(3, 2, "201030"),
        np.array(curling.Board(3, 2, "201030")),
        np.ma.masked_array(ROWS, mask=False),
        pl.DataFrame(ROWS, orient="row"),
        pd.DataFrame(ROWS),
        pd.Series(["201", "030"]),
        pd.Series({"Cells": 201030.0, "Height": 2, "Width": 3}),
        {"width": 3, "height": 2, "cells": "201030"},
        {"width": 3.0, "height": np.int64(2), "cells": "201030", "throws": None, "seed": 1},
    ],
)
def test_a_board_is_taken_in_every_form(board):
    solution = curling.solve(board)
    assert (solution.outcome, solution.throws, solution.route) == ("solved", 2, "RD")
    assert solution.board.rows == ROWS
    assert str(solution.board) == "3 2\n2 0 1\n0 3 0\n"


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        ([[2, 257, 3]], "row 1, column 2 holds 257"),
        ([[2, 3], [0, -1]], "row 2, column 2 holds -1"),
        ([[2, 3], [0]], "row 2 has 1 cells, but row 1 has 2"),
        ([[2, 0.5, 3]], "row 1, column 2 holds 0.5"),
        ([[2, 0]], "no goal"),
        ([2, 0, 3], "row 1 is not a list"),
        ([], "not 0x0"),
        (None, "not NoneType"),
        (np.ma.masked_equal([[2, 0, 1, 3]], 1), "row 1, column 3 is masked"),
        (list(np.ma.masked_equal([[2, 0, 1, 3]], 1)), "row 1, column 3 is masked"),
        (pd.read_csv(io.StringIO("0,1,2,3\n2,1,0,0")), "no goal"),
        ({"201", "030"}, "not set"),
        ([{0: 1, 2: 1, 3: 1}], "row 1 is not a list"),
        ({"201": 1, "030": 1}, "has no `width`"),
        ({"width": 3, "height": 2, "cells": 21030}, "leading zeros"),
        ({"width": 6, "height": 6, "cells": 1.00211e35}, "rounded `cells` to the number"),
        ({"width": 3, "height": 2.5, "cells": "201030"}, "`height` must be a whole number, not `2.5`"),
        ("201\n000", "no goal"),
        ("3 2\n2 0 1\n0 x 3", "line 3"),
        ("2 1\n2 3\n2 1\n3 2", "several boards"),
    ],
)
def test_a_bad_board_names_its_cause(board, cause):
    with pytest.raises(curling.BoardError, match=cause):
        curling.solve(board)


def test_bare_cells_are_refused_with_the_way_to_give_their_size():
    for solve in (curling.solve, lambda cells: next(curling.solve_many(pd.Series([cells])))):
        with pytest.raises(curling.BoardError, match='"cells": "201030".*in a list'):
            solve("201030")
    assert curling.solve(["201030"]).board.height == 1


def test_a_pack_keeps_its_answers_through_csv_and_parquet(command, tmp_path):
    pack = command("level --count 10 --throws 5..14")
    frame = pd.read_json(io.StringIO(pack), lines=True, dtype=False)
    frame[frame.columns[::-1]].to_csv(tmp_path / "pack.csv")
    frame.to_parquet(tmp_path / "pack.parquet")
    lengths = list(range(5, 15))
    assert [
        solution.throws for solution in curling.solve_many(curling.read(tmp_path / "pack.csv"))
    ] == lengths
    for table in (pd.read_csv(tmp_path / "pack.csv", dtype=str), pd.read_parquet(tmp_path / "pack.parquet")):
        assert [solution.throws for solution in table.apply(curling.solve, axis=1)] == lengths
        assert [solution.throws for solution in curling.solve_many(table.itertuples())] == lengths

    frame["grid"] = [board.rows for board in curling.read(tmp_path / "pack.csv")]
    frame.to_parquet(tmp_path / "pack.parquet")
    for column in (read(tmp_path / "pack.parquet")["grid"] for read in (pd.read_parquet, pl.read_parquet)):
        with pytest.raises(TypeError, match=r"\[numpy.stack\(grid\) for grid in column\]"):
            curling.fewest_throws(column)
        assert curling.fewest_throws([np.stack(grid) for grid in column]).tolist() == lengths


def test_many_boards_are_never_a_tables_labels():
    frame = pd.DataFrame([{"width": 3, "height": 2, "cells": "201030"}])
    for boards in (frame, frame.to_dict("records"), pd.DataFrame([["201", "030"]]), np.array([ROWS])):
        assert [solution.route for solution in curling.solve_many(boards)] == ["RD"]
    assert next(curling.solve_many(pd.Series([curling.Board(3, 2, "201030")] * 2))).route == "RD"


@pytest.mark.parametrize(
    ("error", "options"),
    [
        (ValueError, {"max_throws": [65, -1, 1 << 70], "time_limit": [0, np.nan], "timeout": [-1]}),
        (
            ValueError,
            {"count_routes": [-1], "seed": [-1, 1 << 64], "width": [-1], "blocks": [-1], "throws": [0]},
        ),
        (TypeError, {"max_throws": [5.0, "5"], "rate": [1], "timeout": ["1s"], "unique": [0], "seed": [1.5]}),
    ],
)
def test_a_bad_argument_is_named_with_what_it_takes(error, options):
    for name, values in options.items():
        is_for_levels = name in ("seed", "width", "blocks", "throws", "unique")
        calls = (
            [curling.generate]
            if is_for_levels
            else [partial(call, ROWS) for call in (curling.solve, curling.solve_many)]
        )
        for call, value in itertools.product(calls, values):
            with pytest.raises(error, match=f"`{name}` (takes .*, not {value!r}|must be above zero)"):
                call(**{name: value})
    with pytest.raises(curling.BoardError, match="`width` takes an integer from 1 to 64, not -1"):
        curling.Board(-1, 1, "23")


def test_no_route_and_undecided_are_told_apart(hard_board):
    none = curling.solve(ROWS, max_throws=1)
    assert (none.outcome, none.throws, none.route, none.lower_bound) == ("no_route", None, None, 2)
    assert curling.solve(hard_board, max_throws=64, time_limit=0.01).outcome == "undecided"


def test_many_boards_are_answered_in_order(judged, tmp_path):
    text, answers = judged
    path = tmp_path / "boards.txt"
    path.write_text(text, encoding="utf-16")
    for boards in (curling.read(path), text):
        assert [solution.throws or -1 for solution in curling.solve_many(boards, max_throws=64)] == answers
    assert list(curling.solve_many([])) == []


def test_an_endless_source_is_read_a_bounded_way_ahead():
    counter = itertools.count()
    solutions = curling.solve_many(ROWS for _ in counter)
    assert next(counter) == 0
    assert len(list(itertools.islice(solutions, 20_000))) == 20_000
    assert next(counter) <= 1 + 20_000 + 4096


def test_a_slow_source_is_not_waited_for():
    taken = []

    def slowly():
        for number in range(8):
            time.sleep(0.06)
            assert len(taken) == number
            yield ROWS

    for solution in curling.solve_many(slowly()):
        taken.append(solution)  # noqa: PERF402
    assert len(taken) == 8


def test_a_bad_board_loses_no_other_answer(tmp_path):
    path = tmp_path / "boards.txt"
    path.write_text("2 1\n2 3\n" * 5 + "2 1\n2 2\n3 1\n2 1 3\n")
    solutions = curling.solve_many(curling.read(path))
    assert [next(solutions).throws for _ in range(5)] == [1] * 5
    with pytest.raises(curling.BoardError, match="index 5: .*boards.txt, line 11: .*second start") as caught:
        next(solutions)
    assert pickle.loads(pickle.dumps(caught.value)).index == 5
    assert [solution.outcome for solution in solutions] == ["no_route"]
    with pytest.raises(FileNotFoundError, match="nothing"):
        curling.read(tmp_path / "nothing")


def test_a_source_that_fails_has_its_earlier_boards_answered():
    solutions = curling.solve_many(ROWS if 1 / number else None for number in range(-6, 6))
    assert len(list(itertools.islice(solutions, 6))) == 6
    with pytest.raises(ZeroDivisionError):
        next(solutions)


def test_routes_are_checked_and_hinted():
    assert curling.check_route(ROWS, "RD") == curling.Replay("wins", (((0, 1), (0, 2)), ((1, 1), None)))
    assert curling.check_route(ROWS, "L").verdict == "off_board"
    assert curling.check_route(ROWS, ["R", "D"]).steps[1].stop == (1, 1)
    with pytest.raises(TypeError, match="`played` takes a string or a list"):
        curling.hint(ROWS, [1, 2])
    hint = curling.hint(ROWS, ("R",))
    assert (hint.position.cells, hint.solution.route) == ("020030", "D")
    assert curling.hint(ROWS, "RD").solution is None
    with pytest.raises(ValueError, match="throw 2 is 'X'"):
        curling.check_route(ROWS, "RX")


def test_a_level_is_the_one_that_the_command_gives(command):
    expected = json.loads(command("level --size 7x9 --difficulty 6 --unique --seed 5 --format json"))
    level = curling.generate(7, 9, difficulty=6, unique=True, seed=5)
    assert (level.board.cells, level.solution.route) == (expected["cells"], expected["route"])
    again = curling.solve(level.board, count_routes=5, rate=True)
    assert (again.shortest_routes, again.difficulty) == (1, expected["difficulty"])
    with pytest.raises(ValueError, match="squares"):
        curling.generate(2, 2, 9)
    with pytest.raises(curling.LevelNotFoundError):
        curling.generate(9, 8, 64, time_limit=0.01)


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("", {}),
        ("--throws 1..3", {"throws": (1, 3)}),
        ("--throws 4 --blocks 9 --seed 7", {"throws": 4, "blocks": 9, "seed": 7}),
        ("--difficulty 1..6.5 --unique", {"difficulty": [1, 6.5], "unique": True}),
        ("--throws 5..8 --difficulty 4", {"throws": (5, 8), "difficulty": 4}),
    ],
)
def test_a_pack_is_the_one_that_the_command_gives(command, client, options, arguments):
    expected = [json.loads(line) for line in command(f"level --count 9 --size 7x6 {options}").splitlines()]
    pack = client.generate_pack(9, 7, 6, **arguments)
    assert [(level.board.cells, level.solution.route, level.solution.difficulty) for level in pack] == [
        (level["cells"], level["route"], level["difficulty"]) for level in expected
    ]


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"count": -1}, ValueError, "`count` takes"),
        ({"count": 10**6}, ValueError, "`count` takes"),
        ({"throws": (5, 3)}, ValueError, "the least and the most"),
        ({"throws": range(3, 9)}, TypeError, "the least and the most"),
        ({"throws": (0, 3)}, ValueError, "from 1 to 64"),
        ({"difficulty": (1, float("nan"))}, ValueError, "the least and the most"),
        ({"difficulty": -1}, ValueError, "difficulty"),
        ({"throws": (2, 10), "blocks": 6}, ValueError, "level 3 of 4, with 8 throws"),
        ({"width": 3, "height": 1, "throws": 1}, curling.LevelNotFoundError, "level 4 of 4"),
        ({"width": 9, "height": 8, "throws": 64, "timeout": 0.05}, curling.TimedOutError, "timeout"),
    ],
)
def test_a_pack_that_cannot_be_made_says_why(arguments, error, words):
    with pytest.raises(error, match=words):
        curling.generate_pack(**{"count": 4, **arguments})


def test_results_draw_themselves_and_a_level_keeps_its_secret():
    level = curling.generate()
    for result, throws in [(level.solution, 8), (level, 0), (level.board, 0)]:
        assert len(ElementTree.fromstring(result._repr_svg_()).findall(".//{*}line")) == throws
    assert pickle.loads(pickle.dumps(level)) == level


def test_the_examples_in_the_manual_are_right(monkeypatch, tmp_path):
    for folder in ("docs", "examples"):
        (tmp_path / folder).symlink_to(Path(__file__).parents[2] / folder)
    monkeypatch.chdir(tmp_path)
    pages = [doctest.testfile(f"docs/{name}.md", module_relative=False) for name in ("python", "recipes")]
    for result in (doctest.testmod(curling), *pages):
        assert result.attempted > 0
        assert result.failed == 0


@pytest.mark.parametrize(
    ("stored", "limit"),
    [
        (b"\x80\x02ccurling._boards\nBoard\n)\x81](K\x03K\x02X\x06\x00\x00\x00201030eb.", None),
        (b"\x80\x02ccurling._boards\nlevel_board\n(K\x03K\x02X\x06\x00\x00\x00201030K\x02tR.", None),
        (b"\x80\x02ccurling._boards\nlevel_board\n(K\x03K\x02X\x06\x00\x00\x00201030K\x02\x89tR.", None),
        (b"\x80\x02ccurling._boards\nlevel_board\n(K\x03K\x02X\x06\x00\x00\x00201030N\x88tR.", 10),
        (b"\x80\x02ccurling._boards\nBoard\n(K\x03K\x02X\x06\x00\x00\x00201030K\x07tR.", 7),
    ],
)
def test_a_stored_pickle_of_a_board_opens_with_its_limit(stored, limit):
    assert pickle.loads(stored) == curling.Board(3, 2, "201030", limit)


def test_a_board_holds_plain_values():
    board = curling.Board(np.uint8(16), np.uint8(16), np.str_("2" + "0" * 254 + "3"), np.int8(5))
    assert [type(value) for value in astuple(board)] == [int, int, str, int]
    assert len(board.rows) == 16


def test_a_replay_is_true_only_if_it_wins():
    routes = ["RD", "", "R", "U", "RDD"]
    assert [bool(curling.check_route(ROWS, route)) for route in routes] == [True, False, False, False, False]
    assert not curling.check_route(["213"], "R")


def test_errors_come_back_whole_from_a_pickle():
    bad = pickle.loads(pickle.dumps(curling.BoardError(cause="why", index=3)))
    undecided = pickle.loads(pickle.dumps(curling.UndecidedError(index=3, lower_bound=7)))
    assert (bad.cause, bad.index, undecided.index, undecided.lower_bound) == ("why", 3, 3, 7)


def test_a_closed_client_takes_no_call():
    with curling.Client() as client:
        assert client.solve(["23"]).throws == 1
    with pytest.raises(ValueError, match="closed"):
        client.solve(["23"])
