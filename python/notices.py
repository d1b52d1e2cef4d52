"""Prints the licence notices of the crates inside the wheel: python python/notices.py > python/NOTICES"""

import json
import subprocess
from collections import defaultdict
from pathlib import Path

TARGETS = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
]
FILE_NAMES = ("LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE")


def cargo(*arguments: str) -> str:
    words = ["cargo", *arguments, "--locked", "--color=never"]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def licence_texts(folder: Path) -> list[str]:
    """A crate that holds another project's code has that project's licence in a folder below."""
    files = [
        path for path in folder.rglob("*") if path.is_file() and path.name.upper().startswith(FILE_NAMES)
    ]
    return [path.read_text(encoding="utf-8").strip() for path in sorted(files) if path.suffix != ".rs"]


def main() -> None:
    options = ["--package=curling-python", "--edges=normal,no-proc-macro", "--prefix=none"]
    tree = cargo("tree", *options, *(f"--target={target}" for target in TARGETS))
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    # Many crates have the same text but for its layout, and it is printed once.
    crates_by_words: defaultdict[str, list[str]] = defaultdict(list)
    texts: dict[str, str] = {}
    print("This package holds the Rust crates below. Their licences follow the list.\n")
    for package in json.loads(cargo("metadata", "--format-version=1"))["packages"]:
        if package["source"] and (package["name"], f"v{package['version']}") in linked:
            authors = ", ".join(package["authors"]) or "its authors"
            print(f"{package['name']} {package['version']}: {package['license']}; by {authors}")
            for text in licence_texts(Path(package["manifest_path"]).parent):
                words = " ".join(text.split())
                texts.setdefault(words, text)
                crates_by_words[words].append(package["name"])
    for words, crates in crates_by_words.items():
        print(f"\n{'=' * 80}\n{', '.join(dict.fromkeys(crates))}\n\n{texts[words]}")


if __name__ == "__main__":
    main()
