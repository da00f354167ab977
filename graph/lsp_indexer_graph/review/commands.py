"""The commands that run a selection of tests."""

from __future__ import annotations

import json
import posixpath
import re
import shlex
from collections import defaultdict

from ..model import NodeKind
from ..view import Node, View
from .reports import Command

_STATIC_TITLE = re.compile(r"""\w+(\.(only|concurrent|sequential))?\((["'])[^\\]*?\3,""")
_MAX_WORDS = 1000  # past this, whole files are named, which any system's command line can hold


def commands(view: View, selected: list[Node], *, whole_suite: bool = False) -> list[Command]:
    runners = json.loads(view.meta.get("runners") or "{}")
    groups: dict[tuple[str, ...], list[Node]] = defaultdict(list)
    for node in selected:
        groups[tuple(runners.get(node.file) or ("", ""))].append(node)
    found: list[Command] = []
    for (runner, folder, *flags), nodes in sorted(groups.items()):
        if len(nodes) > _MAX_WORDS:
            nodes = [view.node(file) for file in dict.fromkeys(node.file for node in nodes)]
        for argv in (
            _RUNNERS[runner](folder, flags, [] if whole_suite and runner not in _FILE_BY_FILE else nodes)
            if runner in _RUNNERS
            else ()
        ):
            line = shlex.join(argv)
            line = f"(cd {shlex.quote(_relative(folder, ''))} && {line})" if folder else line
            found.append(Command(runner=runner, command=line, folder=folder or ".", argv=argv))
    return found


def _relative(path: str, folder: str) -> str:
    """Never a word that could be read as an option."""
    inner = path[len(folder) :].lstrip("/")
    return f"./{inner}" if inner.startswith(("-", "@")) else inner


def _pytest(folder: str, flags: list[str], nodes: list[Node]) -> list[list[str]]:
    names = (
        _relative(n.file, folder) + ("" if n.kind == NodeKind.FILE else "::" + n.qualname.replace(".", "::"))
        for n in nodes
    )
    return [["pytest", *dict.fromkeys(names)]]


def _go(folder: str, flags: list[str], nodes: list[Node]) -> list[list[str]]:
    packages: dict[str, list[Node]] = defaultdict(list)
    for node in nodes:
        packages[f"./{posixpath.dirname(node.file)[len(folder) :].strip('/')}"].append(node)
    whole = [package for package, tests in packages.items() if any(test.kind == NodeKind.FILE for test in tests)]
    found = [["go", "test", *flags, *(whole or ["./..."])]] if whole or not nodes else []
    for package, tests in packages.items():
        if package not in whole:
            found.append(["go", "test", *flags, package, "-run", f"^({'|'.join(test.name for test in tests)})$"])
    return found


def _by_title(start: list[str], folder: str, nodes: list[Node]) -> list[list[str]]:
    """A title that is computed or templated cannot be matched, so its whole file runs."""
    whole = {n.file for n in nodes if n.kind == NodeKind.FILE or not _STATIC_TITLE.match(n.signature)}
    some = [node for node in nodes if node.file not in whole]
    found = [[*start, *(_relative(file, folder) for file in sorted(whole))]] if whole or not nodes else []
    if some:
        titles = (re.sub(r"[\\^$.*+?()\[\]{}|/]", r"\\\g<0>", node.name.partition("(")[2][:-1]) for node in some)
        pattern = "|".join(dict.fromkeys(title.replace(" ", r"\s+") for title in titles))
        found.append([*start, *dict.fromkeys(_relative(node.file, folder) for node in some), "-t", f"({pattern})"])
    return found


def _cargo(folder: str, flags: list[str], nodes: list[Node]) -> list[list[str]]:
    """A filter matches any part of a test's path, so it may run a few more."""
    names = (
        []
        if any(node.kind == NodeKind.FILE for node in nodes)
        else [node.qualname.replace(".", "::") for node in nodes]
    )
    return [["cargo", "test", *(["--", *dict.fromkeys(names)] if names else ())]]


def _files(folder: str, nodes: list[Node]) -> list[str]:
    return list(dict.fromkeys(_relative(node.file, folder) for node in nodes))


_FILE_BY_FILE = ("lua", "minitest")  # these have no command for a whole suite
_RUNNERS = {
    "pytest": _pytest,
    "go": _go,
    "vitest": lambda folder, flags, nodes: _by_title(["npx", "vitest", "run"], folder, nodes),
    "jest": lambda folder, flags, nodes: _by_title(["npx", "jest", *["--runTestsByPath"] * bool(nodes)], folder, nodes),
    "cargo": _cargo,
    "busted": lambda folder, flags, nodes: [["busted", *_files(folder, nodes)]],
    "lua": lambda folder, flags, nodes: [["lua", file] for file in _files(folder, nodes)],
    "rspec": lambda folder, flags, nodes: [[*flags, "rspec", *_files(folder, nodes)]],
    "minitest": lambda folder, flags, nodes: [[*flags, "ruby", "-Ilib", "-Itest", f] for f in _files(folder, nodes)],
    "npm": lambda folder, flags, nodes: [["npm", "test"]],
}
