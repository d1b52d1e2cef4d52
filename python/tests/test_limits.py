"""A board's limit is data, which every way in and out keeps."""

import json
import pickle
import random
from collections import deque
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import ROOT

import curling

# Each takes a board, and gives it in another form. The first four can be chained.
CONVERSIONS = [
    lambda board: pickle.loads(pickle.dumps(board)),
    lambda board: curling.hint(board).position,
    lambda board: curling.solve(board).board,
    lambda board: curling.Board(**asdict(board)),
    lambda board: json.dumps(asdict(board)),
    lambda board: pd.DataFrame([board]).to_dict("records")[0],
    lambda board: pl.DataFrame([asdict(board)]).to_dicts()[0],
    asdict,
    np.array,
    str,
]


def test_a_long_level_keeps_its_length_through_every_conversion(client):
    dice = random.Random(48)
    for throws in range(11, 31):
        level = client.generate(throws=throws, seed=dice.randrange(1 << 32))
        route = level.solution.route
        board = level.board
        for convert in dice.choices(CONVERSIONS[:4], k=3):
            board = convert(board)
        forms = [level, *(convert(board) for convert in CONVERSIONS)]
        assert {solution.throws for solution in client.solve_many(forms)} == {throws}
        for form in forms:
            hint = client.hint(form, route[0])
            assert client.solve(form).throws == throws
            assert client.solve(hint.position).throws == hint.solution.throws == throws - 1
            assert client.check_route(form, route).verdict == "wins"
        for boards in ([level], [board], deque([board]), np.array([board])):
            assert client.fewest_throws(boards).tolist() == [throws]


@pytest.mark.parametrize("label", [-1, 0, 3, 65, 1e30, float("nan"), None, pd.NA, "many", [1]])
def test_no_label_is_refused_or_changes_an_answer(label):
    record = {"width": 13, "height": 1, "cells": "2011111111113", "throws": label, "route": label}
    assert curling.solve(record).throws == 11


def test_a_judge_files_boards_have_ten_throws_unless_a_limit_is_given_or_they_are_played(client, tmp_path):
    (tmp_path / "boards").write_text("13 1 2011111111113\n")
    [board] = curling.read(tmp_path / "boards")
    plain = curling.Board(13, 1, "2011111111113")
    assert board == replace(plain, max_throws=10) != plain
    assert "max_throws=10" in repr(board)
    assert client.fewest_throws(deque([board])).tolist() == [-1]
    assert client.solve(board).throws is None
    assert [solution.throws for solution in client.solve_many([board, plain] * 2)] == [None, 11] * 2
    assert client.fewest_throws([board, plain]).tolist() == [-1, 11]
    assert client.solve(board, max_throws=11).throws == client.hint(board).solution.throws == 11
    assert client.check_route(board, "R" * 11).verdict == "wins"
    answers = [solution.throws for solution in client.solve_many(curling.read(ROOT / "examples/boards.txt"))]
    assert answers == [3, None, 10]


@pytest.mark.parametrize("limit", [0, 65, -1, 2.5, "many", True, float("inf")])
def test_a_bad_limit_makes_a_record_invalid(limit):
    with pytest.raises(curling.BoardError, match="max_throws"):
        curling.solve({"width": 2, "height": 1, "cells": "23", "max_throws": limit}, max_throws=5)
    with pytest.raises(curling.BoardError, match="max_throws"):
        curling.Board(2, 1, "23", 65)


def boards_from_every_source(dice, command, folder):
    """Long levels of several sizes, whose answers depend on their limits."""
    levels = curling.generate_pack(12, 9, 7, throws=(7, 14), seed=dice.randrange(1 << 32))
    levels += curling.generate_pack(4, throws=(9, 12), seed=dice.randrange(1 << 32))
    records = [{**level.record, "max_throws": dice.choice([None, dice.randint(6, 15)])} for level in levels]
    (folder / "judge").write_text("".join(str(level.board) for level in levels))
    (folder / "pack").write_text(command("level --count 4 --throws 9..12"))
    (folder / "own").write_text(json.dumps(records))
    pd.DataFrame(level.record for level in levels).to_csv(folder / "table")
    assert list(curling.read(folder / "table")) == [level.board for level in levels]
    boards = [board for name in ("judge", "pack", "own", "table") for board in curling.read(folder / name)]
    assert [board.max_throws for board in boards[20:36]] == [record["max_throws"] for record in records]
    boards += [curling.solve(record).board for record in records]
    boards += [curling.solve(np.array(level)).board for level in levels]
    boards += [curling.hint(level, level.solution.route[0]).position for level in levels]
    return dice.sample(boards, len(boards))


@pytest.mark.parametrize("seed", range(3))
def test_boards_come_back_equal_and_with_equal_answers_from_every_store(client, command, tmp_path, seed):
    boards = boards_from_every_source(random.Random(seed), command, tmp_path)
    lengths = [curling.solve(board.rows).throws for board in boards]
    limits = [board.max_throws or 64 for board in boards]
    answers = [length if length <= limit else -1 for length, limit in zip(lengths, limits, strict=True)]
    assert -1 in answers
    assert max(answers) > 10

    pandas = pd.DataFrame(boards, index=range(len(boards), 0, -1))
    polars = pl.DataFrame(boards)
    pandas.to_csv(tmp_path / "pandas.csv")
    polars.write_csv(tmp_path / "polars.csv")
    pandas.to_parquet(tmp_path / "pandas.parquet")
    polars.write_parquet(tmp_path / "polars.parquet")
    pandas.to_json(tmp_path / "pandas.json", orient="records")
    polars.write_ndjson(tmp_path / "polars.json")
    (tmp_path / "python.json").write_text(json.dumps(pandas.to_dict("records"), indent=2))
    (tmp_path / "printed").write_text(pandas.to_string())
    stores = [pickle.loads(pickle.dumps(boards)), pandas, polars, pandas.convert_dtypes()]
    for maker in ("pandas", "polars"):
        stores += [read(tmp_path / f"{maker}.parquet") for read in (pd.read_parquet, pl.read_parquet)]
        stores.append(pd.read_csv(tmp_path / f"{maker}.csv", dtype={"cells": str}))
        stores.append(pl.read_csv(tmp_path / f"{maker}.csv", schema_overrides={"cells": pl.String}))
    for name in ("pandas.csv", "polars.csv", "pandas.json", "polars.json", "python.json", "printed"):
        stores.append(list(curling.read(tmp_path / name)))
        assert [int(word) for word in command(f"solve {tmp_path / name}").split()] == answers
    values = curling.throw_values(boards).tolist()
    for store in stores:
        solutions = list(client.solve_many(store))
        assert [solution.board for solution in solutions] == boards
        assert [solution.throws or -1 for solution in solutions] == answers
        assert client.fewest_throws(store).tolist() == answers
        assert client.fewest_throws(store, max_throws=64).tolist() == lengths
    assert client.throw_values(pandas).tolist() == client.throw_values(polars).tolist() == values


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_a_bad_row_of_a_long_frame_is_named_by_its_position(make):
    cells = ["23", "203"] * 5000
    frame = make({"Width": [2, 3] * 5000, "height": 1, "cells": cells})
    assert curling.fewest_throws(frame).tolist() == [1] * 10_000
    assert curling.fewest_throws(frame.head(0)).tolist() == []
    cells[9001] = None
    frame = make({"Width": [2, 3] * 5000, "height": 1, "cells": cells})
    for call in (curling.fewest_throws, curling.throw_values, lambda frame: list(curling.solve_many(frame))):
        with pytest.raises(curling.BoardError, match="index 9001: .*`cells`"):
            call(frame)
