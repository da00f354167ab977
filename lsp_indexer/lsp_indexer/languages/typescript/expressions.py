"""TypeScript and JavaScript expressions: calls in all their forms, JSX, and computed lookups."""

from __future__ import annotations

from typing import Any

from tree_sitter import Node

from ...scan.facts import (
    APPLY,
    ATTR,
    ELEMENT,
    LIST,
    LITERAL,
    LOOKUP,
    NAME,
    NULL,
    SUPER,
    TYPED,
    Expr,
    Scan,
    Site,
    union,
)
from ...scan.walker import parts
from .types import Types

WRAPPERS = ("parenthesized_expression", "non_null_expression", "as_expression", "satisfies_expression")
FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_STRING = (LITERAL, "String")
_MAX_PARTS = 200


def unwrapped(node: Node | None) -> Node | None:
    while node is not None and node.type in WRAPPERS and parts(node):
        node = parts(node)[0]
    return node


class Expressions(Types):
    def __init__(self, scan: Scan) -> None:
        super().__init__(scan)
        self.this: Expr = None

    def test_call(self, node: Node, callee: Node, arguments: list[Node]) -> tuple[Expr, ...] | None:
        raise NotImplementedError

    on_comment = on_jsx_text = on_jsx_closing_element = on_regex = on_property_identifier = Types.nothing
    on_parenthesized_expression = on_non_null_expression = on_await_expression = Types.inner
    on_sequence_expression = on_jsx_expression = Types.inner

    def on_identifier(self, node: Node) -> Expr:
        return self.use(self.name(node))

    on_shorthand_property_identifier = on_identifier

    def on_this(self, node: Node) -> Expr:
        return self.this

    def on_super(self, node: Node) -> Expr:
        return (SUPER, self.enclosing_class.index) if self.enclosing_class else None

    def on_null(self, node: Node) -> Expr:
        return NULL

    on_undefined = on_null

    def on_string(self, node: Node) -> Expr:
        text = self.text(node)[1:-1] if node.end_byte - node.start_byte < 60 else ""
        return (*_STRING, text) if text.isidentifier() else _STRING

    def on_template_string(self, node: Node) -> Expr:
        self.children(node)
        return _STRING

    def on_number(self, node: Node) -> Expr:
        return LITERAL, "Number"

    def on_true(self, node: Node) -> Expr:
        return LITERAL, "Boolean"

    on_false = on_true

    def constant(self, node: Node | None) -> str | None:
        if node is None or node.type not in ("string", "template_string"):
            return None
        plain = all(child.type != "template_substitution" for child in node.named_children)
        return self.text(node)[1:-1] if plain else None

    def member(self, node: Node) -> tuple[Any, ...] | None:
        """`a.b` or `a["b"]`, not yet recorded as a use."""
        base = self.noted(node.child_by_field_name("object"), self.note if self.note == "type" else "qualifier")
        if (name := node.child_by_field_name("property")) is not None:
            return self.attribute(base, name)
        index = node.child_by_field_name("index")
        if index is not None and (spelt := self.constant(index)):
            return ATTR, base, spelt, self.start(index) + 1
        key = self.noted(index, "")
        if index is not None and index.type != "number":
            outer = node.parent
            while outer is not None and outer.type in WRAPPERS:
                outer = outer.parent
            called = outer is not None and outer.type in ("call_expression", "new_expression")
            written = outer is not None and outer.child_by_field_name("left") == node
            if not written:
                site = Site(
                    LOOKUP, self._pattern(index), self.start(index), self.owner, base, "called" * called, (key,)
                )
                self.scan.uses.append(site)
        return APPLY, base, (None,)

    def _pattern(self, node: Node) -> str:
        pieces = parts(node) if node.type in ("template_string", "binary_expression") else []
        if len(pieces) < 2:
            return "*"
        ends = [
            self.text(p) if p.type == "string_fragment" else self.constant(p) or "" for p in (pieces[0], pieces[-1])
        ]
        return "*".join(end.replace("*", "") for end in ends)

    def on_member_expression(self, node: Node) -> Expr:
        expr = self.member(node)
        return self.use(expr) if expr and expr[0] == ATTR else expr

    on_subscript_expression = on_member_expression

    def callee(self, node: Node | None) -> Expr:
        while node is not None and node.type in (*WRAPPERS[:2], "instantiation_expression", "await_expression"):
            inner = parts(node)
            if not inner or inner[0].type == "sequence_expression":
                break
            for other in inner[1:]:
                self.visit(other)
            node = inner[0]
        if node is not None and node.type == "identifier":
            return self.name(node)
        if node is not None and node.type in ("member_expression", "subscript_expression"):
            return self.member(node)
        return self.visit(node)

    def on_call_expression(self, node: Node) -> Expr:
        function = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        arguments = node.child_by_field_name("arguments")
        nodes = [arguments] if arguments is not None and arguments.type != "arguments" else parts(arguments)
        if function is None:
            return self.children(node)
        if (module := self.required(node)) is not None:
            return self.imported(module, "", "", node)
        before, self.note = self.note, ""
        mark = len(self.scan.uses)
        callee = self.callee(function)
        self.field(node, "type_arguments")
        args = self.test_call(node, function, nodes) or tuple(self.visit(child) for child in nodes)
        self.note = before
        if function.type == "import":
            return None
        name = callee[2] if callee and callee[0] == ATTR else ""
        inner = callee[1] if callee and name in ("call", "apply", "bind") else None
        if inner and inner[0] in (NAME, ATTR):
            uses = self.scan.uses
            number = next((n for n in range(mark, len(uses)) if uses[n].expr is inner), None)
            if number is not None:
                uses[number] = uses[number]._replace(note="" if name == "bind" else "invoked")
        result = self.call(callee, arguments or node, args, note="new" if node.type == "new_expression" else "")
        if name == "assign" and args and self.text(function) == "Object.assign":
            return union(list(args))
        return inner if name == "bind" else result

    on_new_expression = on_call_expression

    def required(self, node: Node | None) -> str | None:
        """The module of `require("m")` or `import("m")`."""
        function = node.child_by_field_name("function") if node is not None and node.type == "call_expression" else None
        if node is None or function is None or function.end_byte - function.start_byte > 7:
            return None
        if self.text(function) not in ("require", "import"):
            return None
        return self.constant(next(iter(parts(node.child_by_field_name("arguments"))), None))

    def on_jsx_opening_element(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        if name is not None and (name.type == "member_expression" or self.text(name)[:1].isupper()):
            self.call(self.callee(name), name, note="jsx")
        for child in parts(node):
            if child != name:
                self.noted(child, "")

    on_jsx_self_closing_element = on_jsx_opening_element

    def on_jsx_namespace_name(self, node: Node) -> Expr:
        return None

    def on_as_expression(self, node: Node) -> Expr:
        first, *rest = parts(node)
        value = self.visit(first)
        declared = [self.noted(child, "type") for child in rest]
        return (TYPED, declared[0]) if declared and declared[0] and node.type == "as_expression" else value

    on_satisfies_expression = on_as_expression

    def on_ternary_expression(self, node: Node) -> Expr:
        self.field(node, "condition")
        return union([self.field(node, "consequence"), self.field(node, "alternative")])

    def on_binary_expression(self, node: Node) -> Expr:
        operator = self.text(node.child_by_field_name("operator"))
        left = self.field(node, "left")
        right = self.type_of(node, "right") if operator == "instanceof" else self.field(node, "right")
        return union([left, right]) if operator in ("||", "??") else right if operator == "&&" else None

    def on_array(self, node: Node) -> Expr:
        values = [self.visit(child) for child in parts(node)]
        return LIST, tuple(values) if len(values) <= _MAX_PARTS else (None,)

    def on_spread_element(self, node: Node) -> Expr:
        value = self.inner(node)
        self.consumed(value)
        return ELEMENT, value

    def on_yield_expression(self, node: Node) -> Expr:
        value = self.inner(node)
        if self.function:
            self.function.yields += (None if any(child.type == "*" for child in node.children) else value,)
