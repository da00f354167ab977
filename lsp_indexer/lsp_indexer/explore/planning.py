"""List the places to edit for a rename, a new signature or a deletion."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lsp_indexer_graph.drift import Drift, stale_count
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.model import FUNCTIONS, Confidence, EdgeKind, NodeKind, Role, Via
from lsp_indexer_graph.planning import deleting
from lsp_indexer_graph.planning.family import called_by_name, family
from lsp_indexer_graph.planning.reports import Action, Edit, Plan
from lsp_indexer_graph.queries.gaps import GapFinder
from lsp_indexer_graph.queries.hops import Hop, direct, hop_of, related, value_uses
from lsp_indexer_graph.reports import Answer, Gap, GapKind, answer, capped, cut, gap, ref
from lsp_indexer_graph.view import Node, View

from ..project.discovery import Tree
from .derived import derived_spellings
from .meanings import CALLED, DEFINITION, Meanings, Verdict
from .quoting import Lines
from .spellings import scanned, spellings

_OWN_NAME = re.compile(r"(__class__|type\(\w+\)|cls)\.__(qual)?name__|(constructor|target)\.name\b")
_UNNAMED = (Via.OPERATOR, Via.FOR, Via.WITH, Via.SUBSCRIPT, Via.FORMAT, Via.PROPERTY)


def plan(tree: Tree, view: View, drift: Drift | None, action: str, node: Node, limit: int) -> Answer[Plan]:
    if action not in set(Action):
        raise IndexerError("usage", f"There is no plan to {action!r}.", f"The plans are {', '.join(Action)}.")
    if node.kind in (NodeKind.FILE, NodeKind.ENTRY, NodeKind.EXTERNAL) or not re.fullmatch(r"[\w$#?!]+", node.name):
        hint = "Name a function, a method, a class, a type, a variable or a field. For a file, see `deps`."
        raise IndexerError("usage", f"{node.id} has no name of its own in the project's code.", hint)
    planner = _Planner(tree, view, drift, node)
    extra = {Action.RENAME: planner.rename, Action.SIGNATURE: planner.signature, Action.DELETE: planner.delete}
    frees = extra[Action(action)]()
    sure = planner.places[Verdict.SURE]
    edits, check, mentions = (
        [
            edit
            for place, edit in sorted(planner.places[verdict].items())
            if verdict is Verdict.SURE or place not in sure
        ]
        for verdict in (Verdict.SURE, Verdict.CHECK, Verdict.MENTION)
    )
    result = Plan(
        action=action,
        symbol=ref(node),
        public=node.public,
        edits=capped(edits, limit),
        edits_total=len(edits),
        check=capped(check, limit),
        check_total=len(check),
        mentions=capped(mentions, limit),
        mentions_total=len(mentions),
    )
    checked = {(edit["file"], edit["line"]) for edit in check}
    gaps = [gap(GapKind.UNRESOLVED, edit["file"], edit["line"], edit["why"]) for edit in check]
    gaps += [one for one in planner.gaps if (one["file"], one["line"]) not in checked]
    if frees is not None:
        result["safe"] = not gaps and not planner.is_used
        result["frees"], result["frees_total"] = capped(list(map(ref, frees)), limit), len(frees)
    return answer(result, [*cut("edits", len(edits), limit), *gaps], stale_count(drift), limit)


class _Planner:
    def __init__(self, tree: Tree, view: View, drift: Drift | None, node: Node) -> None:
        self._tree, self._view, self._node = tree, view, node
        self._finder, self._lines = GapFinder(view, drift), Lines.on_disk(tree.root, view, drift)
        self.places: dict[Verdict, dict[tuple[str, int, int], Edit]] = defaultdict(dict)
        self.gaps: list[Gap] = []
        self.is_used = False

    def _add(self, verdict: Verdict, edit: Edit) -> None:
        self.places[verdict].setdefault((edit["file"], edit["line"], edit["column"]), edit)

    def _spelt(self, symbols: list[Node]) -> Iterator[tuple[Verdict, Edit]]:
        meanings = Meanings(self._view, symbols, self._finder.stale)
        for spelt in spellings(self._tree, symbols[0].name):
            for place, (verdict, why) in zip(spelt.places, meanings.of(spelt), strict=True):
                if verdict is not Verdict.OTHER:
                    yield verdict, Edit(file=place.file, line=place.line, column=place.column, text=place.text, why=why)
        yield from ((Verdict.CHECK, edit) for edit in derived_spellings(self._tree, symbols[0]))

    def _on_line(self, file: str, line: int, why: str) -> Edit:
        text = self._lines.at(file, line) or ""
        return Edit(file=file, line=line, column=len(text) - len(text.lstrip()) + 1, text=text, why=why)

    def _add_unspelt(self, hops: Iterable[Hop], why: str = "") -> None:
        """The lines that reach a symbol by another name, or by none."""
        listed = {place[:2] for verdict in (Verdict.SURE, Verdict.CHECK) for place in self.places[verdict]}
        for hop in hops:
            source, is_sure = self._view.node(hop.source), hop.confidence is not Confidence.AMBIGUOUS
            said = why or (f"the {source.entry} {source.name}" if source.entry else f"{hop.edge}, by {hop.via}")
            for line in hop.lines or (source.start_line,):
                if (source.file, line) not in listed:
                    self._add(
                        Verdict.SURE if is_sure and not why else Verdict.CHECK, self._on_line(source.file, line, said)
                    )

    def _doubt(self, gaps: Iterable[Gap]) -> None:
        """A string or an open site that is among the edits hides nothing."""
        sure = {place[:2] for place, edit in self.places[Verdict.SURE].items() if edit["why"] != DEFINITION}
        self.gaps += [one for one in gaps if one["kind"] != GapKind.ESCAPES or (one["file"], one["line"]) not in sure]

    def rename(self) -> None:
        symbols = family(self._view, self._node)
        for verdict, edit in self._spelt(symbols):
            self._add(verdict, edit)
        for symbol in symbols:
            self._doubt(self._finder.hiding_uses(symbol) if symbol.file else ())
            self.gaps += called_by_name(self._view, self._finder, symbol)
            looked_up = (hop for hop in direct(self._view, symbol.id, EdgeKind.CALLS) if self._is_by_name(hop, symbol))
            self._add_unspelt(looked_up if symbol.file else (), "it may come by the name without spelling it")
        self.gaps += self._reading_its_name() if self._node.kind is NodeKind.CLASS else ()

    def _is_by_name(self, hop: Hop, symbol: Node) -> bool:
        """A member that is called, and that no code takes as a value, was found by a name."""
        if hop.via in (Via.FRAMEWORK, Via.LIBRARY, Via.TEMPLATE, Via.FIXTURE, *_UNNAMED):
            return symbol.kind is NodeKind.METHOD or hop.via in (Via.TEMPLATE, Via.FIXTURE)
        return hop.via in (Via.ALIAS, Via.CALLBACK, Via.FLOW) and not value_uses(self._view, symbol.id)

    def _reading_its_name(self) -> Iterator[Gap]:
        view = self._view
        for cls in map(view.node, (self._node.id, *related(view, self._node.id, EdgeKind.EXTENDS, upward=True))):
            for line in range(cls.start_line, cls.end_line + 1) if cls.file else ():
                if _OWN_NAME.search(self._lines.at(cls.file, line) or ""):
                    yield gap(GapKind.REFLECTION, cls.file, line, "this reads the name of the class")

    def signature(self) -> None:
        view, node = self._view, self._node
        if node.kind not in (*FUNCTIONS, NodeKind.CLASS, NodeKind.VARIABLE, NodeKind.FIELD):
            raise IndexerError("usage", f"{node.id} cannot be called.", "Name a function, a method or a class.")
        inside = (view.node(edge.target) for edge in view.out_of(node.id, EdgeKind.CONTAINS))
        called = [one for one in inside if one.role is Role.CONSTRUCTOR and node.kind is NodeKind.CLASS] or [node]
        is_constructor = called[0].role is Role.CONSTRUCTOR  # a subclass's need not fit its base's
        symbols = called if is_constructor else family(view, node)
        named = (self._finder.entrances(called[0])[1:2] or symbols) if is_constructor else symbols
        for verdict, edit in self._spelt(named):
            if verdict is Verdict.SURE and (
                edit["why"] == CALLED or (edit["why"] == DEFINITION and not is_constructor)
            ):
                self._add(verdict, edit)
        for symbol in symbols:
            if not symbol.file:
                self.gaps += called_by_name(view, self._finder, symbol)
                continue
            if is_constructor:
                self._add(Verdict.SURE, self._on_line(symbol.file, symbol.start_line, DEFINITION))
            self._add_unspelt(hop for hop in direct(view, symbol.id, EdgeKind.CALLS) if hop.via is not Via.DECORATOR)
            self._add_unspelt(map(hop_of, value_uses(view, symbol.id)), "it is used as a value, whose type must fit")
            self.gaps += self._finder.hiding_callers(symbol)

    def delete(self) -> list[Node]:
        view, node = self._view, self._node
        gone = deleting.doomed(view, node)
        ids = {one.id for one in gone}
        tops = [
            one
            for one in gone
            if (owner := view.parent(one.id)) is None or owner.id not in ids or not _within(one, owner)
        ]
        for top in tops:
            whole = self._on_line(top.file, top.start_line, DEFINITION)
            whole["end_line"] = top.end_line
            self._add(Verdict.SURE, whole)
        for verdict, edit in self._spelt([one for one in gone if one.qualname == node.qualname]):
            if not any(top.file == edit["file"] and top.start_line <= edit["line"] <= top.end_line for top in tops):
                self._add(verdict, edit)
                self.is_used |= verdict is Verdict.SURE
        hops = [hop for one in gone for hop in deleting.uses(view, one, ids)]
        self._add_unspelt(hops)
        self.is_used |= bool(hops)
        self._doubt(deleting.doubts(view, self._finder, node))
        self.gaps += self._effects(node) if node.kind is NodeKind.VARIABLE else ()
        for path in {top.file for top in tops}:
            self._add_idle_imports(path, [top for top in tops if top.file == path])
        return deleting.freed(view, self._finder, gone)

    def _effects(self, variable: Node) -> Iterator[Gap]:
        lines = (
            self._lines.at(variable.file, line) or "" for line in range(variable.start_line, variable.end_line + 1)
        )
        head, equals, value = "\n".join(lines).partition("=")
        if "," in head or "iota" in value or (variable.language == "go" and not equals and "var " not in head):
            yield gap(
                GapKind.IMPLICIT, variable.file, variable.start_line, "its statement also defines or numbers others"
            )
        elif re.search(r"[\w>)\]]\(", value):
            yield gap(GapKind.IMPLICIT, variable.file, variable.start_line, "the call that gives its value may do more")

    def _add_idle_imports(self, path: str, tops: list[Node]) -> None:
        scan = scanned(self._tree, path) if path not in self._finder.stale else None
        for entry in scan.imports if scan else ():
            assert scan is not None
            name = entry.local or re.sub(r"/v\d+$", "", entry.module).rpartition("/")[2]
            uses = (s for s in (*scan.calls, *scan.uses) if not entry.start <= s.position < entry.end)
            roots = (scan.line(s.position) for s in uses if name in (s.name, getattr(s.receiver, "name", "")))
            inside = [any(top.start_line <= line <= top.end_line for top in tops) for line in roots]
            if inside and all(inside):
                self._add(
                    Verdict.SURE, self._on_line(path, scan.line(entry.start), f"only it uses the import `{name}`")
                )


def _within(inner: Node, outer: Node) -> bool:
    return inner.file == outer.file and outer.start_line <= inner.start_line <= outer.end_line
