"""The test code that runs other code from outside: in a process, in a browser, or as a doctest."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import cache, cached_property

from ..model import EdgeKind
from ..suites import Runner
from ..view import View
from .cases import Cases
from .hubs import Hub, Hubs, Place, Why

_STARTS = re.compile(
    r"subprocess\.|runpy\.|pexpect\.|os\.(system|popen|exec|spawn)|asyncio\.create_sub|os/exec\.|child_process|execa"
    r"|tinyexec|cross-spawn|worker_threads\.Worker|cluster\.|vm\.|builtins\.exec$"
    r"|(sh|plumbum|invoke|scripttest|zx|shelljs|nano-spawn|node-pty|coffee|nixt|cli-testing-library)\b"
    r"|Bun\.(spawn|\$)|Deno\.Command|gotest\.tools/\S*icmd|\S*/(testscript|gexec)\."
)
_STARTING_FIXTURES = re.compile(r"\b(script_runner|pytester|testdir|xprocess|shell)\b")
_BROWSERS = re.compile(r"@?(playwright|puppeteer|cypress|selenium|splinter|webdriver)|github\.com/(chromedp|go-rod)")
_DOCTESTS = re.compile(r"doctest\.(Doc|test|run_)")
_IN_BROWSERS = (Runner.PLAYWRIGHT, Runner.CYPRESS)


class Outsiders:
    def __init__(self, view: View, cases: Cases, hubs: Hubs) -> None:
        self.view, self.cases, self._hubs = view, cases, hubs
        self._users_of = cache(self._all_users_of)

    @property
    def browsers(self) -> Hub:
        return self._hubs.to_all(Why.BROWSERS, lambda: self._drivers)

    @cached_property
    def _drivers(self) -> list[str]:
        """A click can lead to any route."""
        by_runner = (path for path, suite in self.cases.suites.items() if suite.runner in _IN_BROWSERS)
        return sorted({*by_runner, *(self.view.node(user).file for user in self._users_of(_BROWSERS))})

    @property
    def of_any_language(self) -> list[str]:
        """The code that can run a program in any language."""
        return [*self._drivers, *self._starters]

    @property
    def doctest_runners(self) -> list[str]:
        """The test files that run the examples in docstrings or prose."""
        return sorted({self.view.node(user).file for user in self._users_of(_DOCTESTS)} & self.cases.by_file.keys())

    def _all_users_of(self, library: re.Pattern[str]) -> list[str]:
        externals = (node for node in self.view.nodes("kind = 'external'") if library.match(node.qualname))
        return [edge.source for node in externals for edge in self.view.into(node.id, EdgeKind.CALLS, EdgeKind.EXTENDS)]

    @property
    def programs(self) -> Hub:
        return self._hubs.to_all(Why.PROGRAMS, lambda: self._starters)

    @cached_property
    def _starters(self) -> list[str]:
        takers = self.view.nodes("language = 'python' AND (test OR role = 'fixture')")
        return [*self._users_of(_STARTS), *(node.id for node in takers if _STARTING_FIXTURES.search(node.signature))]

    def restarters(self, file: str) -> Hub:
        """The code in the test files of a Go package that starts a process."""

        def places() -> Iterator[Place]:
            users = map(self.view.node, self._users_of(_STARTS))
            return (one.id for one in users if one.file.endswith("_test.go") and posixpath.dirname(one.file) == folder)

        folder = posixpath.dirname(file)
        return self._hubs.to_all((Why.PROGRAMS, folder), places)
