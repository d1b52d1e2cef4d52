"""Ten throws binds a judge file's boards, and nothing else."""

import json
import pickle
import random
from collections import deque
from dataclasses import asdict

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
    plain = curling.Board(**asdict(board))
    assert client.solve(board).throws is None
    assert [solution.throws for solution in client.solve_many([board, plain] * 2)] == [None, 11] * 2
    assert client.fewest_throws([board, plain]).tolist() == [-1, 11]
    assert client.solve(board, max_throws=11).throws == client.hint(board).solution.throws == 11
    assert client.check_route(board, "R" * 11).verdict == "wins"
    answers = [solution.throws for solution in client.solve_many(curling.read(ROOT / "examples/boards.txt"))]
    assert answers == [3, None, 10]
