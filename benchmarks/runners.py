"""Run a checkout's tests, and ask another tool which of them a change needs.

A test goes by our id for it. In JavaScript the unit is the file, as it is for the record and for `vitest related`.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import common

_RELATED = """
import { createVitest } from "vitest/node";
const vitest = await createVitest("test", { watch: false, related: JSON.parse(process.argv[1]) });
console.log(JSON.stringify((await vitest.getRelevantTestSpecifications()).map((one) => one.moduleId)));
await vitest.close();
"""


class Outcome(NamedTuple):
    ran: set[str]
    failed: set[str]


class Runner:
    peer = ""

    def __init__(self, code: Path, scratch: Path) -> None:
        self.code, self.report = code, scratch / "report"

    def execute(self, *words: str | Path, traced: bool = False) -> str:
        start = [common.INDEXER, "trace", "--"] * traced
        self.report.write_text("")
        env = common.environment(self.code) | {"TESTMON_DATAFILE": str(self.report.with_name("testmon")), "CI": "1"}
        env["PYTHONDONTWRITEBYTECODE"] = "1"
        return subprocess.run([*start, *words], cwd=self.code, env=env, capture_output=True, text=True).stdout

    def run(self, tests: Iterable[str] = (), *, traced: bool = False) -> Outcome:
        """With no tests, all of them."""
        raise NotImplementedError

    def unit(self, test: str) -> str:
        return re.sub(r"#\d+$", "", test)

    def teach_peer(self) -> None:
        """Before a change."""

    def ask_peer(self, changed: list[str]) -> set[str]:
        return set()


class Pytest(Runner):
    peer = "pytest-testmon"

    def _pytest(self, *words: str, traced: bool = False) -> str:
        python = self.code.parent / "venv" / "bin" / "python"
        return self.execute(python, "-m", "pytest", "-q", "-o", f"cache_dir={self.report}.cache", *words, traced=traced)

    def _ids(self, pattern: str, text: str) -> set[str]:
        found = re.findall(rf"(?m)^{pattern}(\S+\.py)::([\w:]+)", text)
        return {f"{file}::{name.replace('::', '.')}" for file, name in found}

    def run(self, tests: Iterable[str] = (), *, traced: bool = False) -> Outcome:
        names = [f"{file}::{name.replace('.', '::')}" for file, name in (test.split("::") for test in tests)]
        text = self._pytest("-rpfEx", "--tb=no", *names, traced=traced)
        return Outcome(self._ids("[A-Z]+ ", text), self._ids("(?:FAILED|ERROR) ", text))

    def teach_peer(self) -> None:
        self._pytest("--testmon-forceselect", "--testmon")

    def ask_peer(self, changed: list[str]) -> set[str]:
        return self._ids("", self._pytest("--testmon-forceselect", "--testmon-nocollect", "--collect-only"))


class Vitest(Runner):
    peer = "vitest related"

    def unit(self, test: str) -> str:
        return test.partition("::")[0]

    def run(self, tests: Iterable[str] = (), *, traced: bool = False) -> Outcome:
        flags = ["--reporter=json", f"--outputFile={self.report}", "--typecheck.enabled=false"]
        self.execute("node_modules/.bin/vitest", "run", *flags, *tests, traced=traced)
        files = json.loads(self.report.read_text())["testResults"]
        states = [(os.path.relpath(file["name"], self.code), file["status"]) for file in files]
        return Outcome({name for name, _ in states}, {name for name, state in states if state == "failed"})

    def ask_peer(self, changed: list[str]) -> set[str]:
        text = self.execute("node", "--input-type=module", "-e", _RELATED, json.dumps(changed))
        return {os.path.relpath(name, self.code) for name in json.loads(text.splitlines()[-1])}


class GoTest(Runner):
    def run(self, tests: Iterable[str] = (), *, traced: bool = False) -> Outcome:
        homes: dict[str, set[str]] = defaultdict(set)
        for path in self.code.rglob("*_test.go"):
            for name in re.findall(r"(?m)^func (Test\w+)", path.read_text()):
                homes[name].add(f"{path.relative_to(self.code).as_posix()}::{name}")
        only = [f"-run=^({'|'.join(names)})$"] if (names := [test.partition("::")[2] for test in tests]) else []
        text = self.execute("go", "test", "-count=1", "-vet=off", "-v", *only, "./...", traced=traced)
        ran = set(re.findall(r"(?m)^=== RUN +(Test\w+)$", text))
        failed = ran - set(re.findall(r"(?m)^--- (?:PASS|SKIP): (Test\w+)", text))
        return Outcome(*({test for name in found for test in homes[name]} for found in (ran, failed)))


def runner_of(code: Path, scratch: Path) -> Runner:
    kind = GoTest if (code / "go.mod").exists() else Vitest if (code / "package.json").exists() else Pytest
    return kind(code, scratch)
