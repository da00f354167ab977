"""TypeScript and JavaScript statements: variables, assignments, and both kinds of module."""

from __future__ import annotations

import re

from tree_sitter import Node

from lsp_indexer_graph.model import NodeKind

from ...scan.facts import (
    MODULE,
    NOWHERE,
    USE,
    Def,
    Note,
    Scan,
    Site,
    Trait,
    Way,
)
from ...scan.terms import (
    ANY_STRING,
    NOTHING,
    Attr,
    Awaited,
    Defined,
    Either,
    Expr,
    Joined,
    Name,
    Object,
    Receiver,
    Result,
    This,
    Typed,
    either,
)
from ...scan.walker import Inert, parts
from .expressions import FUNCTIONS, unwrapped
from .objects import Objects

WHOLE = "="  # the export that stands for the module itself: `module.exports = x`, `export = x`
_PRAGMA = re.compile(r"@(jsx\w*) +([^\s*]+)")
_TEST_FILE = re.compile(r"[.\-_](test|spec|cy)(-d)?\.[cm]?[jt]sx?$|(^|/)(__tests__|tests?|spec)/")


class TypeScriptScanner(Objects):
    def __init__(self, scan: Scan) -> None:
        super().__init__(scan)
        scan.test = scan.collected.is_file or bool(_TEST_FILE.search(scan.path))
        scan.exports = self.exports = self.new_scope(NOWHERE)
        self.is_ambient = bool(re.search(r"\.d\.[cm]?ts$", scan.path))
        self.top = MODULE  # the scope of the module or namespace being visited

    def run(self, root: Node) -> None:
        self.visit(root)
        scan = self.scan
        exported = [b.expr for bindings in scan.scopes[scan.exports].bindings.values() for b in bindings if b.expr]
        scan.strings, scan.quoted_code = tuple(sorted(self.strings)), tuple(sorted(self.quoted_code))
        scan.extra["pragmas"] = dict(_PRAGMA.findall(scan.text[:4000].decode("utf-8", "replace")))
        names = {expr.name for expr in exported if isinstance(expr, Name)} | {name for name, _ in scan.renames}
        indexes = {expr.index for expr in exported if isinstance(expr, Defined)}
        for symbol in scan.defs:
            outer = symbol.holder if symbol.holder != NOWHERE else symbol.parent
            if outer == NOWHERE:
                symbol.public = symbol.name in names or symbol.index in indexes
            else:
                symbol.public = symbol.public and outer < symbol.index and scan.defs[outer].public

    on_program = on_lexical_declaration = on_variable_declaration = on_using_declaration = Objects.children
    on_try_statement = on_finally_clause = on_else_clause = on_labeled_statement = Objects.children
    on_switch_statement = on_class_static_block = Objects.children

    def on_ambient_declaration(self, node: Node) -> Expr:
        before, self.is_ambient = self.is_ambient, True
        self.children(node)
        self.is_ambient = before

    def on_throw_statement(self, node: Node) -> Expr:
        self.escape(self.inner(node), node, Way.THROWN)

    def on_with_statement(self, node: Node) -> Expr:
        """Any name in the body may be a member of the object."""
        self.escape(self.field(node, "object"), node, Way.SYNTAX, exposed=True)
        self.field(node, "body")

    def on_expression_statement(self, node: Node) -> Expr:
        exposed, value = len(self.exposed), self.inner(node)
        if self.scan.language == "vue" and parts(node) and parts(node)[0].type == "parenthesized_expression":
            self.escape(value, node, Way.TEMPLATE)  # an expression of its template
        if self.function is not None and exposed == len(self.exposed):
            # It can narrow, assign to or grow any variable that it names.
            names = set(re.findall(rb"(?<![.\w$])[A-Za-z_$][\w$]*", self.source[node.start_byte : node.end_byte]))
            if b"yield" not in names:
                self.inert.append(Inert(node.start_byte, node.end_byte, tuple(names)))

    def on_statement_block(self, node: Node) -> Expr:
        with self.region(node, loop=node.type in ("for_statement", "while_statement", "do_statement"), scoped=True):
            return self.children(node)

    on_for_statement = on_while_statement = on_do_statement = on_switch_body = on_statement_block

    def on_if_statement(self, node: Node) -> Expr:
        for child in parts(node):
            with self.region(child):
                self.visit(child)

    on_switch_case = on_switch_default = on_if_statement

    def on_for_in_statement(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        over = self.visit(right)
        with self.region(node, loop=True, scoped=True):
            if left is not None and right is not None:
                element = (
                    self.iterated(over, right)
                    if self.text(node.child_by_field_name("operator")) == "of"
                    else ANY_STRING
                )
                element = Awaited(element) if any(child.type == "await" for child in node.children) else element
                self.assign(left, element, right, self.scope if node.child_by_field_name("kind") else None)
            return self.field(node, "body")

    def on_catch_clause(self, node: Node) -> Expr:
        with self.region(node, scoped=True):
            if (parameter := node.child_by_field_name("parameter")) is not None:
                self.assign(parameter, None, parameter, self.scope)
            return self.field(node, "body")

    def on_return_statement(self, node: Node) -> Expr:
        value = self.inner(node)
        if self.function and parts(node):
            self.function.results.append(value)

    # Variables

    def on_variable_declarator(self, node: Node) -> Expr:
        target, given = node.child_by_field_name("name"), node.child_by_field_name("value")
        scope = self.scope
        keyword = node.parent.children[0].type if node.parent else ""
        while keyword == "var" and scope != self.top and self.scan.scopes[scope].inline:
            scope = self.scan.scopes[scope].parent
        if target is None or self._require(target, given, scope):
            return None
        name = self.text(target) if target.type == "identifier" else ""
        value = self.named(name, node, target, given) if name else None
        if value is None and name and scope == self.top and self.function is None:
            value = self._variable(name, node, target, given, constant=keyword == "const")
        if isinstance(value, Defined):
            with self.owned_by(symbol := self.scan.defs[value.index]):
                declared = self.type_of(node, "type")
            symbol.returns = declared if symbol.kind == NodeKind.VARIABLE else symbol.returns
            self.bind(name, value, node, scope=scope, weak=True)
            return value
        declared = self.type_of(node, "type")
        value = self.object(given, None, name) if given is not None and given.type == "object" else self.visit(given)
        if declared and name:
            self.scan.scopes[scope].declared[name] = declared
        self.assign(
            target, Typed(declared, value) if declared and not name else value if given else NOTHING, node, scope
        )
        return None

    def named(
        self, name: str, node: Node, at: Node | None, given: Node | None, this: Expr = None, prefix: str | None = None
    ) -> Expr:
        """The symbol for a function or class expression that takes its name from where it is put."""
        inner = unwrapped(given)
        if inner is None or (inner.type not in FUNCTIONS and inner.type != "class"):
            return None
        kind = NodeKind.CLASS if inner.type == "class" else NodeKind.METHOD if prefix else NodeKind.FUNCTION
        symbol = self.symbol(kind, name, node, at, inner.child_by_field_name("body"), prefix)
        symbol.name_at.append(self.start(inner))
        if kind is NodeKind.CLASS and (own := inner.child_by_field_name("name")):
            symbol.name_at.append(self.start(own))
            with self.region(inner, scoped=True):
                self.bind(self.text(own), Defined(symbol.index), own)
                return self.class_body(symbol, inner)
        if kind is NodeKind.CLASS:
            return self.class_body(symbol, inner)
        return self.callable(symbol, inner, this or self.this_of(symbol))

    def _variable(self, name: str, node: Node, at: Node | None, given: Node | None, *, constant: bool) -> Expr:
        symbol = self.symbol(NodeKind.VARIABLE, name, node, at, given)
        if constant:
            symbol.mark(Trait.CONSTANT)
        inner = unwrapped(given)
        with self.owned_by(symbol):
            if inner is not None and inner.type == "object":
                symbol.results.append(self.object(inner, symbol, ""))
                for wrapper in parts(given)[1:] if given != inner else ():
                    self.noted(wrapper, Note.TYPE)
            else:
                symbol.results.append(self.visit(given) if given is not None or self.is_ambient else NOTHING)
        if given is not None and re.match(r"(exports\s*=\s*)?module\.exports\s*=", self.text(given)[:60]):
            self._export(WHOLE, Defined(symbol.index), node)
        return Defined(symbol.index)

    def _require(self, target: Node, given: Node | None, scope: int) -> bool:
        """`const x = require("m")`, `const {a, b: c} = require("m")` and `const a = require("m").a`."""
        member = ""
        if given is not None and self.source.startswith(b"import", given.start_byte):
            return False  # a promise
        if given is not None and given.type == "await_expression":
            given = next(iter(parts(given)), None)
        if given is not None and given.type == "member_expression" and target.type == "identifier":
            member, given = self.text(given.child_by_field_name("property")), given.child_by_field_name("object")
        if (module := self.required(given)) is None:
            return False
        is_plain = all(
            child.type == "shorthand_property_identifier_pattern" or self._is_renaming(child) for child in parts(target)
        )
        if target.type != "identifier" and not (target.type == "object_pattern" and is_plain):
            return False
        if target.type != "object_pattern":
            self._import(module, member, target, target, scope)
        for child in parts(target) if target.type == "object_pattern" else ():
            local = child.child_by_field_name("value") or child.child_by_field_name("left") or child
            self._import(module, self.text(child.child_by_field_name("key") or local), local, child, scope)
        return True

    def _is_renaming(self, node: Node) -> bool:
        return node.type == "pair_pattern" and [part.type for part in parts(node)] == [
            "property_identifier",
            "identifier",
        ]

    def on_assignment_expression(self, node: Node) -> Expr:
        left, right = unwrapped(node.child_by_field_name("left")), node.child_by_field_name("right")
        if left is None:
            return self.visit(right)
        if left.type not in ("member_expression", "subscript_expression"):
            value = self.visit(right)
            if self.text(left) != "exports":
                self.assign(left, value, node, None)
            return value
        at = left.child_by_field_name("property")
        base, name = self.text(left.child_by_field_name("object")), self.text(at)
        if (base, name) == ("module", "exports"):
            return self._export_value(WHOLE, node, at, right)
        if base in ("exports", "module.exports") and name:
            return self._export_value(name, node, at, right)
        holder = self._holder(base.removesuffix(".prototype")) if name else None
        if holder is not None and name == "prototype" and right is not None and right.type == "object":
            with self.owned_by(holder):
                return self.object(right, holder, "")
        value = self._stored_function(node, base, holder) if name else None
        value = value or self.visit(right)
        if isinstance(target := self.member(left, (value,)), Attr):
            self.store(target, value)
        if holder is not None and at is not None:
            self.exposed.append((node.start_byte, "." + name))
            if base == "this" and holder.kind is not NodeKind.VARIABLE and not isinstance(value, Defined):
                self.define_field(holder, name, left, at)
        return value

    def _stored_function(self, node: Node, base: str, holder: Def | None) -> Expr:
        """A function or class that takes its name from the member that it is assigned to."""
        at = (unwrapped(node.child_by_field_name("left")) or node).child_by_field_name("property")
        name, right = self.text(at), node.child_by_field_name("right")
        prefix = holder.qualname if holder else base if re.fullmatch(r"[\w$.]{1,60}", base) else "object"
        if holder is None and self.owner != NOWHERE:
            prefix = f"{self.scan.defs[self.owner].qualname}.{prefix}"
        is_class = holder is not None and holder.kind is not NodeKind.VARIABLE
        is_static = is_class and base != "this" and not base.endswith(".prototype")
        is_arrow = (inner := unwrapped(right)) is not None and inner.type == "arrow_function"
        this = This(holder.index, is_static) if holder and is_class and not is_arrow else None
        this = this and Either((this, Receiver(len(self.scan.defs))))
        value = self.named(name, node, at, right, this, prefix)
        if isinstance(value, Defined):
            method = self.scan.defs[value.index]
            method.holder, method.public = holder.index if holder else NOWHERE, not name.startswith("_")
            method.traits += (Trait.STATIC,) * is_static
            if holder is not None and (is_class or holder.members != NOWHERE):
                self.bind(name, value, node, scope=self.members_of(holder), weak=True)
        return value

    def _holder(self, name: str) -> Def | None:
        """The definition in this file on which `name.x = ...` stores a member."""
        if name == "this":
            this = self.this.options[0] if isinstance(self.this, Either) else self.this
            return self.scan.defs[this.cls] if isinstance(this, This) else None
        bindings = self.scan.scopes[self.declaring_scope(name)[0]].bindings.get(name, ())
        found = [self.scan.defs[b.expr.index] for b in bindings if isinstance(b.expr, Defined)]
        return next((d for d in found if d.kind not in (NodeKind.INTERFACE, NodeKind.TYPE) and d.qualname), None)

    def on_augmented_assignment_expression(self, node: Node) -> Expr:
        target, given = self.field(node, "left"), self.field(node, "right")
        is_logical = self.text(node.child_by_field_name("operator")) in ("||=", "&&=", "??=")
        value = given if is_logical else Joined(either([target, given]), (target, given))
        if isinstance(target, Attr):
            self.store(target, value)
        elif isinstance(target, Name):
            self.rebind(target.name, value, node, surely=False)
        elif isinstance(target, Result) and (read := self.scan.calls[target.site]).note is Note.COMPUTED:
            self.implicit(read.expr, "", node, Note.COMPUTED, (read.args[0], value))
        else:
            self.escape(value, node, Way.SYNTAX)
        return either([target, value]) if is_logical else value

    def on_enum_declaration(self, node: Node) -> Expr:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        symbol = self.symbol(NodeKind.TYPE, self.text(name), node, name, body)
        self.bind(symbol.name, Defined(symbol.index), node, weak=True)
        with self.owned_by(symbol):
            for child in parts(body):
                at = child.child_by_field_name("name") or child
                self._field(
                    symbol, self.key(at), child, at, None, self.field(child, "value") if at != child else NOTHING
                )
        return Defined(symbol.index)

    def on_internal_module(self, node: Node) -> Expr:
        """A namespace is a variable whose members are its exports."""
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if name is None or body is None:
            return None
        symbol = self.symbol(NodeKind.VARIABLE, self.key(name), node, name, body)
        symbol.results.append(None if self.is_ambient else NOTHING)
        symbol.results.append(Object(self.members_of(symbol)))
        self.scan.extra.setdefault("exported", []).append(symbol.members)
        self.bind(symbol.name, Defined(symbol.index), node, weak=True)
        before = self.exports, self.top
        with self.owned_by(symbol), self.region(body, scoped=True):
            self.exports, self.top = self.members_of(symbol), self.scope
            self.children(body)
        self.exports, self.top = before
        return Defined(symbol.index)

    on_module = on_internal_module

    # Modules

    def _import(self, module: str, member: str, local: Node, node: Node, scope: int = MODULE) -> None:
        expr = self.imported(module, member, self.text(local), node)
        self.bind(self.text(local), expr, node, scope=scope, weak=True)
        if member:
            self.scan.uses.append(Site(USE, member, self.start(node), self.owner, expr, Note.IMPORT))

    def on_import_statement(self, node: Node) -> Expr:
        self.scan.extra["esm"] = True
        clause = next((child for child in parts(node) if child.type.endswith("_clause")), None)
        module = self.constant(node.child_by_field_name("source") or (clause and clause.child_by_field_name("source")))
        if module is None:
            return None
        if not parts(clause):
            self.imported(module, "", "", node)
        for child in parts(clause):
            if child.type == "identifier":
                self._import(module, "default" if clause and clause.type == "import_clause" else "", child, child)
            elif child.type == "namespace_import" and parts(child):
                self._import(module, "", parts(child)[0], child)
            for specifier in parts(child) if child.type == "named_imports" else ():
                if name := specifier.child_by_field_name("name"):
                    self._import(module, self.key(name), specifier.child_by_field_name("alias") or name, specifier)

    def _export(self, name: str, value: Expr, node: Node) -> None:
        self.bind(name, value, node, scope=self.exports, weak=True)

    def _export_value(self, name: str, node: Node, at: Node | None, given: Node | None) -> Expr:
        inner = unwrapped(given)
        if inner is None:
            return None
        label = self.text(inner.child_by_field_name("name")) if name in (WHOLE, "default") else name
        label = label if label and inner.type != "member_expression" else "default" if name == WHOLE else name
        if inner.type == "object" and name == WHOLE:
            value = self.object(inner, None, "", exported=True)
        elif inner.type in ("identifier", "member_expression", "assignment_expression") or self.required(inner):
            value = self.noted(inner, Note.EXPORT)
        else:
            value = self.named(label, node, at, given)
            if value is None and self.owner == NOWHERE and self.function is None:
                value = self._variable(label, node, at, given, constant=True)
            value = value or self.visit(given)
        self._export(name, value, node)
        return value

    def on_export_statement(self, node: Node) -> Expr:
        self.scan.extra["esm"] = True
        words = {child.type: child for child in node.children}
        module = self.constant(node.child_by_field_name("source"))
        if (declaration := node.child_by_field_name("declaration")) is not None:
            mark, first = len(self.exposed), len(self.scan.defs)
            self.visit(declaration)
            bound = self.scan.scopes[self.scope].bindings
            for name in dict.fromkeys(name for _, name in self.exposed[mark:] if name in bound):
                own = [d for d in self.scan.defs[first:] if d.name == name and d.parent == self.owner]
                if own or not any(d.qualname and d.parent == self.owner for d in self.scan.defs[first:]):
                    self._export("default" if "default" in words else name, Name(self.scope, name, 0), node)
                for symbol in own:
                    symbol.public = True
        elif "default" in words or "=" in words:
            given = node.child_by_field_name("value") or parts(node)[-1]
            self._export_value("default" if "default" in words else WHOLE, node, words.get("default"), given)
        elif "export_clause" in words:
            for specifier in parts(words["export_clause"]):
                self._re_export(specifier, module)
        elif module is not None and "namespace_export" in words:
            name = self.key(parts(words["namespace_export"])[-1])
            self._export(name, self.imported(module, "", name, node), node)
        elif module is not None:
            self.imported(module, "*", "", node)
            self.scan.stars.append(module)

    def _re_export(self, specifier: Node, module: str | None) -> None:
        name = specifier.child_by_field_name("name") or specifier.children[0]
        alias = self.key(specifier.child_by_field_name("alias") or name)
        if module is None:
            value = self.noted(name, Note.EXPORT)
            self.scan.renames.append((self.text(name), alias))
        else:
            value = self.imported(module, self.key(name), alias, specifier)
            self.scan.uses.append(Site(USE, self.key(name), self.start(name), self.owner, value, Note.IMPORT))
        self._export(alias, value, specifier)
