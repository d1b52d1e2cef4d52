"""Servers, threads, signals and child processes."""

import itertools
import os
import signal
import subprocess
import sys
import textwrap
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import curling

ROWS = [[2, 0, 1], [0, 3, 0]]


def run_python(code, **options):
    ran = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", textwrap.dedent(code)],
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
        **options,
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout


def test_mutual_tls_and_a_token(start_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    new = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={0} -keyout {0}.key -out {0}.pem"
    leaf = " -CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:rink -addext basicConstraints=CA:FALSE"
    for words in (new.format("ca"), new.format("end") + leaf):
        subprocess.run(words.split(), capture_output=True, check=True)
    Path("token").write_text("a-long-enough-secret\n")
    _, address = start_server(
        "--tls-cert=end.pem", "--tls-key=end.key", "--tls-client-ca=ca.pem", "--token-file=token"
    )
    tls = {"tls_ca": "ca.pem", "tls_cert": "end.pem", "tls_key": "end.key", "tls_server_name": "rink"}
    with curling.Client(address, token="a-long-enough-secret", **tls) as client:
        assert client.fewest_throws([ROWS]).tolist() == [2]
        assert "secret" not in repr(client)
    with pytest.raises(ValueError, match="closed"):
        client.solve(ROWS)
    with pytest.raises(curling.AuthenticationError, match="`token`"):
        curling.Client(address, token="another", **tls).solve(ROWS)
    with pytest.raises(curling.RefusedError, match="`tls_ca`"):
        curling.Client(address)
    with pytest.raises(ValueError, match="needs an address"):
        curling.Client(token="a-long-enough-secret")


def test_a_restart_loses_no_answer_and_a_lost_server_raises(start_server, judged):
    server, address = start_server()
    impatient = curling.Client(address, retry_for=0.1)
    solutions = curling.Client(address).solve_many(judged[0])
    first = list(itertools.islice(solutions, 9000))
    server.kill()
    server.wait()
    with pytest.raises(curling.UnavailableError):
        impatient.fewest_throws([ROWS])
    with ThreadPoolExecutor() as pool:
        rest = pool.submit(list, solutions)
        start_server(listen=address)
        assert [solution.throws or -1 for solution in first + rest.result()] == judged[1]


def test_the_server_command_serves_its_page_and_drains_on_ctrl_c(start_server):
    server, address = start_server()
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{address}/") as page:
        assert b"<title>" in page.read()
    server.send_signal(signal.SIGINT)
    assert server.wait(60) == 0
    assert "draining" in server.stderr.read()


def test_the_client_command_keeps_its_exit_codes_and_dies_of_ctrl_c():
    words = [Path(sys.executable).with_name("curling"), "solve"]
    assert subprocess.run(words, input=b"2 1\n2 2\n", capture_output=True, check=False).returncode == 2
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as client:
        client.stdin.write(b"2 1\n2 3\n")
        assert client.stdout.readline() == b"1\n"
        client.send_signal(signal.SIGINT)
        assert client.wait(60) == -signal.SIGINT


def test_threads_share_a_client_and_run_while_one_waits(judged, hard_board):
    def label(_):
        return [solution.throws or -1 for solution in curling.solve_many(judged[0])]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(label, range(4))) == [judged[1]] * 4
        hard = pool.submit(curling.solve, hard_board, max_throws=64, time_limit=2)
        time.sleep(0.2)
        assert curling.solve(ROWS).throws == 2
        assert not hard.done()


@pytest.mark.parametrize(
    "call",
    [
        "solve(board, {})",
        "hint(board, {})",
        "solve_many([board], {}).__next__()",
        "fewest_throws([board], {})",
    ],
)
def test_ctrl_c_ends_a_call_and_its_search(hard_board, call):
    output = run_python(f"""
        import curling, numpy, os, signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        board = {hard_board.rows}
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            curling.{call.format("max_throws=64, time_limit=3600")}
        except KeyboardInterrupt:
            is_busy = True
            while is_busy:
                used = time.process_time()
                time.sleep(0.2)
                is_busy = time.process_time() - used > 0.01
            print(curling.solve({ROWS}).route)
    """)
    assert output == "RD\n"


