"""Ruby's definitions, and the calls that make them. A class's own methods are kept under `self.name`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from lsp_indexer_graph import reasons
from lsp_indexer_graph.model import NodeKind, Role

from ...scan.facts import (
    BASE,
    MODULE,
    Def,
    Note,
    Trait,
)
from ...scan.terms import (
    Attr,
    Defined,
    Expr,
    This,
)
from ...scan.walker import parts
from .expressions import Expressions

_TEST_FILE = re.compile(r"_(spec|test)\.rb$|(^|/)(spec|tests?)/|(^|/)test_[^/]*$")
_ROLES: dict[str, Role] = dict.fromkeys(
    "describe context feature shared_examples shared_examples_for shared_context".split(), Role.SUITE
)
_ROLES |= dict.fromkeys("it specify example scenario test should".split(), Role.NONE)
_ROLES |= dict.fromkeys("before after around setup teardown let let! subject".split(), Role.HOOK)
_CALLED_BY_RUBY = frozenset(
    "to_s to_str to_a to_ary to_h to_hash to_i to_int to_proc to_path to_json inspect hash eql? each call coerce succ "
    "method_missing respond_to_missing? const_missing included extended prepended inherited method_added "
    "initialize_copy initialize_dup initialize_clone marshal_dump marshal_load message deconstruct "
    "deconstruct_keys".split()
)
_VISIBILITIES = ("public", "protected", "private", "module_function", "private_class_method", "private_constant")
_MAKES_CLASS = re.compile(r"(Class|Module|Struct)\.new\b|Data\.define\b")


class RubyScanner(Expressions):
    singleton = False  # within `class << self`
    hidden = False  # after `private`

    def run(self, root: Node) -> None:
        self.scan.test = bool(_TEST_FILE.search(self.scan.path))
        self.children(root)

    def on_body_statement(self, node: Node) -> Expr:
        values = [(child.type, self.visit(child)) for child in parts(node)]
        return next((value for kind, value in reversed(values) if kind not in ("rescue", "ensure", "else")), None)

    on_begin = on_body_statement

    def _doc(self, node: Node) -> str:
        """The grammar puts a comment on a body's first statement outside the body."""
        first = node.parent is not None and node.prev_named_sibling is None and node.parent.type == "body_statement"
        return self.comment_before(node.parent if first and node.parent else node)

    @contextmanager
    def _apart(self, this: Expr) -> Iterator[None]:
        """A body that sees none of the locals around it."""
        before = self.scope, self.this, self.walled
        self.scope, self.this, self.walled = self.new_scope(MODULE), this, True
        yield
        self.scope, self.this, self.walled = before

    # Classes

    def _constant(self, kind: NodeKind, node: Node, name: Node, body: Node | None) -> Def:
        *outer, last = self.text(name).split("::")
        nesting = [self.enclosing_class.qualname] if self.enclosing_class and outer[:1] != [""] else []
        at = name.child_by_field_name("name") or name
        symbol = self.define(kind, last, node, at, body, prefix=".".join(filter(None, [*nesting, *outer])))
        symbol.doc, symbol.public = self._doc(node), True
        return symbol

    def on_class(self, node: Node) -> Expr:
        if (name := node.child_by_field_name("name")) is None:
            return self.children(node)
        symbol, base = self._constant(NodeKind.CLASS, node, name, None), node.child_by_field_name("superclass")
        self.head_ends(symbol, base or name)
        symbol.traits += (Trait.MIXIN,) * (node.type == "module")
        return self._class_body(symbol, parts(base), node.child_by_field_name("body"))

    on_module = on_class

    def _class_body(self, symbol: Def, bases: list[Node], body: Node | None) -> Expr:
        before = self.enclosing_class, self.singleton, self.hidden, self.method
        self.members_of(symbol)
        with self.owned_by(symbol):
            symbol.bases = tuple(self._base(base) for base in bases)
            self.enclosing_class, self.singleton, self.hidden, self.method = symbol, False, False, None
            with self._apart(This(symbol.index, True)):
                self.visit(body)
        self.enclosing_class, self.singleton, self.hidden, self.method = before
        return Defined(symbol.index)

    def _base(self, node: Node) -> Expr:
        return self.use(expr, BASE) if (expr := self.constant(node)) else self.visit(node)

    def on_singleton_class(self, node: Node) -> Expr:
        before, self.singleton, self.hidden = (self.singleton, self.hidden), True, False
        self.field(node, "body")
        self.singleton, self.hidden = before

    def on_assignment(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left is None or right is None:
            return self.children(node)
        if left.type not in ("constant", "scope_resolution"):
            self.assign(left, value := self.visit(right), node)
            return value
        if right.type == "call" and (made := _MAKES_CLASS.match(self.text(right))):
            block = right.child_by_field_name("block")
            bases = parts(right.child_by_field_name("arguments")) if made[1] == "Class" else []
            symbol = self._constant(NodeKind.CLASS, node, left, block)
            return self._class_body(symbol, bases, block and block.child_by_field_name("body"))
        symbol = self._constant(NodeKind.VARIABLE, node, left, right)
        symbol.mark(Trait.CONSTANT)
        with self.owned_by(symbol):
            symbol.results.append(self.visit(right))
        return Defined(symbol.index)

    # Methods

    def _method(self, name: str, node: Node, at: Node, *, singleton: bool) -> Def:
        cls = self.enclosing_class
        method = self.define(
            NodeKind.METHOD if cls else NodeKind.FUNCTION, name, node, at, None, prefix=cls and cls.qualname
        )
        method.doc, method.public = self._doc(node), not self.hidden
        if cls is not None:
            method.holder = cls.index
            self.bind("self." * singleton + name, Defined(method.index), node, scope=cls.members, weak=True)
        if singleton:
            method.mark(Trait.STATIC)
        if name == "initialize" and cls:
            method.role = Role.CONSTRUCTOR
        elif name in _CALLED_BY_RUBY or not re.match(r"\w", name):
            method.implicit = "Ruby itself may call a method of this name"
        elif self.scan.test and cls and (name.startswith("test_") or name in ("setup", "teardown")):
            method.test, method.role, method.implicit = (
                name[:5] == "test_",
                Role.HOOK if name[:5] != "test_" else Role.NONE,
                reasons.RUNNER,
            )
        return method

    def _body(self, method: Def, node: Node) -> None:
        cls, before, self.method = self.enclosing_class, self.method, method
        this = This(cls.index, Trait.STATIC in method.traits) if cls else self.this
        if node.type.endswith("block"):  # it keeps the locals around it
            outer, self.this = self.this, this
            self.on_block(node, method)
            self.this = outer
        else:
            with self._apart(this):
                self.on_block(node, method)
        self.method = before

    def on_method(self, node: Node) -> Expr:
        if (at := node.child_by_field_name("name")) is None:
            return self.children(node)
        on = self.text(node.child_by_field_name("object"))
        method = self._method(self.text(at), node, at, singleton=self.singleton or bool(on))
        self.head_ends(method, node.child_by_field_name("parameters") or at)
        if on not in ("", "self", self.enclosing_class and self.enclosing_class.name) or self.function is not None:
            method.escapes = "is defined on an object at run time"
        self._body(method, node)
        return Defined(method.index)

    on_singleton_method = on_method

    def on_alias(self, node: Node, names: list[Node] | None = None) -> Expr:
        """An alias is a method that calls the original."""
        names = names or parts(node) or [node]
        new, old = names[0], names[-1]
        if self.enclosing_class is not None and not self.text(new).startswith("$"):
            alias = self._method(self._spelt(new), node, new, singleton=self.singleton)
            this = This(self.enclosing_class.index, self.singleton)
            with self.owned_by(alias):
                alias.results.append(self.call(Attr(this, self._spelt(old), self.start(old)), old, note=Note.UNASKED))

    def _spelt(self, node: Node) -> str:
        return self.text(node).lstrip(":").strip("\"'")

    def _is_literal(self, node: Node) -> bool:
        return node.type == "simple_symbol" or [child.type for child in parts(node)] == ["string_content"]

    # Calls that declare

    def on_identifier(self, node: Node) -> Expr:
        if self.text(node) in _VISIBILITIES and self.method is None and not self.is_local(self.text(node)):
            self.hidden = self.text(node) in ("private", "protected")
            return None
        return super().on_identifier(node)

    def on_call(self, node: Node) -> Expr:
        name, receiver = self.text(node.child_by_field_name("method")), node.child_by_field_name("receiver")
        arguments, block = parts(node.child_by_field_name("arguments")), node.child_by_field_name("block")
        if self.scan.test and block and name in _ROLES and self.text(receiver) in ("", "RSpec"):
            return self._test(name, node, arguments, block)
        loads = name in ("require", "require_relative", "load", "autoload") and receiver is None
        if loads and arguments and arguments[-1].type == "string" and self._is_literal(arguments[-1]):
            return self.imported("./" * (name == "require_relative") + self._spelt(arguments[-1]), "", "", node)
        cls = self.enclosing_class if receiver is None and not self.method and arguments else None
        if cls and self._declares(cls, name, node, arguments, block):
            return None
        return self.plain_call(node)

    def _declares(self, cls: Def, name: str, node: Node, arguments: list[Node], block: Node | None) -> bool:
        literal = all(map(self._is_literal, arguments))
        if name in ("include", "prepend", "extend"):
            mixins = tuple(self._base(argument) for argument in arguments if argument.type != "self")
            if name == "extend" or self.singleton:
                cls.note("extended", (*cls.noted("extended", ()), *mixins))
            else:
                cls.bases = (*mixins, *cls.bases)
        elif name in ("attr_reader", "attr_writer", "attr_accessor") and literal:
            for argument in arguments:
                self._attribute(cls, name, node, argument)
        elif name == "alias_method" and literal and len(arguments) == 2:
            self.on_alias(node, arguments)
        elif name == "define_method" and literal and block is not None:
            method = self._method(self._spelt(arguments[0]), node, arguments[0], singleton=self.singleton)
            self.head_ends(method, arguments[0].parent or node)
            self._body(method, block)
        elif name in _VISIBILITIES:
            before, self.hidden = self.hidden, name.startswith(("private", "protected"))
            names = {self._spelt(argument) for argument in arguments if self._is_literal(argument)}
            for symbol in (d for d in self.scan.defs if d.holder == cls.index and d.name in names):
                symbol.public = not self.hidden
            for argument in arguments:
                self.visit(None if self._is_literal(argument) else argument)
            self.hidden = before
        else:
            return False
        return True

    def _attribute(self, cls: Def, kind: str, node: Node, argument: Node) -> None:
        name, this = self._spelt(argument), This(cls.index, self.singleton)
        if kind != "attr_writer":
            reader = self._method(name, node, argument, singleton=self.singleton)
            reader.results.append(Attr(this, f"@{name}", self.start(argument)))
        if kind != "attr_reader":
            self._method(f"{name}=", node, argument, singleton=self.singleton)
            self.bind("self." * self.singleton + f"@{name}", None, node, scope=cls.members, weak=True)

    def _test(self, name: str, node: Node, arguments: list[Node], block: Node) -> Expr:
        """`it "adds" do ... end` makes the symbol `it(adds)`."""
        test = self.define_test(name, self._spelt(arguments[0]) if arguments else "", _ROLES[name], node, block)
        before = self.this
        with self.owned_by(test):
            for argument in arguments:
                self.noted(None if self._is_literal(argument) else argument, Note.QUALIFIER)
        self.this = This(self.enclosing_class.index) if self.enclosing_class else before
        self.on_block(block, test)
        self.this = before
