"""The part of a scanner that is the same for every language: the walk, scopes, definitions and sites."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from sys import intern
from typing import Any, ClassVar, NamedTuple

from tree_sitter import Node

from lsp_indexer_graph import reasons
from lsp_indexer_graph.causes import Cause
from lsp_indexer_servers.positions import SHIFT, pack, utf16_column, width

from .facts import (
    ATTR,
    CALL,
    END,
    IMPLICIT,
    IMPORT,
    LITERAL,
    MODULE,
    NAME,
    NOWHERE,
    PROBE,
    RESULT,
    USE,
    Binding,
    Def,
    Expr,
    Import,
    Scan,
    Scope,
    Site,
)
from .text import MAX_DEPTH, Unreadable

_SIGNATURE_CHARS = 500


class Inert(NamedTuple):
    """A statement in a function that cannot change an inferred type, unless one of `names` is used by one that can."""

    start: int  # bytes
    end: int
    names: tuple[bytes, ...] = ()
    effect: str = ""


class Walker:
    """A subclass has a method `on_<node type>` for each kind of node that it cares about, returning its value."""

    handlers: ClassVar[dict[str, Callable[[Any, Node], Expr]]]
    ordered_scopes = False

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
        self.loop = END
        self.note = ""  # how the names being visited are used
        self.depth = 0
        self.exposed: list[tuple[int, str]] = []  # names that code elsewhere can see, by the byte that binds them
        self.inert: list[Inert] = []
        self._tail_row = scan.text.count(b"\n") + 1

    def run(self, root: Node) -> None:
        self.visit(root)

    def visit(self, node: Node | None) -> Expr:
        if node is None:
            return None
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unreadable(Cause.TOO_DEEP.detailed(f"over {MAX_DEPTH:,} levels"))
        handler = self.handlers.get(node.type)
        value = handler(self, node) if handler else self.children(node)
        self.depth -= 1
        return value

    def children(self, node: Node) -> Expr:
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

    def noted(self, node: Node | None, note: str) -> Expr:
        before, self.note = self.note, note
        value = self.visit(node)
        self.note = before
        return value

    def text(self, node: Node | None) -> str:
        return "" if node is None else intern(self.source[node.start_byte : node.end_byte].decode("utf-8", "replace"))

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
        binding = Binding(0, 0, END, expr) if weak else Binding(self.end(node), self.until, self.loop, expr)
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
        before = self.until, self.loop, self.scope
        self.until = self.end(node) + 1
        if loop:
            self.loop = min(self.loop, self.start(node))
        if scoped:
            self.scope = self.new_scope(self.scope, inline=True)
        yield
        self.until, self.loop, self.scope = before

    @contextmanager
    def owned_by(self, definition: Def) -> Iterator[None]:
        before = self.owner
        if definition.qualname:
            self.owner = definition.index
        yield
        self.owner = before

    @contextmanager
    def body_of(self, function: Def) -> Iterator[None]:
        before = self.scope, self.function, self.until, self.loop, self.note
        self.scope, self.function, self.until, self.loop, self.note = self.new_scope(self.scope), function, END, END, ""
        with self.owned_by(function):
            yield
        self.scope, self.function, self.until, self.loop, self.note = before

    # Definitions

    def define(
        self, kind: str, name: str, node: Node, name_node: Node | None, body: Node | None, *, prefix: str | None = None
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

    def widen(self, definition: Def, first: Node) -> None:
        """Start a definition earlier, at its first decorator."""
        definition.start, definition.start_byte = self.start(first), first.start_byte

    def head_ends(self, definition: Def, last: Node) -> None:
        """End a definition's header after `last`, where a body has no node that starts there."""
        definition.header_byte = last.end_byte
        definition.signature = squeezed(self.source, definition.start_byte, last.end_byte)

    def define_test(self, word: str, title: str, role: str, node: Node, body: Node | None) -> Def:
        """A test, suite or hook that is written as a call with a function in it."""
        test = self.define("function", f"{word}({' '.join(title.split())[:200]})", node, None, body)
        test.test, test.role, test.implicit = role != "hook", role, reasons.RUNNER
        test.flag("callback")
        return test

    def merge_overload(self, first: Def, later: Def) -> None:
        """Make `later`, the definition just added, the one symbol for itself and the signatures before it."""
        later.start, later.start_byte = first.start, first.start_byte
        later.name_at += first.name_at
        later.doc = later.doc or first.doc
        first.qualname, first.name_at = "", []
        first.flag("merged")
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

    def name(self, node: Node) -> tuple[Any, ...]:
        return NAME, self.scope, self.text(node), self.start(node)

    def attribute(self, base: Expr, name: Node) -> tuple[Any, ...]:
        return ATTR, base, self.text(name), self.start(name)

    def use(self, expr: tuple[Any, ...], kind: int = USE) -> Expr:
        self.scan.uses.append(Site(kind, expr[2], expr[3], self.owner, expr, self.note))
        return expr

    def call(
        self,
        callee: Expr,
        at: Node,
        args: tuple[Expr, ...] = (),
        keywords: tuple[tuple[str, Expr], ...] = (),
        note: str = "",
    ) -> Expr:
        """A written call. `at` gives the position of one whose callee has no name."""
        name, position = callee[2:] if callee and callee[0] in (NAME, ATTR) else ("", self.start(at))
        self.scan.calls.append(Site(CALL, name, position, self.owner, callee, note, args, keywords))
        return RESULT, len(self.scan.calls) - 1

    def implicit(self, receiver: Expr, method: str, at: Node, note: str, args: tuple[Expr, ...] = ()) -> Expr:
        if receiver is None or receiver[0] == LITERAL:
            return None
        self.scan.calls.append(Site(IMPLICIT, method, self.start(at), self.owner, receiver, note, args))
        return RESULT, len(self.scan.calls) - 1

    def consumed(self, value: Expr) -> None:
        """Note that a call's result is iterated over on the spot, so that a generator's body runs here."""
        if value and value[0] == RESULT and not self.scan.calls[value[1]].note:
            self.scan.calls[value[1]] = self.scan.calls[value[1]]._replace(note="consumed")

    def imported(self, module: str, member: str, local: str, node: Node) -> Expr:
        self.scan.imports.append(Import(module, member, local, self.start(node), self.end(node)))
        return IMPORT, module, member

    def probe(self, method: Def, before: str, after: str = "") -> None:
        """Add a line after the file's end that names `method` on a base, for the server to say where that is."""
        position = pack(self._tail_row, width(before))
        self._tail_row += 1
        self.scan.tail += f"\n{before}{method.name}{after}"
        self.scan.uses.append(Site(PROBE, method.name, position, method.index, None, "tail"))


def squeezed(source: bytes, start: int, end: int) -> str:
    """A definition's header, as one line."""
    text = source[start : min(end, start + 4 * _SIGNATURE_CHARS)].decode("utf-8", "replace")
    text = " ".join(text.split()).replace("( ", "(").replace(", )", ")").replace(" )", ")").rstrip(" :;=")
    return text if len(text) <= _SIGNATURE_CHARS else text[: _SIGNATURE_CHARS - 1] + "…"


def parts(node: Node | None) -> list[Node]:
    return [] if node is None else [child for child in node.named_children if not child.is_extra or child.is_error]
