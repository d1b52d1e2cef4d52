"""One reader stands under the command, `ReadBoards` and Python."""

import gzip
import json
import re
import subprocess
import sys
import urllib.request
import warnings
from pathlib import Path

import pytest

import curling

LEVEL = '{"width": 3, "height": 2, "cells": "201030", "throws": 12}'
FILE = "3 2\n2 0 1\n0 3 0\n2 1\n3 2\n0 0\n"

# Each text, and the first letter of the kind of each of its entries.
TEXTS = [
    (FILE, "bb"),
    ("\ufeffTitle\r\n" + FILE.replace("\n", "\r\n").replace(" ", ";"), "bb"),
    (FILE.replace("\n", "\r").replace("3", "３"), "bb"),
    (FILE.replace("\n", " "), "bb"),
    ('{"id": 1}\n0 0\n' + FILE, "ibb"),
    ("rows,cols,cells\n2,3,201030", "e"),
    (FILE + FILE, "bbbb"),
    ("height,width,cells\n2,3,201030\nNA,NA,NA\n1,2,32", "bib"),
    ("2 1\n2 2\n2 2\n2 3\n0 0\n", "ibw"),
    ("2 1 23\n2 3\n2 0 1\n0 3 0\n", "be"),
    ("3 2\n2 0 1\n", "e"),
    ("2 1\n2 \x1b<b>\n", "e"),
    ("2 1 23\n\0", "be"),
    ("hello", "e"),
    ("", ""),
    (f'{{"id": 1}}\n{LEVEL}\nnull\nthe rest\n{LEVEL[:20]}\n{LEVEL * 3}', "ibiiibbb"),
    (f"2 1 23\n{LEVEL}\n", "bb"),
]


def through_the_server(address, text):
    """Each entry as its kind, its line, and its board or its cause and remedy."""
    url = f"http://{address}/curling.v1.SolverService/ReadBoards"
    request = urllib.request.Request(
        url, json.dumps({"text": text}).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        entries = json.load(response).get("entries", [])
    for entry in entries:
        kind = entry["kind"].removeprefix("TEXT_ENTRY_KIND_")[0].lower()
        problem = entry.get("problem")
        assert ("board" in entry) == (kind == "b") == (problem is None)
        yield kind, entry["line"], entry.get("board") or f"{problem['cause']}; {problem['help']}"


def through_the_command(path):
    words = [Path(sys.executable).with_name("curling"), "play", "--format", "json", path]
    output = subprocess.run(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    ).stdout.decode()
    pattern = r"^(\{.*)|^.*?:(\d+): (warning: )?(.*)\n(?:.* \| .*\n)?  help: (.*)"
    for record, line, warning, cause, remedy in re.findall(pattern, output, re.MULTILINE):
        if record:
            yield False, json.loads(record)["line"], json.loads(record)["board"]
        else:
            yield bool(warning), int(line), f"{cause}; {remedy}"


def through_python(path):
    entries = []
    boards = curling.read(path)
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.showwarning = lambda message, *_: entries.append((True, str(message)))
        while True:
            try:
                board = next(boards)
                entries.append((False, {"width": board.width, "height": board.height, "cells": board.cells}))
            except curling.BoardError as error:
                entries.append((False, str(error)))
            except StopIteration:
                return entries


@pytest.mark.parametrize("name", ["boards.txt", "boards.txt.gz"])
def test_every_way_in_gives_the_same_boards_lines_and_causes(start_server, tmp_path, name):
    _, address = start_server()
    path = tmp_path / name
    for text, kinds in TEXTS:
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        entries = list(through_the_server(address, text))
        assert "".join(kind for kind, _, _ in entries) == kinds
        assert list(through_the_command(path)) == [(kind == "w", line, what) for kind, line, what in entries]
        assert through_python(path) == [
            (kind == "w", what if kind == "b" else f"{path}, line {line}: {what}")
            for kind, line, what in entries
        ]


def test_a_cut_gzip_file_is_an_error(tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(FILE.encode())[:-3])
    with pytest.raises(curling.BoardError, match="cut short"):
        list(curling.read(tmp_path / "cut.gz"))
