"""Ruby's expressions. Any bare name that is not a local is a call on `self`."""

from __future__ import annotations

import re

from tree_sitter import Node

from lsp_indexer_graph.model import NodeKind

from ...scan.facts import (
    MODULE,
    USE,
    Def,
    Note,
    Parameter,
    Scan,
    Site,
    Takes,
    Trait,
)
from ...scan.terms import (
    NOTHING,
    Attr,
    ClassOf,
    Expr,
    Imported,
    Items,
    Literal,
    Param,
    Part,
    Super,
    This,
    either,
    string,
)
from ...scan.walker import Walker, parts

MAIN = Literal("Object")  # `self` outside any class
NESTING = "::"  # starts the name of the module that stands for a place's lexical nesting
_SENDS = ("send", "__send__", "public_send", "try")
_LOOKUPS = (*_SENDS, "method", "instance_method", "public_method")
_SAME_OBJECT = ("freeze", "dup", "clone", "tap")
_PATTERNS = ("left_assignment_list", "destructured_left_assignment", "destructured_parameter", "rest_assignment")


class Expressions(Walker):
    follows_values = False

    def __init__(self, scan: Scan) -> None:
        super().__init__(scan)
        self.this: Expr = MAIN
        self.method: Def | None = None
        self.walled = False  # in a class or a method, which the file's own locals do not enter

    on_comment = on_hash_key_symbol = on_uninterpreted = on_undef = Walker.nothing
    on_parenthesized_statements = on_then = on_else = on_argument_list = on_block_body = on_in = Walker.inner

    def on_self(self, node: Node) -> Expr:
        return self.this

    def on_nil(self, node: Node) -> Expr:
        return NOTHING

    def on_string(self, node: Node) -> Expr:
        self.children(node)
        return Literal("String")

    def on_integer(self, node: Node) -> Expr:
        return Literal("Integer")

    def on_hash(self, node: Node) -> Expr:
        self.children(node)
        return Literal("Hash")

    def on_array(self, node: Node) -> Expr:
        return Items(tuple([self.visit(child) for child in parts(node)][:200]))

    def on_simple_symbol(self, node: Node) -> Expr:
        """Callbacks and delegations name methods so."""
        name, this = self.text(node)[1:], self.this
        instance = This(this.cls) if isinstance(this, This) else this
        site = Site(
            USE, name, self.start(node) + 1, self.owner, Attr(instance, name, self.start(node) + 1), Note.STRING
        )
        self.scan.uses.append(site)
        return string(name)

    def constant(self, node: Node) -> Attr | None:
        """Not yet recorded as a use."""
        if node.type == "constant":
            nesting = self.enclosing_class.qualname if self.enclosing_class else ""
            return self.attribute(Imported(NESTING + nesting, ""), node)
        if node.type != "scope_resolution" or (name := node.child_by_field_name("name")) is None:
            return None
        scope = node.child_by_field_name("scope")
        return self.attribute(self.noted(scope, Note.QUALIFIER) if scope else Imported(NESTING, ""), name)

    def on_constant(self, node: Node) -> Expr:
        return self.use(expr) if (expr := self.constant(node)) else None

    on_scope_resolution = on_constant

    def on_exceptions(self, node: Node) -> Expr:
        for child in parts(node):
            self.noted(child, Note.TYPE)

    def is_local(self, name: str) -> bool:
        scope = self.declaring_scope(name)[0]
        return name in self.scan.scopes[scope].bindings and not (scope == MODULE and self.walled)

    def on_identifier(self, node: Node) -> Expr:
        if self.is_local(name := self.text(node)):
            return self.name(node)
        return None if re.fullmatch(r"_\d|it", name) else self.call(self.attribute(self.this, node), node)

    def on_instance_variable(self, node: Node) -> Expr:
        return self.attribute(self.this, node) if self.this is not MAIN else None

    def on_pair(self, node: Node) -> Expr:
        key, value = node.child_by_field_name("key"), node.child_by_field_name("value")
        if key is not None and key.type != "simple_symbol":
            self.visit(key)
        return self.on_identifier(key) if value is None and key is not None else self.visit(value)

    def on_binary(self, node: Node) -> Expr:
        left, right = self.field(node, "left"), self.field(node, "right")
        at = node.child_by_field_name("operator") or node
        if (operator := self.text(at)) in ("||", "or", "&&", "and"):
            return either([left, right]) if operator in ("||", "or") else right
        return self.implicit(left, operator, at, Note.OPERATOR, (right,))

    def on_conditional(self, node: Node) -> Expr:
        self.field(node, "condition")
        values = []
        for name in ("consequence", "body", "alternative"):
            for child in node.children_by_field_name(name):
                with self.region(child):
                    values.append(self.visit(child))
        return either(values) if values else None

    on_if = on_unless = on_elsif = on_if_modifier = on_unless_modifier = on_conditional

    def on_when(self, node: Node) -> Expr:
        with self.region(node, loop=node.type.startswith(("while", "until"))):
            return self.children(node)

    on_while = on_until = on_while_modifier = on_until_modifier = on_rescue = on_when

    def on_element_reference(self, node: Node) -> Expr:
        base, *indexes = [self.visit(child) for child in parts(node)]
        return self.implicit(base, "[]", node, Note.SUBSCRIPT, (either(indexes),))

    def on_return(self, node: Node) -> Expr:
        value = self.inner(node)
        if self.method and parts(node):
            self.method.results.append(value)

    # Variables

    def assign(self, target: Node, value: Expr, statement: Node, *, weak: bool = False) -> None:
        name = self.text(target)
        if target.type == "identifier":
            scope, own = self.declaring_scope(name) if self.is_local(name) else (self.scope, True)
            self.bind(name, value, statement, scope=scope, weak=weak or not own)
        elif target.type == "instance_variable" and isinstance(self.this, This):
            key = "self." * self.this.static + name
            self.bind(key, value, statement, scope=self.members_of(self.scan.defs[self.this.cls]), weak=True)
        elif target.type in _PATTERNS:
            for number, child in enumerate(parts(target)):
                self.assign(child, Part(value, number), statement)
        elif target.type == "call" and (at := target.child_by_field_name("method")):
            receiver = self.noted(target.child_by_field_name("receiver"), Note.QUALIFIER)
            self.call(Attr(receiver, self.text(at) + "=", self.start(at)), at, (value,), note=Note.UNASKED)
            if weak:  # `x.y += 1` reads it too
                self.call(self.attribute(receiver, at), at)
        elif target.type == "element_reference":
            base, *indexes = [self.visit(child) for child in parts(target)]
            self.implicit(base, "[]=", target, Note.SUBSCRIPT, (either(indexes), value))

    def on_operator_assignment(self, node: Node) -> Expr:
        value = self.field(node, "right")
        if (left := node.child_by_field_name("left")) is not None:
            self.assign(left, value, node, weak=True)
        return value

    def on_for(self, node: Node) -> Expr:
        self.field(node, "value")
        with self.region(node, loop=True):
            self.on_exception_variable(node, node.children_by_field_name("pattern"))
            return self.field(node, "body")

    def on_exception_variable(self, node: Node, targets: list[Node] | None = None) -> Expr:
        for target in targets or parts(node):
            self.assign(target, None, target)

    def on_in_clause(self, node: Node) -> Expr:
        self.field(node, "value")
        pending = node.children_by_field_name("pattern")
        for part in pending:
            if part.type in ("identifier", "hash_key_symbol"):
                self.bind(self.text(part), None, part)
            elif part.type.endswith(("_pattern", "_parameter")) and part.type != "expression_reference_pattern":
                pending += parts(part)
            else:
                self.noted(part, Note.TYPE)
        self.field(node, "guard")
        return self.field(node, "body")

    on_match_pattern = on_test_pattern = on_in_clause

    def parameters(self, function: Def, node: Node | None) -> None:
        for child in parts(node):
            name = child.child_by_field_name("name") or child
            default = self.field(child, "value")
            plain = child.type in ("identifier", "optional_parameter", "keyword_parameter")
            if child.type == "destructured_parameter":
                for inner in re.findall(r"\w+", self.text(child)):
                    self.bind(inner, None, child)
            elif name.type == "identifier":
                self.bind(self.text(name), Param(function.index, len(function.params)) if plain else None, child)
            takes = Takes.KEYWORD if child.type == "keyword_parameter" else Takes.ONE if plain else Takes.REST
            function.params += (Parameter(self.text(name), takes, None, default, default is not None),)

    def on_block(self, node: Node, function: Def | None = None) -> Expr:
        function = function or self.define(NodeKind.FUNCTION, "", node, None, node.child_by_field_name("body"))
        with self.body_of(function):
            self.parameters(function, node.child_by_field_name("parameters"))
            body = node.child_by_field_name("body")
            function.results.append(self.field(body, "body") if body and node.type == "lambda" else self.visit(body))

    on_do_block = on_lambda = on_block

    # Calls

    def on_super(self, node: Node, args: tuple[Expr, ...] = ()) -> Expr:
        if self.method is None or self.enclosing_class is None:
            return self.call(None, node, args)
        name = "self." * (Trait.STATIC in self.method.traits) + self.method.name
        expr = Attr(Super(self.enclosing_class.index), name, self.start(node))
        result = self.call(expr, node, args, note=Note.UNASKED)
        self.scan.calls[-1].name = self.method.name
        return result

    def on_yield(self, node: Node) -> Expr:
        return self.children(node)

    def on_block_argument(self, node: Node) -> Expr:
        for child in parts(node):
            if child.type == "simple_symbol":
                self.call(Attr(None, self.text(child)[1:], self.start(child) + 1), child, note=Note.UNASKED)
            else:
                self.visit(child)

    def plain_call(self, node: Node) -> Expr:
        at, written = node.child_by_field_name("method"), node.child_by_field_name("receiver")
        name, arguments = self.text(at), parts(node.child_by_field_name("arguments"))
        before, self.note = self.note, Note.NONE
        receiver = self.noted(written, Note.QUALIFIER) if written else self.this
        sent = arguments[0] if name in _SENDS and arguments and arguments[0].type == "simple_symbol" else None
        values = [(child, self.visit(child)) for child in arguments if child != sent]
        args = tuple(value for child, value in values if child.type != "pair")
        keywords = tuple((self.text(c.child_by_field_name("key")), value) for c, value in values if c.type == "pair")
        self.note = before
        if at is not None and at.type == "super":
            result = self.on_super(at, args)
        elif sent is not None:
            result = self.call(
                Attr(receiver, self.text(sent)[1:], self.start(sent) + 1), sent, args, keywords, Note.UNASKED
            )
        else:
            callee = self.attribute(receiver, at) if at else None
            result = self.call(callee, at or node, args, keywords, Note.UNASKED if name == "new" else Note.NONE)
        if name == "raise" and arguments and arguments[0].type in ("constant", "scope_resolution"):
            self.implicit(args[0], "", arguments[0], Note.RAISE)
        if name in _LOOKUPS and arguments and arguments[0].type != "simple_symbol":
            spelt = re.fullmatch(r':?"(\w*)#\{.*\}([\w?!=]*)"', self.text(arguments[0]))
            pattern = f"{spelt[1]}*{spelt[2]}" if spelt else "*"
            found = self.implicit(receiver, "", node, Note.COMPUTED, (string(pattern) if spelt else args[0],))
            self.implicit(found, "", node, Note.FACTORY, args[1:])
        self.field(node, "block")
        return ClassOf(receiver) if name == "class" else receiver if name in _SAME_OBJECT else result
