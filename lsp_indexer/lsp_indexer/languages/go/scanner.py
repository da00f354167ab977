"""Go's files and declarations."""

from __future__ import annotations

import re

from tree_sitter import Node

from lsp_indexer_graph import reasons
from lsp_indexer_graph.model import NodeKind, Role

from ...scan.facts import (
    BASE,
    END,
    NOWHERE,
    USE,
    Def,
    Note,
    Parameter,
    Site,
    Trait,
)
from ...scan.terms import (
    Defined,
    Expr,
    Imported,
    Items,
    Name,
    Named,
    Param,
    Receiver,
    Typed,
    either,
    generic_base,
)
from ...scan.walker import Walker, parts
from .statements import Statements

_LINK = re.compile(r"//go:linkname \w+ (\S+)\.(\w+)")
_TEST = re.compile(r"(Test|Benchmark|Example|Fuzz)($|[^a-z])")
_SYNONYMS = {"interface{}": "any", "uint8": "byte", "int32": "rune"}


def package_name(path: str) -> str:
    """The name by which a package is most likely known, from its import path alone."""
    last = re.sub(r"[/.]v\d+$", "", path).rpartition("/")[2]
    return re.sub(r"^go-|[-.]go$", "", last).replace("-", "")


class GoScanner(Statements):
    ordered_scopes = True

    def run(self, root: Node) -> None:
        self.scan.test = self.scan.path.endswith("_test.go")
        for child in root.named_children:
            if child.type == "package_clause":
                self.scan.package = self.text(child.named_children[0]) if child.named_children else ""
                self.scan.doc = self.comment_before(child)
                header = self.source[: child.start_byte].decode("utf-8", "replace")
                if constraint := re.search(r"^//go:build (.+?)\s*$", header, re.MULTILINE):
                    self.scan.extra["build"] = constraint[1]
            elif child.type == "comment" and self.text(child).startswith("//go:embed "):
                self._embed(child)
            elif child.type == "comment" and (link := _LINK.match(self.text(child))):
                taken = Imported(link[1], link[2])
                self.scan.uses.append(Site(USE, link[2], self.start(child), NOWHERE, taken, Note.STRING))
            else:
                self.visit(child)

    def _embed(self, directive: Node) -> None:
        """The variable below it holds these files, or all that these folders do."""
        for word in self.text(directive).split()[1:] if (variable := directive.next_named_sibling) else ():
            assert variable is not None
            name = word.strip('"`').removeprefix("all:")
            self.quote(name if "." in name.rpartition("/")[2] or name.endswith("*") else f"{name}/*", variable)

    on_import_declaration = on_import_spec_list = on_type_declaration = on_labeled_statement = Walker.children
    on_var_declaration = on_var_spec_list = on_const_declaration = on_for_clause = Walker.children

    def on_import_spec(self, node: Node) -> Expr:
        path, alias = (
            self.text(node.child_by_field_name("path")).strip('"`'),
            self.text(node.child_by_field_name("name")),
        )
        expr = self.imported(path, "", alias, node)
        if alias == ".":
            self.scan.stars.append(path)
        elif not alias:
            self.exposed.append((node.start_byte, package_name(path)))
        elif alias != "_":
            self.bind(alias, expr, node, weak=True)

    def _symbol(
        self, kind: NodeKind, node: Node, name: Node | None, body: Node | None, prefix: str | None = None
    ) -> Def:
        symbol = self.define(kind, self.text(name), node, name, body, prefix=prefix)
        symbol.public = symbol.name[:1].isupper() and self.function is None
        outer = node.parent
        alone = (
            outer is not None and outer.type.endswith("_declaration") and outer.start_point[0] == node.start_point[0]
        )
        symbol.doc = self.comment_before(outer if outer is not None and alone else node)
        return symbol

    def on_function_declaration(self, node: Node) -> Expr:
        symbol = self._symbol(
            NodeKind.FUNCTION, node, node.child_by_field_name("name"), node.child_by_field_name("body")
        )
        name = symbol.name
        if self.scan.test and name == "TestMain":
            symbol.role, symbol.implicit = Role.HOOK, reasons.RUNNER
        elif self.scan.test and _TEST.match(name):
            symbol.test, symbol.implicit = True, reasons.RUNNER
        elif name == "init" or (name == "main" and self.scan.package == "main"):
            symbol.mark(Trait.MAIN)
        elif re.search(rf"^(export|go:linkname|go:wasmexport) {re.escape(name)}\b", symbol.doc, re.MULTILINE):
            symbol.implicit = "it is exported to code outside Go"
        if name != "init":
            self.bind(name, Defined(symbol.index), node, weak=True)
        if node.child_by_field_name("body") is None:
            symbol.mark(Trait.AMBIENT)
        self._callable(symbol, node)

    def on_method_declaration(self, node: Node) -> Expr:
        receiver = next(iter(parts(node.child_by_field_name("receiver"))), None)
        written = self.text(receiver.child_by_field_name("type")) if receiver else ""
        holder, _, generics = written.strip("(*) \t").partition("[")
        symbol = self._symbol(
            NodeKind.METHOD, node, node.child_by_field_name("name"), node.child_by_field_name("body"), holder
        )
        symbol.note("receiver", holder)
        symbol.mark(Trait.READS_RECEIVER)
        symbol.note("shape", self._shape(node, bool(generics)))
        self.exposed.append((node.start_byte, "." + symbol.name))
        self._callable(symbol, node)

    def on_func_literal(self, node: Node) -> Expr:
        function = self.define(NodeKind.FUNCTION, "", node, None, node.child_by_field_name("body"))
        self._callable(function, node)
        return Defined(function.index)

    def _callable(self, function: Def, node: Node) -> None:
        with self.body_of(function):
            for parameter, child in self._parameters(node.child_by_field_name("type_parameters")):
                self.bind(parameter.name, None, child)
            for parameter, child in self._parameters(node.child_by_field_name("receiver")):
                self.bind(parameter.name, Typed(parameter.declared, Receiver(function.index), checked=True), child)
            for parameter, child in self._parameters(node.child_by_field_name("parameters")):
                self.bind(parameter.name, Param(function.index, len(function.params)), child)
                function.params += (parameter,)
            result = node.child_by_field_name("result")
            if result is not None and result.type == "parameter_list":
                self._named_results(function, results := self._parameters(result))
                function.written = ",".join(one.written for one, _ in results)
            else:
                function.written = self.type_text(result)
                function.returns = self.noted(result, Note.TYPE)
            self.field(node, "body")

    def _named_results(self, function: Def, results: list[tuple[Parameter, Node]]) -> None:
        """A deferred function can change them after any `return`, so each stands for all that it is ever given."""
        types = tuple(result.declared for result, _ in results)
        function.returns = types[0] if len(types) == 1 else Items(types, True)
        for result, child in results:
            self.scan.scopes[self.scope].declared[result.name] = result.declared
            self.bind(result.name, self._zero(result.declared, child), child, weak=True)
        if results and results[0][0].name:
            self.kept_whole.update((self.scope, result.name) for result, _ in results)
            names = tuple(Name(self.scope, result.name, END - 1) for result, _ in results)
            function.results.append(names[0] if len(names) == 1 else Items(names, True))

    def _shape(self, node: Node, generic: bool) -> tuple[tuple[str, ...], tuple[str, ...], bool]:
        """A method's parameter and result types, without names or packages, for matching it to interfaces."""

        def types(listed: Node | None) -> tuple[str, ...]:
            if listed is not None and listed.type != "parameter_list":
                return (plain(listed),)
            return tuple(
                "..." * child.type.startswith("variadic") + plain(child.child_by_field_name("type"))
                for child in parts(listed)
                for _ in child.children_by_field_name("name") or [None]
            )

        def plain(written: Node | None) -> str:
            if written is not None and b"func" in self.source[written.start_byte : written.end_byte]:
                return "func"
            text = re.sub(r"\w+\.|\s", "", self.text(written))
            return re.sub(r"interface\{\}|\buint8\b|\bint32\b", lambda match: _SYNONYMS[match[0]], text)

        return types(node.child_by_field_name("parameters")), types(node.child_by_field_name("result")), generic

    def on_type_spec(self, node: Node) -> Expr:
        body = node.child_by_field_name("type")
        shape = body.type if body is not None else ""
        braces = next((c for c in body.children if c.type in ("{", "field_declaration_list")), None) if body else None
        symbol = self._symbol(
            NodeKind.INTERFACE if shape == "interface_type" else NodeKind.TYPE,
            node,
            node.child_by_field_name("name"),
            braces,
        )
        symbol.signature = f"type {symbol.signature}"
        self.bind(symbol.name, Defined(symbol.index), node, weak=True)
        generics = node.child_by_field_name("type_parameters")
        with self.owned_by(symbol), self.region(node, scoped=True):
            for parameter, child in self._parameters(generics):
                self.bind(parameter.name, None, child)
            if body is not None and shape in ("interface_type", "struct_type"):
                self._members(symbol, body, generics is not None)
                return None
            symbol.returns = self.noted(body, Note.TYPE)
        if node.type != "type_alias":
            self.members_of(symbol)

    on_type_alias = on_type_spec

    def on_interface_type(self, node: Node) -> Expr:
        if not parts(node):
            return None
        anonymous = self.define(
            NodeKind.INTERFACE if node.type == "interface_type" else NodeKind.TYPE, "", node, None, None
        )
        self._members(anonymous, node, False)
        return Defined(anonymous.index)

    on_struct_type = on_interface_type

    def _members(self, holder: Def, node: Node, generic: bool) -> None:
        scope = self.members_of(holder)
        for child in parts(node) if node.type == "interface_type" else parts(next(iter(parts(node)), None)):
            names = child.children_by_field_name("name")
            if child.type == "method_elem":
                method = self._symbol(NodeKind.METHOD, child, names[0], None)
                method.holder = holder.index
                method.note("shape", self._shape(child, generic))
                self.bind(method.name, Defined(method.index), child, scope=scope, weak=True)
                self._callable(method, child)
                continue
            mark = len(self.scan.uses)
            declared = self.noted(child.child_by_field_name("type") or child, Note.TYPE)
            labels = [(self.text(name), name) for name in names if name.is_named]
            embedded = generic_base(declared)
            if not names and isinstance(embedded, Named):
                holder.bases += (embedded,)
                self.scan.uses[mark:] = [site for site in self.scan.uses[mark:] if site.expr is not embedded]
                self.use(embedded, BASE)
                labels = [(embedded.name, child)] if node.type == "struct_type" else []
            for label, at in labels:
                self.scan.scopes[scope].declared[label] = declared
                self.exposed.append((child.start_byte, "." + label))
                if field := self.define_field(holder, label, child, at):
                    field.public, field.doc = holder.public and label[:1].isupper(), self.comment_before(child)
                if (written := child.child_by_field_name("type")) is not None and written.type == "array_type":
                    self.bind(label, self._zero(declared, child), child, scope=scope, weak=True)

    def on_type_elem(self, node: Node) -> Expr:
        return either([self.visit(child) for child in parts(node)])

    def on_var_spec(self, node: Node) -> Expr:
        names, value = [n for n in node.children_by_field_name("name") if n.is_named], node.child_by_field_name("value")
        if self.function is not None:
            declared = self.noted(node.child_by_field_name("type"), Note.TYPE)
            given = [self.visit(child) for child in parts(value)] or [self._zero(declared, node)] * len(names)
            self._bind_all(names, given, node, declare=True)
            for name in names if declared else ():
                self.scan.scopes[self.scope].declared[self.text(name)] = declared
            return None
        symbols = [
            self._symbol(NodeKind.VARIABLE, node, name if self.text(name) != "_" else None, value) for name in names
        ]
        values, given = parts(value), list[Expr]()
        for number, symbol in enumerate(symbols):
            symbol.signature = f"{node.type.partition('_')[0]} {symbol.signature}"
            with self.owned_by(symbol):
                symbol.returns = self.noted(node.child_by_field_name("type"), Note.TYPE)
                given = [self.visit(values[number])] if number < len(values) else given
                if len(values) == len(names):
                    symbol.results.append(given[0])
                else:
                    symbol.results.append(self._part(given[0], number) if values else self._zero(symbol.returns, node))
            self.bind(symbol.name, Defined(symbol.index), node, weak=True)

    on_const_spec = on_var_spec
