"""Choose tests by a record, for real commits and for seeded faults, and print the table of docs/trace.md.

    recorded.py CHECKOUT...

Each checkout must be clean, with its dependencies installed: for Python in `venv` beside it, with pytest-testmon.
It is moved through its history, and then put back.

Each commit is chosen for by the record of the one before, and is then recorded. Its ideal is the tests that enter a
function which it changed, or that fail anew. A fault makes one function throw as it starts. Its ideal is the tests that
entered that function, and any other that fails. A change is a miss if a test that fails is not chosen, and short if any
test of the ideal is not.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import common
from gate_history import git, put_back
from runners import Runner, runner_of

from lsp_indexer.project.state import State
from lsp_indexer_graph.view import Node

# The line on which a body opens, and what is put after it.
_FAULTS = {
    "python": (r"^( *)(?:(?:async )?def .*\).*|\).*):$", "\n{0}    raise RuntimeError"),
    "go": (r"^()func .*\{$", ' if true {{ panic("fault") }}'),
    "typescript": (r"^().*\)(: [^=]*)?( =>)? \{$", ' if (true) throw new Error("fault");'),
}


class Trial(NamedTuple):
    name: str
    suite: set[str]
    ideal: set[str]
    failed: set[str]
    ours: set[str]
    peers: set[str]


def chosen(runner: Runner, *words: str) -> set[str]:
    tests = json.loads(common.indexer(runner.code, "tests", "--update", "--json", "--limit=0", *words))["result"][
        "tests"
    ]
    with closing(State(runner.code).storage.view()) as view:
        ids = [one for test in tests for one in (view.ids_in(test["id"]) if test["kind"] == "file" else [test["id"]])]
    return set(map(runner.unit, ids))


def entering(runner: Runner, functions: set[str]) -> set[str]:
    runs = State(runner.code).record.load().runs
    return {runner.unit(test) for test, run in runs.items() if not functions.isdisjoint(run.entered)}


def commits(runner: Runner, count: int) -> Iterator[Trial]:
    code = runner.code
    first, *later = git(code, "rev-list", "--first-parent", "--reverse", f"--max-count={count + 1}", "HEAD").split()
    git(code, "checkout", "-q", first)
    common.indexer(code, "index", "--precise", "--server", "ty")
    State(code).record.path.unlink(missing_ok=True)
    before = runner.run(traced=True)
    for commit in later:
        runner.teach_peer()
        git(code, "checkout", "-q", commit)
        ours, peers = chosen(runner, "--base=HEAD^"), runner.ask_peer(git(code, "diff", "--name-only", "HEAD^").split())
        changes = json.loads(common.indexer(code, "diff", "--json", "--limit=0", "--since=HEAD^"))["result"]["changed"]
        now = runner.run(traced=True)
        functions = {one["id"] for one in changes if one["kind"] in ("function", "method")}
        failed = now.failed - before.failed
        yield Trial(commit[:8], now.ran, entering(runner, functions) & now.ran | failed, failed, ours, peers)
        before = now


def broken(code: Path, function: Node) -> str | None:
    opening, fault = _FAULTS[function.language]
    lines = (code / function.file).read_text().split("\n")
    for row in range(function.start_line - 1, function.end_line - 1):
        if found := re.match(opening, lines[row]):
            return "\n".join([*lines[:row], lines[row] + fault.format(found[1]), *lines[row + 1 :]])
    return None


def faults(runner: Runner, count: int) -> Iterator[Trial]:
    code, state = runner.code, State(runner.code)
    common.indexer(code, "index", "--precise", "--server", "ty")
    state.record.path.unlink(missing_ok=True)
    clean = runner.run(traced=True)
    runner.teach_peer()
    entered = {symbol for run in state.record.load().runs.values() for symbol in run.entered}
    with closing(state.storage.view()) as view:
        nodes = [n for n in view.nodes("kind IN ('function', 'method')") if not view.files[n.file].test]
    fitting = [node for node in nodes if node.id in entered and node.language in _FAULTS and broken(code, node)]
    for node in random.Random(1).sample(fitting, count):
        (code / node.file).write_text(broken(code, node) or "")
        ours, peers, ideal = chosen(runner), runner.ask_peer([node.file]), entering(runner, {node.id}) & clean.ran
        doubtful = clean.ran - clean.failed - (ours & peers if runner.peer else ours)  # all tools chose the rest
        failed = runner.run(sorted(doubtful)).failed & doubtful if doubtful else set()
        git(code, "checkout", "-q", node.file)
        failed -= runner.run(sorted(doubtful)).failed if failed else set()  # some tests need others to run first
        yield Trial(node.id, clean.ran, ideal | failed, failed, ours, peers)


def slowdown(runner: Runner) -> float:
    """The least of three runs each."""
    common.indexer(runner.code, "index", "--precise", "--server", "ty")
    seconds: dict[bool, list[float]] = {False: [], True: []}
    for traced in (False, True) * 3:
        started = time.monotonic()
        runner.run(traced=traced)
        seconds[traced].append(time.monotonic() - started)
    return min(seconds[True]) / min(seconds[False])


def report(runner: Runner, what: str, found: Iterator[Trial], is_verbose: bool) -> None:
    trials = []
    for trial in found:
        trials.append(trial)
        sizes = (len(tests & trial.suite) for tests in (trial.suite, trial.ideal, trial.ours, trial.peers))
        print(trial.name, *sizes, *sorted(trial.ideal - trial.ours)[:3], flush=True) if is_verbose else None

    def figures(of: str) -> list[str]:
        share = sum(len(getattr(one, of) & one.suite) / len(one.suite) for one in trials) / len(trials)
        return [f"{share:.1%}", str(sum(not one.failed <= getattr(one, of) for one in trials))]

    theirs = [runner.peer, *figures("peers")] if runner.peer else [""] * 3
    short = sum(not one.ideal <= one.ours for one in trials)
    common.row(runner.code.parent.name, f"{len(trials)} {what}", figures("ideal")[0], *figures("ours"), short, *theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=30)
    parser.add_argument("--faults", type=int, default=67)
    parser.add_argument("--slowdown", action="store_true", help="time a recorded run against a plain one instead")
    parser.add_argument("-v", "--verbose", action="store_true", help="print each trial")
    options = parser.parse_args()
    common.row("Project", "Changes", "Ideal", "We run", "Misses", "Short", "Peer", "It runs", "It misses")
    for code in map(Path.resolve, options.checkouts):
        for what, measure, count in (("faults", faults, options.faults), ("commits", commits, options.commits)):
            with put_back(code), TemporaryDirectory() as scratch:
                runner = runner_of(code, Path(scratch))
                if options.slowdown:
                    common.row(code.parent.name, f"{slowdown(runner):.2f}")
                    break
                report(runner, what, measure(runner, count), options.verbose) if count else None


if __name__ == "__main__":
    main()
