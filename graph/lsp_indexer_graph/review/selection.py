"""Which tests can run a symbol.

Call edges alone miss most of them, so this walk also goes through every gap: from a symbol to whatever holds it,
names it on an untyped value, makes instances of its class, or imports code that runs it.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache, cached_property, reduce
from operator import or_

from .. import reasons
from ..drift import Drift
from ..model import FUNCTIONS, TEMPLATES, EdgeKind, EntryKind, NodeKind, Role, Via, language_group
from ..queries.callbacks import is_passed, unnamed_passes
from ..queries.gaps import GapFinder
from ..queries.hops import incoming, related, value_uses
from ..reports import GapKind
from ..suites import Runner
from ..view import Node, View
from .cases import Cases


class Why(StrEnum):
    """What leads from a symbol towards a test, in the words of the report."""

    CALLS = "calls"
    IMPORTS = "imports: the code runs, or is stored, when a module loads"
    DISPATCH = "dispatch"
    FIXTURES = "fixtures"
    VALUES = "uses as a value"
    INHERITANCE = "inheritance"
    IMPLICIT = "implicit calls"
    PROGRAMS = "programs that tests start"
    RUNNER_FILE = "a file that a test runner may load for every test"
    UNRESOLVED = "unresolved sites with the same name"
    LOOKUPS = "computed lookups"
    FRAMEWORKS = "what a framework runs by itself"
    BROWSERS = "tests that drive a browser"
    UNREAD = "files that were not precisely read"


EVERYTHING = ""  # stands for the whole suite
_GAPS = {GapKind.UNRESOLVED: Why.UNRESOLVED, GapKind.REFLECTION: Why.LOOKUPS, GapKind.UNREAD: Why.UNREAD}
_SILENT_USES = (Via.TYPE, Via.IMPORT, Via.EXPORT)
_STARTS = re.compile(
    r"subprocess\.|runpy\.|pexpect\.|os\.(system|popen|exec|spawn)|asyncio\.create_sub|os/exec\.|child_process|execa"
)
_BROWSERS = re.compile(r"@?(playwright|puppeteer|cypress|selenium|splinter|webdriver)|github\.com/(chromedp|go-rod)")
_IN_BROWSERS = (Runner.PLAYWRIGHT, Runner.CYPRESS)
_FOR_ANY_TEST = (EntryKind.MIGRATION, EntryKind.MIDDLEWARE)
Widening = tuple[str, Why]  # the node that is reached, and by what


def _serves_module(node: Node) -> bool:
    """A module's `__getattr__` can run for any importer, but hands a value only to code that asks for it by name."""
    return node.name == "__getattr__" and node.kind == NodeKind.FUNCTION


