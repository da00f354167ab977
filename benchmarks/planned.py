"""Apply plans mechanically to seeded symbols, and see whether a project's own checks still pass.

    planned.py CHECKOUT=COMMAND...

COMMAND is a shell line that compiles and tests the checkout, and passes as it is. Its steps, joined by ` && `, each run
alone from the root. Changes to different symbols are tried together, and a group that fails is halved until the guilty
ones are known. It prints the table of docs/plans.md.
"""

from __future__ import annotations

import argparse
import random
import re
import subprocess
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

import common
from gate_history import git, require_clean

from lsp_indexer import Index
from lsp_indexer.project.state import State
from lsp_indexer_graph.explore.words import tokens
from lsp_indexer_graph.view import Node

SUFFIX = "Zq"
TASKS = 10  # for each project, whose tokens are counted


class Change(NamedTuple):
    name: str
    ends: list[tuple[str, int, int]]  # a file, a line, and the column after which SUFFIX goes
    cuts: list[tuple[str, int, int]]  # a file, and the first and last of the lines that go


def apply(code: Path, changes: list[Change]) -> None:
    lines: dict[str, list[str]] = defaultdict(list)
    for file in {place[0] for change in changes for place in (*change.ends, *change.cuts)}:
        lines[file] = (code / file).read_bytes().decode().split("\n")
    for file, line, end in sorted({end for change in changes for end in change.ends}, reverse=True):
        lines[file][line - 1] = lines[file][line - 1][:end] + SUFFIX + lines[file][line - 1][end:]
    for file, first, last in sorted(cut for change in changes for cut in change.cuts):
        stand_in = re.sub(r"\S.*", "pass", lines[file][first - 1]) * file.endswith(".py")  # a block may not be empty
        lines[file][first - 1 : last] = [stand_in, *[""] * (last - first)]
    for file, text in lines.items():
        (code / file).write_bytes("\n".join(text).encode())


def failing(code: Path, command: str, changes: list[Change]) -> list[str]:
    apply(code, changes)
    try:
        done = subprocess.run(command, shell=True, cwd=code, env=common.environment(code), capture_output=True)
    finally:
        git(code, "checkout", "-q", ".")
    if not done.returncode or len(changes) < 2:
        return [" ".join(change.name for change in changes) or "the checkout as it is"] * bool(done.returncode)
    half = len(changes) // 2
    return failing(code, command, changes[:half]) + failing(code, command, changes[half:])


def broken_by(code: Path, command: str, changes: list[Change]) -> list[str]:
    """Step by step, so that the slow tests run only on the changes that compile."""
    names: list[str] = []
    for step in command.split(" && "):
        names += failing(code, step, [change for change in changes if change.name not in names])
    return names


def word_for_word(code: Path, node: Node) -> Change:
    """In the files of the symbol's own ending."""
    found = git(code, "grep", "-lwF", node.name, "--", f"*{Path(node.file).suffix}").split("\n")
    lines = (
        (file, n, text) for file in found for n, text in enumerate((code / file).read_bytes().decode().split("\n"), 1)
    )
    pattern = re.compile(rf"(?<![\w$]){re.escape(node.name)}(?![\w$])")
    return Change(node.id, [(file, n, word.end()) for file, n, text in lines for word in pattern.finditer(text)], [])


def candidates(code: Path, seed: int) -> list[Node]:
    with closing(State(code).storage.view()) as view:
        nodes = view.nodes("kind NOT IN ('file', 'entry', 'external')")
        found = [n for n in nodes if re.fullmatch(r"[\w$]+", n.name) and not view.files[n.file].test]
    found = [node for node in found if not re.match(r"_?(examples|docs)/|.*/benchmarks/", node.file)]
    random.Random(seed).shuffle(found)
    return found


def token_ratio(code: Path, node: Node) -> float:
    grep = ["grep", "-rnwIF", "--exclude-dir=.?*", "--exclude-dir=node_modules", "-e", node.name, "."]
    theirs = subprocess.run(grep, cwd=code, capture_output=True, text=True).stdout
    return tokens(common.indexer(code, "plan", "rename", node.id)) / tokens(theirs)


def measure(code: Path, command: str, count: int, seed: int, *, with_words: bool) -> list[float]:
    require_clean(code)
    common.indexer(code, "index", "--precise", "--server", "ty")
    if failing(code, command, []):
        raise SystemExit(f"`{command}` fails in {code} as it is")
    index, nodes, renames, deletions = Index(code), candidates(code, seed), [], []
    for node in nodes[:count]:
        if (plan := index.plan("rename", node.id)).complete:
            ends = [(one["file"], one["line"], one["column"] - 1 + len(node.name)) for one in plan.result["edits"]]
            renames.append(Change(node.id, ends, []))
    unused = {orphan["id"] for orphan in index.orphans(limit=0).result["orphans"]}
    for node in [*nodes[:count], *[one for one in nodes[count:] if one.id in unused][:count]]:
        if (result := index.plan("delete", node.id).result).get("safe"):
            whole = (one for one in result["edits"] if "end_line" in one or node.language == "go")
            deletions.append(Change(node.id, [], [(e["file"], e["line"], e.get("end_line", e["line"])) for e in whole]))
    ratios = [token_ratio(code, node) for node in nodes[:TASKS]]
    broken = [broken_by(code, command, changes) for changes in (renames, deletions)]
    words = len(broken_by(code, command, [word_for_word(code, node) for node in nodes[:count]])) if with_words else ""
    common.row(code.parent.name, count, len(renames), len(broken[0]), words, len(deletions), len(broken[1]))
    print(*broken[0], *broken[1], sep="\n", end="\n" * any(broken))
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", nargs="+", metavar="CHECKOUT=COMMAND")
    parser.add_argument("--symbols", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-words", action="store_true", help="leave out the word-for-word replacements")
    options, ratios = parser.parse_args(), []
    common.row("Project", "Symbols", "Complete plans", "Broken", "Broken word for word", "Safe deletions", "Broken")
    for checkout, command in (text.split("=", 1) for text in options.projects):
        ratios += measure(
            Path(checkout).resolve(), command, options.symbols, options.seed, with_words=not options.no_words
        )
    print(f"Tokens against grep's, in the median of {len(ratios)} plans: {median(ratios):.2f}")


if __name__ == "__main__":
    main()
