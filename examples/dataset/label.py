"""Makes a data set of boards by answer length, with routes: python label.py FOLDER [SCHEDULER]

Without the address of a Dask scheduler, it starts a cluster on this machine.

The labels are for a limit of ten throws, which the column `max_throws` records.
"""

import os
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.distributed import Client

import curling

PARTS = 8
BOARDS_DRAWN = 50_000  # For each part.
BOARDS_KEPT = 100  # For each part and each length, at most.
SIDE = 10
MAX_THROWS = 10


def make_part(seed: int) -> pd.DataFrame:
    dice = np.random.default_rng(seed)
    cells = (dice.random((BOARDS_DRAWN, SIDE * SIDE)) < 0.3).astype(np.uint8)
    start = dice.integers(0, SIDE * SIDE, BOARDS_DRAWN)
    goal = (start + dice.integers(1, SIDE * SIDE, BOARDS_DRAWN)) % (SIDE * SIDE)
    cells[np.arange(BOARDS_DRAWN), start] = 2
    cells[np.arange(BOARDS_DRAWN), goal] = 3
    boards = cells.reshape(-1, SIDE, SIDE)

    # Only the boards that are kept need a route.
    lengths = curling.fewest_throws(boards, max_throws=MAX_THROWS)
    kept = np.concatenate([boards[lengths == throws][:BOARDS_KEPT] for throws in range(1, MAX_THROWS + 1)])
    solutions = curling.solve_many(kept, max_throws=MAX_THROWS)
    rows = [(SIDE, SIDE, found.board.cells, MAX_THROWS, found.throws, found.route) for found in solutions]
    return pd.DataFrame(rows, columns=["width", "height", "cells", "max_throws", "throws", "route"])


def main() -> None:
    # Dask starts a worker for each core, so each needs one thread. On a cluster, set this for its workers.
    os.environ["CURLING_THREADS"] = "1"
    if len(sys.argv) > 2:
        client = Client(sys.argv[2])
    else:
        client = Client(threads_per_worker=1, dashboard_address=None)
    with client:
        dd.from_map(make_part, range(PARTS)).to_parquet(sys.argv[1], write_index=False)


if __name__ == "__main__":
    main()
