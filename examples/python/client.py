"""Streams boards to a curling server and prints each answer: python client.py [HOST:PORT]

First generate the code for the schema, in this folder:

    python -m grpc_tools.protoc -I ../../proto --python_out=. --pyi_out=. \
        --grpc_python_out=. curling/v1/solver.proto
"""

import sys
from collections.abc import Iterable, Iterator
from itertools import count, islice

import grpc

from curling.v1 import solver_pb2 as pb
from curling.v1 import solver_pb2_grpc

BATCH_SIZE = 250
LETTERS = {
    pb.DIRECTION_UP: "U",
    pb.DIRECTION_RIGHT: "R",
    pb.DIRECTION_DOWN: "D",
    pb.DIRECTION_LEFT: "L",
}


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


def solve(channel: grpc.Channel, boards: Iterable[pb.Board]) -> Iterator[pb.Solution]:
    """One solution for each board, in order. grpcio sends and receives at once."""
    solver = solver_pb2_grpc.SolverServiceStub(channel)
    for response in solver.SolveBatches(batches(iter(boards)), timeout=60):
        yield from response.solutions


def describe(solution: pb.Solution) -> str:
    if solution.outcome == pb.OUTCOME_SOLVED:
        return f"{solution.throws} {''.join(LETTERS[throw] for throw in solution.route)}"
    if solution.outcome == pb.OUTCOME_NO_ROUTE:
        return "-1"
    return f"{pb.Outcome.Name(solution.outcome)}: {solution.detail}"


def main() -> None:
    boards = [board("20011", "00000", "00030"), board("213"), board("200"), board("31201")]
    with grpc.insecure_channel(sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:50051") as channel:
        try:
            for solution in solve(channel, boards):
                print(describe(solution))
        except grpc.RpcError as error:
            sys.exit(f"{error.code().name}: {error.details()}")


if __name__ == "__main__":
    main()
