"""Times `fewest_throws` beside `curling solve` on the same boards, and measures its memory. Linux only.

Usage: python python/tests/benchmark.py target/release/curling
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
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


def main() -> None:
    boards = random_boards()
    before = megabytes("VmRSS") - boards.nbytes / 1e6
    for copies in (1, 10):
        array = np.tile(boards, (copies, 1, 1))
        # This makes the system forget the peak so far.
        Path("/proc/self/clear_refs").write_text("5")
        answers = curling.fewest_throws(array)
        extra = megabytes("VmHWM") - before - (boards.nbytes + array.nbytes + answers.nbytes) / 1e6
        print(f"{len(array):,} boards: {extra:.0f} MB beyond the array and its answers")
        del array, answers

    times: dict[str, list[float]] = {"curling solve": [], "fewest_throws": []}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "boards.txt")
        write_judge_file(boards, path)
        for _ in range(RUNS):
            began = time.perf_counter()
            output = subprocess.run([sys.argv[1], "solve", path], capture_output=True, check=True).stdout
            times["curling solve"].append(time.perf_counter() - began)
            began = time.perf_counter()
            answers = curling.fewest_throws(boards)
            times["fewest_throws"].append(time.perf_counter() - began)
            assert answers.tolist() == [int(word) for word in output.split()]
    for name, seconds in times.items():
        print(f"{name}: {statistics.median(seconds):.3f} s, the median of {RUNS} runs")


if __name__ == "__main__":
    main()
