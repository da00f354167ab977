"""The TypeScript syntax that does nothing at run time."""

from __future__ import annotations

from tree_sitter import Node

from ...scan.syntax import Erasable

_TYPES = frozenset(
    "type_annotation type_arguments type_parameters type_predicate_annotation asserts_annotation implements_clause "
    "interface_declaration type_alias_declaration ambient_declaration function_signature accessibility_modifier "
    "override_modifier readonly".split()
)
_ASSERTIONS = ("as_expression", "satisfies_expression", "non_null_expression")


def erasable(node: Node) -> Erasable:
    if node.type == "import_statement":
        return Erasable.IMPORT
    if node.type == "export_statement" and (inner := node.child_by_field_name("declaration")):
        return erasable(inner)
    if node.type in _TYPES:
        return Erasable.HINT
    parent = node.parent
    is_asserted = parent is not None and parent.type in _ASSERTIONS and node != parent.children[0]
    is_optional = node.type == "?" and parent is not None and parent.type != "ternary_expression"
    return Erasable.HINT if is_asserted or is_optional else Erasable.NO
