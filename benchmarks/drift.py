"""Replay real commits through `update`, and compare each graph with a full build's.

    drift.py CHECKOUT...

Each checkout must be clean. It is moved through its history, and then put back.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import common
from gate_history import git, put_back


def differing(code: Path, commits: list[str], flags: list[str]) -> list[str]:
    """Each update starts from the full build of the commit before, which the last update was found to equal."""
    graph, found = code / ".lsp-indexer" / "graph.graphml", []
    for commit in commits:
        git(code, "checkout", "-q", commit)
        updated = None if commit == commits[0] else common.indexer(code, "update") and graph.read_bytes()
        common.indexer(code, "index", "--precise", "--full", *flags)
        found += [commit[:8]] * (updated not in (None, graph.read_bytes()))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--server", default="ty")
    options = parser.parse_args()
    common.row("Project", "Commits", "Other bytes")
    for code in map(Path.resolve, options.checkouts):
        with put_back(code):
            commits = git(code, "rev-list", "--first-parent", "--reverse", f"-n{options.commits + 1}", "HEAD").split()
            found = differing(code, commits, ["--server", options.server])
        common.row(code.parent.name, len(commits) - 1, len(found), *found)


if __name__ == "__main__":
    main()
