"""The smallest things that a test runner can be told to run."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import cached_property

from ..model import EdgeKind, NodeKind, language_group
from ..queries.hops import related
from ..reasons import RENAMED_TEST
from ..suites import Runner, Suite, suites_in
from ..view import Node, View

_PYTHON_TESTS = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")


class Cases:
    """A case is a test, a class that inherits tests, or a file whose tests are imported or made as it loads."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.suites = {path: suite for path, suite in suites_in(view.meta).items() if path in view.files}
        self._collected: dict[str, bool] = {}

    @cached_property
    def by_file(self) -> dict[str, list[str]]:
        view, found, holders = self._view, dict[str, list[str]](), dict[str, bool]()
        for node in view.nodes("test AND kind != 'file' AND role != 'suite'"):
            if cls := self._class_of(node):
                if cls.id not in holders:
                    holders[cls.id] = self._may_run(cls)
                if not holders[cls.id]:
                    continue
            found.setdefault(node.file, []).append(node.id)
        heirs = {heir for cls in holders for heir in related(view, cls, EdgeKind.EXTENDS, upward=False)}
        for heir in map(view.node, sorted(heirs)):
            if heir.file in self.suites and self._may_run(heir):
                found.setdefault(heir.file, []).append(heir.id)
        scripts = {path for path in (*found, *self.suites) if language_group(view.files[path].language) == "typescript"}
        making = {path for path in self.suites.keys() - found.keys() if _PYTHON_TESTS.search(path)}
        shared = {path for path in (scripts - self.suites.keys()) | making if view.into(path, EdgeKind.IMPORTS)}
        return {path: found.get(path, [path]) for path in sorted((found.keys() | scripts | making) - shared)}

    def files_of(self, suite: Suite) -> list[str]:
        return [path for path in self.by_file if self.suites.get(path) == suite]

    def nameable(self, case: Node) -> Node:
        """A runner fails on a name that it does not collect, so in doubt it gets the file."""
        cls = case if case.kind is NodeKind.CLASS else self._class_of(case)
        is_nameable = case.implicit != RENAMED_TEST and (cls is None or self._is_collected(cls))
        return case if is_nameable else self._view.node(case.file)

    def _class_of(self, node: Node) -> Node | None:
        return self._view.parent(node.id) if node.language == "python" and node.kind is NodeKind.METHOD else None

    def _may_run(self, cls: Node) -> bool:
        """A base that we cannot read may be a `TestCase`."""
        is_leaf = self._view.out_of(cls.id, EdgeKind.EXTENDS) and not self._view.into(cls.id, EdgeKind.EXTENDS)
        return self._is_collected(cls) or bool(is_leaf)

    def _is_collected(self, cls: Node) -> bool:
        if cls.id not in self._collected:
            view, suite = self._view, self.suites.get(cls.file, Suite(Runner.PYTEST))
            bases = map(view.node, related(view, cls.id, EdgeKind.EXTENDS, upward=True))
            is_named = suite.runner is Runner.PYTEST and any(fnmatchcase(cls.name, glob) for glob in suite.classes)
            self._collected[cls.id] = is_named or any(not base.file and "TestCase" in base.name for base in bases)
        return self._collected[cls.id]
