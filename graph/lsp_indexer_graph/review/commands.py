"""The commands that run a selection of tests."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from ..model import NodeKind, language_group
from ..suites import Runner, Suite
from ..view import Node, View
from .cases import Cases
from .reports import Command

_STATIC_TITLE = re.compile(r"""\w+(\.(only|concurrent|sequential))?\((["'])[^\\]*?\3,""")
_MAX_WORDS = 1000  # past this, whole files are named, which any system's command line can hold


class _Order(NamedTuple):
    folder: str
    nodes: list[Node]  # none for the whole suite

    def files(self, nodes: Iterable[Node] | None = None) -> list[str]:
        return list(dict.fromkeys(_relative(node.file, self.folder) for node in nodes or self.nodes))


_Arguments = list[list[str]]  # of each command


class _Form(NamedTuple):
    start: str
    arguments: Callable[[_Order], _Arguments]
    finds_tests: bool = True  # with no arguments it runs them all


def commands(view: View, cases: Cases, selected: list[Node], whole: Collection[Suite] = ()) -> list[Command]:
    groups: dict[Suite, list[Node]] = defaultdict(list)
    chosen = {node.id for node in selected}
    scripts = {node.file for node in selected if language_group(node.language) == "typescript"}
    entire = {path for path in scripts if chosen.issuperset(cases.by_file.get(path, [""]))}
    for node in (node for node in selected if node.file in cases.suites):
        groups[cases.suites[node.file]].append(view.node(node.file) if node.file in entire else cases.nameable(node))
    found: list[Command] = []
    for suite, nodes in sorted(groups.items()):
        nodes = list(dict.fromkeys(nodes))
        form, folder, ids = _FORMS[suite.runner], suite.folder, {node.id for node in nodes}
        if suite in whole and form.finds_tests and not suite.is_by_name:
            nodes = []
        elif len(nodes) > _MAX_WORDS:
            nodes = [view.node(file) for file in dict.fromkeys(node.file for node in nodes)]
        nodes = [n for n in nodes if n.kind is NodeKind.FILE or ids.isdisjoint((n.file, n.id.rpartition(".")[0]))]
        start = [*(suite.start or form.start.split()), *suite.flags]
        if suite.runner in (Runner.RSPEC, Runner.MINITEST) and not suite.start:  # their flags are a launcher
            start = [*suite.flags, *form.start.split()]
        for argv in ([*start, *arguments] for arguments in form.arguments(_Order(folder, nodes))):
            line = shlex.join(argv)
            line = f"(cd {shlex.quote(_relative(folder, ''))} && {line})" if folder else line
            found.append(Command(runner=suite.runner.value, command=line, folder=folder or ".", argv=argv))
    return found


def _relative(path: str, folder: str) -> str:
    """Never a word that could be read as an option."""
    inner = path[len(folder) :].lstrip("/")
    return f"./{inner}" if inner.startswith(("-", "@")) else inner


def _pytest(order: _Order) -> _Arguments:
    names = (
        _relative(n.file, order.folder) + ("" if n.kind == NodeKind.FILE else "::" + n.qualname.replace(".", "::"))
        for n in order.nodes
    )
    return [list(dict.fromkeys(names))]


def _dotted(order: _Order) -> _Arguments:
    def label(node: Node) -> str:
        module = node.file[len(order.folder) :].strip("/").removesuffix(".py").removesuffix("/__init__")
        return module.replace("/", ".") + ("" if node.kind is NodeKind.FILE else f".{node.qualname}")

    labels = list(dict.fromkeys(map(label, order.nodes)))
    return [["--"] * any(one.startswith("-") for one in labels) + labels]


def _go(order: _Order) -> _Arguments:
    packages: dict[str, list[Node]] = defaultdict(list)
    for node in order.nodes:
        packages[f"./{posixpath.dirname(node.file)[len(order.folder) :].strip('/')}"].append(node)
    whole = [package for package, tests in packages.items() if any(test.kind == NodeKind.FILE for test in tests)]
    found = [whole or ["./..."]] if whole or not order.nodes else []
    for package, tests in packages.items():
        if package not in whole:
            found.append([package, "-run", f"^({'|'.join(test.name for test in tests)})$"])
    return found


def _by_title(order: _Order, option: str = "-t") -> _Arguments:
    """A title that is computed or templated cannot be matched, so its whole file runs."""
    whole = {n.file for n in order.nodes if n.kind == NodeKind.FILE or not _STATIC_TITLE.match(n.signature)}
    some = [node for node in order.nodes if node.file not in whole]
    found = [[_relative(file, order.folder) for file in sorted(whole)]] if whole or not order.nodes else []
    if some:
        titles = (_escaped(node.name.partition("(")[2][:-1]) for node in some)
        pattern = "|".join(dict.fromkeys(title.replace(" ", r"\s+") for title in titles))
        found.append([*order.files(some), option, f"({pattern})"])
    return found


def _escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()\[\]{}|/]", r"\\\g<0>", text)


def _jest(order: _Order) -> _Arguments:
    return [["--runTestsByPath"] * bool(arguments) + arguments for arguments in _by_title(order)]


def _playwright(order: _Order) -> _Arguments:
    """It takes each name as a regular expression."""
    return [[re.sub(r"[\\^$*+?()\[\]{}|]", r"\\\g<0>", file) for file in order.files()]]


def _cypress(order: _Order) -> _Arguments:
    return [["--spec", ",".join(order.files())] if order.nodes else []]


def _cargo(order: _Order) -> _Arguments:
    """A filter matches any part of a test's path, so it may run a few more."""
    if not order.nodes or any(node.kind == NodeKind.FILE for node in order.nodes):
        return [[]]
    return [["--", *dict.fromkeys(node.qualname.replace(".", "::") for node in order.nodes)]]


def _together(order: _Order) -> _Arguments:
    return [order.files()]


def _one_by_one(order: _Order) -> _Arguments:
    return [[file] for file in order.files()]


_FORMS = {
    Runner.PYTEST: _Form("pytest", _pytest),
    Runner.UNITTEST: _Form("python -m unittest", _dotted, finds_tests=False),
    Runner.DJANGO: _Form("python manage.py test", _dotted),
    Runner.GO: _Form("go test", _go),
    Runner.VITEST: _Form("npx vitest run", _by_title),
    Runner.JEST: _Form("npx jest", _jest),
    Runner.MOCHA: _Form("npx mocha", lambda order: _by_title(order, "--grep"), finds_tests=False),
    Runner.NODE: _Form("node --test", _together, finds_tests=False),
    Runner.PLAYWRIGHT: _Form("npx playwright test", _playwright),
    Runner.CYPRESS: _Form("npx cypress run", _cypress),
    Runner.NPM: _Form("npm test", lambda _: [[]]),
    Runner.CARGO: _Form("cargo test", _cargo),
    Runner.BUSTED: _Form("busted", _together),
    Runner.LUA: _Form("lua", _one_by_one, finds_tests=False),
    Runner.RSPEC: _Form("rspec", _together),
    Runner.MINITEST: _Form("ruby -Ilib -Itest", _one_by_one, finds_tests=False),
}
