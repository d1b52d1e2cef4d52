import json

import numpy as np
import pytest
from conftest import ROOT

import curling

TABLE = [json.loads(line) for line in (ROOT / "tests/boards/explained.jsonl").read_text().splitlines()]
NUMBERS = {"blocked": 0, "off_board": 0, "dead_end": -1}
ELEVEN = "13 1 2011111111113"


def short(solution):
    return [solution.throw_values[throw].throws or solution.throw_values[throw].result for throw in "URDL"]


def test_every_call_gives_the_tables_explanation(client):
    boards = [curling.Board(row["width"], row["height"], row["cells"]) for row in TABLE]
    for row, board, streamed in zip(TABLE, boards, client.solve_many(boards, explain=True), strict=True):
        alone = client.solve(board, max_throws=10, explain=True)
        assert (
            short(alone)
            == short(streamed)
            == short(client.hint(board, explain=True).solution)
            == row["values"]
        )
        assert alone.stops == (None if row["stops"] is None else (tuple(map(tuple, row["stops"])), False))
        assert client.throw_values([board.rows]).tolist() == [
            [NUMBERS.get(value, value) for value in row["values"]]
        ]
        assert hash(alone) is not None
        assert client.solve(board).throw_values is None


def test_the_best_of_an_arrays_values_is_its_answer():
    dice = np.random.default_rng(1)
    boards = (dice.random((30_000, 7, 6)) < 0.3).astype(np.int16)
    boards[:, 3, 2] = 2
    boards[:, 5, 4] = 3
    values = curling.throw_values(boards)
    best = np.where(values > 0, values, 99).min(axis=1)
    assert values.shape == (30_000, 4)
    assert np.where(best == 99, -1, best).tolist() == curling.fewest_throws(boards).tolist()
    assert curling.throw_values(boards[:0]).shape == (0, 4)
    boards[29_000, 0, 0] = 7
    with pytest.raises(curling.BoardError, match="index 29000"):
        curling.throw_values(boards)


def test_a_hard_throw_is_unknown_and_a_timeout_stops_the_work(hard_board):
    assert -2 in curling.throw_values([hard_board.rows], time_limit=0.01)
    with pytest.raises(curling.TimedOutError):
        curling.throw_values([hard_board.rows] * 500, timeout=0.05)


def test_only_a_limit_that_was_given_rejects_a_win(client):
    for play in (client.check_route, lambda *game, **limit: client.hint(*game, **limit).replay):
        assert play(ELEVEN, "R" * 11).verdict == "wins"
        replay = play(ELEVEN, "R" * 11, max_throws=10)
        assert (replay.verdict, replay.wins_beyond_limit) == ("over_limit", True)
        assert not play(ELEVEN, "R" * 10 + "U", max_throws=10).wins_beyond_limit


@pytest.mark.parametrize(
    ("board", "reason"),
    [
        ("3 1 213", "cannot move"),
        (ELEVEN, "it needs 11 throws"),
        ("6 3 100102 000000 003000", "never reach the goal"),
    ],
)
def test_a_notebook_says_why_there_is_no_route(board, reason):
    drawing = curling.solve(board, max_throws=10)._repr_svg_()
    assert reason in drawing
    assert ("max_throws" in drawing) == (board == ELEVEN)


def test_a_review_has_the_values_of_the_explanations_before_each_throw(client):
    board = ["00100", "00000", "10201", "00030"]
    for route, better in (("LRD", "RRD"), ("U", "R"), ("RDD", "RD"), ("", "")):
        reviews = client.hint(board, route, review=True).reviews
        assert "".join(review.best_throw for review in reviews) == better
        for made, review in enumerate(reviews):
            values = client.hint(board, route[:made], explain=True).solution.throw_values
            assert (review.throw, review.played) == (route[made], values[route[made]])
            assert review.best == values[review.best_throw]
    assert client.hint(board, "L").reviews == ()


def test_a_hint_that_was_pickled_without_reviews_opens():
    hint = curling.hint(["23"], "R")
    stored = object.__new__(curling.Hint)
    stored.__setstate__([hint.replay, None, None])
    assert stored == hint
