"""The part of a scanner that is the same for every language: the walk, scopes, definitions and sites."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from sys import intern
from typing import Any, ClassVar, NamedTuple

from tree_sitter import Node

from lsp_indexer_graph import reasons
from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.model import NodeKind, Role
from lsp_indexer_servers.positions import SHIFT, pack, utf16_column, width

from .facts import (
    CALL,
    CODE,
    END,
    IMPLICIT,
    MODULE,
    NOWHERE,
    PROBE,
    STORE,
    USE,
    Binding,
    Def,
    Escape,
    Import,
    Note,
    Quote,
    Scan,
    Scope,
    Site,
    SiteKind,
    Trait,
    Way,
)
from .terms import NOTHING, Attr, Composed, Defined, Expr, Imported, Name, Named, Nothing, Result, String, string
from .text import MAX_DEPTH, Unreadable, digest

_SIGNATURE_CHARS = 500
_FIELD_SIGNATURE_CHARS = 120
_TYPE_CHARS = 40
_FILE_NAME = re.compile(r"[\w./*-]*(?:[\w*]\.[a-z][a-z0-9]{0,5}|/\*)")


class Inert(NamedTuple):
    """A statement in a function that cannot change an inferred type, unless one of `names` is used by one that can."""

    start: int  # bytes
    end: int
    names: tuple[bytes, ...] = ()
    effect: str = ""


class _Assigned(NamedTuple):
    scope: int
    name: str
    value: Expr
    node: Node


class Walker:
    """A subclass has a method `on_<node type>` for each kind of node that it understands, returning its value.

    The operands of any other kind escape, and its value is unknown.
    """

    handlers: ClassVar[dict[str, Callable[[Any, Node], Expr]]]
    ordered_scopes = False
    follows_values = True  # otherwise any use as a value is a gap, and no escape need be noted

    def __init_subclass__(cls) -> None:
        cls.handlers = {name[3:]: getattr(cls, name) for name in dir(cls) if name.startswith("on_")}

    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        self.source = scan.text
        lines = () if scan.text.isascii() else enumerate(scan.text.split(b"\n"))
        self.wide_lines = {row: line for row, line in lines if not line.isascii()}
        self.scope = self.new_scope(NOWHERE)
        self.owner = NOWHERE
        self.function: Def | None = None
        self.enclosing_class: Def | None = None
        self.until = END
        self.loops: tuple[int, ...] = ()
        self.note = Note.NONE  # how the names being visited are used
        self.depth = 0
        self.exposed: list[tuple[int, str]] = []  # names that code elsewhere can see, by the byte that binds them
        self.inert: list[Inert] = []
        self._assigned: list[_Assigned] = []
        self._tail_row = scan.text.count(b"\n") + 1

    def run(self, root: Node) -> None:
        self.visit(root)

    def finish(self) -> None:
        """Only now is it known where each name that was assigned from an inner function is declared."""
        for scope, name, value, node in self._assigned:
            self.scope = scope
            self.assign_outer(self.declaring_scope(name)[0], name, value, node)

    def assign_outer(self, scope: int, name: str, value: Expr, node: Node) -> None:
        bindings = self.scan.scopes[scope].bindings.get(name, ())
        declared = (self.scan.defs[b.expr.index] for b in bindings[:1] if isinstance(b.expr, Defined))
        if variable := next((d for d in declared if d.kind is NodeKind.VARIABLE), None):
            variable.results.append(value)
        else:
            self.scan.scopes[scope].bindings.setdefault(name, []).append(Binding(0, 0, (), value))
        self.exposed += [(node.start_byte, name)] * (scope == MODULE)

    def assign_later(self, name: str, value: Expr, node: Node) -> None:
        self._assigned.append(_Assigned(self.scope, name, value, node))

    def rebind(self, name: str, value: Expr, node: Node, *, surely: bool = True) -> None:
        """Assign to a name that is declared elsewhere. Unless it `surely` happens, the old value may stay."""
        scope, is_local = self.declaring_scope(name)
        bindings = self.scan.scopes[scope].bindings.get(name)
        if not is_local or not bindings or (scope == MODULE and isinstance(bindings[0].expr, Defined)):
            return self.assign_later(name, value, node)
        before, self.until = self.until, self.until if surely else self.end(node) + 1
        self.bind(name, value, node, scope=scope)
        self.until = before

    def visit(self, node: Node | None) -> Expr:
        if node is None:
            return None
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unreadable(Cause.TOO_DEEP.detailed(f"over {MAX_DEPTH:,} levels"))
        handler = self.handlers.get(node.type)
        value = handler(self, node) if handler else self.not_followed(node)
        self.depth -= 1
        return value

    def not_followed(self, node: Node) -> Expr:
        for child in node.named_children:
            self.escape(self.visit(child), child, Way.SYNTAX)
        return None

    def escape(self, value: Expr, at: Node, way: Way, *, exposed: bool = False) -> None:
        if self.follows_values and not isinstance(value, Nothing | String | None) and self.note is not Note.TYPE:
            self.scan.effects.append(Escape(self.start(at), value, way, exposed))

    def children(self, node: Node) -> Expr:
        """For syntax that does nothing with its operands' values."""
        for child in node.named_children:
            self.visit(child)
        return None

    def field(self, node: Node, name: str) -> Expr:
        return self.visit(node.child_by_field_name(name))

    def inner(self, node: Node) -> Expr:
        """The value of the last child, for brackets and other wrappers."""
        value = None
        for child in parts(node):
            value = self.visit(child)
        return value

    def nothing(self, node: Node) -> Expr:
        return None

    def plain(self, node: Node) -> Expr:
        """For syntax that gives a number or a truth value, and keeps none of its operands."""
        self.children(node)
        return NOTHING

    def noted(self, node: Node | None, note: Note) -> Expr:
        before, self.note = self.note, note
        value = self.visit(node)
        self.note = before
        return value

    def text(self, node: Node | None) -> str:
        return "" if node is None else intern(self.source[node.start_byte : node.end_byte].decode("utf-8", "replace"))

    def type_text(self, node: Node | None) -> str:
        """The same however it is laid out. A long one is known by its hash."""
        text = re.sub(r"\s+|[,;](?=\s*[)\]}>])", "", self.text(node)).lstrip(":") if node else ""
        return intern(text) if len(text) <= _TYPE_CHARS else digest(text.encode())

    def start(self, node: Node) -> int:
        row, column = node.start_point
        return row << SHIFT | (utf16_column(self.wide_lines[row], column) if row in self.wide_lines else column)

    def end(self, node: Node) -> int:
        row, column = node.end_point
        return row << SHIFT | (utf16_column(self.wide_lines[row], column) if row in self.wide_lines else column)

    # Scopes

    def new_scope(self, parent: int, *, inline: bool = False, of_class: bool = False) -> int:
        self.scan.scopes.append(Scope(parent, inline, of_class, self.ordered_scopes))
        return len(self.scan.scopes) - 1

    def members_of(self, definition: Def) -> int:
        if definition.members == NOWHERE:
            definition.members = self.new_scope(NOWHERE, of_class=True)
        return definition.members

    def bind(self, name: str, expr: Expr, node: Node, *, scope: int | None = None, weak: bool = False) -> None:
        """Bind from the end of `node` on. A weak binding holds everywhere and replaces no other."""
        index = self.scope if scope is None else scope
        target = self.scan.scopes[index]
        binding = Binding(0, 0, (), expr) if weak else Binding(self.end(node), self.until, self.loops, expr)
        target.bindings.setdefault(name, []).append(binding)
        if self.function is None or target.parent == NOWHERE or target.of_class:
            self.exposed.append((node.start_byte, "." * target.of_class + name))

    def declaring_scope(self, name: str) -> tuple[int, bool]:
        """The scope that has declared a name so far, and whether it belongs to the function being visited."""
        index, local = self.scope, True
        while index != MODULE and name not in self.scan.scopes[index].bindings:
            local = local and self.scan.scopes[index].inline
            index = self.scan.scopes[index].parent
        return index, local

    @contextmanager
    def region(self, node: Node, *, loop: bool = False, scoped: bool = False) -> Iterator[None]:
        """Code that may not run, or may run again."""
        before = self.until, self.loops, self.scope
        self.until = self.end(node) + 1
        if loop:
            self.loops += (self.start(node),)
        if scoped:
            self.scope = self.new_scope(self.scope, inline=True)
        yield
        self.until, self.loops, self.scope = before

    @contextmanager
    def owned_by(self, definition: Def) -> Iterator[None]:
        before = self.owner
        if definition.qualname:
            self.owner = definition.index
        yield
        self.owner = before

    @contextmanager
    def body_of(self, function: Def) -> Iterator[None]:
        before = self.scope, self.function, self.until, self.loops, self.note
        self.scope, self.function, self.until, self.loops, self.note = (
            self.new_scope(self.scope),
            function,
            END,
            (),
            Note.NONE,
        )
        with self.owned_by(function):
            yield
        self.scope, self.function, self.until, self.loops, self.note = before

    # Definitions

    def define(
        self,
        kind: NodeKind,
        name: str,
        node: Node,
        name_node: Node | None,
        body: Node | None,
        *,
        prefix: str | None = None,
    ) -> Def:
        """Add a definition; with no name it is anonymous. `prefix` replaces the names of the definitions around it."""
        defs = self.scan.defs
        header_byte = node.end_byte if body is None else body.start_byte
        definition = Def(
            index=len(defs),
            kind=kind,
            name=name,
            parent=self.owner,
            start=self.start(node),
            end=self.end(node),
            name_at=[] if name_node is None else [self.start(name_node)],
            start_byte=node.start_byte,
            header_byte=header_byte,
            end_byte=node.end_byte,
        )
        if name:
            if prefix is None:
                prefix = defs[self.owner].qualname if self.owner != NOWHERE else ""
            definition.qualname = f"{prefix}.{name}" if prefix else name
            definition.signature = squeezed(self.source, node.start_byte, header_byte)
        defs.append(definition)
        return definition

    def define_field(self, holder: Def, name: str, node: Node, at: Node) -> Def | None:
        """A field is one symbol, at the first place that declares or assigns it. It owns no code."""
        scope = self.scan.scopes[self.members_of(holder)]
        if name in scope.fields:
            self.scan.defs[scope.fields[name]].name_at.append(self.start(at))
            return None
        field = self.define(NodeKind.FIELD, name, node, at, None, prefix=holder.qualname)
        field.qualname *= bool(holder.qualname)
        field.parent, field.holder = holder.index if holder.qualname else field.parent, holder.index
        field.signature = field.signature[:_FIELD_SIGNATURE_CHARS]
        field.public = holder.public and name[:1] not in "_#"
        scope.fields[name] = field.index
        return field

    def widen(self, definition: Def, first: Node) -> None:
        """Start a definition earlier, at its first decorator."""
        definition.start, definition.start_byte = self.start(first), first.start_byte

    def head_ends(self, definition: Def, last: Node) -> None:
        """End a definition's header after `last`, where a body has no node that starts there."""
        definition.header_byte = last.end_byte
        definition.signature = squeezed(self.source, definition.start_byte, last.end_byte)

    def define_test(self, word: str, title: str, role: Role, node: Node, body: Node | None) -> Def:
        """A test, suite or hook that is written as a call with a function in it."""
        test = self.define(NodeKind.FUNCTION, f"{word}({' '.join(title.split())[:200]})", node, None, body)
        test.test, test.role, test.implicit = role != Role.HOOK, role, reasons.RUNNER
        test.mark(Trait.CALLBACK)
        return test

    def merge_overload(self, first: Def, later: Def) -> None:
        """Make `later`, the definition just added, the one symbol for itself and the signatures before it."""
        later.start, later.start_byte = first.start, first.start_byte
        later.name_at += first.name_at
        later.doc = later.doc or first.doc
        first.qualname, first.name_at = "", []
        first.mark(Trait.MERGED)
        first.note("into", later.index)

    def comment_before(self, node: Node) -> str:
        lines: list[str] = []
        row, previous = node.start_point[0], node.prev_named_sibling
        while previous is not None and previous.type == "comment" and previous.end_point[0] >= row - 1:
            before = previous.prev_named_sibling
            if before is not None and before.end_point[0] == previous.start_point[0]:
                break  # it trails the code before it
            text = self.source[previous.start_byte : previous.end_byte].decode("utf-8", "replace").removesuffix("*/")
            lines[:0] = [line.strip().lstrip("/*#-").strip() for line in text.splitlines()]
            row, previous = previous.start_point[0], before
        return "\n".join(lines).strip()

    # Sites

    def name(self, node: Node) -> Name:
        return Name(self.scope, self.text(node), self.start(node))

    def attribute(self, base: Expr, name: Node) -> Attr:
        return Attr(base, self.text(name), self.start(name))

    def use(self, expr: Named, kind: SiteKind = USE) -> Expr:
        self.scan.uses.append(Site(kind, expr.name, expr.position, self.owner, expr, self.note))
        return expr

    def store(self, target: Attr, value: Expr) -> None:
        self.scan.uses.append(Site(STORE, target.name, target.position, self.owner, target, Note.NONE, (value,)))

    def call(
        self,
        callee: Expr,
        at: Node,
        args: tuple[Expr, ...] = (),
        keywords: tuple[tuple[str, Expr], ...] = (),
        note: Note = Note.NONE,
    ) -> Result:
        """A written call. `at` gives the position of one whose callee has no name."""
        name, position = (callee.name, callee.position) if isinstance(callee, Named) else ("", self.start(at))
        self.scan.calls.append(Site(CALL, name, position, self.owner, callee, note, args, keywords))
        return Result(len(self.scan.calls) - 1)

    def implicit(self, receiver: Expr, method: str, at: Node, note: Note, args: tuple[Expr, ...] = ()) -> Result:
        self.scan.calls.append(Site(IMPLICIT, method, self.start(at), self.owner, receiver, note, args))
        return Result(len(self.scan.calls) - 1)

    def quote(self, text: str, at: Node) -> None:
        """Note a string that is a template, or that may name one."""
        is_name = len(text) < 200 and _FILE_NAME.fullmatch(text) is not None
        if is_name or ("{{" in text and "}}" in text) or ("{%" in text and "%}" in text):
            self.scan.quotes.append(Quote(text, self.start(at), self.owner, is_name))

    def composed(self, pattern: str, pieces: Iterable[str | Expr], at: Node) -> Composed:
        """`pattern` is what the syntax shows of the string, with `*` for the rest."""
        self.quote(pattern, at)
        return Composed(string(pattern).text, tuple(pieces))

    def evaluated(self, at: Node, code: str | None) -> None:
        """A string is run as code, which can use the local variables: those that it spells, where it is known."""
        self.scan.uses.append(Site(CODE, "", self.start(at), self.owner, None))
        index = self.scope
        while index != MODULE:
            for name in self.scan.scopes[index].bindings:
                if code is None or name in code:
                    self.escape(Name(self.scope, name, self.start(at)), at, Way.EVALUATED)
            index = self.scan.scopes[index].parent

    def consumed(self, value: Expr) -> None:
        """Note that a call's result is iterated over or awaited on the spot, so that its callee's body runs here."""
        if isinstance(value, Result):
            self.scan.calls[value.site].consumed = True

    def imported(self, module: str, member: str, local: str, node: Node) -> Imported:
        self.scan.imports.append(Import(module, member, local, self.start(node), self.end(node)))
        return Imported(module, member)

    def probe(self, method: Def, before: str, after: str = "") -> None:
        """Add a line after the file's end that names `method` on a base, for the server to say where that is."""
        position = pack(self._tail_row, width(before))
        self._tail_row += 1
        self.scan.tail += f"\n{before}{method.name}{after}"
        self.scan.uses.append(Site(PROBE, method.name, position, method.index, None, Note.TAIL))


def squeezed(source: bytes, start: int, end: int) -> str:
    """A definition's header, as one line."""
    text = source[start : min(end, start + 4 * _SIGNATURE_CHARS)].decode("utf-8", "replace")
    text = " ".join(text.split()).replace("( ", "(").replace(", )", ")").replace(" )", ")").rstrip(" :;=")
    return text if len(text) <= _SIGNATURE_CHARS else text[: _SIGNATURE_CHARS - 1] + "…"


def parts(node: Node | None) -> list[Node]:
    return [] if node is None else [child for child in node.named_children if not child.is_extra or child.is_error]
