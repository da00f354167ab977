"""Python's strings, and the names, types and code that they may spell."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from itertools import zip_longest

from tree_sitter import Node

from ...scan.facts import (
    USE,
    Note,
    Scan,
    Site,
    Way,
)
from ...scan.terms import (
    NOTHING,
    PLAIN_STRING,
    Attr,
    Composed,
    Expr,
    Imported,
    Index,
    Name,
    either,
    exact,
)
from ...scan.walker import Walker, parts

_FROM = re.compile(r"\bfrom ([A-Za-z_][\w.]*) import (\([\w\s,]*|[\w ,]*)")
_DOTTED = re.compile(r"([A-Za-z_]\w*(?:\.\w+)*)[.:]([A-Za-z_]\w*)")
_HOLE = re.compile(r"%\(?\w*\)?[sdr]|\{[^}]*\}")
_CODE = re.compile(rb"(?<=\.)[A-Za-z_]\w*|\b[A-Za-z_]\w*(?=\()")
_PATTERN_DEPTH = 8
_DOTTED_IN_CODE = re.compile(rf"(?<![\w.]){_DOTTED.pattern}")


def filled(template: Expr, args: tuple[Expr, ...], named: dict[str, Expr]) -> list[str | Expr]:
    """The pieces of what `%` or `format` makes."""
    written = template.pieces if isinstance(template, Composed) else (getattr(template, "text", None),)
    if len(written) != 1 or not isinstance(text := written[0], str) or not text:
        return [None]
    pieces: list[str | Expr] = []
    for number, (before, hole) in enumerate(zip_longest(_HOLE.split(text), _HOLE.findall(text))):
        key = re.sub(r"[!:].*|\W", "", hole) if hole and hole[0] == "{" else "" if hole and "(" not in hole else "?"
        index = int(key) if key.isdecimal() else len(args) if key else number
        pieces += [before, args[index] if index < len(args) else named.get(key)] if hole else [before]
    return pieces


class Strings(Walker):
    def __init__(self, scan: Scan) -> None:
        super().__init__(scan)
        self.statement: Node | None = None  # the expression that is the statement being visited, such as a docstring
        self.strings: list[str] = []
        self.quoted_code: set[bytes] = set()

    def constant(self, node: Node | None) -> str | None:
        """The text of a plain string."""
        if node is None or node.type != "string" or any(c.type == "interpolation" for c in node.named_children):
            return None
        return self.source[node.children[0].end_byte : node.children[-1].start_byte].decode("utf-8", "replace")

    def pattern(self, node: Node | None, depth: int = 0) -> str:
        """What is known of a computed string, with `*` for the rest."""
        if node is None or depth > _PATTERN_DEPTH or node.end_byte - node.start_byte > 300:
            return "*"
        if node.type == "string":
            return "".join("*" if c.type == "interpolation" else self.text(c) for c in node.named_children[1:-1])
        if node.type == "binary_operator":
            operator, left = self.text(node.child_by_field_name("operator")), node.child_by_field_name("left")
            if operator == "+":
                return self.pattern(left, depth + 1) + self.pattern(node.child_by_field_name("right"), depth + 1)
            return _HOLE.sub("*", self.pattern(left, depth + 1)) if operator == "%" else "*"
        function = node.child_by_field_name("function") if node.type == "call" else None
        if function is not None and self.text(function.child_by_field_name("attribute")) == "format":
            return _HOLE.sub("*", self.pattern(function.child_by_field_name("object"), depth + 1))
        return "*"

    def on_string(self, node: Node) -> Expr:
        inner = node.named_children[1:-1]
        holes = {child.id: self.visit(child) for child in inner if child.type == "interpolation"}
        if node == self.statement:
            return PLAIN_STRING
        if node.end_byte - node.start_byte > 4:
            self.quoted_code.update(_CODE.findall(self.source, node.start_byte + 1, node.end_byte))
        if holes and "t" in self.text(node.children[0]).lower():  # a t-string keeps its values, for its reader to use
            for hole in (child for child in inner if child.id in holes):
                self.escape(holes[hole.id], hole, Way.TEMPLATE, exposed=True)
            return None
        if holes:
            pieces = (holes[child.id] if child.id in holes else self.text(child) for child in inner)
            return self.composed(self.pattern(node), pieces, node)
        text = self.source[inner[0].start_byte : inner[-1].end_byte].decode("utf-8", "replace") if inner else ""
        self.quote(text, node)
        if self.scan.test and "import " in text:
            self._note_imports(text, node)
        if not text or len(text) > 200:
            return exact(text)
        if self.note is Note.TYPE:
            try:
                return self._quoted_type(ast.parse(text.strip(), mode="eval").body, self.start(node))
            except (SyntaxError, ValueError):
                return None
        if dotted := _DOTTED.fullmatch(text):
            site = Site(USE, dotted[2], self.start(node), self.owner, Imported(dotted[1], dotted[2]), Note.STRING)
            self.scan.uses.append(site)
        elif text.isidentifier():
            self.strings.append(text)
        return exact(text)

    def _note_imports(self, code: str, at: Node) -> None:
        """A test may hand the string to another process as its code."""
        taken = [
            (module, name) for module, names in _FROM.findall(code) for name in re.findall(r"(\w+)(?: as \w+)?", names)
        ]
        tops = set(re.findall(r"\bimport (\w+)", code))
        taken += [pair for pair in _DOTTED_IN_CODE.findall(code) if pair[0].partition(".")[0] in tops]
        for module, name in dict.fromkeys(taken):
            self.scan.uses.append(Site(USE, name, self.start(at), self.owner, Imported(module, name), Note.STRING))

    def composed(self, pattern: str, pieces: Iterable[str | Expr], at: Node) -> Composed:
        """`f"app.tasks.{name}"` can name anything in that module."""
        if pattern[-2:] in (".*", ":*") and (dotted := _DOTTED.fullmatch(pattern[:-2])):
            module = Imported(dotted[1], dotted[2])
            self.scan.uses.append(Site(USE, dotted[2], self.start(at), self.owner, module, Note.STRING))
        return super().composed(pattern, pieces, at)

    def _quoted_type(self, node: ast.expr, position: int) -> Expr:
        match node:
            case ast.Name(name):
                return self.use(Name(self.scope, name, position))
            case ast.Attribute(base, name):
                return self.use(Attr(self._quoted_type(base, position), name, position))
            case ast.BinOp(left, _, right):
                return either([self._quoted_type(left, position), self._quoted_type(right, position)])
            case ast.Subscript(base, key):
                keys = key.elts if isinstance(key, ast.Tuple) else [key]
                return Index(self._quoted_type(base, position), tuple(self._quoted_type(k, position) for k in keys))
            case ast.Constant(None):
                return NOTHING
        return None

    def on_concatenated_string(self, node: Node) -> Expr:
        pieces = tuple(self.visit(child) for child in parts(node))
        return Composed("*", pieces) if self.note is not Note.TYPE else None
