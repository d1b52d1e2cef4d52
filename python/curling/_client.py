"""The client. Batching, retries and TLS are the Rust client's."""

import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from . import _bulk, _native
from ._arrays import ArrayLike, Labels
from ._forms import BoardLike, HasArray, as_board, as_boards, help_for
from ._requests import LevelSpec, Remote, Settings
from ._results import Hint, Level, Replay, Solution


@functools.cache
def _embedded_server(process: int) -> _native.Connection:
    """Each process starts its own, since a child does not inherit the threads of its parent's."""
    return _native.Connection(None)


class Client:
    """Solves on the server at `address`, or without one inside this process.

    Threads may share a client. It also works in a child process, whether inherited or pickled.
    A call that takes any time releases the GIL. It stops its searches when its `timeout` runs out,
    and on the main thread also on Ctrl-C.

    Args:
        address: `host:port`, a URL with http or https, or `unix:PATH`; or several replicas, with
            commas between them. It is dialled at once.
        token: The bearer token to send.
        tls_ca: A PEM file with the authority to trust instead of the system's.
        tls_cert: A PEM file with the certificate chain for mutual TLS.
        tls_key: A PEM file with that certificate's private key.
        tls_server_name: The name to expect on the server's certificate, if not the address's host.
        retry_for: The seconds for which a call keeps trying after the server is lost.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        tls_ca: str | os.PathLike[str] | None = None,
        tls_cert: str | os.PathLike[str] | None = None,
        tls_key: str | os.PathLike[str] | None = None,
        tls_server_name: str | None = None,
        retry_for: float = 30.0,
    ) -> None:
        self._retry_for = retry_for
        self._is_closed = False
        self._remote: Remote | None = None
        self._connections: dict[int, _native.Connection] = {}
        if address is None:
            if any((token, tls_ca, tls_cert, tls_key, tls_server_name)):
                raise ValueError("a token or a TLS option needs an address")
            return
        if (tls_cert is None) != (tls_key is None):
            raise ValueError("tls_cert and tls_key must be given together")
        authority = None if tls_ca is None else Path(tls_ca).read_bytes()
        identity = None
        if tls_cert is not None and tls_key is not None:
            identity = (Path(tls_cert).read_bytes(), Path(tls_key).read_bytes())
        self._remote = Remote(address, token, authority, identity, tls_server_name)
        self._connection().open()

    def solve(
        self,
        board: BoardLike,
        *,
        max_throws: int | None = None,
        time_limit: float | None = None,
        count_routes: int = 0,
        rate: bool = False,
        explain: bool = False,
        timeout: float | None = None,
    ) -> Solution:
        """Finds a shortest route. Without one, `throws` and `route` are None, and `outcome` says why.

        Args:
            board: Rows of 0 for ice, 1 for a block, 2 for the start and 3 for the goal.
            max_throws: The most throws that a route may take, 1 to 64. The default is the board's own
                `max_throws`, and without that there is no limit.
            time_limit: The seconds of processor time for the board. The default is 10, or the server's.
            count_routes: Count the shortest routes, up to this many.
            rate: Give the board's difficulty.
            explain: Give the value of each throw, and with no route the squares on which the stone can stop.
            timeout: The seconds of wall time for the whole call, retries included. Then it raises
                `TimedOutError`.
        """
        settings = Settings(max_throws, self._retry_for, timeout, time_limit, count_routes, rate, explain)
        return _native.solve(self._server(), as_board(board), settings)

    def solve_many(
        self,
        boards: Iterable[BoardLike] | HasArray | str,
        *,
        max_throws: int | None = None,
        time_limit: float | None = None,
        count_routes: int = 0,
        rate: bool = False,
        explain: bool = False,
        timeout: float | None = None,
    ) -> Iterator[Solution]:
        """Like `solve`, for each board of an iterable, a frame of records or a file's text, lazily and in order.

        It reads up to 4,096 boards ahead. A bad board raises `BoardError` in its place, with its
        index, and `next` goes on after it. `timeout` counts from this call to the last solution.
        """
        settings = Settings(max_throws, self._retry_for, timeout, time_limit, count_routes, rate, explain)
        job = _native.Job(self._connection(), settings)
        return _bulk.solve_each(job, as_boards(boards), help_for(boards))

    def fewest_throws(
        self,
        boards: ArrayLike,
        *,
        max_throws: int | None = None,
        time_limit: float | None = None,
        timeout: float | None = None,
    ) -> Labels:
        """Labels integers of the shape (n, height, width) with n answers, -1 where there is no route.

        It also takes a pandas or polars frame of records, of any sizes, and labels its rows in order.
        This is the fastest way in. It raises `BoardError` or `UndecidedError`, with the board's index,
        rather than give a number that is not an answer. The second has the other boards' `labels`.
        """
        job = _native.Job(self._connection(), Settings(max_throws, self._retry_for, timeout, time_limit))
        return _bulk.label(job, boards, job.take_throws, ())

    def throw_values(
        self, boards: ArrayLike, *, time_limit: float | None = None, timeout: float | None = None
    ) -> Labels:
        """Gives the values of the throws U, R, D and L for each board of an array, in the shape (n, 4).

        A value N above 0 wins in N throws, that one included. 0 is a throw that is blocked or leaves the
        board, -1 a proven dead end, and -2 unknown. Arrays, frames and bad boards are as in `fewest_throws`.
        """
        # The answers are not wanted, so they get the cheapest limit.
        job = _native.Job(self._connection(), Settings(1, self._retry_for, timeout, time_limit, explain=True))
        return _bulk.label(job, boards, job.take_throw_values, (4,))

    def check_route(
        self,
        board: BoardLike,
        route: Sequence[str],
        *,
        max_throws: int | None = None,
        timeout: float | None = None,
    ) -> Replay:
        """Plays a route, which is a string or a list of the letters URDL, up to its first fault."""
        settings = Settings(max_throws, self._retry_for, timeout)
        return _native.check_route(self._server(), as_board(board), route, settings)

    def hint(
        self,
        board: BoardLike,
        played: Sequence[str] = "",
        *,
        max_throws: int | None = None,
        time_limit: float | None = None,
        explain: bool = False,
        review: bool = False,
        timeout: float | None = None,
    ) -> Hint:
        """Plays the throws made so far, and finds the best finish. `max_throws` is for the whole game.

        With `review`, it also says what each of those throws was worth.
        """
        settings = Settings(max_throws, self._retry_for, timeout, time_limit, explain=explain, review=review)
        return _native.hint(self._server(), as_board(board), played, settings)

    def generate(
        self,
        width: int = 12,
        height: int = 12,
        throws: int | None = None,
        *,
        difficulty: float | None = None,
        blocks: int | None = None,
        unique: bool = False,
        seed: int = 1,
        time_limit: float | None = None,
        timeout: float | None = None,
    ) -> Level:
        """Designs a level, the same one as `curling level` does, or raises `LevelNotFoundError`.

        Args:
            width: The number of columns, 1 to 64.
            height: The number of rows, 1 to 64.
            throws: The length of the shortest route. The default is 8, or what suits `difficulty`.
            difficulty: The difficulty in bits, within half a bit.
            blocks: The number of blocks. The default is those that the route breaks, and some decoys.
            unique: Give the level only one shortest route.
            seed: Another seed gives another level.
            time_limit: The seconds of processor time for the design.
            timeout: The seconds of wall time for the whole call.
        """
        spec = LevelSpec(width, height, throws, difficulty, blocks, unique, seed)
        settings = Settings(None, self._retry_for, timeout, time_limit)
        return _native.generate(self._server(), spec, settings)

    def generate_pack(
        self,
        count: int,
        width: int = 12,
        height: int = 12,
        *,
        throws: int | tuple[int, int] | None = None,
        difficulty: float | tuple[float, float] | None = None,
        blocks: int | None = None,
        unique: bool = False,
        seed: int = 1,
        time_limit: float | None = None,
        timeout: float | None = None,
    ) -> list[Level]:
        """Designs the `count` levels of `curling level`, no two of which play the same, on all cores.

        The arguments are those of `generate`, and `time_limit` is for each level. If `throws` or
        `difficulty` is a pair, the levels rise evenly from the first to the second.
        """
        spec = LevelSpec(width, height, throws, difficulty, blocks, unique, seed)
        settings = Settings(None, self._retry_for, timeout, time_limit)
        return _native.generate_pack(self._connection(), count, spec, settings)

    def close(self) -> None:
        """Takes no more calls, and hangs up once those under way have ended."""
        self._is_closed = True
        self._connections.clear()

    def __enter__(self) -> "Client":  # noqa: PYI034
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_connections": {}}

    def __repr__(self) -> str:
        return "Client()" if self._remote is None else f"Client({self._remote.address!r})"

    def _server(self) -> _native.Connection | None:
        """One board needs no server, unless there is an address."""
        return None if self._remote is None and not self._is_closed else self._connection()

    def _connection(self) -> _native.Connection:
        process = os.getpid()
        if self._is_closed:
            raise ValueError("the client is closed")
        if self._remote is None:
            return _embedded_server(process)
        return self._connections.get(process) or self._connections.setdefault(
            process, _native.Connection(self._remote)
        )
