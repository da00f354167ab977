"""Classes, interfaces and object literals in TypeScript and JavaScript."""

from __future__ import annotations

import re

from tree_sitter import Node

from lsp_indexer_graph.model import NodeKind, Role

from ...scan.facts import (
    BASE,
    MODULE,
    NOWHERE,
    PROBE,
    Def,
    Mix,
    Note,
    Site,
    Trait,
    Way,
)
from ...scan.terms import (
    NOTHING,
    PLAIN_STRING,
    Defined,
    Either,
    Expr,
    Named,
    Nothing,
    Object,
    Receiver,
    Spread,
    This,
    either,
    generic_base,
)
from ...scan.walker import parts
from .definitions import Definitions
from .expressions import CALLED_BY_THE_RUNTIME, FUNCTIONS, unwrapped

_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
_FIELDS = ("public_field_definition", "field_definition", "property_signature")


class Objects(Definitions):
    def on_class_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        symbol = self.symbol(NodeKind.CLASS, self.text(name), node, name, node.child_by_field_name("body"))
        if name is not None:
            self.bind(symbol.name, Defined(symbol.index), node, weak=True)
        return self.class_body(symbol, node)

    on_abstract_class_declaration = on_class = on_class_declaration

    def on_interface_declaration(self, node: Node) -> Expr:
        name = node.child_by_field_name("name")
        symbol = self.symbol(NodeKind.INTERFACE, self.text(name), node, name, node.child_by_field_name("body"))
        self.bind(symbol.name, Defined(symbol.index), node, weak=True)
        return self.class_body(symbol, node)

    def on_type_alias_declaration(self, node: Node) -> Expr:
        name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        literal = value is not None and value.type == "object_type"
        symbol = self.symbol(NodeKind.TYPE, self.text(name), node, name, value if literal else None)
        self.bind(symbol.name, Defined(symbol.index), node, weak=True)
        with self.owned_by(symbol), self.region(node, scoped=True):
            self.field(node, "type_parameters")
            if literal:
                symbol.mark(Trait.STRUCTURAL)
                self._members(symbol, value)
            else:
                symbol.returns = self.noted(value, Note.TYPE)
        return Defined(symbol.index)

    def on_object_type(self, node: Node) -> Expr:
        anonymous = self.define(NodeKind.INTERFACE, "", node, None, None)
        self._members(anonymous, node)
        return Defined(anonymous.index)

    def class_body(self, symbol: Def, node: Node) -> Expr:
        before = self.enclosing_class
        outer = node.parent
        decorators = outer.children_by_field_name("decorator") if outer and outer.type == "export_statement" else []
        with self.owned_by(symbol), self.region(node, scoped=True):
            self._decorate(symbol, [*decorators, *node.children_by_field_name("decorator")])
            self.field(node, "type_parameters")
            written = [
                self._base(symbol, base, clause.type)
                for child in node.named_children
                if child.type in ("class_heritage", "extends_type_clause")
                for clause in (parts(child) if parts(child) and parts(child)[0].type.endswith("_clause") else [child])
                for base in parts(clause)
            ]
            self.enclosing_class = symbol
            self._members(symbol, node.child_by_field_name("body"))
            self.enclosing_class = before
        for method in self.scan.defs[symbol.index :] if symbol.kind == NodeKind.CLASS else ():
            if method.holder == symbol.index and method.qualname and re.fullmatch(r"[\w$]+", method.name):
                for base in filter(None, written if method.role != Role.CONSTRUCTOR else ()):
                    self.probe(method, f";void {base}.", ";")
        return Defined(symbol.index)

    def _base(self, symbol: Def, node: Node, clause: str) -> str:
        """Returns an expression for an instance of the base, if one can be written at the end of the file."""
        mark = len(self.scan.uses)
        base = self.noted(node, Note.NONE if "(" in self.text(node).partition("<")[0] else Note.TYPE)
        if node.type == "type_arguments":
            return ""
        head = generic_base(base)
        symbol.bases += (head,)
        if clause == "implements_clause":
            symbol.note("implements", (*symbol.noted("implements", ()), len(symbol.bases) - 1))
        if not isinstance(head, Named):
            return ""
        self.scan.uses[mark:] = [site for site in self.scan.uses[mark:] if site.expr is not head]
        self.use(head, BASE)
        text = " ".join(self.text(node).split())
        if "//" in text or "(" in text or self.declaring_scope(re.split(r"[.<]", text)[0])[0] != MODULE:
            return ""
        return f"(0 as any as {text})" if clause == "implements_clause" else f"{text}.prototype"

    def _decorate(self, symbol: Def, decorators: list[Node]) -> None:
        for decorator in decorators:
            with self.owned_by(symbol):
                self._apply(decorator, (Defined(symbol.index, bare=True),))
        if decorators and decorators[0].start_byte < symbol.start_byte:
            self.widen(symbol, decorators[0])

    def on_decorator(self, node: Node) -> Expr:
        """Of a field or a parameter."""
        return self._apply(node, ())

    def _apply(self, decorator: Node, decorated: tuple[Expr, ...]) -> None:
        for child in parts(decorator):
            if child.type == "call_expression":
                self.implicit(self.noted(child, Note.NONE), "", child, Note.DECORATOR, decorated)
            else:
                self.call(self.callee(child), child, decorated, note=Note.DECORATOR)

    def _members(self, holder: Def, body: Node | None) -> None:
        scope, is_ambient = self.members_of(holder), self.is_ambient
        self.is_ambient &= holder.kind is NodeKind.CLASS
        decorators: list[Node] = []
        required: list[str] = []
        for node in parts(body):
            if node.type == "decorator":
                decorators.append(node)
                continue
            words = {child.type for child in node.children}
            this = This(holder.index, "static" in words or node.type == "class_static_block")
            if node.type in _METHODS or node.type in _FIELDS:
                decorators += node.children_by_field_name("decorator")
                name = self._member(holder, scope, node, this, decorators)
                required += [name] if "?" not in words else []
            else:
                before, self.this = self.this, this
                self.visit(node)
                self.this = before
            decorators = []
        self.is_ambient = is_ambient
        holder.note("required", tuple(required))

    def _member(self, holder: Def | None, scope: int, node: Node, this: Expr, decorators: list[Node]) -> str:
        """A method or a field of a class, an interface or, with no holder, an anonymous object."""
        at = node.child_by_field_name("name") or node.child_by_field_name("property") or node.child_by_field_name("key")
        name, value = self.key(at), node.child_by_field_name("value")
        key = self.visit(at) if at is not None and at.type in ("computed_property_name", "number") else PLAIN_STRING
        function = node if node.type in _METHODS else unwrapped(value)
        annotation = next(iter(parts(node.child_by_field_name("type"))), None)
        slot = node.type == "property_signature" and annotation is not None and annotation.type == "function_type"
        if not slot and (function is None or (function.type not in FUNCTIONS and function != node)):
            before, self.this = self.this, this if node.type != "pair" else self.this
            for decorator in decorators:
                self.visit(decorator)
            declared = self.type_of(node, "type")
            given = (
                self.object(value, None, name) if value is not None and value.type == "object" else self.visit(value)
            )
            self.this = before
            if decorators and value is not None:
                self.escape(given, node, Way.DECORATED)
            if node.type == "pair":
                self.bind(name, given, node, scope=scope, weak=True)
            elif holder is not None and at is not None:
                is_filled_elsewhere = self.is_ambient or bool(decorators)
                self._field(
                    holder,
                    name,
                    node,
                    at,
                    declared,
                    either([given if value else NOTHING, *[None] * is_filled_elsewhere]),
                )
            self._under_key(this, key, given if value else NOTHING, node)
            return name
        body = function.child_by_field_name("body") if function else None
        method = self.symbol(NodeKind.METHOD, name, node, at, body, self.prefix)
        words = {child.type for child in node.children} | {
            self.text(c) for c in node.children if c.type.endswith("modifier")
        }
        method.holder = holder.index if holder else NOWHERE
        method.public = not ("private" in words or "protected" in words or name.startswith("#"))
        if "static" in words:
            method.mark(Trait.STATIC)
        if "abstract" in words:
            method.mark(Trait.ABSTRACT)
        if name == "constructor":
            method.role = Role.CONSTRUCTOR
        elif words & {"get", "set"}:
            method.role = Role.ACCESSOR
            method.mark(Trait.GETTER if "get" in words else Trait.SETTER)
        elif name.startswith("[") or name in CALLED_BY_THE_RUNTIME:
            method.implicit = "JavaScript itself may call a method of this name"
            method.mark(Trait.SPECIAL)
        self._decorate(method, decorators)
        self._declare(method, node, scope)
        if at is not None and (holder is None or holder.kind == NodeKind.VARIABLE):
            self.scan.uses.append(Site(PROBE, name, self.start(at), method.index, None))
        self._under_key(this, key, Defined(method.index), node)
        with self.owned_by(method):
            self.type_of(node, "type")
        if slot:
            method.mark(Trait.SLOT)
        elif function is not None:
            before, self.prefix = self.prefix, None
            own = Either((this, Receiver(method.index))) if isinstance(this, Object) else this
            self.callable(method, function, None if node.type == "pair" and function.type == "arrow_function" else own)
            self.prefix = before
        return name

    def _under_key(self, owner: Expr, key: Expr, value: Expr, node: Node) -> None:
        """A member whose name is computed is also stored under whatever that name comes to."""
        if key is not PLAIN_STRING and not isinstance(value, Nothing) and "[Symbol." not in self.text(node)[:30]:
            self.implicit(owner, "", node, Note.COMPUTED, (key, value))

    prefix: str | None = None  # the qualified name of the object literal being visited, where it has one

    def on_object(self, node: Node) -> Expr:
        return self.object(node, None, "")

    def object(self, node: Node, holder: Def | None, name: str, *, exported: bool = False) -> Expr:
        """With `exported`, it is the value of `module.exports`, and its members are the module's functions."""
        scope = self.members_of(holder) if holder else self.new_scope(NOWHERE, of_class=True)
        before = self.prefix
        outer = before if before is not None else self.scan.defs[self.owner].qualname if self.owner != NOWHERE else ""
        self.prefix = f"{outer}.{name}".strip(".") if name else None
        value = Object(scope)
        self.scan.extra.setdefault("exported", []).extend([scope] * exported)
        for child in parts(node):
            given, at = child.child_by_field_name("value") or child, child.child_by_field_name("key") or child
            if self.text(at) == "__proto__":
                self.scan.effects.append(Mix(self.start(child), value, self.visit(given)))
            elif given.type.endswith("identifier") and at.type not in ("computed_property_name", "number"):
                key = self.key(at)
                self.bind(key, self.noted(given, Note.EXPORT if exported else Note.NONE), child, scope=scope, weak=True)
                self.key_of(value, key, at)
                self.scan.renames += [(self.text(given), key)] * exported
            elif child.type in ("pair", "method_definition"):
                first = len(self.scan.defs)
                key = self._member(holder, scope, child, value, [])
                self.key_of(value, key, child)
                for symbol in self.scan.defs[first : first + 1] if exported else ():
                    if symbol.name == key and not symbol.role:
                        symbol.kind = NodeKind.FUNCTION
                        self.scan.renames.append((key, key))
            elif isinstance(part := self.visit(child), Spread):
                self.scan.effects.append(Mix(self.start(child), value, part.value))
        for key, bindings in self.scan.scopes[scope].bindings.items():
            for binding in (
                bindings if key.startswith("[Symbol.") or (key in CALLED_BY_THE_RUNTIME and key != "next") else ()
            ):
                if not isinstance(binding.expr, Defined):
                    self.escape(binding.expr, node, Way.SPECIAL)
        self.prefix = before
        return value
