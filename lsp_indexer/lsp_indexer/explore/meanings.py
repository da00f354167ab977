"""Decide, for each spelling of a name, whether it means one of some symbols. What is not known is to be checked."""

from __future__ import annotations

import re
from collections import defaultdict
from enum import Enum, auto
from typing import NamedTuple

from lsp_indexer_graph.model import FUNCTIONS, Confidence, Edge, EdgeKind, NodeKind, Role, Via
from lsp_indexer_graph.planning.family import MEMBERS
from lsp_indexer_graph.view import Node, View

from ..flow.names import VARIABLE
from ..harvest import memory
from ..scan import scopes
from ..scan.facts import CALL, MODULE, NOWHERE, STORE, Def, Note, Scan, Site
from ..scan.terms import Name
from .spellings import Form, Spelling, Spelt, string_around

_USES = (EdgeKind.CALLS, EdgeKind.REFERENCES)
_TYPES = (NodeKind.CLASS, NodeKind.INTERFACE, NodeKind.TYPE)
_NOTED = {Note.IMPORT: "import", Note.EXPORT: "export", Note.TYPE: "type"}
_WITH_PARAMETERS = re.compile(rb"(compile|enumerate|int|max|min|open|print|property|round|sorted|str|sum|zip)\(")
_OWN = re.compile(r"\b(self|this|cls)\??\.$")
DEFINITION, CALLED = "definition", "call"


class Verdict(Enum):
    SURE = auto()
    CHECK = auto()
    MENTION = auto()
    OTHER = auto()


class Meaning(NamedTuple):
    verdict: Verdict
    why: str = ""


_OTHER = Meaning(Verdict.OTHER)


class Meanings:
    def __init__(self, view: View, family: list[Node], stale: set[str]) -> None:
        self.view, self.stale, self.symbol = view, stale, family[0]
        self.family = {node.id: node for node in family if node.file}
        self.has_members = any(node.kind in MEMBERS for node in family)
        self.has_names = any(node.kind not in MEMBERS for node in family)
        self.edges: dict[tuple[str, int], list[Edge]] = defaultdict(list)  # to anything of this name
        for node in view.nodes("name = ?", self.symbol.name):
            for edge in view.into(node.id, *_USES):
                for line in edge.lines.split():
                    self.edges[view.node(edge.source).file, int(line)].append(edge)
        self.open = {
            (site.file, site.line) for site in view.openings("name = ? AND kind != 'trigger'", self.symbol.name)
        }

    def of(self, spelt: Spelt) -> list[Meaning]:
        if spelt.path in self.stale:
            return [Meaning(Verdict.CHECK, "its file changed since it was indexed")] * len(spelt.places)
        if spelt.scan is None:
            return [self._unparsed(place, spelt.places) for place in spelt.places]
        return list(map(_InFile(self, spelt.scan, spelt.places).meaning, spelt.places))

    def ours(self, place: Spelling) -> list[Edge]:
        return [edge for edge in self.edges.get(place[:2], ()) if edge.target in self.family]

    def by_line(self, place: Spelling, *, of_members: bool | None = None) -> Meaning | None:
        """None where the graph has nothing of this name on the line."""
        edges = self.edges.get(place[:2], [])
        if of_members is False:
            edges = [edge for edge in edges if self.view.node(edge.target).kind not in MEMBERS]
        ours = [edge for edge in edges if edge.target in self.family]
        if place[:2] in self.open and (of_members is not False or not ours):
            return Meaning(Verdict.CHECK, "what it means here is not known")
        if ours and (len(ours) < len(edges) or all(edge.confidence is Confidence.AMBIGUOUS for edge in ours)):
            return Meaning(Verdict.CHECK, "it may mean another of this name")
        return Meaning(Verdict.SURE, "use") if ours else _OTHER if edges else None

    def _unparsed(self, place: Spelling, places: list[Spelling]) -> Meaning:
        if place.form is Form.PROSE:
            return Meaning(Verdict.MENTION, "prose")
        found, is_alone = self.by_line(place), sum(other.line == place.line for other in places) == 1
        is_defined = any((node.file, node.start_line) == place[:2] for node in self.family.values())
        if is_alone and (is_defined or (found and found.verdict is Verdict.SURE)):
            return Meaning(
                Verdict.SURE, DEFINITION if is_defined else "template" if self._in_template(place) else "use"
            )
        return Meaning(Verdict.CHECK, "its file is not read as code")

    def _in_template(self, place: Spelling) -> bool:
        return "template" in self.view.files[place.file].language


