"""TypeScript and JavaScript strings, and the names, code and paths that they may spell."""

from __future__ import annotations

import re

from tree_sitter import Node

from ...scan.facts import (
    PathString,
    Scan,
)
from ...scan.terms import (
    PLAIN_STRING,
    Attr,
    Composed,
    Expr,
    Imported,
    Name,
    exact,
    string,
)
from ...scan.walker import parts
from .types import Types

_CODE = re.compile(r"(?<=\.)[A-Za-z_$][\w$]*|[A-Za-z_$][\w$]*(?=\()")
_PATTERN_DEPTH = 8
_PATH = re.compile(r"\.\.?/[\w./*@{},-]+|[\w*][\w./*@-]*/[\w.*-]+(\.[cm]?[jt]sx?|\{[\w.,]*\})")
_LOAD = re.compile(rb"""(?:require\(|import\(|from )\\?["'](\.\.?/[\w./-]+)""")
_OWN_FOLDER = ("__dirname", "import.meta.dirname")
_HERE = "\0"


class Strings(Types):
    def __init__(self, scan: Scan) -> None:
        super().__init__(scan)
        self.quoted_code: set[str] = set()
        self.strings: set[str] = set()

    def on_string(self, node: Node) -> Expr:
        if node.end_byte - node.start_byte > 200:
            return PLAIN_STRING
        text = self.text(node)[1:-1]
        self.strings.update([text] * text.isidentifier())
        self.quoted_code.update(_CODE.findall(text) if "(" in text else ())
        if "/" in text and _PATH.fullmatch(text):
            self.scan.paths.append(PathString(text, self.start(node)))
        self._note_loads(node)
        return exact(text)

    def on_template_string(self, node: Node) -> Expr:
        is_short = node.end_byte - node.start_byte < 1000
        self._note_loads(node)
        pieces = [self.visit(p) if p.type == "template_substitution" else self.text(p) for p in parts(node)]
        return self.computed(node, tuple(pieces) if is_short else (None,))

    def computed(self, node: Node, pieces: tuple[str | Expr, ...]) -> Composed:
        self._note_path(node, [node])
        return Composed(string(self._pattern(node)).text, pieces)

    def constant(self, node: Node | None) -> str | None:
        if node is None or node.type not in ("string", "template_string"):
            return None
        plain = all(child.type != "template_substitution" for child in node.named_children)
        return self.text(node)[1:-1] if plain else None

    def _pattern(self, node: Node | None, depth: int = 0, here: str = "*") -> str:
        """What is known of a computed string, with `here` for the file's own folder and `*` for the rest."""
        if node is None or depth > _PATTERN_DEPTH or node.end_byte - node.start_byte > 300:
            return "*"
        if node.type in ("string", "template_string"):
            holes = {part.id: self.text(part)[2:-1] for part in parts(node) if part.type == "template_substitution"}
            texts = {key: here if text in _OWN_FOLDER else "*" for key, text in holes.items()}
            return "".join(texts.get(part.id) or self.text(part) for part in parts(node))
        if node.type == "binary_expression" and self.text(node.child_by_field_name("operator")) == "+":
            return "".join(self._pattern(node.child_by_field_name(side), depth + 1, here) for side in ("left", "right"))
        return here if self.text(node) in _OWN_FOLDER else "*"

    def _note_loads(self, string: Node) -> None:
        """A test may hand the string to another process as its code."""
        for found in _LOAD.finditer(self.source, string.start_byte, string.end_byte) if self.scan.test else ():
            self.scan.paths.append(PathString(found[1].decode(), self.start(string), is_sure=True))

    def _note_path(self, at: Node, pieces: list[Node], base: str = "") -> None:
        """A computed string. With a `base` it is known to be a path, whose pieces are joined by slashes."""
        text = "/".join(filter(None, (base, *(self._pattern(piece, here=_HERE) for piece in pieces))))
        _, is_anchored, rest = text.rpartition(_HERE)
        if (is_anchored or base or _PATH.fullmatch(text)) and rest.strip("./" if is_anchored else "./*"):
            text = "." + rest if is_anchored else re.sub(r"^\*[*/.]*/", "*/", text)
            self.scan.paths.append(PathString(text, self.start(at), bool(is_anchored), bool(is_anchored)))

    def note_paths(self, call: Node, callee: Expr, arguments: list[Node]) -> None:
        """That a call makes, or is given."""
        match callee:
            case Attr(Name(name="require") | Imported("import.meta"), "resolve"):
                self._note_path(call, arguments[:1], _HERE)
            case Name(name="URL") if arguments[1:] and self.text(arguments[1]) == "import.meta.url":
                self._note_path(call, arguments[:1], _HERE)
            case Attr(Name(name="path"), name):
                self._note_path(call, arguments if name in ("join", "resolve") else [], "*")
            case Name(name="join" | "resolve") if arguments[1:]:
                self._note_path(call, arguments, "*")
            case _ if len(arguments) == 1 and arguments[0].end_byte - arguments[0].start_byte < 20:
                if self.text(arguments[0]) in (*_OWN_FOLDER, "module"):
                    self.scan.paths.append(PathString("./*", self.start(call), is_anchored=True))
