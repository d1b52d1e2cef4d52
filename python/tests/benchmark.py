"""Times single calls beside `solve_many`, `throw_values` beside `fewest_throws`, and that beside `curling solve`.

Usage, on Linux: python python/tests/benchmark.py target/release/curling
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

import curling

COUNT = 1_000_000
SIDE = 20
RUNS = 5


def random_boards() -> NDArray[np.uint8]:
    dice = np.random.default_rng(1)
    percent_blocks = dice.integers(10, 61, (COUNT, 1), np.uint8)
    cells = (dice.integers(0, 100, (COUNT, SIDE * SIDE), np.uint8) < percent_blocks).view(np.uint8)
    start = dice.integers(0, SIDE * SIDE, COUNT)
    goal = (start + dice.integers(1, SIDE * SIDE, COUNT)) % (SIDE * SIDE)
    cells[np.arange(COUNT), start] = 2
    cells[np.arange(COUNT), goal] = 3
    return cells.reshape(COUNT, SIDE, SIDE)


def write_judge_file(boards: NDArray[np.uint8], path: Path) -> None:
    blank = f"{SIDE} {SIDE}\n".encode() + (b"0 " * (SIDE - 1) + b"0\n") * SIDE
    text = np.tile(np.frombuffer(blank, np.uint8), (COUNT, 1))
    text[:, -2 * SIDE * SIDE :: 2] += boards.reshape(COUNT, -1)
    text.tofile(path)


def megabytes(figure: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{figure}:\s*(\d+)", status)[0]) * 1024 / 1e6


def replay_in_python(board: curling.Board, route: str) -> bool:
    """The least that a replay can do: it keeps no steps, and trusts the route to be legal."""
    cells = list(board.cells)
    stone = cells.index("2")
    for letter in route:
        step = {"U": -board.width, "R": 1, "D": board.width, "L": -1}[letter]
        while cells[stone] != "3" and cells[stone + step] != "1":
            stone += step
        if cells[stone] != "3":
            cells[stone + step] = "0"
    return cells[stone] == "3"


def time_single_calls(arrays: NDArray[np.uint8]) -> None:
    games = [
        (solution.board, solution.route)
        for solution in curling.solve_many(arrays, max_throws=10)
        if solution.route
    ]
    loops: dict[str, Callable[[], object]] = {
        "solve_many": lambda: deque(curling.solve_many(board for board, _ in games), 0),
        "solve": lambda: deque((curling.solve(board) for board, _ in games), 0),
        "check_route": lambda: deque((curling.check_route(board, route) for board, route in games), 0),
        "hint": lambda: deque((curling.hint(board, route[:1]) for board, route in games), 0),
        "a replay in Python": lambda: deque((replay_in_python(board, route) for board, route in games), 0),
    }
    runs = [{name: timeit.timeit(loop, number=1) for name, loop in loops.items()} for _ in range(3 * RUNS)]
    for name in loops:
        micros = statistics.median(run[name] for run in runs) * 1e6 / len(games)
        ratio = statistics.median(run[name] / run["solve_many"] for run in runs)
        print(f"{name}: {micros:.1f} µs a board, {ratio:.1f} times solve_many")


def positions_after_each_throw(boards: NDArray[np.uint8]) -> NDArray[np.uint8]:
    hints = (curling.hint(board, throw, time_limit=1e-9) for board in boards for throw in "URDL")
    return np.array([hint.position.rows for hint in hints if hint.position], np.uint8)


def time_throw_values(boards: NDArray[np.uint8]) -> None:
    positions = positions_after_each_throw(boards)
    ratios = []
    for _ in range(RUNS):
        explaining = timeit.timeit(lambda: curling.throw_values(boards), number=1)
        solving = timeit.timeit(lambda: curling.fewest_throws(positions, max_throws=63), number=1)
        ratios.append(explaining / solving)
    print(
        f"throw_values: {explaining * 1e6 / len(boards):.1f} µs a board, {statistics.median(ratios):.2f} times "
        f"fewest_throws on the {len(positions):,} positions after each throw"
    )


def time_frames(boards: NDArray[np.uint8]) -> None:
    cells = (boards.reshape(COUNT, -1) + ord("0")).view(f"S{SIDE * SIDE}")[:, 0]
    polars_frame = pl.DataFrame({"width": SIDE, "height": SIDE, "cells": pl.Series(cells).cast(pl.String)})
    frames: dict[str, pl.DataFrame | pd.DataFrame] = {
        "polars": polars_frame,
        "pandas": polars_frame.to_pandas(),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "boards.csv")
        polars_frame.write_csv(path)
        for limit in (10, 64):
            words = [sys.argv[1], "solve", f"--max-throws={limit}", str(path)]
            runs: dict[str, Callable[[], object]] = {
                "curling solve": partial(subprocess.run, words, stdout=subprocess.DEVNULL, check=True),
                **{name: partial(curling.fewest_throws, frames[name], max_throws=limit) for name in frames},
            }
            times = [{name: timeit.timeit(run, number=1) for name, run in runs.items()} for _ in range(3)]
            for name in runs:
                seconds = statistics.median(each[name] for each in times)
                print(f"a table at {limit} throws, {name}: {seconds:.2f} s")


def main() -> None:
    boards = random_boards()
    # Memory is measured first. The other parts free memory late, which would hide any growth.
    before = megabytes("VmRSS") - boards.nbytes / 1e6
    for copies in (1, 10):
        array = np.tile(boards, (copies, 1, 1))
        # This makes the system forget the peak so far.
        Path("/proc/self/clear_refs").write_text("5")
        answers = curling.fewest_throws(array, max_throws=10)
        extra = megabytes("VmHWM") - before - (boards.nbytes + array.nbytes + answers.nbytes) / 1e6
        print(f"{len(array):,} boards: {extra:.0f} MB beyond the array and its answers")
        del array, answers

    time_single_calls(boards[:40_000])
    time_throw_values(boards[:40_000])
    time_frames(boards)

    times: dict[str, list[float]] = {"curling solve": [], "fewest_throws": []}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "boards.txt")
        write_judge_file(boards, path)
        for _ in range(RUNS):
            began = time.perf_counter()
            output = subprocess.run([sys.argv[1], "solve", path], capture_output=True, check=True).stdout
            times["curling solve"].append(time.perf_counter() - began)
            began = time.perf_counter()
            answers = curling.fewest_throws(boards, max_throws=10)
            times["fewest_throws"].append(time.perf_counter() - began)
            assert answers.tolist() == [int(word) for word in output.split()]
    for name, seconds in times.items():
        print(f"{name}: {statistics.median(seconds):.3f} s, the median of {RUNS} runs")


if __name__ == "__main__":
    main()
