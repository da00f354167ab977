"""Make a node of each entry point, with edges to its handler and to the middleware that covers it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from lsp_indexer_graph import reasons
from lsp_indexer_graph.model import Confidence, EdgeKind, EntryKind, NodeKind, Symbol, Via

from ..flow.declarations import Part
from ..flow.names import Unit
from ..flow.network import Value
from ..flow.selecting import class_of
from ..flow.values import Made
from ..link.findings import Target
from ..project.source_text import words
from ..scan.facts import IMPLICIT, NOWHERE, Def, Scan
from ..scan.text import digest
from . import holes, paths
from .choices import Narrowing
from .mounts import Mounts, Step, Way
from .records import Entry, Inline, Source, Surface, source_at
from .running import Run, Running, symbol_of
from .wording import Wordings

_BY_PATH = (EntryKind.ROUTE, EntryKind.PAGE)
_BY_OBJECT = (EntryKind.COMMAND, EntryKind.EVENT)
_LISTENERS = ("onmessage", "onconnect")  # of a worker
_OF_ERRORS = 4  # parameters, by which Express tells middleware that runs after a route has failed


def _calls(symbol: str, via: Via) -> Target:
    return Target(symbol, EdgeKind.CALLS, Confidence.INFERRED, via, True)


class _Draft(NamedTuple):
    scan: Scan
    line: int
    kind: EntryKind
    name: str
    handler: str
    targets: list[Target]
    inline: Sequence[Def] = ()
    part: Part | None = None
    way: Way = Way()
    end_line: int = 0


class Entries:
    def __init__(self, wordings: Wordings, surface: Surface) -> None:
        self._solution = solution = wordings.solution
        self._program = solution.program
        self._wordings = wordings
        self._surface = surface
        narrowing = Narrowing(solution)
        self._mounts = Mounts(wordings, narrowing)
        self.running = Running(solution, narrowing)
        self._covers: dict[object, list[tuple[Part, list[str], Run]]] = defaultdict(list)
        self._covering: set[Part] = set()
        self.claimed: set[Part] = set()  # the hooks that run for entry points
        self.handlers: dict[Def, set[Def]] = defaultdict(set)  # of each class, the methods that its entry points run
        # By a value or a symbol, the entry points that it is part of.
        self.below: dict[object, set[str]] = defaultdict(set)

    def add_all(self) -> None:
        covers = [(cover, self.running.of(cover, cover.before, {})) for cover in self._all_covers()]
        for cover, run in covers:
            prefixes = [paths.normal(row.texts[0] or "") for row in self._wordings.rows(cover.path)]
            for value in cover.within.values:
                self._covers[self._key(value)].append((cover, prefixes, run))
        drafts = [draft for part, way in self._mounts.entries() if (draft := self._draft(part, way))]
        running = {target.id for draft in drafts for target in draft.targets if target.via is Via.MIDDLEWARE}
        drafts = [d for d in drafts if d.kind is not EntryKind.SETTING or running.isdisjoint(t.id for t in d.targets)]
        for cover, run in covers:
            if cover not in self._covering and run.main and (unit := self._program.units.get(cover.at.path)):
                name, line = run.main.name or "anonymous", unit.scan.line(cover.at.position)
                targets = self._targets(run, Via.HANDLER)
                drafts.append(
                    _Draft(unit.scan, line, EntryKind.MIDDLEWARE, name, self._id(run.main), targets, run.inline)
                )
        for start in self._program.starts():
            scan, symbol = start.unit.scan, start.symbol
            line, handler = scan.line(symbol.start if symbol else max(scan.main, 0)), symbol.id if symbol else scan.path
            end = 0 if symbol else scan.line(max(scan.main_end, 0))
            drafts.append(
                _Draft(scan, line, start.kind, start.name, handler, [_calls(handler, Via.HANDLER)], end_line=end)
            )
        self._number(drafts)

    def _all_covers(self) -> list[Part]:
        declared, constant = self._solution.frames.declared, self._solution.network.constant
        own = [(value, part) for value, part in self._mounts.parts.items() if part.before]
        amended = [part for part in declared.amendments if part.before]
        own += [(v, replace(p, before=p.runs)) for v, p in self._mounts.parts.items() if self._is_wrapper(p)]
        return [*declared.covers, *amended, *(Part(p.at, within=constant(value), before=p.before) for value, p in own)]

    def _is_wrapper(self, part: Part) -> bool:
        return part.kind is EntryKind.ROUTE and self._mounts.is_mount(part)

    def _key(self, value: Value) -> object:
        """The one object of a type stands for all of that type."""
        is_shared = isinstance(value, Made) and value is self._solution.pool.shared(value.type)
        return value.type if is_shared and isinstance(value, Made) else symbol_of(value) or value

    def _id(self, symbol: Def) -> str:
        scan = self._program.home[symbol].scan
        return symbol.id or (scan.path if symbol.parent == NOWHERE else scan.defs[symbol.parent].id)

    def _targets(self, run: Run, via: Via) -> list[Target]:
        self.claimed.update(run.hooks)
        inner = (self.running.of(hook, hook.runs, {}) for hook in run.hooks)
        return [*run.targets(via), *(target for one in inner for target in one.targets(Via.MIDDLEWARE))]

    def _draft(self, part: Part, way: Way) -> _Draft | None:
        unit, run = self._program.units.get(part.at.path), self.running.of(part, part.runs, way.choices)
        if unit is None or self._is_wrapper(part):
            return None
        classes = [cls for step in way.steps if (cls := class_of(step.value))]
        main = run.main or next(reversed(classes), None)
        targets, inline = self._targets(run, Via.HANDLER), list(run.inline)
        targets += [_calls(cls.id, Via.HANDLER) for cls in classes]
        for cls in (*classes, *(d for d in run.found if d.kind is NodeKind.CLASS)):
            self.handlers[cls].update(run.found)
        for cover in self._covers_of(part, way, run):
            targets += self._targets(cover, Via.MIDDLEWARE)
            inline += cover.inline
        name = holes.shown(way.name) or (main.name if main else "") or "anonymous"
        if part.kind in _BY_PATH or (part.kind is EntryKind.RPC and part.path):
            name = paths.shown(paths.normal(way.whole_path))
            name = f"{paths.method_of(way.method)} {name}" if part.kind is EntryKind.ROUTE else name
        is_by_file = part.at.site and part.at.site.kind is IMPLICIT and part.at.site.owner == NOWHERE and not part.name
        position = main.start if is_by_file and main and self._program.home[main] is unit else part.at.position
        handler = self._id(main) if main else ""
        if part.loads:
            if not (files := self._loaded(unit, part)):
                return None
            name = handler = files[0]
            defs = (d for file in files for d in self._program.units[file].scan.defs if d.name in _LISTENERS)
            targets += [_calls(one, Via.HANDLER) for one in (*files, *(d.id for d in defs))]
        return _Draft(unit.scan, unit.scan.line(position), part.kind, name, handler, targets, inline, part, way)

    def _loaded(self, unit: Unit, part: Part) -> list[str]:
        names = ("./" + (row.texts[0] or "").lstrip(holes.HOLE + "/") for row in self._wordings.rows(part.loads))
        return sorted(other.scan.path for name in names for other in self._program.imported_units(unit, name, ""))

    def _covers_of(self, part: Part, way: Way, run: Run) -> list[Run]:
        path, found = paths.normal(way.whole_path), list[Run]()
        links = [step.link for step in way.steps[1:]]
        for step, link in zip(way.steps, (*links, None), strict=True):
            for cover, prefixes, middleware in (one for key in self._keys(step) for one in self._covers.get(key, ())):
                is_earlier = link and link.path == cover.at.path and link.position < cover.at.position
                is_for_errors = any(len(d.params) == _OF_ERRORS for d in (*middleware.found, *middleware.inline))
                is_below = any(paths.is_below(path, paths.normal(step.prefix + prefix)) for prefix in prefixes)
                if (is_below or not cover.path) and (is_for_errors or not (cover.ordered and is_earlier)):
                    self._covering.add(cover)
                    found.append(middleware)
        for cover, _, middleware in (one for d in {*run.spelt, *run.found} for one in self._covers.get(d, ())):
            self._covering.add(cover)
            found.append(middleware)
        return found

    def _keys(self, step: Step) -> list[object]:
        if cls := class_of(step.value):
            return list(self._program.lineage(cls).order)
        return [step.value, step.value.type] if isinstance(step.value, Made) else [step.value]

    def _number(self, drafts: list[_Draft]) -> None:
        """Ways that lead to the same name at the same place are one entry point."""
        alike: dict[tuple[str, int, EntryKind, str], list[_Draft]] = defaultdict(list)
        for draft in drafts:
            alike[draft.scan.path, draft.line, draft.kind, draft.name].append(draft)
        taken: Counter[str] = Counter()
        for (path, line, kind, name), same in sorted(alike.items()):
            qualname = name if kind is EntryKind.ROUTE else f"{kind} {name}"
            taken[base := f"{path}::{qualname}"] += 1
            self._add(Source(path, base + f"#{taken[base]}" * (taken[base] > 1), line), qualname, same)

    def _add(self, source: Source, qualname: str, drafts: list[_Draft]) -> None:
        surface, first = self._surface, min(drafts, key=lambda draft: (not draft.handler, draft.handler))
        targets = {target for draft in drafts for target in draft.targets}
        bodies: list[bytes] = []
        for symbol in {symbol for draft in drafts for symbol in draft.inline}:
            scan = self._program.home[symbol].scan
            start = Source(scan.path, self._id(symbol), scan.line(symbol.start))
            text = scan.text[symbol.start_byte : symbol.end_byte]
            surface.inlines.append(Inline(source, start, scan.line(symbol.end), words(text.decode())))
            bodies.append(b"".join(text.split()))
        for target in targets:
            surface.link(source, target)
        for draft in drafts:
            self._set_off_by(source, draft)
        labels = {holes.shown(d.way.labels + d.way.label).replace(" ", "_") for d in drafts if d.way.label}
        symbol = Symbol(
            source.owner,
            NodeKind.ENTRY,
            first.name,
            qualname,
            source.line,
            max(source.line, first.end_line),
            signature=qualname,
            implicit=reasons.UNSEEN * any(map(_is_unseen, drafts)),
            aliases=" ".join(sorted(labels)),
            body_hash=digest(b" ".join(sorted([*bodies, *{target.id.encode() for target in targets}]))),
            entry=first.kind,
            handler=first.handler,
        )
        path = paths.normal(first.way.whole_path) if first.kind in _BY_PATH else ""
        surface.entries.append(Entry(source.file, symbol, paths.method_of(first.way.method), path, first.scan.test))

    def _set_off_by(self, source: Source, draft: _Draft) -> None:
        if draft.part is None:
            return
        runs = draft.part.runs.given.values if draft.part.runs else ()
        for value in (*(step.value for step in draft.way.steps), *runs):
            self.below[draft.kind, symbol_of(value) or value].add(source.owner)
        if draft.part.loads and (site := draft.part.at.site):
            self._surface.link(source_at(draft.scan, site.owner, site.position), _calls(source.owner, Via.TRIGGER))
        for cls in filter(None, map(class_of, draft.part.by.values)):
            scan = self._program.home[cls].scan
            self._surface.link(Source(scan.path, cls.id, scan.line(cls.start)), _calls(source.owner, Via.TRIGGER))


def _is_unseen(draft: _Draft) -> bool:
    """Whether it may be set off by code that we do not see. A route is set off by its URL, wherever its router is."""
    part = draft.part
    if part is None:
        return False
    if part.kind in _BY_OBJECT and any(isinstance(step.value, Made) and step.value.reach for step in draft.way.steps):
        return True
    known = [*(class_of(value) for value in part.by.values)] or [isinstance(v, Made) for v in part.within.values]
    return part.unseen and not (known and all(known))