@pytest.mark.parametrize("opening", ["pass", "writer = os.open(path, os.O_RDWR)"])
@pytest.mark.parametrize("name", ["pipe", "pipe.gz"])
def test_ctrl_c_ends_the_wait_for_a_pipe(tmp_path, opening, name):
    os.mkfifo(tmp_path / name)
    output = run_python(f"""
        import curling, os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        path = {str(tmp_path / name)!r}
        {opening}
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            list(curling.solve_many(curling.read(path)))
        except KeyboardInterrupt:
            print("stopped")
    """)
    assert output == "stopped\n"


def assert_each_call_times_out(client, board):
    long = {"max_throws": 64, "time_limit": 3600, "timeout": 0.1}
    for call in (
        lambda: client.solve(board, **long),
        lambda: client.hint(board, **long),
        lambda: list(client.solve_many([board], **long)),
        lambda: client.fewest_throws([board.rows], **long),
        lambda: client.generate(9, 8, 64, time_limit=3600, timeout=0.1),
    ):
        with pytest.raises(TimeoutError) as caught:
            call()
        assert isinstance(caught.value, curling.Error)


def test_a_timeout_ends_a_call_and_its_search_on_any_thread(hard_board):
    with ThreadPoolExecutor() as pool:
        pool.submit(assert_each_call_times_out, curling, hard_board).result(60)
    with pytest.raises(curling.TimedOutError):
        all(curling.solve_many(itertools.repeat(ROWS, 10**8), timeout=0.1))
    for _ in range(100):
        used = time.process_time()
        time.sleep(0.2)
        if time.process_time() - used < 0.01:
            return
    pytest.fail("a search is still running")


def test_a_timeout_covers_a_frozen_server_and_retries(start_server, hard_board):
    server, address = start_server()
    client = curling.Client(address, retry_for=3600)
    for fate in (signal.SIGSTOP, signal.SIGKILL):
        server.send_signal(fate)
        assert_each_call_times_out(client, hard_board)
        with pytest.raises(curling.TimedOutError):
            client.check_route(ROWS, "R", timeout=0.1)


