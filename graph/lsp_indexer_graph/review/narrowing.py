"""Which tests a record can rule out.

A test that passed runs the same way again unless something that it depends on changes. For a plain function the record
says who depends on it. From anything else, the static leads are followed as far as such functions.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from ..model import FUNCTIONS, TEMPLATES, EdgeKind, NodeKind, Role, Via, language_group
from ..queries.hops import Hop, hop_of, incoming
from ..tracing.record import Call, Hashes, Record, hashes_in
from ..view import Node
from .hubs import EVERYTHING, Place
from .selection import Selector

_CACHE = re.compile(r"cache(?!d_property)|memo(?!ry)|once|lazy|singleton", re.IGNORECASE)


class Narrowing:
    def __init__(self, selector: Selector, record: Record, alike: Iterable[Node] = ()) -> None:
        """`alike` has earlier versions of symbols that do what today's do."""
        self._alike = {node.id: Hashes(node.signature_hash, node.body_hash) for node in alike}
        self._selector, self._view, self._record = selector, selector.view, record
        self._entering: dict[str, set[str]] = defaultdict(set)
        for case, run in record.runs.items():
            for symbol in run.entered:
                self._entering[symbol].add(case)

    def entering(self, ids: Iterable[str]) -> set[str]:
        return {case for one in ids for case in self._entering.get(one, ())}

    @cached_property
    def trusted(self) -> set[str]:
        """The cases whose runs still tell what they would do."""
        record, now = self._record, hashes_in(self._view)
        if record.manifests != self._view.manifests():
            return set()
        changed = [
            one for one, hashes in now.items() if record.symbols.get(one) not in (hashes, self._alike.get(one, hashes))
        ]
        gone = record.symbols.keys() - now.keys()
        # What ran on import may have left anything behind, and now there are no leads from it.
        changed += [path for one in gone & record.outside if (path := one.partition("::")[0]) in now]
        trusted = {case for case, run in record.runs.items() if run.is_trusted and case in now}
        return trusted - self.entering(gone) - self.depending_on(changed)

    def depending_on(self, seeds: list[str]) -> set[str]:
        """The recorded cases that may run differently if these change."""
        view, found = self._view, set[str]()
        groups: dict[str, list[str]] = defaultdict(list)
        for node in map(view.node, seeds):
            groups["" if node.language in TEMPLATES else language_group(node.language)].append(node.id)
        for group, ids in groups.items():
            found |= self._following(ids)
            # A recorder sees one language.
            if foreign := {case for case, own in self._languages.items() if group not in ("", own)}:
                found |= foreign & self._selector.select(ids).cases.keys()
        return found

    @cached_property
    def _languages(self) -> dict[str, str]:
        cases = filter(None, map(self._view.find, self._record.runs))
        return {case.id: language_group(case.language) for case in cases}

    def _following(self, seeds: list[str]) -> set[str]:
        selector, callers = self._selector, self._callers_of(seeds)
        found = self.entering(self._memos(seeds, callers))
        order: list[Place] = list(dict.fromkeys(seeds))
        seen, keepers = set(order), {node.id for node in callers if self._keeps_results(node)}
        order += sorted(keepers - seen)
        seen |= keepers
        for place in order:
            if place is EVERYTHING:
                return set(self._record.runs)
            leads = (
                [other for other, _ in selector.leads.of(place)] if not self._is_spoken_for(place, keepers) else None
            )
            if isinstance(place, str):
                found.update(self._entering.get(place, ()), selector.cases.by_file.get(place, ()), [place])
            for other in self._first_users(str(place)) if leads is None else leads:
                if other not in seen:
                    seen.add(other)
                    order.append(other)
        return found & self._record.runs.keys()

    def _is_spoken_for(self, place: Place, keepers: set[str]) -> bool:
        """Whether the tests that entered it are all that it matters to."""
        node = self._view.find(place) if isinstance(place, str) else None
        if node is None or node.kind not in FUNCTIONS or node.id in self._record.outside or node.id in keepers:
            return False
        if (recorded := self._record.symbols.get(node.id)) is None or self._keeps_results(node):
            return False
        if node.language != "go" and node.file not in self._record.outside and node.file not in self._entering:
            return False  # no process loaded its file, so the tests may have run a copy
        return recorded.signature == node.signature_hash or not self._decorators(node)

    def _decorators(self, node: Node) -> Iterable[str]:
        definition = self._view.definition(node) if node.language != "go" else None
        return definition.decorators if definition else ()

    def _keeps_results(self, node: Node) -> bool:
        """By its decorators, or by the name of a variable that it uses."""
        used = (self._view.node(edge.target) for edge in self._view.out_of(node.id, EdgeKind.REFERENCES))
        stores = (one.name for one in used if one.kind in (NodeKind.VARIABLE, NodeKind.FIELD))
        return any(map(_CACHE.search, self._decorators(node))) or (
            node.role is not Role.CONSTRUCTOR and any(map(_CACHE.search, stores))
        )

    def _fills_in(self, call: Hop) -> bool:
        """The caller reads a field, makes this call, and then sets the field: it may do so only once."""
        uses = list(map(hop_of, self._view.out_of(call.source, EdgeKind.REFERENCES)))
        first_read = {use.target: min(use.lines) for use in uses if use.via is Via.READ and use.lines}
        writes = (use for use in uses if use.via is Via.WRITE and use.target in first_read and use.lines)
        return self._view.node(call.source).role is not Role.CONSTRUCTOR and any(
            first_read[use.target] < line <= max(use.lines) for use in writes for line in call.lines
        )

    def _callers_of(self, seeds: list[str]) -> list[Node]:
        """These functions, and all that may have called them in a recorded test."""
        cases, order, seen, spent = self.entering(seeds), list(seeds), set(seeds), set[str]()
        for current in order:
            for hop in incoming(self._view, current, EdgeKind.CALLS, spent=spent, known=seen):
                if hop.source not in seen and not cases.isdisjoint(self._entering.get(hop.source, ())):
                    seen.add(hop.source)
                    order.append(hop.source)
        return [node for node in map(self._view.node, order) if node.kind in FUNCTIONS]

    def _memos(self, seeds: list[str], callers: list[Node]) -> Iterator[str]:
        """The functions that keep a result in their own code, so that whoever gets it enters them."""
        for node in callers:
            maker = self._view.parent(node.id)
            yield from [node.id] * bool(maker and maker.kind in FUNCTIONS and _CACHE.search(maker.name))
        for seed in filter(self._entering.__contains__, seeds):
            yield from (call.source for call in incoming(self._view, seed, EdgeKind.CALLS) if self._fills_in(call))

    def _first_users(self, function: str) -> list[str]:
        """What ran only on its callers' first use, in each process, may have been kept by them or by a library."""
        runs = [self._record.runs[case] for case in self._entering.get(function, ())]
        if not runs or not all(function in run.first for run in runs):
            return []
        places, seen = [other for other, _ in self._selector.leads.of(function)], set[Place]()
        for place in places:  # as far as the nearest functions
            node = self._view.find(place) if isinstance(place, str) else None
            if place not in seen and (node is None or node.kind not in (*FUNCTIONS, NodeKind.FILE)):
                places += [other for other, _ in self._selector.leads.of(place)]
            seen.add(place)
        firsts = (one for one in seen if isinstance(one, str) and any(one in run.first for run in runs))
        return [one for one in firsts if not self._dispatches(one, function)]

    def _dispatches(self, caller: str, function: str) -> bool:
        """It chooses among functions at that call, and did so again in a test that did not run this one."""
        calls, users = self._calls.get(caller, ()), self._entering[function]
        lines = {call.line for call in calls if call.callee == function}
        later = {call.line for call in calls if not users.intersection(self._entering.get(call.callee) or users)}
        return bool(lines) and lines <= later

    @cached_property
    def _calls(self) -> dict[str, list[Call]]:
        found: dict[str, list[Call]] = defaultdict(list)
        for call in self._record.calls:
            found[call.caller].append(call)
        return found
