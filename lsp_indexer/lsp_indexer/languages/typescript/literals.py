"""The literal values in a configuration file, which is read and never run."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import tree_sitter
import tree_sitter_typescript
from tree_sitter import Node

from ...project.discovery import Tree

Value = str | Sequence["Value"] | Mapping[str, "Value"]
_MAX_DEPTH = 40


def read(tree: Tree, path: str) -> Value:
    """Of a script, the values of all its statements: what it exports is too often computed from them."""
    if path.endswith((".json", ".jsonc")):
        return tree.manifest_json(path)
    if path.endswith((".yml", ".yaml")):
        import yaml

        with suppress(yaml.YAMLError, RecursionError):
            return yaml.load(tree.manifest_text(path), yaml.BaseLoader) or {}
        return {}
    grammar = tree_sitter.Language(tree_sitter_typescript.language_typescript())
    return _Script().value(tree_sitter.Parser(grammar).parse(tree.text(path).encode()).root_node, 0)


class _Script:
    def __init__(self) -> None:
        self._constants: dict[str, Value] = {}

    def value(self, node: Node | None, depth: int) -> Value:
        if node is None or depth > _MAX_DEPTH or node.type in ("import_statement", "comment"):
            return []
        text, field = (node.text or b"").decode(), node.child_by_field_name
        if node.type in ("string", "template_string"):
            return text[1:-1].replace("${__dirname}", ".").replace("\\\\", "\\")
        if node.type == "regex":
            return text[1 : text.rindex("/")]
        if node.type in ("identifier", "shorthand_property_identifier"):
            found = self._constants.get(text, [])
            return found if node.type == "identifier" else {text: found}
        if node.type == "pair":
            key = self.value(name, depth + 1) if (name := field("key")) and name.type == "string" else None
            return {key if isinstance(key, str) else _text(name): self.value(field("value"), depth + 1)}
        parts = [self.value(child, depth + 1) for child in node.named_children]
        if node.type == "variable_declarator":
            # Only strings are carried along. The tables are found where they stand.
            self._constants[_text(field("name"))] = list(strings(parts[-1], in_tables=False))[:200]
        if node.type == "object":
            tables = {key: value for part in parts if isinstance(part, dict) for key, value in part.items()}
            return tables | {"...": [part for part in parts if not isinstance(part, dict)]}
        if node.type == "call_expression" and _text(field("function")).endswith(("resolve", "join")):
            return posixpath.join(".", *strings(parts[-1]))
        return parts


def _text(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def strings(value: object, *, in_tables: bool = True, but: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        yield from (text for item in value for text in strings(item, in_tables=in_tables, but=but))
    elif isinstance(value, dict) and in_tables:
        yield from (text for key, item in value.items() if key not in but for text in strings(item, but=but))


def under(value: object, key: str, but: tuple[str, ...] = ()) -> Iterator[object]:
    """What a key has, at any depth."""
    for name, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from [item] if name == key else () if name in but else under(item, key, but)


def tables(value: object) -> Iterator[dict[str, object]]:
    if isinstance(value, dict):
        yield value
    elif isinstance(value, list):
        yield from (table for item in value for table in tables(item))
