"""The Python syntax that does nothing at run time."""

from __future__ import annotations

from tree_sitter import Node

from ...scan.syntax import Erasable

_HINTED = ("typed_parameter", "typed_default_parameter", "assignment")


def erasable(node: Node) -> Erasable:
    match node.type:
        case "type" | "->" | "type_parameter" | "future_import_statement":
            return Erasable.HINT
        case ":" if node.parent and node.parent.type in _HINTED:
            return Erasable.HINT
        case "if_statement" if node.child_count == 4 and (node.children[1].text or b"").endswith(b"TYPE_CHECKING"):
            return Erasable.HINT
        case "expression_statement" if node.child_count == 1 and (inner := node.children[0]):
            if inner.type == "string" and not any(part.type == "interpolation" for part in inner.children):
                return Erasable.PROSE
            is_declaration = inner.type == "assignment" and inner.child_by_field_name("right") is None
            return Erasable.HINT if is_declaration else Erasable.NO
        case "import_statement" | "import_from_statement":
            return Erasable.IMPORT
    return Erasable.NO
