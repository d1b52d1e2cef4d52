import re
import subprocess
import sys
from pathlib import Path

import pytest

import curling

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def command():
    """Runs the `curling` command of the wheel, and gives its output."""

    def run(arguments, text=None):
        words = [Path(sys.executable).with_name("curling"), *arguments.split()]
        return subprocess.run(words, input=text, capture_output=True, text=True, check=True).stdout

    return run


@pytest.fixture(scope="session")
def judged(command):
    """Random boards as a judge file, and what `curling solve` says of them with no limit."""
    text = command("gen --count 30000 --size 13x11")
    return text, [int(word) for word in command("solve --max-throws 64", text).split()]


@pytest.fixture(scope="session")
def hard_board():
    """Its search at 64 throws outlasts any test."""
    return next(curling.read(ROOT / "tests/boards/endless.txt"))


@pytest.fixture
def start_server():
    """Starts the `curling-server` command of the wheel, and gives the process and its address."""
    servers = []

    def start(*arguments, listen="127.0.0.1:0"):
        words = [Path(sys.executable).with_name("curling-server"), "--listen", listen, *arguments]
        server = subprocess.Popen(words, stderr=subprocess.PIPE, text=True)
        servers.append(server)
        return server, re.search(r"127\.0\.0\.1:\d+", server.stderr.readline()).group()

    yield start
    for server in servers:
        server.kill()
        server.communicate()


@pytest.fixture(params=["here", "remote"])
def client(request, start_server):
    return curling.Client(start_server()[1] if request.param == "remote" else None)
