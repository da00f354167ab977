"""Lua source into facts. A table that a file keeps under a name is a symbol, and a class once it has methods."""

from __future__ import annotations

import re

from tree_sitter import Node

from lsp_indexer_graph import reasons
from lsp_indexer_graph.model import NodeKind, Role

from ...scan.facts import (
    BASE,
    NOWHERE,
    USE,
    Def,
    Note,
    Parameter,
    Site,
    Takes,
    Trait,
)
from ...scan.terms import (
    ANY_STRING,
    NOTHING,
    Attr,
    Defined,
    Element,
    Expr,
    Index,
    Name,
    Named,
    Object,
    Param,
    Part,
    This,
    Typed,
    either,
    string,
)
from ...scan.walker import Walker, parts

_TEST_FILE = re.compile(r"[._-](spec|test)\.lua$|(^|/)(spec|tests?)/|(^|/)test_[^/]*$")
_ROLES: dict[str, Role] = {
    **dict.fromkeys("it test".split(), Role.NONE),
    **dict.fromkeys("describe context insulate expose".split(), Role.SUITE),
    **dict.fromkeys("before_each after_each setup teardown lazy_setup lazy_teardown".split(), Role.HOOK),
}
RETURNED = "="  # among its globals, what the file returns
_INDEXED = ("dot_index_expression", "method_index_expression", "bracket_index_expression")


