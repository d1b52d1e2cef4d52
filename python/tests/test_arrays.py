"""`fewest_throws`."""

import inspect
import pickle
import subprocess
import sys
import typing

import numpy as np
import pytest

import curling


@pytest.fixture(scope="module")
def boards(judged):
    """They fill more than two chunks."""
    numbers = np.array(judged[0].split()[:-2], np.uint8)
    return numbers.reshape(-1, 2 + 13 * 11)[:, 2:].reshape(-1, 11, 13)


@pytest.mark.parametrize("dtype", ["u1", "i1", "<i2", ">u2", "u4", ">i4", "i8", "u8"])
def test_every_integer_type_gives_the_commands_answers(boards, judged, dtype):
    answers = curling.fewest_throws(boards.astype(dtype))
    assert answers.dtype == np.int64
    assert answers.tolist() == judged[1]


@pytest.mark.parametrize("dtype", ["u1", "i4"])
def test_any_order_or_strides_will_do(boards, judged, dtype):
    boards = boards.astype(dtype)
    # Turning or mirroring a board keeps its answer.
    for view in (np.asfortranarray(boards), boards.transpose(0, 2, 1), boards[:, ::-1, ::-1]):
        assert curling.fewest_throws(view).tolist() == judged[1]
    assert curling.fewest_throws(boards[::-7]).tolist() == judged[1][::-7]
    assert curling.fewest_throws(np.broadcast_to(boards[0], (9, 11, 13))).tolist() == judged[1][:1] * 9
    assert curling.fewest_throws(boards[:3].tolist()).tolist() == judged[1][:3]
    assert curling.fewest_throws(boards[:0]).shape == (0,)


@pytest.mark.parametrize(
    ("dtype", "cell"),
    [("i2", 257), ("i8", 1 << 32), ("i4", -255), ("i1", -48), ("u1", 208), ("u1", 49), ("u8", 4)],
)
def test_a_bad_cell_is_never_a_block_or_ice(boards, dtype, cell):
    boards = boards.astype(dtype)
    row, column = np.argwhere(boards[29_000] < 2)[0]
    boards[29_000, row, column] = cell
    with pytest.raises(
        curling.BoardError, match=f"index 29000: row {row + 1}, column . holds {cell},"
    ) as caught:
        curling.fewest_throws(boards)
    assert caught.value.index == 29_000


def test_a_masked_cell_is_an_error(boards):
    masked = np.ma.masked_array(boards)
    assert curling.fewest_throws(masked[:3]).shape == (3,)
    masked[29_000, 4, 5] = np.ma.masked
    with pytest.raises(curling.BoardError, match="index 29000: row 5, column 6 is masked"):
        curling.fewest_throws(masked)


def test_what_is_no_array_of_boards_is_refused(boards):
    with pytest.raises(TypeError, match="float"):
        curling.fewest_throws(boards / 1)
    with pytest.raises(ValueError, match="shape"):
        curling.fewest_throws(boards[0])
    for shape in [(1, 65, 2), (1, 0, 5), (1, 5, 0)]:
        with pytest.raises(curling.BoardError, match="index 0: width and height"):
            curling.fewest_throws(np.zeros(shape, int))


def test_an_undecided_board_is_no_number(hard_board):
    boards = np.zeros((4, hard_board.height, hard_board.width), int)
    boards[:, 0, :2] = 2, 3
    boards[1::2] = hard_board.rows
    with pytest.raises(curling.UndecidedError, match="index 1 ") as caught:
        curling.fewest_throws(boards, time_limit=0.01)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.index, error.labels.tolist()) == (1, [1, -2, 1, -2])


def test_a_call_imports_nothing_and_asks_for_no_huge_pages():
    script = """
import sys, curling
list(curling.solve_many(["2 1 23"]))
assert " hg" not in open("/proc/self/smaps").read()
import numpy as np
before = set(sys.modules)
boards = np.array([[[2, 0, 3]]])
curling.fewest_throws(boards), curling.throw_values(boards), curling.solve(boards[0], explain=True)
assert set(sys.modules) == before, set(sys.modules) - before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_public_function_has_hints_that_can_be_read():
    for owner in (curling.Client, curling.Board, curling):
        for _, function in inspect.getmembers(
            owner, lambda member: inspect.isfunction(member) or inspect.ismethod(member)
        ):
            assert isinstance(typing.get_type_hints(function), dict)
    assert "return" in typing.get_type_hints(curling.fewest_throws)


def test_a_file_given_to_solve_many_is_pointed_to_read(tmp_path):
    path = tmp_path / "boards.txt"
    path.write_text("2 1\n2 3\n")
    with path.open() as file:
        for source in (str(path), "missing.txt", file, path):
            with pytest.raises((curling.BoardError, TypeError), match=r"curling\.read"):
                list(curling.solve_many(source))
