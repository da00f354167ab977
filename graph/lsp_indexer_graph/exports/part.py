"""Choose what an export holds, and say what it lacks."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from ..drift import Drift
from ..errors import IndexerError
from ..model import FUNCTIONS, Coverage, Edge, EdgeKind, NodeKind
from ..paths import scope, within
from ..queries.gaps import GapFinder
from ..queries.hops import Hop, incoming, outgoing, related
from ..reports import Gap, GapKind, gap
from ..view import Node, View


class Part:
    """The whole graph, or the nodes under `folder` and within `depth` calls of `focus`. A depth of 0 has no limit."""

    def __init__(
        self, view: View, drift: Drift | None = None, folder: str = "", focus: Node | None = None, depth: int = 1
    ) -> None:
        if depth < 0:
            raise IndexerError("usage", f"The depth cannot be negative ({depth}).", "Use 0 for no limit.")
        self.view, self.drift, self.focus, self.depth = view, drift, focus, depth
        self.folder = scope(folder)
        self.finder = GapFinder(view, drift)
        if self.folder and not any(map(self._holds, view.files)):
            raise IndexerError("not_found", f"The index has no file under {folder!r}.", "Give a path from the root.")

    @cached_property
    def cut(self) -> str:
        """How this differs from the whole graph; empty if it does not."""
        limits = [f"under {self.folder}"] if self.folder else []
        if self.focus:
            reach = (
                f"within {self.depth} call{'s' * (self.depth > 1)} of" if self.depth else "that call or are called by"
            )
            limits.append(f"{reach} {self.focus.id}")
        if limits:
            return f"cut down to the symbols {' and '.join(limits)}"
        return self.view.meta.get("cut", "")

    @cached_property
    def distances(self) -> dict[str, int]:
        """The focus, its callers' callers and its callees' callees, each with its number of calls from the focus.

        A read or a write of a field that is the focus counts as a call.
        """
        if self.focus is None:
            return {}
        seeds = [self.focus.id]
        for current in seeds if self.focus.kind not in FUNCTIONS else ():
            seeds += [edge.target for edge in self.view.out_of(current, EdgeKind.CONTAINS) if edge.target not in seeds]
        found = dict.fromkeys(seeds, 0)
        for step, end in ((incoming, "source"), (outgoing, "target")):
            level, seen, distance = set(seeds), set(seeds), 0
            while level and (not self.depth or distance < self.depth):
                distance += 1
                ends = {getattr(hop, end) for current in level for hop in step(self.view, current, EdgeKind.CALLS)}
                if step is incoming and distance == 1 and self.focus.kind is NodeKind.FIELD:
                    ends |= {edge.source for edge in self.view.into(self.focus.id, EdgeKind.REFERENCES)}
                level = {i for i in ends - seen if not (file := self.view.node(i).file) or self._holds(file)}
                seen |= level
                found |= {i: min(distance, found.get(i, distance)) for i in level}
        return found

    @cached_property
    def nodes(self) -> dict[str, Node]:
        """What was chosen, with all that contains it. Around a focus, the methods that it overrides too."""
        view = self.view
        if self.focus:
            chosen = {base for i in self.distances for base in (i, *related(view, i, EdgeKind.OVERRIDES, upward=True))}
            for current in list(chosen):
                while (owner := view.parent(current)) and owner.id not in chosen:
                    chosen.add(current := owner.id)
            chosen |= {file for i in chosen if (file := view.node(i).file)}
            return {n.id: n for n in sorted(map(view.node, chosen), key=lambda n: (n.file, n.start_line, n.id))}
        every = view.nodes()
        if not self.folder:
            return {node.id: node for node in every}
        own = {node.id for node in every if node.file and self._holds(node.file)}
        used = {target for source, target in view.db.execute("SELECT source, target FROM edges") if source in own}
        return {node.id: node for node in every if node.id in (own if node.file else used)}

    @cached_property
    def edges(self) -> list[Edge]:
        """The stored edges that have both ends here."""
        return sorted(edge for edge in self.view.edges() if edge.source in self.nodes and edge.target in self.nodes)

    def calls(self, node_id: str) -> list[Hop]:
        """The calls from a node to others here, with dispatch followed."""
        return [hop for hop in outgoing(self.view, node_id, EdgeKind.CALLS) if hop.target in self.nodes]

    def gaps(self) -> Iterator[Gap]:
        if self.cut:
            yield gap(GapKind.TRUNCATED, None, None, self.cut)
        if self.focus:
            yield from self.finder.hiding_callers(self.focus)
            yield from self.finder.hiding_callees(self.focus)
            return
        records = [record for record in self.view.files.values() if record.path in self.nodes]
        yield from self.finder.unread(records, filter(self._holds, self.drift.paths if self.drift else ()))
        yield from self.finder.unknown_languages(lambda folder, _: self._holds(folder))
        uncounted = {row[0] for row in self.view.db.execute("SELECT DISTINCT file FROM mentions")}
        for record in records:
            if record.coverage == Coverage.PARTIAL and record.path in uncounted:
                yield gap(GapKind.UNREAD, record.path, None, f"{record.coverage}: {record.reason}")
            if unknown := record.sites_unresolved + record.sites_dynamic:
                yield gap(GapKind.UNRESOLVED, record.path, None, f"call sites with no known target: {unknown}")

    def _holds(self, path: str) -> bool:
        return within(path, self.folder)
