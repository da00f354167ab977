"""What leads from a symbol towards the tests that can run it.

Call edges alone miss most of them, so there is also a lead through every gap: from a symbol to whatever holds it,
names it on an untyped value, makes instances of its class, or imports code that runs it.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from .. import reasons
from ..model import FUNCTIONS, TEMPLATES, Edge, EdgeKind, EntryKind, NodeKind, Role, Via, language_group
from ..queries.callbacks import is_passed, unnamed_passes
from ..queries.common import Common
from ..queries.gaps import GapFinder
from ..queries.hops import Hop, direct, dispatched, hop_of, related, value_uses
from ..reports import Gap, GapKind
from ..view import Node, View
from .cases import Cases
from .hubs import EVERYTHING, Hub, Hubs, Lead, Place, Why
from .loading import Loading

_GAPS = {GapKind.UNRESOLVED: Why.UNRESOLVED, GapKind.REFLECTION: Why.LOOKUPS, GapKind.UNREAD: Why.UNREAD}
_SILENT_USES = (Via.TYPE, Via.IMPORT, Via.EXPORT)
_UNUSUAL_CALLS = (Via.CALLBACK, Via.FIXTURE, Via.HANDLER, Via.FOR)
_ALL_CALLS = tuple(Via)
_FOR_ANY_TEST = (EntryKind.MIGRATION, EntryKind.MIDDLEWARE)


def serves_module(node: Node) -> bool:
    """A module's `__getattr__` can run for any importer, but hands a value only to code that asks for it by name."""
    return node.name == "__getattr__" and node.kind == NodeKind.FUNCTION


