"""How a project's tests are run, as the graph stores it."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple


class Runner(StrEnum):
    PYTEST = "pytest"
    UNITTEST = "unittest"
    DJANGO = "django"
    GO = "go"
    VITEST = "vitest"
    JEST = "jest"
    MOCHA = "mocha"
    NODE = "node"
    PLAYWRIGHT = "playwright"
    CYPRESS = "cypress"
    NPM = "npm"  # the package's `test` script, whatever that runs
    CARGO = "cargo"
    BUSTED = "busted"
    LUA = "lua"
    RSPEC = "rspec"
    MINITEST = "minitest"


class Suite(NamedTuple):
    """What the test files that one command can run have in common."""

    runner: Runner
    folder: str = ""
    flags: tuple[str, ...] = ()
    start: tuple[str, ...] = ()  # the words that start the runner, where they are not the usual ones
    loads: tuple[str, ...] = ()  # the source files that the runner itself loads
    classes: tuple[str, ...] = ("Test*",)  # the names of the classes that pytest collects
    is_by_name: bool = False  # the runner finds these files only if it is given their names
    has_unlisted: bool = False  # it also runs tests that are no symbols, such as doctests


class PathRule(NamedTuple):
    """The project's word on which tests a change to some files needs. With no `paths`, every change does."""

    paths: Sequence[str]
    run: Sequence[str]


def encode(suites: Mapping[str, Suite], rules: Sequence[PathRule]) -> dict[str, object]:
    files: dict[Suite, list[str]] = defaultdict(list)
    for path, suite in sorted(suites.items()):
        files[suite].append(path)
    return {
        "runners": {path: [suite.runner, suite.folder, *suite.flags] for path, suite in suites.items()},
        "suites": [suite._asdict() | {"files": paths} for suite, paths in files.items()],
        "test_rules": [rule._asdict() for rule in rules],
    }


def suites_in(meta: Mapping[str, str]) -> dict[str, Suite]:
    """By test file."""
    if not meta.get("suites"):
        rows = json.loads(meta.get("runners") or "{}").items()
        return {path: Suite(Runner(row[0]), row[1], tuple(row[2:])) for path, row in rows if row}
    found: dict[str, Suite] = {}
    for table in json.loads(meta["suites"]):
        lists = {key: tuple(table[key]) for key in ("flags", "start", "loads", "classes")}
        suite = Suite(Runner(table["runner"]), table["folder"], is_by_name=table["is_by_name"])
        found |= dict.fromkeys(table["files"], suite._replace(has_unlisted=table["has_unlisted"], **lists))
    return found


def rules_in(meta: Mapping[str, str]) -> list[PathRule]:
    return [PathRule(**table) for table in json.loads(meta.get("test_rules") or "[]")]
