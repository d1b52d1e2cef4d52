"""Streams boards to a curling server and prints each answer: python client.py [HOST:PORT]

First install grpcio and generate the code for the schema, in this folder:

    python3 -m venv .venv && . .venv/bin/activate && pip install -r requirements.txt
    python -m grpc_tools.protoc -I ../../proto --python_out=. --pyi_out=. \
        --grpc_python_out=. curling/v1/solver.proto
"""

import random
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import count, islice
from queue import SimpleQueue

import grpc

from curling.v1 import solver_pb2 as pb
from curling.v1 import solver_pb2_grpc

BATCH_SIZE = 250
WINDOW = 8  # The batches under way at once.
MOST_FAILURES = 40  # In a row, which takes about half a minute.

# Behind a proxy, a broken connection can arrive as any of these.
BREAKS = {"UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED", "INTERNAL", "UNKNOWN"}

# Notice a server that falls silent, and one that comes back. Use all of a name's addresses.
CHANNEL_OPTIONS = [
    ("grpc.service_config", '{"loadBalancingConfig": [{"round_robin": {}}]}'),
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_reconnect_backoff_ms", 1_000),
]


def connect(address: str) -> grpc.Channel:
    # grpcio makes its authority from the address, and for these two kinds that is no valid name.
    has_no_host = address.startswith(("unix:", "ipv4:"))
    authority = [("grpc.default_authority", "localhost")] if has_no_host else []
    return grpc.insecure_channel(address, [*CHANNEL_OPTIONS, *authority])


def board(*rows: str) -> pb.Board:
    """0 is ice, 1 a block, 2 the start and 3 the goal."""
    return pb.Board(width=len(rows[0]), height=len(rows), cells="".join(rows))


def batches(boards: Iterator[pb.Board]) -> Iterator[pb.SolveBatchesRequest]:
    options = pb.SolveOptions(max_throws=10)
    for batch_id in count():
        batch = list(islice(boards, BATCH_SIZE))
        if not batch:
            return
        yield pb.SolveBatchesRequest(batch_id=batch_id, boards=batch, options=options)


def stream(
    channel: grpc.Channel,
    unanswered: deque[pb.SolveBatchesRequest],
    unsent: Iterator[pb.SolveBatchesRequest],
) -> Iterator[pb.Solution]:
    """One call. If it breaks, `unanswered` holds the batches to send again."""
    outbox: SimpleQueue[pb.SolveBatchesRequest | None] = SimpleQueue()
    for batch in unanswered:
        outbox.put(batch)
    call = solver_pb2_grpc.SolverServiceStub(channel).SolveBatches(iter(outbox.get, None))
    # A server accepts a stream at once, so a proxy has sent this one to a replica that is frozen.
    watchdog = threading.Timer(5, call.cancel)
    watchdog.start()
    try:
        call.initial_metadata()
        watchdog.cancel()
        for response in call:
            unanswered.popleft()
            unanswered.extend(more := list(islice(unsent, 1)))
            outbox.put(more[0] if more else None)
            yield from response.solutions
    finally:
        outbox.put(None)
        call.cancel()


def solve(channel: grpc.Channel, boards: Iterable[pb.Board]) -> Iterator[pb.Solution]:
    """One solution for each board, in order, through restarts of the server."""
    unsent = batches(iter(boards))
    unanswered = deque(islice(unsent, WINDOW))
    failures = 0
    while unanswered:
        try:
            for solution in stream(channel, unanswered, unsent):
                failures = 0
                yield solution
        except grpc.RpcError as error:
            failures += 1
            is_bug = (error.details() or "").startswith("a search failed")
            if error.code().name not in BREAKS or is_bug or failures == MOST_FAILURES:
                raise
            time.sleep(min(0.025 * 2**failures, 1) * random.uniform(0.5, 1))


def describe(solution: pb.Solution) -> str:
    if solution.outcome == pb.OUTCOME_SOLVED:
        names = (pb.Direction.Name(throw).removeprefix("DIRECTION_") for throw in solution.route)
        return f"{solution.throws} {''.join(name[0] for name in names)}"
    if solution.outcome == pb.OUTCOME_NO_ROUTE:
        return "-1"
    return f"{pb.Outcome.Name(solution.outcome)}: {solution.detail}"


def main() -> None:
    boards = [board("20011", "00000", "00030"), board("213"), board("200"), board("31201")]
    address = sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:50051"
    with connect(address) as channel:
        try:
            for solution in solve(channel, boards):
                print(describe(solution))
        except grpc.RpcError as error:
            sys.exit(f"{error.code().name}: {error.details()}")


if __name__ == "__main__":
    main()
