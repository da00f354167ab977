"""Which tests can run a symbol."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable
from functools import cached_property, reduce
from operator import and_, or_
from typing import NamedTuple

from ..drift import Drift
from ..model import FUNCTIONS, EdgeKind, NodeKind, Role
from ..queries.gaps import GapFinder
from ..view import Node, View
from .cases import Cases
from .hubs import EVERYTHING, Lead, Place, Why
from .leads import Leads, serves_module

_MOST_LEADS = 300_000  # for one question. Any test may run what lies beyond them
_LEADS_PER_PLACE = 20  # what finding one place's leads costs


class Selection(NamedTuple):
    cases: dict[str, Why]  # each that may run a seed, with the first thing but a call that led to it
    making: set[str]  # the test files whose top level was reached, where code can make more tests


class Selector:
    def __init__(self, view: View, drift: Drift | None) -> None:
        self.view = view
        self.finder, self.cases = GapFinder(view, drift, is_all=True), Cases(view)
        self.leads = Leads(view, self.finder, self.cases)
        self._running: dict[Place, int] = {}
        self._unfollowed: set[Place] = set()
        self._is_test_code: dict[str, bool] = {}

    def select(self, seeds: Iterable[str]) -> Selection:
        starts: list[Place] = []
        for node in map(self.view.node, seeds):
            starts += [node.id, *[node.file] * serves_module(node)]
        self._solve(starts)
        running = reduce(or_, (self._running[seed] for seed in starts), 0)
        reached = self._reach(starts)
        return Selection(
            {case: why for case, why in self._tests(reached).items() if running >> self._numbers[case] & 1},
            {path for path in self.cases.by_file if path in reached and path.endswith(".py")},
        )

    @property
    def has_given_up(self) -> bool:
        return bool(self._unfollowed)

    def _conditions(self, place: Place) -> list[Place]:
        """What else a test must reach to run a function: its class or the function around it, and its file."""
        view = self.view
        node = view.find(place) if isinstance(place, str) else None
        if node is None or not node.file or node.kind is NodeKind.FILE:
            return []
        found: list[Place | None] = [self.leads.loading.loaders_of(view.node(node.file))]
        owner = view.parent(node.id) if node.kind in FUNCTIONS else None
        if owner and node.kind is NodeKind.METHOD and node.language == "go":
            types = self.leads.types_of(node)
            found += types * (len(types) == 1)
        elif owner and owner.kind is NodeKind.CLASS and node.kind is NodeKind.METHOD:
            found += [owner.id] * (not self._holds_tests(owner))
        elif owner and owner.kind in FUNCTIONS and not (node.test or node.role):
            found += [owner.id] * (owner.test or self.leads.loading.is_plainly_loaded(node))
        return list(filter(None, found))

    def _holds_tests(self, owner: Node) -> bool:
        view = self.view
        if owner.id not in self._is_test_code:
            members = (view.node(edge.target) for edge in view.out_of(owner.id, EdgeKind.CONTAINS))
            self._is_test_code[owner.id] = view.files[owner.file].test and any(
                member.test or member.role in (Role.HOOK, Role.FIXTURE) for member in members
            )
        return self._is_test_code[owner.id]

    def _own(self, place: Place) -> int:
        if not isinstance(place, str):
            return -(place is EVERYTHING)
        cases = {place, *self.cases.by_file.get(place, ())}
        return sum(1 << self._numbers[case] for case in cases if case in self._numbers)

    def _solve(self, seeds: list[Place]) -> None:
        """Find the tests that can run each place, as bits."""
        running, feeds = self._running, defaultdict[Place, list[Place]](list)
        rules: dict[Place, tuple[int, list[Place], list[Place]]] = {}
        near, far, spent = deque(seeds), deque[Place](), 0  # what only a condition leads to can wait
        while near or far:
            queue = near or far
            if (place := queue.popleft()) in running:
                continue
            if spent > _MOST_LEADS:
                running[place] = -1
                self._unfollowed.add(place)
                continue
            sources, conditions = [other for other, _ in self.leads.of(place)], self._conditions(place)
            running[place], rules[place] = 0, (self._own(place), sources, conditions)
            spent += len(sources) + _LEADS_PER_PLACE
            queue += sources
            far += conditions
            for other in (*sources, *conditions):
                feeds[other].append(place)
        pending = dict.fromkeys(reversed(rules))
        while pending:
            batch, pending = pending, {}
            for place in batch:
                own, sources, conditions = rules[place]
                reaching = reduce(or_, map(running.__getitem__, sources), 0)
                bits = own | reduce(and_, map(running.__getitem__, conditions), reaching)
                if bits != running[place]:
                    running[place] = bits
                    pending |= dict.fromkeys(feeds[place])

    def _reach(self, seeds: list[Place]) -> dict[Place, Why]:
        reached = dict.fromkeys(seeds, Why.CALLS)
        sure, wider = list(seeds), list[Lead]()
        while sure:  # what calls alone reach is taken first, so that no widening is blamed for it
            for current in sure:
                for other, why in [(EVERYTHING, Why.SIZE)] if current in self._unfollowed else self.leads.of(current):
                    if other not in reached and why == Why.CALLS:
                        reached[other] = reached[current]
                        sure.append(other)
                    elif other not in reached:
                        wider.append((other, why if reached[current] == Why.CALLS else reached[current]))
            fresh = {other: why for other, why in reversed(wider) if other not in reached}
            reached |= fresh
            sure, wider = list(fresh), []
        return reached

    def _tests(self, reached: dict[Place, Why]) -> dict[str, Why]:
        chosen = dict.fromkeys(self._numbers, reached[EVERYTHING]) if EVERYTHING in reached else {}
        for path, cases in self.cases.by_file.items():
            chosen |= dict.fromkeys(cases, reached[path]) if path in reached else {}
        return chosen | {case: reached[case] for case in self._numbers if case in reached}

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {case: number for number, case in enumerate(c for cases in self.cases.by_file.values() for c in cases)}