class Selector:
    def __init__(self, view: View, drift: Drift | None) -> None:
        self.view = view
        self.finder = GapFinder(view, drift)
        self.cases = Cases(view)
        self._running: dict[str, int] = {}
        self._contents: dict[str, list[str]] = {}
        self._escaped: dict[str, bool] = {}
        self._users_of = cache(self._all_users_of)
        self._steps: dict[str, list[Widening]] = {}

    def select(self, seeds: Iterable[str]) -> dict[str, Why]:
        """Each test case that may run one of the seeds, with the first thing but a call that led to it."""
        seeds = list(seeds)
        seeds += [node.file for node in map(self.view.node, seeds) if _serves_module(node)]
        self._solve(seeds)
        running = reduce(or_, (self._running[seed] for seed in seeds), 0)
        return {case: why for case, why in self._tests(self._reach(seeds)).items() if running & self._bits[case]}

    def _class_of(self, node_id: str) -> str | None:
        node = self.view.find(node_id)
        plain = node is not None and node.kind == NodeKind.METHOD and not self.view.files[node.file].test
        owner = self.view.parent(node_id) if node is not None and node.kind == NodeKind.METHOD else None
        if owner is None or owner.kind != NodeKind.CLASS:
            return None
        members = (self.view.node(edge.target) for edge in self.view.out_of(owner.id, EdgeKind.CONTAINS))
        is_test_code = not plain and any(m.test or m.role in (Role.HOOK, Role.FIXTURE) for m in members)
        return None if is_test_code else owner.id

    def _solve(self, seeds: list[str]) -> None:
        """Find the tests that can run each node, as bits. To run a method, they must also reach its class."""
        running, order = self._running, [seed for seed in dict.fromkeys(seeds) if seed not in self._running]
        running |= dict.fromkeys(order, 0)
        feeds: dict[str, list[str]] = defaultdict(list)
        rules: dict[str, tuple[int, list[str], str | None]] = {}
        for node_id in order:
            cases = {node_id, *self.cases.by_file.get(node_id, ())}
            own = -1 if node_id == EVERYTHING else sum(self._bits.get(case, 0) for case in cases)
            sources, cls = [other for other, _ in self._from(node_id)], self._class_of(node_id)
            rules[node_id] = own, sources, cls
            for other in (*sources, *[cls] * bool(cls)):
                assert other is not None
                feeds[other].append(node_id)
                if other not in running:
                    running[other] = 0
                    order.append(other)
        pending = dict.fromkeys(reversed(order))
        while pending:
            batch, pending = pending, {}
            for node_id in batch:
                own, sources, cls = rules[node_id]
                bits = own | (reduce(or_, map(running.__getitem__, sources), 0) & (running[cls] if cls else -1))
                if bits != running[node_id]:
                    running[node_id] = bits
                    pending |= dict.fromkeys(feeds[node_id])

    def _reach(self, seeds: list[str]) -> dict[str, Why]:
        reached = dict.fromkeys(seeds, Why.CALLS)
        sure, wider = list(seeds), list[Widening]()
        while sure:  # what calls alone reach is taken first, so that no widening is blamed for it
            for current in sure:
                for other, why in self._from(current):
                    if other not in reached and why == Why.CALLS:
                        reached[other] = reached[current]
                        sure.append(other)
                    elif other not in reached:
                        wider.append((other, why if reached[current] == Why.CALLS else reached[current]))
            fresh = {other: why for other, why in reversed(wider) if other not in reached}
            reached |= fresh
            sure, wider = list(fresh), []
        return reached

    def _tests(self, reached: dict[str, Why]) -> dict[str, Why]:
        chosen = {case: why for node_id, why in reached.items() for case in self.cases.by_file.get(node_id, ())}
        if EVERYTHING in reached:
            chosen = dict.fromkeys(self._bits, reached[EVERYTHING]) | chosen
        return chosen | {i: why for i, why in reached.items() if i in self._bits}

    @cached_property
    def _bits(self) -> dict[str, int]:
        cases = (case for found in self.cases.by_file.values() for case in found)
        return {case: 1 << number for number, case in enumerate(cases)}

    def _from(self, node_id: str) -> list[Widening]:
        if node_id not in self._steps:
            node = self.view.find(node_id)
            found = (
                () if node is None else self._from_file(node) if node.kind == NodeKind.FILE else self._from_symbol(node)
            )
            self._steps[node_id] = list(dict.fromkeys(found))
        return self._steps[node_id]

    def _from_file(self, file: Node) -> Iterator[Widening]:
        yield from ((edge.source, Why.IMPORTS) for edge in self.view.into(file.id, EdgeKind.IMPORTS, EdgeKind.CALLS))
        if file.language in TEMPLATES and not self.view.into(file.id, EdgeKind.CALLS):
            yield EVERYTHING, Why.FRAMEWORKS
        folder = posixpath.dirname(file.id)
        if file.name in ("conftest.py", "__init__.py"):
            inside = (
                p
                for p, r in self.view.files.items()
                if r.language == "python" and (not folder or p.startswith(folder + "/"))
            )
            yield from ((path, Why.IMPORTS) for path in inside)
        elif file.language == "go":
            yield from (
                (p, Why.IMPORTS) for p in self.view.files if p.endswith(".go") and posixpath.dirname(p) == folder
            )
        elif language_group(file.language) == "typescript" and file.id not in self.cases.suites:
            if re.search(r"\.config\.|setup", file.name, re.IGNORECASE):  # as by settings that we could not read
                yield from ((path, Why.RUNNER_FILE) for path in self._script_tests)
            is_of_tests = self.view.files[file.id].test or file.id in self._loading
            if not is_of_tests and not self.view.into(file.id, EdgeKind.IMPORTS):
                yield from ((driver, Why.BROWSERS) for driver in self._drivers)  # a page may start with it
        yield from ((path, Why.RUNNER_FILE) for path in self._loading.get(file.id, ()))

    @cached_property
    def _script_tests(self) -> list[str]:
        return [path for path in self.cases.by_file if language_group(self.view.files[path].language) == "typescript"]

    @cached_property
    def _loading(self) -> dict[str, list[str]]:
        """The test files for which a runner loads each file."""
        found: dict[str, list[str]] = defaultdict(list)
        for path, suite in self.cases.suites.items():
            for loaded in suite.loads:
                found[loaded].append(path)
        return found

    def _from_symbol(self, node: Node) -> Iterator[Widening]:
        view = self.view
        parent, hops = view.parent(node.id), incoming(view, node.id, EdgeKind.CALLS, EdgeKind.REFERENCES)
        if reasons.code(node.implicit) == reasons.FRAMEWORK and not node.kept:
            node = node._replace(implicit="")
        if node.kind is NodeKind.ENTRY:
            yield from self._from_entry(node)
        if node.file in self._loading and node.language != "python":  # the runner may call what it exports
            yield node.file, Why.RUNNER_FILE
        # Code that only hands a function to a framework does not run it. The entry point does.
        declaring = {view.node(hop.source).file for hop in hops if hop.via is Via.HANDLER and not node.escapes}
        for hop in hops:
            source = view.node(hop.source)
            is_declaration = hop.edge is EdgeKind.REFERENCES and node.kind in FUNCTIONS and source.file in declaring
            if hop.via in _SILENT_USES or is_declaration or (hop.via is Via.LINK and source.language in TEMPLATES):
                continue
            if is_passed(view, hop):  # whoever passed it holds a reference, unless a lookup can find it too
                if parent is None or parent.kind not in FUNCTIONS:
                    yield from ((call.source, Why.VALUES) for call in unnamed_passes(view, hop.source))
                continue
            why = Why.DISPATCH if hop.dispatch else Why.FIXTURES if hop.via == Via.FIXTURE else Why.VALUES
            if hop.edge == EdgeKind.CALLS and node.kind != NodeKind.CLASS:
                yield hop.source, Why.CALLS if why == Why.VALUES else why
            else:
                holders = (self._holder(view.node(hop.source).file, line, hop.source) for line in hop.lines)
                yield from ((holder, Why.CALLS if hop.edge == EdgeKind.CALLS else why) for holder in holders)
        if (exit := reasons.exit_of(node.escapes)) and (holder := view.owner_at(exit.file, exit.line)):
            yield self._holder(exit.file, exit.line, holder.id), Why.VALUES
        if parent is not None and node.kind is NodeKind.FIELD:  # making an object sets fields that no code names
            yield parent.id, Why.IMPLICIT
        if node.kind in (NodeKind.CLASS, NodeKind.INTERFACE, NodeKind.TYPE):
            yield from (
                (edge.source, Why.INHERITANCE)
                for edge in view.into(node.id, EdgeKind.EXTENDS)
                if edge.via != Via.STRUCTURE
            )
        if node.kind in (NodeKind.INTERFACE, NodeKind.TYPE, NodeKind.VARIABLE):  # Go makes instances by naming the type
            yield from (
                (edge.source, Why.VALUES) for edge in view.into(node.id, EdgeKind.REFERENCES) if edge.via == Via.TYPE
            )
        if node.kind == NodeKind.VARIABLE and node.language != "python" and view.out_of(node.id, EdgeKind.CALLS):
            yield node.file, Why.IMPORTS
        if parent is not None and (node.test or node.role in (Role.HOOK, Role.SUITE)):
            yield from self._from_test_code(node, parent)
        elif (
            parent is not None
            and node.role != Role.FIXTURE
            and not node.entry
            and (node.implicit or self._is_loose(node, parent))
        ):
            yield from self._from_unseen_callers(node, parent)
        elif parent is not None and node.role == Role.CONSTRUCTOR:
            yield parent.id, Why.IMPLICIT
        for entry in self.finder.hiding_dependants(node):
            file, line = entry["file"], entry["line"]
            if entry["kind"] in _GAPS and file and not node.test:
                yield from ((owner, _GAPS[entry["kind"]]) for owner in self._owners(file, line))

    def _from_entry(self, entry: Node) -> Iterator[Widening]:
        if entry.implicit or entry.entry in _FOR_ANY_TEST:
            yield EVERYTHING, Why.FRAMEWORKS
        elif entry.entry in (EntryKind.MAIN, EntryKind.COMMAND):
            yield from ((starter, Why.PROGRAMS) for starter in self._users_of(_STARTS))
            yield from [(entry.file, Why.IMPORTS)] * (entry.name == "init")
        elif entry.entry in (EntryKind.ROUTE, EntryKind.PAGE):
            yield from ((driver, Why.BROWSERS) for driver in self._drivers)

    @cached_property
    def _drivers(self) -> list[str]:
        """A click can lead to any route."""
        by_runner = (path for path, suite in self.cases.suites.items() if suite.runner in _IN_BROWSERS)
        return sorted({*by_runner, *(self.view.node(user).file for user in self._users_of(_BROWSERS))})

    @property
    def outsiders(self) -> list[str]:
        """The code that can run a program in any language."""
        return [*self._drivers, *self._users_of(_STARTS)]

    def user_at(self, file: str, line: int) -> str:
        return self._holder(file, line, (self.view.owner_at(file, line) or self.view.node(file)).id)

    def _is_loose(self, node: Node, parent: Node) -> bool:
        """Whether it may get out of sight by other hands than those that name it: with its object or its module."""
        if reasons.exit_of(node.escapes) is None:
            return bool(node.escapes)
        if parent.id not in self._escaped:  # a symbol tells of one escape, so its neighbours may show another
            inner = (self.view.node(edge.target) for edge in self.view.out_of(parent.id, EdgeKind.CONTAINS))
            self._escaped[parent.id] = any(
                n.held or (reasons.exit_of(n.escapes) and not value_uses(self.view, n.id)) for n in inner
            )
        return self._escaped[parent.id]

    def _from_test_code(self, node: Node, parent: Node) -> Iterator[Widening]:
        if node.role == Role.SUITE or (node.role == Role.HOOK and parent.role == Role.SUITE):
            suite = node if node.role == Role.SUITE else parent
            yield from ((edge.target, Why.FIXTURES) for edge in self.view.out_of(suite.id, EdgeKind.CONTAINS))
        elif node.role == Role.HOOK:
            yield node.file, Why.FIXTURES
        if parent.kind != NodeKind.CLASS and node.file not in self.cases.by_file:  # other files run these tests
            yield from ((parent.id, Why.IMPORTS), (node.file, Why.IMPORTS))
        if parent.kind == NodeKind.CLASS:  # a subclass runs what it inherits, under its own name
            yield from (
                (self.view.node(c).file, Why.INHERITANCE)
                for c in related(self.view, parent.id, EdgeKind.EXTENDS, upward=False)
            )

    def _from_unseen_callers(self, node: Node, parent: Node) -> Iterator[Widening]:
        if reasons.code(node.implicit) == reasons.ENTRY or (node.name == "main" and node.language == "go"):
            yield from ((starter, Why.PROGRAMS) for starter in self._users_of(_STARTS))
        elif _serves_module(node):
            return
        elif reasons.code(node.escapes) == reasons.STRING and node.implicit in ("", reasons.GENERATOR):
            yield from ((owner, Why.LOOKUPS) for owner in self._lookers)
            yield from [(file, Why.LOOKUPS)] if (file := reasons.detail(node.escapes)) in self.cases.by_file else ()
        elif node.kind == NodeKind.CLASS and reasons.code(node.escapes) == reasons.INHERITED:
            bases = related(self.view, node.id, EdgeKind.EXTENDS, upward=True)  # whatever uses these can come by it
            yield from ((base, Why.INHERITANCE) for base in bases if self.view.node(base).file)
        elif node.escapes or node.implicit != reasons.GENERATOR:  # a generator's callers are known
            homes = [parent.id]
            if node.language == "go" and node.kind == NodeKind.METHOD:
                named = self.view.nodes("name = ? AND kind = 'type'", node.qualname.partition(".")[0])
                homes = [t.id for t in named if posixpath.dirname(t.file) == posixpath.dirname(node.file)]
            yield from ((home, Why.IMPLICIT if node.implicit else Why.VALUES) for home in homes)

    def _all_users_of(self, library: re.Pattern[str]) -> list[str]:
        externals = (node for node in self.view.nodes("kind = 'external'") if library.match(node.qualname))
        return [edge.source for node in externals for edge in self.view.into(node.id, EdgeKind.CALLS, EdgeKind.EXTENDS)]

    @cached_property
    def _lookers(self) -> list[str]:
        return [site.owner for site in self.view.openings("kind = 'reflection' AND name = '*'")]

    def _holder(self, file: str, line: int, source: str) -> str:
        """In Python the file owns a top-level assignment, but only the variable's users get the value."""
        if source != file or not file.endswith(".py"):
            return source
        variables = self.view.nodes("file = ? AND kind = 'variable' AND ? BETWEEN start_line AND end_line", file, line)
        return (
            variables[0].id
            if variables and self.view.into(variables[0].id, EdgeKind.REFERENCES, EdgeKind.CALLS)
            else source
        )

    def _owners(self, file: str, line: int | None) -> list[str]:
        if self.view.find(file) is None:
            return [EVERYTHING]
        if line is None:
            if file not in self._contents:
                self._contents[file] = [node.id for node in self.view.nodes("file = ?", file)]
            return self._contents[file]
        return self._site_owners.get((file, line), [file])

    @cached_property
    def _site_owners(self) -> dict[tuple[str, int], list[str]]:
        found: dict[tuple[str, int], list[str]] = {}
        for file, line, owner in self.view.db.execute("SELECT DISTINCT file, line, owner FROM open_sites"):
            found.setdefault((file, line), []).append(owner)
        return found
