"""TypeScript's types, as far as they tell which members a value has."""

from __future__ import annotations

from tree_sitter import Node

from ...scan.facts import (
    USE,
    Note,
    Site,
)
from ...scan.terms import (
    ANY_STRING,
    NOTHING,
    ClassOf,
    Expr,
    Index,
    Items,
    Signature,
    This,
    either,
)
from ...scan.walker import Walker, parts

_PRIMITIVES: dict[str, Expr] = {
    "string": ANY_STRING,
    **dict.fromkeys(("number", "boolean", "void", "undefined"), NOTHING),
}


class Types(Walker):
    def type_of(self, node: Node, field: str) -> Expr:
        return self.noted(node.child_by_field_name(field), Note.TYPE)

    on_parenthesized_type = on_readonly_type = on_optional_type = on_rest_type = Walker.inner

    def on_type_annotation(self, node: Node) -> Expr:
        before, self.note = self.note, Note.TYPE
        value = self.inner(node)
        self.note = before
        return value

    def on_type_arguments(self, node: Node) -> Expr:
        return Items(tuple(self.noted(child, Note.TYPE) for child in parts(node)))

    def on_type_parameter(self, node: Node) -> Expr:
        self.bind(self.text(node.child_by_field_name("name")), None, node, weak=True)
        self.type_of(node, "constraint")
        self.type_of(node, "value")

    def on_type_identifier(self, node: Node) -> Expr:
        name = self.name(node)
        self.scan.uses.append(Site(USE, name.name, name.position, self.owner, name, Note.TYPE))
        return name

    def on_nested_type_identifier(self, node: Node) -> Expr:
        base, name = parts(node)[0], parts(node)[-1]
        return self.use(self.attribute(self.visit(base), name))

    on_nested_identifier = on_nested_type_identifier

    def on_generic_type(self, node: Node) -> Expr:
        base, arguments = self.field(node, "name"), self.field(node, "type_arguments")
        return Index(base, arguments.items if isinstance(arguments, Items) else ())

    def on_union_type(self, node: Node) -> Expr:
        return either([self.visit(child) for child in parts(node)])

    on_intersection_type = on_union_type

    def on_array_type(self, node: Node) -> Expr:
        return Items((self.inner(node),))

    def on_tuple_type(self, node: Node) -> Expr:
        is_fixed = all(child.type != "rest_type" for child in parts(node))
        items = tuple(self.visit(child) for child in parts(node))
        return Items(items, True) if is_fixed else None

    def on_predefined_type(self, node: Node) -> Expr:
        return _PRIMITIVES.get(self.text(node))

    def on_literal_type(self, node: Node) -> Expr:
        return self.inner(node) or NOTHING

    def on_this_type(self, node: Node) -> Expr:
        return This(self.enclosing_class.index) if self.enclosing_class else None

    def on_type_query(self, node: Node) -> Expr:
        return ClassOf(self.inner(node))

    def on_function_type(self, node: Node) -> Expr:
        params: list[Expr] = []
        with self.region(node, scoped=True):
            for child in parts(node):
                if child.type != "formal_parameters":
                    self.noted(child, Note.TYPE)
                for parameter in parts(child) if child.type == "formal_parameters" else ():
                    declared, name = (
                        self.type_of(parameter, "type"),
                        self.text(parameter.child_by_field_name("pattern")),
                    )
                    params += [] if name == "this" else [None if name.startswith("...") else declared]
        return Signature(tuple(params))

    on_constructor_type = on_call_signature = on_construct_signature = on_function_type

    def on_type_predicate(self, node: Node) -> Expr:
        self.type_of(node, "type")
        return NOTHING

    def on_index_signature(self, node: Node) -> Expr:
        for child in parts(node):
            if child.type != "identifier":
                self.noted(child, Note.TYPE)
