"""What the calls give back. The native module makes these, and `Board`, by name."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _native
from ._arrays import Array, DTypeLike
from ._boards import Board, restore

Outcome: TypeAlias = Literal["solved", "no_route", "undecided"]
Verdict: TypeAlias = Literal["wins", "ends_short", "blocked", "off_board", "over_limit", "throws_after_goal"]
ThrowResult: TypeAlias = Literal["wins", "dead_end", "blocked", "off_board", "unknown"]


class ThrowValue(NamedTuple):
    """What one throw is worth. It looks as far as 64 throws, whatever `max_throws` is."""

    result: ThrowResult
    """A `dead_end` is proven. With `unknown`, the work allowed ran out, or a win would take over 64 throws."""
    throws: int | None
    """The fewest throws that win, this one included."""
    lower_bound: int
    """No route that starts with this throw is shorter. It is 0 for a throw that can never win."""


class Stops(NamedTuple):
    """The squares on which a throw can end within the limit, each as its row and column."""

    squares: tuple[tuple[int, int], ...]
    may_be_more: bool
    """The work allowed ran out, so some squares may be missing."""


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
    throw_values: dict[str, ThrowValue] | None = field(default=None, hash=False)
    """With `explain`: the value of each throw, by its letter."""
    stops: Stops | None = field(default=None, repr=False)
    """With `explain`, from `solve` alone: where the stone can stop, if there is no route."""

    def _repr_svg_(self) -> str:
        if self.outcome == "no_route":
            return _native.draw_no_route(self.board, self.lower_bound, self.proven_unreachable)
        captions = {
            "solved": f"fewest throws: {self.throws}",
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
    """A route, played up to its first fault. It is true only if the route wins."""

    verdict: Verdict
    steps: tuple[Step, ...]
    """One step for each legal throw."""
    wins_beyond_limit: bool = False
    """The verdict is `over_limit`, and the route would win if there were no limit."""

    def __bool__(self) -> bool:
        return self.verdict == "wins"


@dataclass(frozen=True, slots=True)
class ThrowReview:
    """What a throw that was played was worth, beside a best throw from the same position."""

    throw: str
    """The letter of the throw that was played."""
    played: ThrowValue
    best_throw: str
    """The letter of a best throw. It is `throw` itself if none is known to be better."""
    best: ThrowValue


@dataclass(frozen=True, slots=True)
class Hint:
    """Where a game stands, and how best to finish it."""

    replay: Replay
    """The throws so far. The game is still on if their verdict is `ends_short`."""
    position: Board | None
    """While the game is on: the board as it stands, with the stone as its start."""
    solution: Solution | None
    """While the game is on: the answer for `position`, within the throws that are left."""
    reviews: tuple[ThrowReview, ...] = ()
    """With `review`: one for each step of `replay`, also once the game is over."""


Hint.__setstate__ = restore  # type: ignore[attr-defined]


@dataclass(frozen=True, slots=True)
class Level:
    """A designed board and its answer. It serves as a board too. In a notebook, it draws the board alone."""

    board: Board
    solution: Solution

    @property
    def record(self) -> dict[str, Any]:
        """The level as a flat row of a table, which serves as a board too."""
        return {
            "width": self.board.width,
            "height": self.board.height,
            "cells": self.board.cells,
            "throws": self.solution.throws,
            "route": self.solution.route,
            "difficulty": self.solution.difficulty,
        }

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return self.board.__array__(dtype, copy)

    def _repr_svg_(self) -> str:
        return self.board._repr_svg_()
