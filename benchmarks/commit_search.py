"""Search for the titles of real commits, and see whether the function that each changed comes in the first five.

    commit_search.py [--choose] CHECKOUT...

The questions are in commit_titles.tsv, by the name of each checkout's parent folder. `--choose` prints new ones: a
seeded sample of the commits that changed one function outside the tests, which is still there. Every other one is held
out from tuning.
"""

from __future__ import annotations

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import common
from gate_history import git

from lsp_indexer import Index, languages
from lsp_indexer.project.state import State
from lsp_indexer.scan.reader import scan_file
from lsp_indexer_graph.model import FUNCTIONS, language_group
from lsp_indexer_graph.view import View

EACH = 10
_CHORE = re.compile(r"(?i)typo|lint|refactor|revert|merge|format|style|chore|docs?\b|comment|clean|typ(e|ing)s?\b")


def changed_function(code: Path, view: View, commit: str) -> str | None:
    paths = git(code, "diff-tree", "--no-commit-id", "--name-only", "-r", "--diff-filter=AM", commit).split("\n")
    paths = [path for path in paths if path in view.files and not view.files[path].test]
    if len(paths) != 1 or not languages.has_grammar(language_group(language := view.files[paths[0]].language)):
        return None
    text = git(code, "show", f"{commit}:{paths[0]}").encode()
    scan = scan_file(paths[0], language, languages.load(language_group(language)), text)
    hunks = re.findall(r"(?m)^@@ \S+ \+(\d+)", git(code, "show", "-U0", commit, "--", paths[0]))
    functions = [d for d in scan.defs if d.id and d.kind in FUNCTIONS]
    holders = {next((d.id for d in functions if scan.line(d.start) <= int(n) <= scan.line(d.end)), "") for n in hunks}
    return one if len(holders) == 1 and view.find(one := holders.pop()) else None


def choose(code: Path) -> Iterator[tuple[str, str, str]]:
    commits = [line.split(" ", 1) for line in git(code, "log", "--no-merges", "-600", "--format=%h %s").split("\n")]
    random.Random(1).shuffle(commits)
    with closing(State(code).storage.view()) as view:
        for commit, title in commits:
            title = re.sub(r"\s*\(#\d+\)", "", title)
            if (
                len(title.split()) > 3
                and not _CHORE.search(title)
                and (function := changed_function(code, view, commit))
            ):
                yield commit, function, title


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--choose", action="store_true")
    parser.add_argument("-v", "--verbose", action="store_true", help="list the place of each answer that is for tuning")
    options, found = parser.parse_args(), defaultdict[tuple[str, bool], list[bool]](list)
    for code in map(Path.resolve, options.checkouts):
        common.indexer(code, "index", "--precise", "--server", "ty")
        if options.choose:
            for number, row in zip(range(EACH), choose(code), strict=False):
                print(code.parent.name, ("tuning", "held out")[number % 2], *row, sep="\t")
            continue
        rows = (line.split("\t") for line in (common.HERE / "commit_titles.tsv").read_text().splitlines())
        for _, half, _, function, title in (row for row in rows if row[0] == code.parent.name):
            for embeddings in (False, True):
                hits = Index(code).search(title, embeddings=embeddings, limit=50).result["hits"]
                place = next((n for n, hit in enumerate(hits, 1) if f"{hit['id']}.".startswith(f"{function}.")), 99)
                found[half, embeddings].append(place <= 5)
                print(place, embeddings, function, title) if options.verbose and half == "tuning" else None
    for (half, embeddings), hits in sorted(found.items()):
        common.row(half, "with embeddings" if embeddings else "words alone", f"{sum(hits)} of {len(hits)}")


if __name__ == "__main__":
    main()