def test_one_board_has_the_results_of_a_server_and_of_its_replicas(start_server, judged):
    remote = curling.Client(f"{start_server()[1]},{start_server()[1]}")
    boards = [solution.board for solution in itertools.islice(remote.solve_many(judged[0]), 300)]
    for number, board in enumerate(boards):
        limit = {"max_throws": 1 + number % 12}
        played = (curling.solve(board).route or "UL")[: number % 4] + "RDLU"[: number % 3 // 2]
        here, there = (
            (
                client.solve(board, count_routes=9, rate=True, **limit),
                client.check_route(board, played, **limit),
                client.hint(board, played, **limit),
                client.generate(6, 6, 1 + number % 5, seed=number) if number < 20 else None,
            )
            for client in (curling, remote)
        )
        assert here == there


def test_the_import_and_one_board_calls_leave_the_process_alone():
    output = run_python(f"""
        import os
        def state():
            wanted = ("THP_enabled", "Umask", "SigIgn", "SigBlk", "Cpus_allowed:")
            status = [line for line in open("/proc/self/status") if line.startswith(wanted)]
            return status, open("/proc/self/limits").read(), dict(os.environ), os.nice(0)
        def threads_and_files():
            return os.listdir("/proc/self/task"), os.listdir("/proc/self/fd")
        before = state(), threads_and_files()
        import curling
        level = curling.generate()
        curling.solve(level.board), curling.hint(level.board), curling.check_route(level.board, "U")
        assert (state(), threads_and_files()) == before
        list(curling.solve_many([{ROWS}]))
        assert state() == before[0]
        print(open("/proc/self/smaps").read().count(" hg"))
    """)
    assert output == "0\n"


def test_only_the_server_turns_huge_pages_off(start_server):
    def setting(process):
        return next(
            line for line in Path(f"/proc/{process}/status").read_text().splitlines() if "THP_enabled" in line
        )

    assert setting(start_server()[0].pid).endswith("0")
    program = ["sh", "-c", "grep THP_enabled /proc/self/status; exit 1"]
    words = [sys.executable, "-m", "curling", "stress", "--count", "1", "--", *program]
    ran = subprocess.run(words, capture_output=True, text=True, check=False)
    assert setting("self") in ran.stdout + ran.stderr


@pytest.mark.parametrize("threads", [1, 3])
def test_a_variable_sets_the_embedded_servers_threads(threads):
    code = f"""
        import curling, glob, time
        list(curling.solve_many([{ROWS}]))
        time.sleep(0.5)
        print([open(name).read() for name in glob.glob("/proc/self/task/*/comm")].count("fast lane\\n"))
    """
    assert run_python(code, env={**os.environ, "CURLING_THREADS": str(threads)}) == f"{threads}\n"


def test_the_data_set_recipe_runs_on_a_local_cluster(tmp_path):
    recipe = Path(__file__).parents[2] / "examples/dataset/label.py"
    subprocess.run([sys.executable, recipe, tmp_path / "set"], check=True, timeout=300)
    records = pd.read_parquet(tmp_path / "set").to_dict("records")
    assert {record["throws"] for record in records} == set(range(1, 11))
    assert [solution.throws for solution in curling.solve_many(records)] == [
        len(row["route"]) for row in records
    ]
    assert all(curling.check_route(record, record["route"]).verdict == "wins" for record in records)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_process_works_and_leaves_its_parent_working(start_server, method):
    output = run_python(f"""
        import curling, multiprocessing
        for client in (curling.Client(), curling.Client("{start_server()[1]}")):
            solutions = client.solve_many([{ROWS}] * 5)
            next(solutions)
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                print(*[solution.route for solution in pool.map(client.solve, [{ROWS}] * 3)], end=" ")
            print(len(list(solutions)))
    """)
    assert output == "RD RD RD 4\n" * 2


def test_a_child_that_drops_what_it_inherited_breaks_nothing(start_server):
    output = run_python(f"""
        import curling, os, sys
        client = curling.Client("{start_server()[1]}", retry_for=0)
        solutions = client.solve_many([{ROWS}] * 5)
        next(solutions)
        if os.fork() == 0:
            print(client.solve({ROWS}).route)
            try:
                next(solutions)
            except RuntimeError as error:
                print("fork" in str(error))
            client.close()
            sys.exit()
        print(os.wait()[1], len(list(solutions)))
    """)
    assert output == "RD\nTrue\n0 4\n"


def test_the_interpreter_exits_with_work_under_way(hard_board):
    output = run_python(f"""
        import curling, threading, time
        options = dict(max_throws=64, time_limit=3600)
        threading.Thread(target=curling.solve, args=[{hard_board.rows}], kwargs=options, daemon=True).start()
        solutions = curling.solve_many([{ROWS}] * 3 + [{hard_board.rows}], **options)
        print(next(solutions).route, next(solutions).route)
        time.sleep(0.2)
    """)
    assert output == "RD RD\n"


def test_code_generated_from_the_schema_is_still_found(tmp_path):
    (tmp_path / "curling/v1").mkdir(parents=True)
    (tmp_path / "curling/v1/solver_pb2.py").write_text("print('found')")
    assert run_python("from curling.v1 import solver_pb2", cwd=tmp_path) == "found\n"


def test_the_module_runs_as_the_command():
    words = [sys.executable, "-m", "curling", "solve"]
    assert subprocess.check_output(words, input="3 2 201030", text=True) == "2\n"
