"""The exceptions. Each can be pickled, so it comes back whole from a worker process."""

from ._arrays import Labels


class Error(Exception):
    """The base of this package's exceptions."""


class BoardError(Error, ValueError):
    """A board is not valid. If it was one of many, `index` is its place among them, from 0."""

    def __init__(self, cause: str, index: int | None = None) -> None:
        super().__init__(cause, index)
        self.cause = cause
        self.index = index

    def __str__(self) -> str:
        return self.cause if self.index is None else f"the board at index {self.index}: {self.cause}"


class UndecidedError(Error):
    """The time limit ran out on the board at `index`. None of its routes is shorter than `lower_bound`.

    The other boards have been finished. `labels` has all the answers, with -2 wherever the time ran out.
    """

    def __init__(self, index: int, lower_bound: int, labels: "Labels | None" = None) -> None:
        super().__init__(index, lower_bound, labels)
        self.labels = labels
        self.index = index
        self.lower_bound = lower_bound

    def __str__(self) -> str:
        return (
            f"the board at index {self.index} is undecided: the time ran out, and no route is shorter "
            f"than {self.lower_bound} throws; raise time_limit, lower max_throws, or use this error's labels"
        )


class LevelNotFoundError(Error):
    """No such level was found within the time limit."""


class TimedOutError(Error, TimeoutError):
    """The call's `timeout` ran out, and its searches have been stopped."""


class UnavailableError(Error, ConnectionError):
    """The server could not be reached, broke off or is full. A later try may work."""


class AuthenticationError(Error):
    """The server wants a token or a client certificate, or another one."""


class RefusedError(Error):
    """The server refused the request or cannot be trusted, and the same try would fail again."""
