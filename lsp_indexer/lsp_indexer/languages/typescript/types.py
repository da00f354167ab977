"""TypeScript's types, as far as they tell which members a value has."""

from __future__ import annotations

from tree_sitter import Node

from ...scan.facts import APPLY, CLASS_OF, LIST, LITERAL, NULL, SELF, TUPLE, USE, Expr, Site, union
from ...scan.walker import Walker, parts

_PRIMITIVES = {"string": "String", "number": "Number", "boolean": "Boolean", "void": "", "never": "", "undefined": ""}


class Types(Walker):
    def type_of(self, node: Node, field: str) -> Expr:
        return self.noted(node.child_by_field_name(field), "type")

    on_parenthesized_type = on_readonly_type = on_optional_type = on_rest_type = Walker.inner

    def on_type_annotation(self, node: Node) -> Expr:
        before, self.note = self.note, "type"
        value = self.inner(node)
        self.note = before
        return value

    def on_type_arguments(self, node: Node) -> Expr:
        return TUPLE, tuple(self.noted(child, "type") for child in parts(node))

    def on_type_parameter(self, node: Node) -> Expr:
        self.bind(self.text(node.child_by_field_name("name")), None, node, weak=True)
        self.type_of(node, "constraint")
        return self.type_of(node, "value")

    def on_type_identifier(self, node: Node) -> Expr:
        name = self.name(node)
        self.scan.uses.append(Site(USE, name[2], name[3], self.owner, name, "type"))
        return name

    def on_nested_type_identifier(self, node: Node) -> Expr:
        base, name = parts(node)[0], parts(node)[-1]
        return self.use(self.attribute(self.visit(base), name))

    on_nested_identifier = on_nested_type_identifier

    def on_generic_type(self, node: Node) -> Expr:
        base, arguments = self.field(node, "name"), self.field(node, "type_arguments")
        return APPLY, base, arguments[1] if arguments else ()

    def on_union_type(self, node: Node) -> Expr:
        return union([self.visit(child) for child in parts(node)])

    on_intersection_type = on_union_type

    def on_array_type(self, node: Node) -> Expr:
        return LIST, (self.inner(node),)

    def on_tuple_type(self, node: Node) -> Expr:
        return TUPLE, tuple(self.visit(child) for child in parts(node))

    def on_predefined_type(self, node: Node) -> Expr:
        name = _PRIMITIVES.get(self.text(node))
        return None if name is None else (LITERAL, name)

    def on_literal_type(self, node: Node) -> Expr:
        return self.inner(node) or NULL

    def on_this_type(self, node: Node) -> Expr:
        return (SELF, self.enclosing_class.index) if self.enclosing_class else None

    def on_type_query(self, node: Node) -> Expr:
        return CLASS_OF, self.inner(node)

    def on_function_type(self, node: Node) -> Expr:
        with self.region(node, scoped=True):
            for child in parts(node):
                if child.type == "formal_parameters":
                    for parameter in parts(child):
                        self.type_of(parameter, "type")
                else:
                    self.noted(child, "type")

    on_constructor_type = on_call_signature = on_construct_signature = on_function_type

    def on_type_predicate(self, node: Node) -> Expr:
        self.type_of(node, "type")
        return LITERAL, "Boolean"

    def on_index_signature(self, node: Node) -> Expr:
        for child in parts(node):
            if child.type != "identifier":
                self.noted(child, "type")
