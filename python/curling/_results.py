"""What the calls give back."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from . import _native
from ._boards import Board

Outcome: TypeAlias = Literal["solved", "no_route", "undecided"]
Verdict: TypeAlias = Literal["wins", "ends_short", "blocked", "off_board", "over_limit", "throws_after_goal"]


@dataclass(frozen=True, slots=True)
class Solution:
    """The answer for one board. In a notebook, it draws itself."""

    board: Board = field(repr=False)
    outcome: Outcome
    """`no_route` means none within the limit, and `undecided` that the time ran out first."""
    throws: int | None
    """The fewest throws, if the board is solved."""
    route: str | None
    """A shortest route in the letters URDL, if the board is solved."""
    lower_bound: int
    """No route is shorter than this."""
    proven_unreachable: bool
    """No limit would help. False means only that this was not shown."""
    shortest_routes: int | None
    """The number of shortest routes, if they were counted."""
    difficulty: float | None
    """The difficulty in bits, if the board was rated."""

    def _repr_svg_(self) -> str:
        captions = {
            "solved": f"fewest throws: {self.throws}",
            "no_route": "no route within the limit",
            "undecided": f"undecided, at least {self.lower_bound} throws",
        }
        return _native.draw(self.board, self.route or "", captions[self.outcome])


class Step(NamedTuple):
    """What one legal throw did. A square is its row and column, counted from 0 at the top left."""

    stop: tuple[int, int]
    broken: tuple[int, int] | None
    """The block that it broke. The winning throw breaks none."""


@dataclass(frozen=True, slots=True)
class Replay:
    """A route, played up to its first fault."""

    verdict: Verdict
    steps: tuple[Step, ...]
    """One step for each legal throw."""


@dataclass(frozen=True, slots=True)
class Hint:
    """Where a game stands, and how best to finish it."""

    replay: Replay
    """The throws so far. The game is still on if their verdict is `ends_short`."""
    position: Board | None
    """While the game is on: the board as it stands, with the stone as its start."""
    solution: Solution | None
    """While the game is on: the answer for `position`, within the throws that are left."""


@dataclass(frozen=True, slots=True)
class Level:
    """A designed board and its answer. In a notebook, it draws the board alone."""

    board: Board
    solution: Solution

    def _repr_svg_(self) -> str:
        return self.board._repr_svg_()