class _InFile:
    def __init__(self, whole: Meanings, scan: Scan, places: list[Spelling]) -> None:
        self._whole, self._scan, self._family, name = whole, scan, whole.family, whole.symbol.name
        self._defs: dict[int, Def] = {at: d for d in scan.defs if d.name == name for at in d.name_at}
        self._sites: dict[int, Site] = {site.position: site for site in (*scan.uses, *scan.calls) if site.name == name}
        self._answers = memory.answers_in(whole.view, scan)
        names = (self._named(place) for place in places if place.form is Form.NAME)
        self._is_in_scope = whole.has_names and any(found and found.verdict is Verdict.SURE for found in names)
        self._is_in_scope |= any(self._shares_scope(node) for node in self._family.values())

    def _shares_scope(self, node: Node) -> bool:
        if node.kind in MEMBERS or node.qualname != node.name:
            return False
        is_beside = node.language == "go" == self._scan.language and not self._scan.package.endswith("_test")
        return node.file == self._scan.path or (is_beside and _folder(node.file) == _folder(self._scan.path))

    def meaning(self, place: Spelling) -> Meaning:
        match place.form:
            case Form.PROSE:
                return Meaning(Verdict.MENTION, "comment")
            case Form.MODULE:
                return _OTHER
            case Form.UNPARSED:
                return Meaning(Verdict.CHECK, "it may be run as code")
            case Form.STRING:
                return self._string(place)
            case Form.SHORTHAND:
                is_ours = self._whole.has_members or (self._is_in_scope and not self._is_local(place))
                is_ours = is_ours or bool(self._whole.ours(place))
                return Meaning(Verdict.CHECK, "it is both a key and a variable here") if is_ours else _OTHER
            case Form.KEYWORD:
                return self._keyword(place)
            case Form.NAME:
                return self._named(place) or self._unlisted(place)
        return self._named(place) or self._unlisted_member(place)

    def _named(self, place: Spelling) -> Meaning | None:
        """By the definition, the server's answer or the edges at a place."""
        site, targets = self._sites.get(place.position), self._answers.get(place.position, ())
        if (symbol := self._defs.get(place.position)) and symbol.id:
            if symbol.id in self._family:
                return Meaning(Verdict.SURE, DEFINITION)
            return _OTHER if site is None or site.note is not Note.KEY else self._whole.by_line(place) or _OTHER
        if (site is None and place.form is Form.NAME) or self._is_local(place):
            return None if site is None else _OTHER
        found = self._whole.by_line(place, of_members=place.form is not Form.NAME or self._is_in_class(site))
        if (
            targets
            and VARIABLE not in targets
            and not (found and found.verdict is Verdict.CHECK and self._is_alone(place))
        ):
            ours = [target in self._family for target in targets]
            if any(ours) and not all(ours):
                return Meaning(Verdict.CHECK, "it may mean another of this name")
            if any(ours) or not (self._whole.ours(place) and self._is_alone(place)):
                found = Meaning(Verdict.SURE) if any(ours) else _OTHER
        if found and found.verdict is Verdict.SURE and place.form is Form.PROPERTY and not self._whole.has_members:
            is_taken = self._scan.language == "go" or (
                place.node and place.node.parent and place.node.parent.type == "pair_pattern"
            )
            return found._replace(why="use") if is_taken else Meaning(Verdict.CHECK, "code may reach it by this key")
        if found and found.verdict is Verdict.SURE:
            return found._replace(
                why=CALLED if site and site.kind is CALL else _NOTED.get(site.note, "use") if site else "use"
            )
        return found

    def _is_alone(self, place: Spelling) -> bool:
        return len(re.findall(rf"\b{re.escape(self._whole.symbol.name)}\b", place.text)) < 2

    def _is_local(self, place: Spelling) -> bool:
        site = self._sites.get(place.position)
        return site is not None and scopes.is_local(self._scan, site.expr) and not self._is_in_class(site)

    def _is_in_class(self, site: Site | None) -> bool:
        """A Python class's body names its members without a dot, as in `@size.setter`."""
        if site is None or not isinstance(name := site.expr, Name):
            return False
        scope = scopes.find(self._scan.scopes, name.scope, name.name, name.position)[0]
        return scope not in (NOWHERE, MODULE) and self._scan.scopes[scope].of_class

    def _unlisted(self, place: Spelling) -> Meaning:
        """A name with no edge: a declaration, a use within the symbol itself, a receiver's type."""
        site, parent = self._sites.get(place.position), place.node and place.node.parent
        if self._is_in_class(site) or (parent and (parent.text or b"").endswith((b".setter", b".deleter", b".getter"))):
            return Meaning(Verdict.SURE, "use") if self._is_near_family(place) else _OTHER
        if not self._is_in_scope:
            return _OTHER
        is_type = place.node is not None and place.node.type == "type_identifier"
        if site is not None or (is_type and not (parent and parent.type == "type_parameter")):
            return Meaning(Verdict.SURE, "type" if is_type else "use")
        if parent and parent.type in ("import_specifier", "export_specifier", "aliased_import", "import_clause"):
            is_alias = parent.child_by_field_name("alias") == place.node and not self._is_alone(place)
            return Meaning(Verdict.CHECK if is_alias or not self._whole.ours(place) else Verdict.SURE, "import")
        return _OTHER if self._is_shadowed(place) else Meaning(Verdict.CHECK, "it may be another of this name")

    def _is_shadowed(self, place: Spelling) -> bool:
        """A local is no site. A type's parameters and a signature's are not even bindings."""
        name, parent = self._whole.symbol.name, place.node and place.node.parent
        around = [d for d in self._scan.defs if d.kind in FUNCTIONS and d.start <= place.position < d.end]
        bound = [one.position for scope in self._scan.scopes[1:] for one in scope.bindings.get(name, ())]
        is_bound = any(d.start <= at <= d.end for d in around for at in bound)
        is_parameter = any(one.name.rstrip("/") == name for d in around for one in d.params)
        return is_bound or is_parameter or (parent is not None and "parameter" in parent.type)

    def _is_near_family(self, place: Spelling) -> bool:
        owners = (self._whole.view.parent(node.id) for node in self._family.values() if node.kind in MEMBERS)
        return any(o and o.file == place.file and o.start_line <= place.line <= o.end_line for o in owners)

    def _unlisted_member(self, place: Spelling) -> Meaning:
        """The graph lists no symbol's uses of itself, and not every key of a type that is matched by its shape."""
        if not self._whole.has_members:
            site = self._sites.get(place.position)
            if place.form is Form.MEMBER and site is None:
                return Meaning(Verdict.CHECK, "what it means here is not known")
            if site and site.kind is STORE and not _OWN.search(place.text[: place.column - 1]):
                return Meaning(Verdict.CHECK, "it may replace the symbol in its module")
            is_key = self._scan.language == "go" and place.form is Form.PROPERTY and self._is_in_scope
            return Meaning(Verdict.CHECK, "it may be a field, or a value") if is_key else _OTHER
        if _OWN.search(place.text[: place.column - 1]) and self._is_near_family(place):
            return Meaning(Verdict.SURE, "use")
        return Meaning(Verdict.CHECK, "it may be of a type with the same shape")

    def _keyword(self, place: Spelling) -> Meaning:
        """It sets a field where the class has no constructor of its own to take it."""
        view, call = self._whole.view, place.node and place.node.parent and place.node.parent.parent
        if call is None or not self._whole.has_members:
            return _OTHER
        edges = self._whole.ours(place._replace(line=call.start_point.row + 1))
        if not (set_here := [edge.target for edge in edges if edge.via is Via.WRITE]):
            is_parameter = self._is_parameter(call.start_point.row + 1, call.parent.text if call.parent else None)
            return _OTHER if is_parameter else Meaning(Verdict.CHECK, "it may set the member")
        writers = (view.node(edge.source) for field in set_here for edge in view.into(field, EdgeKind.REFERENCES))
        is_parameter = any(one.role is Role.CONSTRUCTOR and one.name == "__init__" for one in writers)
        return _OTHER if is_parameter else Meaning(Verdict.SURE, "keyword")

    def _is_parameter(self, line: int, call: bytes | None) -> bool:
        """Otherwise the callee may hand the keyword to `setattr`, a query or a copy."""
        view, name = self._whole.view, self._whole.symbol.name
        calls = (one for one in view.shapes(self._scan.path).calls if one.line == line and name in one.keywords)
        callees = [view.definition(view.node(target)) for one in calls for target in one.targets]
        if not callees:
            return _WITH_PARAMETERS.match(call or b"") is not None
        return all(callee and name in (one.name for one in callee.parameters or ()) for callee in callees)

    def _string(self, place: Spelling) -> Meaning:
        string, symbol = string_around(place.node), self._whole.symbol
        content = (string.text or b"").decode().strip("rbuf").strip("\"'`") if string else ""
        holder = string and string.parent and string.parent.parent
        if holder and (holder.text or b"").startswith(b"__all__") and content == symbol.name:
            return Meaning(Verdict.SURE, "export") if self._is_in_scope else _OTHER
        ours, is_path = self._whole.ours(place), re.fullmatch(r"[\w.:]+", content) is not None
        is_named = (
            is_path and any(edge.via is Via.STRING for edge in ours) and (self._is_alone(place) or "." in content)
        )
        is_hint = self._scan.language == "python" and self._is_alone(place)
        if is_named or (is_hint and any(edge.via is Via.TYPE for edge in ours)):
            return Meaning(Verdict.SURE, "string")
        before, after = place.text[: place.column - 1], place.text[place.column - 1 + len(symbol.name) :]
        is_code = " " not in content.strip() or before.endswith(".") or after.startswith(("(", "."))
        if is_code or symbol.kind in _TYPES or not symbol.name.isalpha() or not symbol.name[1:].islower():
            return Meaning(Verdict.CHECK, "a string may name it")
        return Meaning(Verdict.MENTION, "string")


def _folder(path: str) -> str:
    return path.rpartition("/")[0]
