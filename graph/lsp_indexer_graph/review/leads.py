"""What leads from a symbol towards the tests that can run it.

Call edges alone miss most of them, so there is also a lead through every gap: from a symbol to whatever holds it,
names it on an untyped value, makes instances of its class, or imports code that runs it.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import StrEnum
from functools import cache, cached_property
from itertools import chain

from .. import reasons
from ..model import FUNCTIONS, TEMPLATES, EdgeKind, EntryKind, NodeKind, Role, Via, language_group
from ..queries.callbacks import is_passed, unnamed_passes
from ..queries.common import Common
from ..queries.gaps import GapFinder
from ..queries.hops import Hop, direct, dispatched, related, value_uses
from ..reports import Gap, GapKind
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


class Hub:
    """Leads that many symbols share. Going through it keeps their number linear."""

    def __init__(self, leads: Callable[[], Iterable[Lead]]) -> None:
        self.leads = leads


Place = str | Hub  # a node's id, or a hub
Lead = tuple[Place, Why]  # what is reached, and by what
EVERYTHING = Hub(tuple)  # stands for the whole suite
_GAPS = {GapKind.UNRESOLVED: Why.UNRESOLVED, GapKind.REFLECTION: Why.LOOKUPS, GapKind.UNREAD: Why.UNREAD}
_SILENT_USES = (Via.TYPE, Via.IMPORT, Via.EXPORT)
_STARTS = re.compile(
    r"subprocess\.|runpy\.|pexpect\.|os\.(system|popen|exec|spawn)|asyncio\.create_sub|os/exec\.|child_process|execa"
)
_BROWSERS = re.compile(r"@?(playwright|puppeteer|cypress|selenium|splinter|webdriver)|github\.com/(chromedp|go-rod)")
_IN_BROWSERS = (Runner.PLAYWRIGHT, Runner.CYPRESS)
_FOR_ANY_TEST = (EntryKind.MIGRATION, EntryKind.MIDDLEWARE)


def serves_module(node: Node) -> bool:
    """A module's `__getattr__` can run for any importer, but hands a value only to code that asks for it by name."""
    return node.name == "__getattr__" and node.kind == NodeKind.FUNCTION


