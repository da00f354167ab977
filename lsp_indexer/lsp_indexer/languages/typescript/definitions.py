"""The many ways of writing a function, a pattern or a test in TypeScript and JavaScript."""

from __future__ import annotations

import re

from tree_sitter import Node

from lsp_indexer_graph.model import NodeKind, Role

from ...scan.facts import (
    NOWHERE,
    Def,
    Note,
    Parameter,
    Takes,
    Trait,
    Way,
)
from ...scan.terms import (
    Attr,
    Defined,
    Either,
    Expr,
    Items,
    Nothing,
    Param,
    Part,
    Receiver,
    This,
    Typed,
    either,
)
from ...scan.walker import parts
from .expressions import FUNCTIONS, WRAPPERS, Expressions

_TEST_CALL = re.compile(r"[xf]?(describe|suite|context|it|test|specify|bench)\b(?:\s*\.\s*(\w+))?")
_HOOK_CALL = re.compile(r"(?:test\.)?((?:before|after)(?:Each|All)?)")
_TEST_MODIFIERS = (
    None,
    "only",
    "skip",
    "each",
    "for",
    "concurrent",
    "sequential",
    "serial",
    "todo",
    "fails",
    "failing",
)


class Definitions(Expressions):
    is_ambient = False  # it declares what is defined in code that we do not read

    def assign(self, target: Node, value: Expr, statement: Node, scope: int | None) -> None:
        """Bind the names of a pattern: in `scope`, or with None wherever each was declared."""
        if target.type in ("identifier", "shorthand_property_identifier_pattern"):
            if scope is None:
                is_sure = statement.parent is not None and statement.parent.type == "expression_statement"
                self.rebind(self.text(target), value, statement, surely=is_sure)
            else:
                self.bind(self.text(target), value, statement, scope=scope)
        elif target.type == "object_pattern":
            for child in parts(target):
                key = child.child_by_field_name("key") or child.child_by_field_name("left") or child
                if key.type.endswith(("property_identifier", "property_identifier_pattern")):
                    part = self.use(self.attribute(value, key))
                elif child.type == "rest_pattern":
                    part, child = value, parts(child)[0]
                else:
                    part = self.implicit(value, "", key, Note.COMPUTED, (self.visit(key),))
                self.assign(child.child_by_field_name("value") or child, part, statement, scope)
        elif target.type == "array_pattern":
            element, position = self.iterated(value, target), 0
            for child in target.children:
                position += child.type == ","
                if child.is_named and not child.is_extra:
                    self.assign(
                        child,
                        Items((element,)) if child.type == "rest_pattern" else Part(value, position),
                        statement,
                        scope,
                    )
        elif target.type.endswith("assignment_pattern") and (left := target.child_by_field_name("left")):
            self.assign(left, either([value, self.field(target, "right")]), statement, scope)
        elif target.type in ("rest_pattern", *WRAPPERS) and parts(target):
            self.assign(parts(target)[0], value, statement, scope)
        elif target.type in ("member_expression", "subscript_expression"):
            if isinstance(member := self.member(target, (value,)), Attr):
                self.store(member, value)
        else:
            self.visit(target)
            self.escape(value, target, Way.SYNTAX)

    def symbol(
        self, kind: NodeKind, name: str, node: Node, at: Node | None, body: Node | None, prefix: str | None = None
    ) -> Def:
        return self._described(self.define(kind, name, node, at, body, prefix=prefix), node)

    def _described(self, symbol: Def, node: Node) -> Def:
        symbol.signature = symbol.signature.removesuffix(" =>")
        outer = node
        while (parent := outer.parent) and parent.type.endswith(
            ("_declaration", "export_statement", "expression_statement")
        ):
            outer = parent
        symbol.doc = self.comment_before(outer) if symbol.name else ""
        return symbol

    def key(self, node: Node | None) -> str:
        return self.constant(node) or "".join(self.text(node).split())[:80]

    def callable(self, function: Def, node: Node, this: Expr = None) -> Expr:
        before = self.this, self.arguments_of
        if node.type != "arrow_function":
            self.this, self.arguments_of = this or Receiver(function.index), function
        elif this is not None:
            self.this = this
        words = {child.type for child in node.children}
        if "*" in words or "async" in words:
            function.mark(Trait.GENERATOR if "*" in words else Trait.ASYNC)
        with self.body_of(function):
            if node.type != "arrow_function" and node.type in FUNCTIONS and (own := node.child_by_field_name("name")):
                function.name_at.append(self.start(own))
                self.bind(self.text(own), Defined(function.index), own)
            self.field(node, "type_parameters")
            single = node.child_by_field_name("parameter")
            for parameter in [single] if single else parts(node.child_by_field_name("parameters")):
                self._parameter(function, parameter)
            function.returns = self.type_of(node, "return_type")
            if node.child_by_field_name("return_type") is not None:
                function.mark(Trait.TYPED)
                function.written = self.type_text(node.child_by_field_name("return_type"))
            body = node.child_by_field_name("body")
            if body is None and self.is_ambient:
                function.mark(Trait.AMBIENT)
            elif body is not None and body.type == "statement_block":
                self.children(body)
            elif body is not None:
                function.results.append(self.visit(body))
        self.this, self.arguments_of = before
        return Defined(function.index)

    def _parameter(self, function: Def, node: Node) -> None:
        pattern = node.child_by_field_name("pattern") or node
        declared = self.type_of(node, "type")
        if pattern.type == "this":
            self.this = (
                Typed(declared, self.this)
                if not isinstance(self.this, Receiver)
                else Typed(declared, self.on_this(node))
            )
            return
        for decorator in node.children_by_field_name("decorator"):
            self.visit(decorator)
        value, default = Param(function.index, len(function.params)), node.child_by_field_name("value")
        name, is_rest = self.text(pattern) if pattern.type == "identifier" else "", pattern.type == "rest_pattern"
        written = self.type_text(node.child_by_field_name("type"))
        optional = default is not None or node.type in ("optional_parameter", "assignment_pattern") or written == "void"
        function.params += (Parameter(name, Takes.REST if is_rest else Takes.ONE, declared, None, optional, written),)
        given = value if default is None else Typed(declared, either([value, self.visit(default)]), asserted=True)
        self.assign(pattern, given, node, self.scope)
        if function.holder != NOWHERE and any(c.type in ("accessibility_modifier", "readonly") for c in node.children):
            self._field(self.scan.defs[function.holder], name, node, pattern, declared, given)

    def _field(self, holder: Def, name: str, node: Node, at: Node, declared: Expr, value: Expr) -> None:
        scope = self.members_of(holder)
        if field := self.define_field(holder, name, node, at):
            modifiers = {self.text(child) for child in node.children if child.type.endswith("modifier")}
            field.public, field.doc = (
                not modifiers & {"private", "protected"} and name[:1] != "#",
                self.comment_before(node),
            )
        if declared:
            self.scan.scopes[scope].declared[name] = declared
        self.exposed.append((node.start_byte, "." + name))
        if not isinstance(value, Nothing):
            self.bind(name, value, node, scope=scope, weak=True)

    def on_arrow_function(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        return self.callable(
            self.symbol(NodeKind.FUNCTION, self.text(name), node, None, node.child_by_field_name("body")), node
        )

    on_function_expression = on_generator_function = on_arrow_function

    def this_of(self, function: Def) -> Expr:
        """A function whose name starts with a capital is likely to be a constructor."""
        return Either((This(function.index), Receiver(function.index))) if function.name[:1].isupper() else None

    def on_function_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        function = self.symbol(NodeKind.FUNCTION, self.text(name), node, name, node.child_by_field_name("body"))
        self._declare(function, node, self.scope)
        return self.callable(function, node, self.this_of(function))

    on_generator_function_declaration = on_function_signature = on_function_declaration

    def _declare(self, function: Def, node: Node, scope: int) -> None:
        earlier = self.scan.scopes[scope].bindings.get(function.name, [])
        if earlier and isinstance(last := earlier[-1].expr, Defined):
            previous = self.scan.defs[last.index]
            if Trait.SIGNATURE in previous.traits and not previous.role == function.role == Role.ACCESSOR:
                self.merge_overload(previous, function)
                earlier.pop()
        if node.child_by_field_name("body") is None and node.type.endswith("signature"):
            function.mark(Trait.SIGNATURE)
        self.bind(function.name, Defined(function.index), node, scope=scope, weak=True)

    def test_call(self, node: Node, callee: Node, arguments: list[Node]) -> tuple[Expr, ...] | None:
        """`it("adds", () => ...)` makes the symbol `it(adds)`."""
        callback = next((a for a in reversed(arguments) if a.type in FUNCTIONS), None)
        if callback is None:
            return None
        head = self.source[callee.start_byte : min(callee.end_byte, callee.start_byte + 40)].decode("utf-8", "replace")
        case, hook = _TEST_CALL.match(head), _HOOK_CALL.fullmatch(head) if self.scan.test else None
        titled = arguments[0].type in ("string", "template_string")
        if hook:
            word, title, role = hook[1], "", Role.HOOK
        elif case and (titled or self.scan.test) and case[2] in (*_TEST_MODIFIERS, "describe", "skipIf", "runIf"):
            title = "" if arguments[0] == callback else self.text(arguments[0])[titled : -1 if titled else None]
            word = "describe" if case[2] == "describe" else case[1]
            role = Role.SUITE if word in ("describe", "suite", "context") else Role.NONE
        else:
            return None
        test = self._described(self.define_test(word, title, role, node, callback.child_by_field_name("body")), node)
        return tuple(self.callable(test, child) if child == callback else self.visit(child) for child in arguments)
