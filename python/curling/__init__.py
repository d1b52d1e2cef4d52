"""A fast, exact solver for the Curling 2.0 puzzle: the fewest throws that slide a stone to the goal.

A board is rows of cells, where 0 is ice, 1 a block, 2 the start and 3 the goal.

>>> import curling
>>> curling.solve([[2, 0, 1], [0, 3, 0]]).route
'RD'

The functions here solve inside this process. A `Client` has the same ones, and can use a separate server.
"""

import pkgutil

from ._boards import Board, read
from ._client import Client
from ._errors import (
    AuthenticationError,
    BoardError,
    Error,
    LevelNotFoundError,
    RefusedError,
    TimedOutError,
    UnavailableError,
    UndecidedError,
)
from ._forms import BoardLike
from ._native import VERSION
from ._results import Hint, Level, Replay, Solution, Step, Stops, ThrowReview, ThrowValue

# Code that protoc generates from the schema is `curling.v1`, and must still be found beside this package.
__path__ = pkgutil.extend_path(__path__, __name__)

__version__ = VERSION

_embedded = Client()
solve = _embedded.solve
solve_many = _embedded.solve_many
fewest_throws = _embedded.fewest_throws
throw_values = _embedded.throw_values
check_route = _embedded.check_route
hint = _embedded.hint
generate = _embedded.generate
generate_pack = _embedded.generate_pack

__all__ = [
    "AuthenticationError",
    "Board",
    "BoardError",
    "BoardLike",
    "Client",
    "Error",
    "Hint",
    "Level",
    "LevelNotFoundError",
    "RefusedError",
    "Replay",
    "Solution",
    "Step",
    "Stops",
    "ThrowReview",
    "ThrowValue",
    "TimedOutError",
    "UnavailableError",
    "UndecidedError",
    "check_route",
    "fewest_throws",
    "generate",
    "generate_pack",
    "hint",
    "read",
    "solve",
    "solve_many",
    "throw_values",
]