class LuaScanner(Walker):
    ordered_scopes = True
    follows_values = False

    def run(self, root: Node) -> None:
        scan = self.scan
        scan.test = bool(_TEST_FILE.search(scan.path))
        scan.exports = self.new_scope(NOWHERE)  # its globals
        self.tables: dict[str, Def] = {}  # by qualified name
        self.children(root)
        returned = set(re.findall(r"\w+", self.text(parts(root)[-1]))) if "returns" in scan.extra else set()
        for symbol in scan.defs:
            head = symbol.qualname.partition(".")[0]
            offered = head in returned or head in scan.scopes[scan.exports].bindings
            symbol.public = offered and Trait.LOCAL not in symbol.traits and not symbol.name.startswith("_")

    on_comment = on_goto_statement = on_label_statement = on_attribute = Walker.nothing
    on_parenthesized_expression = Walker.inner

    # Statements

    def on_block(self, node: Node) -> Expr:
        with self.region(node, scoped=True):
            return self.children(node)

    def on_while_statement(self, node: Node) -> Expr:
        """In `repeat`, the condition sees the body's locals."""
        with self.region(node, loop=True, scoped=True):
            for child in parts(node):
                self.children(child) if child.type == "block" else self.visit(child)

    on_repeat_statement = on_for_statement = on_while_statement

    def on_for_numeric_clause(self, node: Node) -> Expr:
        name, *limits = parts(node)
        for limit in limits:
            self.visit(limit)
        self.bind(self.text(name), None, node)

    def on_for_generic_clause(self, node: Node) -> Expr:
        names, values = parts(node)[0], [self.visit(child) for child in parts(parts(node)[-1])]
        call = self.scan.calls[-1] if re.match(r"i?pairs\b", self.text(parts(node)[-1])) and values else None
        for number, name in enumerate(parts(names)):
            self.bind(self.text(name), Element(call.args[0]) if number == 1 and call and call.args else None, node)

    def on_return_statement(self, node: Node) -> Expr:
        given = parts(next(iter(parts(node)), None))
        values = [self.noted(child, Note.NONE if self.function else Note.EXPORT) for child in given]
        if self.function is not None:
            self.function.results += values[:1]
        elif values:
            self.scan.extra["returns"] = True
            self.bind(RETURNED, values[0], node, scope=self.scan.exports, weak=True)
            self.scan.extra.setdefault("exported", []).extend(v.scope for v in values[:1] if isinstance(v, Object))

    def on_variable_declaration(self, node: Node) -> Expr:
        for child in parts(node):
            if child.type == "assignment_statement":
                self._assign_all(child, node, local=True)
            for name in child.children_by_field_name("name") if child.type == "variable_list" else ():
                self.bind(self.text(name), NOTHING, node)

    def on_assignment_statement(self, node: Node) -> Expr:
        self._assign_all(node, node, local=False)

    def _assign_all(self, node: Node, statement: Node, *, local: bool) -> None:
        targets, given = parts(node)[0].children_by_field_name("name"), parts(parts(node)[-1])
        values = [
            self._value_for(targets[number], child, statement, local) if number < len(targets) else self.visit(child)
            for number, child in enumerate(given)
        ]
        for number, target in enumerate(targets):
            rest = Part(values[-1], number) if values else None
            self._store(target, values[number] if number < len(values) else rest, statement, local)

    def on_function_declaration(self, node: Node) -> Expr:
        target, local = node.child_by_field_name("name"), node.children[0].type == "local"
        if target is None:
            return self.on_function_definition(node)
        function = self._function(target, node, node)
        self._store(target, Defined(function.index), target, local)
        self._callable(function, node, receiver=target.type == "method_index_expression")

    def _store(self, target: Node, value: Expr, statement: Node, local: bool) -> None:
        if target.type in _INDEXED:
            expr = self._indexed(target, written=True)
            if isinstance(expr, Attr) and (table := self._table(target.child_by_field_name("table"))):
                self.bind(expr.name, value, statement, scope=self.members_of(table), weak=True)
            elif isinstance(expr, Attr) and self.text(target.child_by_field_name("table")) == "_G":
                self.bind(expr.name, value, statement, scope=self.scan.exports, weak=True)
            elif isinstance(expr, Attr):
                self.store(expr, value)
            return
        scope, own = (self.scope, True) if local else self.declaring_scope(name := self.text(target))
        if not local and (name := self.text(target)) not in self.scan.scopes[scope].bindings:
            self.bind(name, value, statement, scope=self.scan.exports, weak=True)
        else:
            self.bind(self.text(target), value, statement, scope=scope, weak=not own)

    # Definitions

    def _table(self, node: Node | None) -> Def | None:
        """The table of this file that an expression names."""
        head, _, rest = self.text(node).partition(".")
        bindings = self.scan.scopes[self.declaring_scope(head)[0]].bindings.get(head)
        given = (bindings or self.scan.scopes[self.scan.exports].bindings.get(head) or [None])[-1]
        if given is None or not isinstance(given.expr, Defined | This):
            return None
        index = given.expr.index if isinstance(given.expr, Defined) else given.expr.cls
        return self.tables.get(f"{self.scan.defs[index].qualname}.{rest}".rstrip("."))

    def _symbol(self, kind: NodeKind, target: Node, statement: Node, body: Node | None) -> Def:
        """Named after the variable or the field that it is stored in."""
        base = target.child_by_field_name("table")
        at = target.child_by_field_name("field") or target.child_by_field_name("method") or target
        table = self._table(base) if base else None
        prefix = table.qualname if table else re.sub(r"[^\w.]+", "", self.text(base))[:60] if base else None
        symbol = self.define(kind, self.text(at).strip("\"'"), statement, at, body, prefix=prefix)
        symbol.doc, symbol.holder = self.comment_before(statement), table.index if table else NOWHERE
        symbol.name_at.append(self.start(target))
        if self.function is not None and table is None:
            symbol.mark(Trait.LOCAL)
        if base is not None and table is None and self.text(base) != "_G":
            symbol.note("stored_in", (self._reference(base),))
        return symbol

    def _function(self, target: Node, statement: Node, node: Node) -> Def:
        function = self._symbol(NodeKind.FUNCTION, target, statement, None)
        self._head(function, node)
        if self.scan.test and function.name.lower().startswith("test") and self.function is None:
            function.test, function.implicit = True, reasons.RUNNER
        return function

    def _head(self, function: Def, node: Node) -> None:
        parameters = node.child_by_field_name("parameters") or node
        self.head_ends(function, parameters)
        function.name_at.append(self.start(node))
        if function.name.startswith("__"):
            function.implicit = "Lua calls metamethods itself"

    def _value_for(self, target: Node, node: Node, statement: Node, local: bool) -> Expr:
        key = target.child_by_field_name("field")
        is_named = target.type != "bracket_index_expression" or (key is not None and key.type == "string")
        if node.type == "function_definition" and is_named:
            function = self._function(target, statement, node)
            return self._callable(function, node)
        if (module := self._required(node.child_by_field_name("table") or node)) and target.type == "identifier":
            member = self.text(node.child_by_field_name("field")) if node.type == "dot_index_expression" else ""
            if member or node.type == "function_call":
                expr = self.imported(module, member, self.text(target), node)
                self.scan.uses += [Site(USE, member, self.start(target), self.owner, expr, Note.IMPORT)] * bool(member)
                return expr
        if self.function is None and is_named and self._makes_table(target, node):
            return self._named_table(self._symbol(NodeKind.VARIABLE, target, statement, node), node)
        return self.visit(node)

    def _makes_table(self, target: Node, node: Node) -> bool:
        """A constructor, or anything on which the file goes on to declare functions, such as `Base:extend()`."""
        if node.type == "table_constructor":
            return True
        declares = rb"\bfunction +%b[.:]\w+ *\(" % re.escape(self.text(target).encode())
        return node.type != "identifier" and bool(re.search(declares, self.source))

    def _named_table(self, table: Def, node: Node) -> Expr:
        self.tables[table.qualname] = table
        self.members_of(table)
        table.mark(Trait.CONSTANT)
        with self.owned_by(table):
            if node.type == "table_constructor":
                self._fields(node, table, table.members)
                table.results.append(Object(table.members))
                return Defined(table.index)
            table.results += [Object(table.members), self.visit(node)]
        callee, arguments = node.child_by_field_name("name"), parts(node.child_by_field_name("arguments"))
        if callee is not None and callee.type == "method_index_expression":
            self._inherits(table, callee.child_by_field_name("table"))
        elif self.text(callee) == "setmetatable":
            self._inherits(table, self._index_of(arguments))
        elif "class" in self.text(callee).lower():
            self._inherits(table, next((a for a in arguments if a.type not in ("string", "nil")), None))
        return Defined(table.index)

    def _index_of(self, arguments: list[Node]) -> Node | None:
        """Where `setmetatable(x, y)` sends a lookup that fails."""
        if len(arguments) != 2 or arguments[1].type != "table_constructor":
            return arguments[1] if len(arguments) == 2 else None
        fields = (f for f in parts(arguments[1]) if self.text(f.child_by_field_name("name")) == "__index")
        return next((field.child_by_field_name("value") for field in fields), None)

    def _inherits(self, table: Def, node: Node | None) -> None:
        if (base := self._reference(node)) is not None:
            table.kind, table.bases = NodeKind.CLASS, (*table.bases, base)
            self.scan.uses = [site for site in self.scan.uses if site.position != base.position]
            self.use(base, BASE)

    def _reference(self, node: Node | None) -> Named | None:
        """A name or a dotted one, without recording a use."""
        if node is not None and node.type == "dot_index_expression" and (field := node.child_by_field_name("field")):
            return self.attribute(self._reference(node.child_by_field_name("table")), field)
        return self.name(node) if node is not None and node.type == "identifier" else None

    def on_table_constructor(self, node: Node) -> Expr:
        self._fields(node, None, scope := self.new_scope(NOWHERE, of_class=True))
        return Object(scope)

    def _fields(self, node: Node, table: Def | None, scope: int) -> None:
        exported = self.note is Note.EXPORT
        for field in parts(node):
            key, given = field.child_by_field_name("name"), field.child_by_field_name("value")
            computed = field.children[0].type == "[" and key is not None and key.type != "string"
            name = "" if key is None or computed else self.text(key).strip("\"'")
            if name and given is not None and given.type == "function_definition":
                function = self.define(NodeKind.FUNCTION, name, field, key, None)
                function.doc, function.holder = self.comment_before(field), table.index if table else NOWHERE
                function.escapes = "" if table or exported else "belongs to a table that is used as a value"
                self._head(function, given)
                value = self._callable(function, given)
            elif name and table and given is not None and given.type == "table_constructor":
                value = self._named_table(self.define(NodeKind.VARIABLE, name, field, key, given), given)
            else:
                self.visit(key if computed else None)
                value = self.noted(given, Note.EXPORT if exported and name else Note.NONE)
            if name:
                self.bind(name, value, field, scope=scope, weak=True)
            if name and exported and isinstance(value, Name):
                self.scan.renames.append((value.name, name))

    def on_function_definition(self, node: Node) -> Expr:
        return self._callable(self.define(NodeKind.FUNCTION, "", node, None, node.child_by_field_name("body")), node)

    def _callable(self, function: Def, node: Node, *, receiver: bool = False) -> Expr:
        names = [self.text(child) for child in parts(node.child_by_field_name("parameters"))]
        if names[:1] == ["self"] and function.qualname:
            receiver, names = True, names[1:]
        with self.body_of(function):
            if receiver:
                function.kind = NodeKind.METHOD
                if function.holder != NOWHERE:
                    self.scan.defs[function.holder].kind = NodeKind.CLASS
                self.bind("self", None if function.holder == NOWHERE else This(function.holder), node, weak=True)
            for number, name in enumerate(names):
                self.bind(name, Param(function.index, number), node.child_by_field_name("parameters") or node)
            function.params = tuple(Parameter(name, Takes.REST if name == "..." else Takes.ONE) for name in names)
            if (body := node.child_by_field_name("body")) is not None:
                self.children(body)
        return Defined(function.index)

    # Expressions

    def on_identifier(self, node: Node) -> Expr:
        return self.use(self.name(node))

    def on_nil(self, node: Node) -> Expr:
        return NOTHING

    def on_string(self, node: Node) -> Expr:
        text = self.text(node.child_by_field_name("content")) if node.end_byte - node.start_byte < 60 else ""
        return string(text)

    def on_binary_expression(self, node: Node) -> Expr:
        left, right = self.field(node, "left"), self.field(node, "right")
        operator = self.text(node.child_by_field_name("operator"))
        return {"or": either([left, right]), "and": right, "..": ANY_STRING}.get(operator)

    def _indexed(self, node: Node, *, written: bool = False) -> Expr:
        base = self.noted(node.child_by_field_name("table"), Note.QUALIFIER)
        key = node.child_by_field_name("field") or node.child_by_field_name("method")
        if key is not None and node.type != "bracket_index_expression":
            return self.attribute(base, key)
        if key is not None and key.type == "string" and (content := key.child_by_field_name("content")):
            return self.attribute(base, content)
        index = self.noted(key, Note.NONE)
        if key is not None and key.type != "number" and not written:
            prefix = re.match(r"""["'](\w+)["'] *\.\.""", self.text(key))
            found = self.implicit(base, "", key, Note.COMPUTED, (string(f"{prefix[1]}*") if prefix else index,))
            return either([found, None])
        item = Index(base, (None,))
        return item if written else either([item, None])

    def on_dot_index_expression(self, node: Node) -> Expr:
        expr = self._indexed(node)
        return self.use(expr) if isinstance(expr, Attr) else expr

    on_bracket_index_expression = on_dot_index_expression

    def _required(self, node: Node) -> str:
        arguments = parts(node.child_by_field_name("arguments")) if node.type == "function_call" else []
        if self.text(node.child_by_field_name("name")) != "require" or [a.type for a in arguments] != ["string"]:
            return ""
        return self.text(arguments[0].child_by_field_name("content"))

    def on_function_call(self, node: Node) -> Expr:
        if module := self._required(node):
            return self.imported(module, "", "", node)
        target, arguments = node.child_by_field_name("name"), parts(node.child_by_field_name("arguments"))
        before, self.note = self.note, Note.NONE
        name = self.text(target) if target is not None and target.type == "identifier" else ""
        if target is None or name:
            callee = target and self.name(target)
        else:
            callee = self._indexed(target) if target.type in _INDEXED else self.visit(target)
        test = self._test(name, node, arguments)
        args = tuple(
            self._callable(test, child) if test and child == arguments[-1] else self.visit(child) for child in arguments
        )
        self.note = before
        result = self.call(callee, node.child_by_field_name("arguments") or node, args)
        if name != "setmetatable" or len(args) != 2:
            return result
        if self.function is None and (table := self._table(arguments[0])):
            self._inherits(table, self._index_of(arguments))
            return args[0]
        if (cls := self._table(self._index_of(arguments))) is not None:
            cls.kind = NodeKind.CLASS
            if arguments[0].type == "identifier":
                self._store(arguments[0], This(cls.index), node, False)
            return This(cls.index)
        return either([args[0], Typed(self._reference(self._index_of(arguments)))])

    def _test(self, name: str, node: Node, arguments: list[Node]) -> Def | None:
        """busted's `it("adds", function() ... end)` makes the symbol `it(adds)`."""
        if not self.scan.test or name not in _ROLES or not arguments or arguments[-1].type != "function_definition":
            return None
        title = self.text(arguments[0]).strip("\"'") if arguments[1:] else ""
        test = self.define_test(name, title, _ROLES[name], node, None)
        self.head_ends(test, arguments[-1].child_by_field_name("parameters") or node)
        return test