class Leads:
    def __init__(self, view: View, finder: GapFinder, cases: Cases) -> None:
        self.view, self.finder, self.cases = view, finder, cases
        self._escaped: dict[str, bool] = {}
        self._users_of = cache(self._all_users_of)
        self._hubs: dict[Hashable, Hub] = {}
        self._known: dict[Place, list[Lead]] = {}

    def of(self, place: Place) -> list[Lead]:
        if (found := self._known.get(place)) is None:
            if isinstance(place, Hub):
                leads = place.leads()
            elif node := self.view.find(place):
                leads = self._from_file(node) if node.kind == NodeKind.FILE else self._from_symbol(node)
            else:
                leads = ()
            found = self._known[place] = list(dict.fromkeys(leads))
        return found

    def _hub(self, key: Hashable, leads: Callable[[], Iterable[Lead]]) -> Hub:
        if key not in self._hubs:
            self._hubs[key] = Hub(leads)
        return self._hubs[key]

    def _all(self, key: Hashable, places: Callable[[], Iterable[Place]]) -> Hub:
        return self._hub(key, lambda: ((place, Why.CALLS) for place in places()))

    def _from_file(self, file: Node) -> Iterator[Lead]:
        yield from ((edge.source, Why.IMPORTS) for edge in self.view.into(file.id, EdgeKind.IMPORTS, EdgeKind.CALLS))
        if file.language in TEMPLATES and not self.view.into(file.id, EdgeKind.CALLS):
            yield EVERYTHING, Why.FRAMEWORKS
        folder = posixpath.dirname(file.id)
        if file.name in ("conftest.py", "__init__.py"):
            inside = self._python_folders.get(folder, ())
            yield self._all((Why.IMPORTS, "python", folder), lambda: inside), Why.IMPORTS
        elif file.language == "go":
            yield self._all((Why.IMPORTS, "go", folder), lambda: self._go_packages[folder]), Why.IMPORTS
        elif language_group(file.language) == "typescript" and file.id not in self.cases.suites:
            if re.search(r"\.config\.|setup", file.name, re.IGNORECASE):  # as by settings that we could not read
                yield from ((path, Why.RUNNER_FILE) for path in self._script_tests)
            is_of_tests = self.view.files[file.id].test or file.id in self._loading
            if not is_of_tests and not self.view.into(file.id, EdgeKind.IMPORTS):
                yield self._browsers, Why.BROWSERS  # a page may start with it
        yield from ((path, Why.RUNNER_FILE) for path in self._loading.get(file.id, ()))

    @cached_property
    def _python_folders(self) -> dict[str, list[str]]:
        """All the files below each."""
        found: dict[str, list[str]] = defaultdict(list)
        for path in (path for path, record in self.view.files.items() if record.language == "python"):
            for end in range(path.count("/") + 1):
                found["/".join(path.split("/")[:end])].append(path)
        return found

    @cached_property
    def _go_packages(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        for path in (path for path, record in self.view.files.items() if record.language == "go"):
            found[posixpath.dirname(path)].append(path)
        return found

    @property
    def _browsers(self) -> Hub:
        return self._all(Why.BROWSERS, lambda: self._drivers)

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

    def _from_symbol(self, node: Node) -> Iterator[Lead]:
        view = self.view
        parent, hops = view.parent(node.id), direct(view, node.id, EdgeKind.CALLS, EdgeKind.REFERENCES)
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
                    yield self._passers(hop.source), Why.VALUES
                continue
            yield from self._along(hop, node.kind is NodeKind.CLASS)
        yield from ((self._overridden(edge.target), Why.DISPATCH) for edge in view.out_of(node.id, EdgeKind.OVERRIDES))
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
        for doubt in () if node.test else self.finder.doubts_of_dependants(node):
            if not isinstance(doubt, Common):
                yield from self._through(doubt)
            elif doubt.gaps:
                yield self._hub(doubt, lambda gaps=doubt.gaps: chain.from_iterable(map(self._through, gaps))), Why.CALLS

    def _along(self, hop: Hop, makes_object: bool) -> Iterator[Lead]:
        why = Why.FIXTURES if hop.via == Via.FIXTURE else Why.CALLS if hop.edge == EdgeKind.CALLS else Why.VALUES
        if hop.edge == EdgeKind.CALLS and not makes_object:
            yield hop.source, why
        else:
            yield from ((self._holder(self.view.node(hop.source).file, line, hop.source), why) for line in hop.lines)

    def _overridden(self, base: str) -> Hub:
        """The code whose use of a method can reach its overrides."""

        def leads() -> Iterator[Lead]:
            for hop in dispatched(self.view, base, base, EdgeKind.CALLS, EdgeKind.REFERENCES):
                yield from ((place, Why.CALLS) for place, _ in self._along(hop, False))
            yield from ((self._overridden(e.target), Why.CALLS) for e in self.view.out_of(base, EdgeKind.OVERRIDES))

        return self._hub((Why.DISPATCH, base), leads)

    def _passers(self, function: str) -> Hub:
        return self._all((Why.VALUES, function), lambda: (call.source for call in unnamed_passes(self.view, function)))

    def _through(self, gap: Gap) -> Iterator[Lead]:
        file, line, why = gap["file"], gap["line"], _GAPS.get(gap["kind"])
        if not why or not file:
            return
        if file not in self.view.files:
            yield EVERYTHING, why
        elif line is None:
            yield self._all((Why.UNREAD, file), lambda: self.view.ids_in(file)), why
        else:
            yield from ((owner, why) for owner in self._site_owners.get((file, line), [file]))

    def _from_entry(self, entry: Node) -> Iterator[Lead]:
        if entry.implicit or entry.entry in _FOR_ANY_TEST:
            yield EVERYTHING, Why.FRAMEWORKS
        elif entry.entry in (EntryKind.MAIN, EntryKind.COMMAND):
            yield self._all(Why.PROGRAMS, lambda: self._users_of(_STARTS)), Why.PROGRAMS
            yield from [(entry.file, Why.IMPORTS)] * (entry.name == "init")
        elif entry.entry in (EntryKind.ROUTE, EntryKind.PAGE):
            yield self._browsers, Why.BROWSERS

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

    def _from_test_code(self, node: Node, parent: Node) -> Iterator[Lead]:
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

    def _from_unseen_callers(self, node: Node, parent: Node) -> Iterator[Lead]:
        if reasons.code(node.implicit) == reasons.ENTRY or (node.name == "main" and node.language == "go"):
            yield self._all(Why.PROGRAMS, lambda: self._users_of(_STARTS)), Why.PROGRAMS
        elif serves_module(node):
            return
        elif reasons.code(node.escapes) == reasons.STRING and node.implicit in ("", reasons.GENERATOR):
            yield self._all(Why.LOOKUPS, self._lookers), Why.LOOKUPS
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

    @cached_property
    def _site_owners(self) -> dict[tuple[str, int], list[str]]:
        found: dict[tuple[str, int], list[str]] = {}
        for file, line, owner in self.view.db.execute("SELECT DISTINCT file, line, owner FROM open_sites"):
            found.setdefault((file, line), []).append(owner)
        return found
