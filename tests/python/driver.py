"""Puts grpcio through its paces: driver.py MODE ADDRESS...

The example client and its generated code must be on PYTHONPATH. Boards come on standard input,
one a line as `width height cells`, and answers leave as a judge prints them.
"""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import grpc

import client
from curling.v1 import solver_pb2 as pb
from curling.v1 import solver_pb2_grpc


def boards():
    for line in sys.stdin:
        width, height, cells = line.split()
        yield pb.Board(width=int(width), height=int(height), cells=cells)


def show(solutions):
    for solution in solutions:
        print(solution.throws or -1)


def resend(address):
    """The example client."""
    show(client.solve(client.connect(address), boards()))


def pause(address, seconds, rounds):
    """Sends with no window and no retry, and stops reading once."""
    solver = solver_pb2_grpc.SolverServiceStub(grpc.insecure_channel(address))
    requests = list(client.batches(boards()))
    flood = (request for _ in range(int(rounds)) for request in requests)
    for number, response in enumerate(solver.SolveBatches(flood, timeout=200)):
        show(response.solutions)
        if number == 100:
            time.sleep(float(seconds))


def documented_solver(address):
    """Runs the manual's code for a channel, and gives a function that solves a batch as it advises."""
    names = {"address": address}
    code = os.environ["MAKE_CHANNEL"].replace(
        "options = [", 'options = [("grpc.default_authority", "x"),'
    )
    exec(code, names)  # noqa: S102 (It is the manual's own code.)
    method = solver_pb2_grpc.SolverServiceStub(names["channel"]).SolveBatch
    return lambda batch: names["call"](method, pb.SolveBatchRequest(boards=batch)).solutions


def batches(address):
    """Sends full batches, one call at a time."""
    solve = documented_solver(address)
    rest = boards()
    while batch := list(islice(rest, 4096)):
        show(solve(batch))
        sys.stdout.flush()


def calls(address):
    """Keeps eight small calls open."""
    call = documented_solver(address)
    rest = boards()
    with ThreadPoolExecutor(8) as pool:
        while some := list(islice(rest, 8000)):
            for solutions in pool.map(
                call, [some[at : at + 100] for at in range(0, len(some), 100)]
            ):
                show(solutions)


def gzip(address):
    channel = grpc.insecure_channel(address, compression=grpc.Compression.Gzip)
    show(client.solve(channel, boards()))


def watchers(address):
    """Each channel holds a health Watch on a connection of its own."""
    config = {
        "loadBalancingConfig": [{"round_robin": {}}],
        "healthCheckConfig": {"serviceName": ""},
    }
    options = [("grpc.service_config", json.dumps(config)), ("grpc.use_local_subchannel_pool", 1)]
    channels = [grpc.insecure_channel(address, options) for _ in range(200)]
    for number, board in enumerate(boards()):
        solver = solver_pb2_grpc.SolverServiceStub(channels[number % len(channels)])
        show([solver.Solve(pb.SolveRequest(board=board), timeout=60).solution])


def failover(*addresses):
    """Opens a hard call with the first board, and then makes a call with no retry for each other."""
    channel = client.connect("ipv4:" + ",".join(addresses))
    solver, rest = solver_pb2_grpc.SolverServiceStub(channel), boards()
    hard = pb.SolveRequest(board=next(rest), options=pb.SolveOptions(max_throws=64))
    call = solver.Solve.future(hard, timeout=120)
    for board in rest:
        show([solver.Solve(pb.SolveRequest(board=board), timeout=60).solution])
        sys.stdout.flush()
    assert not call.done()
    call.cancel()


if __name__ == "__main__":
    modes = {
        mode.__name__: mode for mode in [resend, pause, batches, calls, gzip, watchers, failover]
    }
    modes[sys.argv[1]](*sys.argv[2:])
