"""Rust's items."""

from __future__ import annotations

import re

from tree_sitter import Node

from lsp_indexer_graph import reasons
from lsp_indexer_graph.model import NodeKind

from ...scan.facts import (
    BASE,
    NOWHERE,
    USE,
    Def,
    Note,
    Parameter,
    Site,
    Trait,
)
from ...scan.terms import (
    Attr,
    Defined,
    Either,
    Expr,
    Imported,
    Name,
    Named,
    Param,
    This,
    Typed,
    generic_base,
)
from ...scan.walker import parts
from .expressions import Expressions

_TEST = re.compile(r"(\w+::)*(test|bench|rstest|test_case|quickcheck|\w+_test)\b")
_INERT = frozenset(
    "allow cfg cfg_attr cold deny deprecated derive doc expect forbid ignore inline must_use non_exhaustive repr "
    "rustfmt should_panic target_feature track_caller warn macro_export macro_use path async_trait instrument "
    "tracing".split()
)


class RustScanner(Expressions):
    receiver: Expr = None  # the type of `self`
    implemented: tuple[Expr, Expr] | None = None  # in an `impl`: the type, and the trait if any
    prefix: str | None = None

    def run(self, root: Node) -> None:
        self.scan.test = bool(re.search(r"(^|/)(tests|benches)/|(^|/)tests?\.rs$", self.scan.path))
        self.scan.extra |= {"modules": {"": self.items}, "files": []}
        self.scan.doc = "\n".join(
            m.decode().strip() for m in re.findall(rb"(?m)^//!(.*)", self.source[:20_000])
        ).strip()
        self.children(root)

    def on_block(self, node: Node) -> Expr:
        with self.region(node, scoped=True):
            return self.inner(node)

    on_expression_statement = Expressions.inner

    def _leading(self, node: Node) -> list[Node]:
        """The attributes and doc comments before an item."""
        found: list[Node] = []
        before = node.prev_named_sibling
        while before is not None and (before.type == "attribute_item" or before.is_extra):
            found += [before] * (before.type == "attribute_item" or bool(before.child_by_field_name("outer")))
            before = before.prev_named_sibling
        return found[::-1]

    def _attributes(self, node: Node) -> list[str]:
        return [self.text(n)[2:-1].strip() for n in self._leading(node) if n.type == "attribute_item"]

    def _item(self, kind: NodeKind, node: Node, body: Node | None, suffix: str = "") -> Def:
        name = node.child_by_field_name("name")
        outer = self.inline.replace("::", ".") if self.owner == NOWHERE and self.inline else None
        prefix = self.prefix if self.prefix is not None else outer
        symbol = self.define(kind, self.text(name) + suffix, node, name, body, prefix=prefix)
        leading = self._leading(node)
        symbol.doc = "\n".join(self.text(n.child_by_field_name("doc")).strip() for n in leading if n.is_extra).strip()
        symbol.public = symbol.signature.startswith("pub ") and self.function is None
        if attributes := [n for n in leading if n.type == "attribute_item"]:
            self.widen(symbol, attributes[0])
            with self.owned_by(symbol):
                self.named_in(attributes)
        if any(attribute.startswith("cfg(") for attribute in self._attributes(node)):
            symbol.mark(Trait.CONDITIONAL)
        if self.prefix is None:
            self.bind(symbol.name, Defined(symbol.index), node, weak=True)
        return symbol

    def named_in(self, attributes: list[Node]) -> None:
        """A derive macro calls what `#[serde(default = "f")]` or `#[arg(value_parser = f)]` names."""
        for attribute in attributes:
            if re.split(r"\W", text := self.text(attribute)[2:])[0] not in _INERT:
                for written in re.findall(r'= *"?([a-zA-Z_][\w:]*)', text):
                    *before, name = written.split("::")
                    at = self.start(attribute)
                    expr = Imported(self.module_path("::".join(before)), "") if before else None
                    named = Attr(expr, name, at) if before else Name(self.scope, name, at)
                    self.scan.uses.append(Site(USE, name, at, self.owner, named, Note.STRING))

    def _generics(self, node: Node) -> None:
        """A type parameter stands for its bounds."""
        clause = next((child for child in parts(node) if child.type == "where_clause"), None)
        for child in (*parts(node.child_by_field_name("type_parameters")), *parts(clause)):
            name = child.child_by_field_name("name") or child.child_by_field_name("left")
            bounds = self.field(child, "bounds")
            if name is not None and name.type.endswith("identifier") and self.text(name) != "Self":
                known = self.scan.scopes[self.scope].bindings.get(self.text(name), [])
                known[:] = [binding for binding in known if binding.expr]
                self.bind(self.text(name), bounds, child, weak=True)

    # Functions

    def on_function_item(self, node: Node) -> Expr:
        function = self._item(
            NodeKind.FUNCTION if self.prefix is None else NodeKind.METHOD, node, node.child_by_field_name("body")
        )
        if self.implemented and self.prefix is not None:
            function.note("implemented", self.implemented)
            function.public |= self.implemented[1] is not None
        elif self.prefix is not None:
            trait = self.scan.defs[self.owner]
            function.holder, function.public = trait.index, trait.public
            self.bind(function.name, Defined(function.index), node, scope=trait.members, weak=True)
        attributes = self._attributes(node)
        block = node.parent.parent if self.implemented and self.prefix is not None and node.parent else None
        attributes += self._attributes(block) if block else []
        if any(map(_TEST.match, attributes)):
            function.test, function.implicit = True, reasons.RUNNER
        elif function.qualname == "main":
            function.implicit = reasons.coded(reasons.ENTRY, "where a program starts")
        elif active := next((a for a in attributes if re.split(r"\W", a)[0] not in _INERT), None):
            function.escapes = f"is handed to the attribute `{active.partition('(')[0][:80]}`"
        function.traits += (Trait.STATIC,) * (self.prefix is not None)
        self._callable(function, node)

    on_function_signature_item = on_function_item

    def on_closure_expression(self, node: Node) -> Expr:
        return self._callable(self.define(NodeKind.FUNCTION, "", node, None, node.child_by_field_name("body")), node)

    def _callable(self, function: Def, node: Node) -> Expr:
        before, self.prefix = self.prefix, None
        with self.body_of(function):
            self._generics(node)
            for child in parts(node.child_by_field_name("parameters")):
                pattern, declared = child.child_by_field_name("pattern") or child, self.field(child, "type")
                if "self" in (child.type.partition("_")[0], pattern.type):
                    self.bind("self", self.receiver, child)
                    function.traits = tuple(trait for trait in function.traits if trait is not Trait.STATIC)
                elif child.type != "attribute_item":
                    value = Param(function.index, len(function.params))
                    self.pattern(pattern, value if pattern.type == "identifier" else Typed(declared), child)
                    function.params += (Parameter(self.text(pattern)),)
                    if pattern.type == "identifier" and declared and "Fn" not in self.text(child):
                        self.scan.scopes[self.scope].bindings.pop(self.text(pattern), None)
                        self.bind(self.text(pattern), Typed(declared), child)
            function.returns = self.field(node, "return_type")
            value = self.field(node, "body")
            function.results += [] if function.qualname else [value]
        self.prefix = before
        return Defined(function.index)

    def on_macro_definition(self, node: Node) -> Expr:
        macro = self._item(
            NodeKind.FUNCTION, node, next((c for c in node.children if c.type in ("{", "(", "[")), None), "!"
        )
        macro.public = "macro_export" in self._attributes(node)
        macro.mark(Trait.MACRO)
        with self.owned_by(macro):
            for rule in parts(node):
                self.visit(rule.child_by_field_name("right"))

    # Types

    def on_struct_item(self, node: Node) -> Expr:
        body = node.child_by_field_name("body")
        symbol = self._item(NodeKind.CLASS, node, body)
        scope = self.members_of(symbol)
        with self.owned_by(symbol), self.region(node, scoped=True):
            self._generics(node)
            for child in parts(body):
                name = (
                    child.child_by_field_name("name") if child.type in ("enum_variant", "field_declaration") else None
                )
                if child.type == "attribute_item":
                    self.named_in([child])
                elif name is None:
                    self.visit(child)
                elif child.type == "enum_variant":  # making one is constructing the enum
                    symbol.name_at.append(self.start(name))
                    self.bind(self.text(name), Defined(symbol.index), child, scope=scope, weak=True)
                    for part in ("body", "value"):
                        self.field(child, part)
                else:
                    self.bind(self.text(name), Typed(self.field(child, "type")), child, scope=scope, weak=True)

    on_enum_item = on_union_item = on_struct_item

    def on_type_item(self, node: Node) -> Expr:
        if self.prefix is not None:
            return self.field(node, "type")
        symbol = self._item(NodeKind.TYPE, node, None)
        with self.owned_by(symbol), self.region(node, scoped=True):
            self._generics(node)
            symbol.returns = self.field(node, "type")

    def on_associated_type(self, node: Node) -> Expr:
        return self.field(node, "bounds")

    def on_const_item(self, node: Node) -> Expr:
        symbol = self._item(NodeKind.VARIABLE, node, node.child_by_field_name("value"))
        symbol.mark(Trait.CONSTANT)
        if self.implemented and self.prefix is not None:
            symbol.note("implemented", self.implemented)
        before, self.prefix = self.prefix, None
        with self.owned_by(symbol):
            symbol.returns = self.field(node, "type")
            symbol.results.append(self.field(node, "value"))
        self.prefix = before

    on_static_item = on_const_item

    def on_trait_item(self, node: Node) -> Expr:
        trait = self._item(NodeKind.INTERFACE, node, node.child_by_field_name("body"))
        self.members_of(trait)
        with self.owned_by(trait), self.region(node, scoped=True):
            self._generics(node)
            bounds = self.field(node, "bounds")
            trait.note("supertraits", bounds.options if isinstance(bounds, Either) else (bounds,))
            self._associated(node, trait.qualname, Defined(trait.index), None)

    def on_impl_item(self, node: Node) -> Expr:
        written, trait = node.child_by_field_name("type"), node.child_by_field_name("trait")
        with self.region(node, scoped=True):
            self._generics(node)
            own = self.visit(written)
            own = generic_base(own)
            implemented = self.path(trait) if trait else None
            if isinstance(implemented, Named):
                self.use(implemented, BASE)
            name = own.name if isinstance(own, Named) else re.sub(r"'\w+|\s", "", self.text(written))[:60]
            outer = self.scan.defs[self.owner].qualname if self.owner != NOWHERE else self.inline.replace("::", ".")
            self.scan.extra.setdefault("impls", []).append((own, implemented))
            self._associated(node, f"{outer}.{name}".lstrip("."), own, (own, implemented))

    def _associated(self, node: Node, prefix: str, own: Expr, implemented: tuple[Expr, Expr] | None) -> None:
        before = self.prefix, self.receiver, self.implemented
        self.prefix, self.implemented = prefix, implemented
        self.receiver = This(own.index) if isinstance(own, Defined) else Typed(own)
        self.bind("Self", own, node, weak=True)
        for child in parts(node.child_by_field_name("body")):
            self.visit(child)
        self.prefix, self.receiver, self.implemented = before

    # Modules

    def on_mod_item(self, node: Node) -> Expr:
        name, body = self.text(node.child_by_field_name("name")), node.child_by_field_name("body")
        self.bind(name, Imported(self.module_path(f"self::{name}"), ""), node, weak=True)
        if body is None:
            paths = (re.fullmatch(r'path *= *"(.*)"', attribute) for attribute in self._attributes(node))
            self.scan.extra["files"].append((self.inline, name, next((match[1] for match in paths if match), "")))
            return self.imported(self.module_path(f"self::{name}"), "", "", node)
        before = self.inline, self.items
        with self.region(body, scoped=True):
            self.inline, self.items = f"{self.inline}::{name}".removeprefix("::"), self.scope
            self.scan.extra["modules"][self.inline] = self.scope
            self.children(body)
        self.inline, self.items = before

    def on_extern_crate_declaration(self, node: Node) -> Expr:
        if (alias := node.child_by_field_name("alias")) is not None:
            name = self.text(node.child_by_field_name("name")).replace("self", "crate")
            self.bind(self.text(alias), self.imported(self.module_path(name), "", "", node), node, weak=True)

    def on_use_declaration(self, node: Node) -> Expr:
        self._use(node.child_by_field_name("argument"), [])

    def _use(self, node: Node | None, before: list[str]) -> None:
        if node is None:
            return
        if node.type in ("use_list", "scoped_use_list"):
            path = [*before, *self._segments(node.child_by_field_name("path"))]
            for child in parts(node.child_by_field_name("list") or node):
                self._use(child, path)
            return
        if node.type == "use_wildcard":
            module = self.module_path("::".join([*before, *self._segments(next(iter(parts(node)), None))]))
            self.imported(module, "*", "", node)
            self.scan.stars.append(module)
            return
        written = node.child_by_field_name("path") if node.type == "use_as_clause" else node
        path = [*before, *self._segments(written)]
        path = path[:-1] if path[1:] and path[-1] == "self" else path
        if not path:
            return
        local = self.text(node.child_by_field_name("alias")) or path[-1]
        whole = len(path) == 1 or path[-1] == "super"
        expr = self.imported(
            self.module_path("::".join(path if whole else path[:-1])), "" if whole else path[-1], local, node
        )
        self.bind(local, expr, node, weak=True)
        if not whole:
            self.scan.uses.append(Site(USE, path[-1], self.start(node), self.owner, expr, Note.IMPORT))

    def _segments(self, node: Node | None) -> list[str]:
        return re.findall(r"[\w$#]+", self.text(node))
