"""Replay real commits through `review`. They were merged and kept, so a failed gate is likely a false alarm.

    gate_history.py CHECKOUT...

Each checkout must be clean, with its dependencies installed. It is moved through its history, and then put back.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import common

VERDICTS = ("fine", "possibly broken", "broken", "unknown")


def git(code: Path, *words: str) -> str:
    return subprocess.run(["git", *words], cwd=code, check=True, capture_output=True, text=True).stdout.strip()


def require_clean(code: Path) -> None:
    if git(code, "status", "--porcelain"):
        raise SystemExit(f"{code} has uncommitted changes")


@contextmanager
def put_back(code: Path) -> Iterator[None]:
    require_clean(code)
    start = git(code, "branch", "--show-current") or git(code, "rev-parse", "HEAD")
    try:
        yield
    finally:
        git(code, "checkout", "-qf", start)


def reviews(code: Path, base: Path, *words: str) -> dict[str, Any]:
    """With the source, and from the two graphs alone."""
    graph = code / ".lsp-indexer" / "graph.graphml"
    flags = {"with source": ("--update", *words), "offline": (f"--base-graph={base}", f"--graph={graph}")}
    return {
        mode: json.loads(common.indexer(code, "review", "--json", *given))["result"] for mode, given in flags.items()
    }


def said(result: dict[str, Any]) -> list[str]:
    found = (result["broken_callers"] or result["possibly_broken"])[:3]
    return [f"{one['file']}:{one['lines'][0]} {one['why'][:160]}" for one in found] + result["risk_unknown_because"][:1]


def replay(code: Path, count: int, prepare: str, servers: list[str], scratch: Path) -> dict[str, Counter[str]]:
    first, *commits = git(code, "rev-list", "--first-parent", "--reverse", f"--max-count={count + 1}", "HEAD").split()
    counts: dict[str, Counter[str]] = {}

    def move(commit: str) -> None:
        git(code, "checkout", "-qf", commit)
        subprocess.run(prepare, shell=True, cwd=code, check=True)

    move(first)
    common.indexer(code, "index", "--precise", *(f"--server={name}" for name in servers))
    for commit in commits:
        base = shutil.copyfile(code / ".lsp-indexer" / "graph.graphml", scratch / "base.graphml")
        move(commit)
        for mode, result in reviews(code, base, "--base=HEAD~").items():
            counts.setdefault(mode, Counter()).update([result["verdict"]])
            if result["verdict"] != "fine":
                print(commit[:8], mode, result["verdict"], *said(result), sep="\n    ", flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", nargs="+", type=Path, metavar="CHECKOUT")
    parser.add_argument("--commits", type=int, default=50, metavar="N", help="the last N on the first-parent line")
    parser.add_argument("--prepare", default="true", metavar="COMMAND", help="installs each commit's dependencies")
    parser.add_argument("--server", action="append", default=[], help="in place of a language's default")
    options, rows = parser.parse_args(), []
    for code in (path.resolve() for path in options.checkouts):
        with put_back(code), TemporaryDirectory() as scratch:
            found = replay(code, options.commits, options.prepare, options.server, Path(scratch))
        rows += [(code, mode, *(counts[one] for one in VERDICTS)) for mode, counts in found.items()]
    common.row("Checkout", "Mode", *VERDICTS)
    common.row(*["---"] * 6)
    for row in rows:
        common.row(*row)


if __name__ == "__main__":
    main()
