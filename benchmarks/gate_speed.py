"""Time `review --update` against `update`, on the last commits that change one source file.

    gate_speed.py CHECKOUT...

Each checkout must be clean, with its dependencies installed. It is moved through its history, and then put back.
"""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import common
from gate_history import git, put_back
from speed import cost

SOURCE = (".py", ".go", ".ts", ".tsx")


def one_file_commits(code: Path) -> Iterator[tuple[str, str]]:
    for commit in git(code, "rev-list", "--first-parent", "--min-parents=1", "HEAD").split():
        changed = git(code, "diff", "--name-only", f"{commit}~", commit).splitlines()
        if len(changed) == 1 and changed[0].endswith(SOURCE):
            yield commit, changed[0]


def compare(code: Path, commit: str, path: str) -> None:
    """Both commands start from the same index, that of the commit before."""
    git(code, "checkout", "-qf", f"{commit}~")
    common.indexer(code, "index", "--precise")
    git(code, "checkout", "-qf", commit)
    with TemporaryDirectory() as scratch:
        warm = shutil.copytree(code / ".lsp-indexer", Path(scratch) / "warm")
        update = cost(code, common.INDEXER, "update").seconds
        shutil.rmtree(code / ".lsp-indexer")
        shutil.copytree(warm, code / ".lsp-indexer")
    review = cost(code, common.INDEXER, "review", "--update", "--base=HEAD~").seconds
    common.row(code.name, commit[:8], path, f"{review:.1f} s", f"{update:.1f} s", f"{review / update:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", nargs="+", type=Path, metavar="CHECKOUT")
    parser.add_argument("--commits", type=int, default=3, metavar="N", help="how many such commits")
    options = parser.parse_args()
    common.row("Checkout", "Commit", "File", "`review --update`", "`update`", "Ratio")
    common.row(*["---"] * 6)
    for code in (path.resolve() for path in options.checkouts):
        with put_back(code):
            for commit, path in list(islice(one_file_commits(code), options.commits)):
                compare(code, commit, path)


if __name__ == "__main__":
    main()