class Leads:
    def __init__(self, view: View, finder: GapFinder, cases: Cases) -> None:
        self.view, self.finder, self.cases = view, finder, cases
        self._escaped: dict[str, bool] = {}
        self._hubs = Hubs()
        self.loading = Loading(view, cases, self._hubs)
        self.outsiders = self.loading.outsiders
        self._known: dict[Place, list[Lead]] = {}

    def of(self, place: Place) -> list[Lead]:
        if (found := self._known.get(place)) is None:
            if isinstance(place, Hub):
                leads = place.leads()
            elif node := self.view.find(place):
                leads = self.loading.from_file(node) if node.kind == NodeKind.FILE else self._from_symbol(node)
            else:
                leads = ()
            found = self._known[place] = list(dict.fromkeys(leads))
        return found

    def _from_symbol(self, node: Node) -> Iterator[Lead]:
        view = self.view
        callers, edges = view.plain_callers(node.id, _ALL_CALLS if node.kind is NodeKind.CLASS else _UNUSUAL_CALLS)
        if programs := self.loading.guards.keys() & callers:
            edges += [e for e in view.into(node.id, EdgeKind.CALLS) if e.source in programs and e not in edges]
        yield from ((caller, Why.CALLS) for caller in callers if caller not in programs)
        parent, hops = view.parent(node.id), [*map(hop_of, edges), *direct(view, node.id, EdgeKind.REFERENCES)]
        if reasons.code(node.implicit) == reasons.FRAMEWORK and not node.kept:
            node = node._replace(implicit="")
        if node.kind is NodeKind.ENTRY:
            yield from self._from_entry(node)
        if node.file in self.loading.by_runner and node.language != "python":  # the runner may call what it exports
            yield node.file, Why.RUNNER_FILE
        # Code that only hands a function to a framework does not run it. The entry point does.
        declaring = {view.node(hop.source).file for hop in hops if hop.via is Via.HANDLER and not node.escapes}
        for hop in hops:
            source = view.node(hop.source)
            is_declaration = hop.edge is EdgeKind.REFERENCES and node.kind in FUNCTIONS and source.file in declaring
            if hop.via in _SILENT_USES or is_declaration or (hop.via is Via.LINK and not self._may_be_followed(source)):
                continue
            if hop.via is Via.FOR and node.kind is NodeKind.FUNCTION:  # it resumes a generator that another has called
                continue
            if is_passed(view, hop):  # whoever passed it holds a reference, unless a lookup can find it too
                if parent is None or parent.kind not in FUNCTIONS:
                    yield self._passers(hop.source), Why.VALUES
                continue
            yield from self._along(hop, node.kind is NodeKind.CLASS)
        yield from ((self._overridden(edge.target), Why.DISPATCH) for edge in view.out_of(node.id, EdgeKind.OVERRIDES))
        if (exit := reasons.exit_of(node.escapes)) and self.loading.takers is None and exit.file in view.files:
            yield self.loading.user_at(exit.file, exit.line), Why.VALUES
        if (
            parent is not None
            and parent.kind in FUNCTIONS
            and not (node.test or node.role)
            and self._is_given_away(node)
        ):
            yield parent.id, Why.VALUES
        if parent is not None and node.kind is NodeKind.FIELD:  # making an object sets fields that no code names
            yield parent.id, Why.IMPLICIT
        if node.kind in (NodeKind.CLASS, NodeKind.INTERFACE, NodeKind.TYPE):
            yield from (
                (edge.source, Why.INHERITANCE)
                for edge in view.into(node.id, EdgeKind.EXTENDS)
                if edge.via != Via.STRUCTURE
            )
        if node.kind in (NodeKind.INTERFACE, NodeKind.TYPE, NodeKind.VARIABLE):  # Go makes instances by naming the type
            naming = (edge for edge in view.into(node.id, EdgeKind.REFERENCES) if edge.via == Via.TYPE)
            yield from ((edge.source, Why.VALUES) for edge in naming if not self._is_assertion(edge))
        if node.kind == NodeKind.VARIABLE and node.language != "python" and view.out_of(node.id, EdgeKind.CALLS):
            yield node.file, Why.IMPORTS
        if node.language == "python" and node.kind in FUNCTIONS and node.name.startswith("test") and parent:
            yield from (
                (file, Why.IMPORTS) for file in self._collecting(parent if parent.kind is NodeKind.CLASS else node)
            )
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
                yield (
                    self._hubs.of(doubt, lambda gaps=doubt.gaps: chain.from_iterable(map(self._through, gaps))),
                    Why.CALLS,
                )

    def _may_be_followed(self, linking: Node) -> bool:
        """The clients of Django and Flask follow a redirect only when they are told to."""
        if linking.language == "python" and self.loading.takers is not None and "FastAPI" not in self.view.frameworks:
            return self.view.files[linking.file].test
        return linking.language not in TEMPLATES

    def _is_assertion(self, edge: Edge) -> bool:
        """Go's `var _ Reader = &File{}`, in a file that calls nothing as it loads."""
        is_of_file = edge.source in self.view.files and edge.source.endswith(".go")
        return is_of_file and not self.view.out_of(edge.source, EdgeKind.CALLS)

    def _along(self, hop: Hop, makes_object: bool) -> Iterator[Lead]:
        why = Why.FIXTURES if hop.via == Via.FIXTURE else Why.CALLS if hop.edge == EdgeKind.CALLS else Why.VALUES
        if hop.edge == EdgeKind.CALLS and not makes_object:
            yield from ((self.loading.runner(hop.source, line), why) for line in hop.lines or (0,))
        else:
            yield from (
                (self.loading.holder(self.view.node(hop.source).file, line, hop.source), why) for line in hop.lines
            )

    def _overridden(self, base: str) -> Hub:
        """The code whose use of a method can reach its overrides."""

        def leads() -> Iterator[Lead]:
            for hop in dispatched(self.view, base, base, EdgeKind.CALLS, EdgeKind.REFERENCES):
                yield from ((place, Why.CALLS) for place, _ in self._along(hop, False))
            yield from ((self._overridden(e.target), Why.CALLS) for e in self.view.out_of(base, EdgeKind.OVERRIDES))

        return self._hubs.of((Why.DISPATCH, base), leads)

    def _passers(self, function: str) -> Hub:
        return self._hubs.to_all(
            (Why.VALUES, function), lambda: (call.source for call in unnamed_passes(self.view, function))
        )

    def _through(self, gap: Gap) -> Iterator[Lead]:
        file, line, why = gap["file"], gap["line"], _GAPS.get(gap["kind"])
        if not why or not file:
            return
        if file not in self.view.files:
            yield EVERYTHING, why
        elif line is None:
            yield self._hubs.to_all((Why.UNREAD, file), lambda: self.view.ids_in(file)), why
        else:
            yield from ((owner, why) for owner in self._site_owners.get((file, line), [file]))

    def _from_entry(self, entry: Node) -> Iterator[Lead]:
        if entry.entry is EntryKind.COMMAND and entry.implicit and self.loading.is_plainly_loaded(entry):
            yield from ((self.outsiders.programs, Why.PROGRAMS), (entry.file, Why.IMPORTS))
        elif entry.implicit or entry.entry in _FOR_ANY_TEST:
            yield EVERYTHING, Why.FRAMEWORKS
        elif entry.entry in (EntryKind.MAIN, EntryKind.COMMAND):
            yield self.outsiders.programs, Why.PROGRAMS
            yield from [(entry.file, Why.IMPORTS)] * (entry.name == "init")
            if entry.file in self.loading.guards:  # a loader can give the module any name
                yield self.loading.takers_of(self.view.node(entry.file)), Why.PROGRAMS
        elif entry.entry in (EntryKind.ROUTE, EntryKind.PAGE):
            yield self.outsiders.browsers, Why.BROWSERS
            yield from [(self.loading.followers, Why.REDIRECTS)] * entry.name.startswith(("GET ", "ANY "))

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
        if node.language == "go":  # a test of its package may run it in a copy of their program
            is_meant = re.search("Helper|Process", node.name)
            yield self.outsiders.programs if is_meant else self.outsiders.restarters(node.file), Why.PROGRAMS
        if parent.kind != NodeKind.CLASS and node.file not in self.cases.by_file:  # other files run these tests
            yield from ((parent.id, Why.IMPORTS), (node.file, Why.IMPORTS))
        if parent.kind == NodeKind.CLASS:  # a subclass runs what it inherits, under its own name
            yield from (
                (self.view.node(c).file, Why.INHERITANCE)
                for c in related(self.view, parent.id, EdgeKind.EXTENDS, upward=False)
            )

    def _collecting(self, test: Node) -> Iterator[str]:
        """The test files that import a test or its class, by its name or perhaps by `*`, and so run it as their own."""
        view = self.view
        if test.qualname == test.name and (test.kind is NodeKind.FUNCTION or "Test" in test.name):
            for edge in view.into(test.file, EdgeKind.IMPORTS):
                uses = (use for use in view.out_of(edge.source, EdgeKind.REFERENCES) if use.via is Via.IMPORT)
                named = {use.target for use in uses if view.node(use.target).file == test.file}
                if edge.source in self.cases.by_file and (test.id in named or not named):
                    yield edge.source

    def _from_unseen_callers(self, node: Node, parent: Node) -> Iterator[Lead]:
        if reasons.code(node.implicit) == reasons.ENTRY and node.language == "python":
            yield EVERYTHING, Why.FRAMEWORKS  # it is a plug-in, of a program that the tests may run or be run by
        elif reasons.code(node.implicit) == reasons.ENTRY or (node.name == "main" and node.language == "go"):
            yield self.outsiders.programs, Why.PROGRAMS
        elif serves_module(node):
            return
        elif reasons.code(node.escapes) == reasons.STRING and node.implicit in ("", reasons.GENERATOR):
            yield self._hubs.to_all(Why.LOOKUPS, self._lookers), Why.LOOKUPS
            yield from [(file, Why.LOOKUPS)] if (file := reasons.detail(node.escapes)) in self.cases.by_file else ()
        elif node.kind == NodeKind.CLASS and reasons.code(node.escapes) == reasons.INHERITED:
            bases = related(self.view, node.id, EdgeKind.EXTENDS, upward=True)  # whatever uses these can come by it
            yield from ((base, Why.INHERITANCE) for base in bases if self.view.node(base).file)
            yield from [(node.file, Why.IMPLICIT)] * bool(node.implicit and self.view.files[node.file].test)
        elif node.escapes or node.implicit != reasons.GENERATOR:  # a generator's callers are known
            homes: list[Place] = [parent.id]
            is_followed = self.loading.takers is not None and language_group(node.language) in self.view.followed
            if parent.kind is NodeKind.FILE and is_followed and reasons.exit_of(node.escapes) and not node.implicit:
                homes = homes if self._is_given_away(node) else [self.loading.takers_of(parent)]
            if node.language == "go" and node.kind == NodeKind.METHOD:
                homes = [*self.types_of(node)]
            yield from ((home, Why.IMPLICIT if node.implicit else Why.VALUES) for home in homes)

    def types_of(self, method: Node) -> list[str]:
        """In Go it may be in another file, and there may be one for each platform."""
        named = self.view.nodes("name = ? AND kind = 'type'", method.qualname.partition(".")[0])
        return [one.id for one in named if posixpath.dirname(one.file) == posixpath.dirname(method.file)]

    def _is_given_away(self, node: Node) -> bool:
        """By its definition alone, as to a decorator or a base. Otherwise code must name it, or take its module."""
        exit = reasons.exit_of(node.escapes)
        is_at_home = exit and exit.file == node.file and node.start_line <= exit.line <= node.end_line
        if exit and is_at_home and exit.how not in reasons.UNPLACED:
            return True
        definition = self.view.definition(node) if node.language != "go" else None
        return bool(definition and definition.decorators)

    def _lookers(self) -> list[str]:
        return [site.owner for site in self.view.openings("kind = 'reflection' AND name = '*'")]

    @cached_property
    def _site_owners(self) -> dict[tuple[str, int], list[str]]:
        found: dict[tuple[str, int], list[str]] = {}
        for file, line, owner in self.view.db.execute("SELECT DISTINCT file, line, owner FROM open_sites"):
            found.setdefault((file, line), []).append(self.loading.runner(owner, line))
        return found
