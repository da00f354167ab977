"""Python statements: what binds a name, and what may or may not run."""

from __future__ import annotations

import re
from itertools import chain

from tree_sitter import Node

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.model import NodeKind

from ...scan.facts import (
    MODULE,
    NOWHERE,
    STORE,
    USE,
    Def,
    Note,
    Scan,
    Site,
    Way,
)
from ...scan.terms import (
    Attr,
    ClassOf,
    Defined,
    Element,
    Expr,
    Fields,
    Imported,
    Items,
    Name,
    Nothing,
    Part,
    Result,
    This,
    Typed,
    either,
)
from ...scan.walker import Inert, parts, squeezed
from .expressions import OPERATORS, Expressions

_GROWING = (
    "append",
    "add",
    "extend",
    "insert",
    "update",
    "setdefault",
)  # a server may infer an element type from these
_SEQUENCES = ("pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list")
# A server answers nothing in code that it finds unreachable. These stand-ins of the same length it cannot judge.
_UNDECIDABLE = {b"sys.platform": b"sys.prefix  ", b"sys.version_info": b"sys.argv        ", b"os.name": b"os.sep "}
_DECIDABLE = re.compile(rb"(?<![\w.])(?:sys\.platform|sys\.version_info|os\.name)\b")

_ONLY_MAIN = re.compile(r"""__name__ *== *['"]__main__['"]""")
_IS_MAIN = re.compile(r"""__name__ *(==|in) *\W*['"]__main__|__main__['"] *== *__name__""")
_POSITIONAL_PATTERN = re.compile(rb"\bcase\b[^:]*\w\(\s*(?!\)|\w+\s*=)")
_PLAIN_SPECIALS = frozenset(f"__{name}__" for name in "name qualname doc module slots wrapped signature all".split())


class Statements(Expressions):
    def __init__(self, scan: Scan) -> None:
        super().__init__(scan)
        self.outer_names: dict[tuple[int, str], int] = {}  # declared `global` or `nonlocal`
        self.variables: dict[str, Def] = {}
        self.patched = bytearray(scan.text)

    on_module = on_try_statement = on_else_clause = on_finally_clause = on_with_statement = Expressions.children
    on_with_clause = on_break_statement = on_continue_statement = Expressions.children

    def on_block(self, node: Node) -> Expr:
        parent = node.parent
        if parent is not None and parent.type in ("function_definition", "class_definition"):
            return self.children(node)
        with self.region(node):
            return self.children(node)

    def on_expression_statement(self, node: Node) -> Expr:
        exposed, child = len(self.exposed), node.named_children[0]
        self.statement = child
        value = self.inner(node)
        text = self.source[node.start_byte : node.end_byte]
        if self.function is None or exposed != len(self.exposed) or b"yield" in text or b":=" in text:
            return None
        left = child.child_by_field_name("left") if child.type.endswith("assignment") else None
        if left is not None and left.type == "identifier" and b"=" not in text.partition(b"=")[2].partition(b"(")[0]:
            self.inert.append(Inert(node.start_byte, node.end_byte, (self.text(left).encode(),)))
        elif left is None:
            effect = self.scan.calls[value.site].name if isinstance(value, Result) else ""
            grown = tuple(re.findall(rb"\w+", text.partition(b"(")[0])[-2:-1]) if effect in _GROWING else ()
            self.inert.append(Inert(node.start_byte, node.end_byte, grown, effect))

    def on_pass_statement(self, node: Node) -> Expr:
        self.inert.append(Inert(node.start_byte, node.end_byte))

    def on_comment(self, node: Node) -> Expr:
        if not self.source.startswith(b"# type:", node.start_byte):
            self.inert.append(Inert(node.start_byte, node.end_byte))

    def _condition(self, node: Node | None) -> None:
        self.tested(node)
        for match in _DECIDABLE.finditer(self.source, node.start_byte, node.end_byte) if node else ():
            self.patched[match.start() : match.end()] = _UNDECIDABLE[match[0]]

    def on_if_statement(self, node: Node) -> Expr:
        first, *rest = parts(node)
        self._condition(first)
        if self.scope == MODULE and node.type == "if_statement" and _IS_MAIN.search(self.text(first)):
            is_strict = _ONLY_MAIN.fullmatch(self.text(first)) and rest
            self.scan.main, self.scan.main_end = self.start(node), self.end(rest[0]) if is_strict else self.start(node)
        for child in rest:
            self.visit(child)

    on_elif_clause = on_assert_statement = on_if_statement

    def on_while_statement(self, node: Node) -> Expr:
        with self.region(node, loop=True):
            return self.on_if_statement(node)

    def on_for_statement(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left is None or right is None:
            return self.children(node)
        element = self.iterated(self.visit(right), right)
        with self.region(node, loop=True):
            self.assign(left, element, right)
            self.field(node, "body")
        return self.field(node, "alternative")

    def on_with_item(self, node: Node) -> Expr:
        item = node.child_by_field_name("value")
        while item is not None and item.type == "parenthesized_expression" and parts(item):
            item = parts(item)[0]
        if item is None:
            return None
        value = self.visit(parts(item)[0] if item.type == "as_pattern" else item)
        self.consumed(value)
        statement = node.parent.parent if node.parent else None
        prefix = "a" if statement is not None and statement.children[0].type == "async" else ""
        entered = self.implicit(value, f"__{prefix}enter__", item, Note.WITH)
        self.implicit(value, f"__{prefix}exit__", item, Note.WITH)
        for target in parts(item.child_by_field_name("alias")):
            self.assign(target, entered, item)

    def on_except_clause(self, node: Node) -> Expr:
        with self.region(node):
            for child in parts(node):
                if child.type == "as_pattern":
                    caught = self.noted(parts(child)[0], Note.TYPE)
                    caught = either(list(caught.items)) if isinstance(caught, Items) else caught
                    self.bind(self.text(child.child_by_field_name("alias")), Typed(caught), child)
                else:
                    self.noted(child, Note.NONE if child.type == "block" else Note.TYPE)

    def on_raise_statement(self, node: Node) -> Expr:
        for number, child in enumerate(parts(node)):
            named = number == 0 and child.type in ("identifier", "attribute")
            value = self.noted(child, Note.TYPE if named else Note.NONE)
            self.escape(None if named else value, child, Way.THROWN)
            if named:
                self.implicit(value, "", child, Note.RAISE)

    _captures = 0  # patterns so far that take something from their subject

    def on_match_statement(self, node: Node) -> Expr:
        """A pattern takes its subject apart, and a class's pattern reads fields that it does not name."""
        body = node.child_by_field_name("body")
        reads_fields = bool(_POSITIONAL_PATTERN.search(self.source, node.start_byte, node.end_byte))
        subjects = [(child, self.visit(child)) for child in node.children_by_field_name("subject")]
        captures = self._captures
        self.visit(body)
        for child, subject in subjects if reads_fields or captures != self._captures else ():
            self.escape(either([subject, Fields(subject)]) if reads_fields else subject, child, Way.SYNTAX)

    def on_case_clause(self, node: Node) -> Expr:
        with self.region(node):
            return self.children(node)

    def on_case_pattern(self, node: Node) -> Expr:
        pending = parts(node)
        for child in pending:
            names = parts(child) if child.type == "dotted_name" else [child] if child.type == "identifier" else []
            parent = child.parent
            if len(names) > 1 or (names and parent and parent.type == "class_pattern"):
                before, self.note = self.note, Note.TYPE
                expr = self.use(self.name(names[0]))
                for name in names[1:]:
                    expr = self.use(self.attribute(expr, name))
                self.note = before
            elif names:
                self.bind(self.text(child), None, child)
                self._captures += 1
            else:
                inner = parts(child)
                self._captures += child.type in ("keyword_pattern", "dict_pattern")  # these run code of the subject
                if child.type == "keyword_pattern" and inner:
                    self.use(self.attribute(None, inner.pop(0)))
                pending += inner

    def on_return_statement(self, node: Node) -> Expr:
        if node.named_child_count and parts(node):
            value = self.inner(node)
            if self.function:
                self.function.results.append(value)

    def on_delete_statement(self, node: Node) -> Expr:
        for child in parts(node):
            for target in parts(child) if child.type in _SEQUENCES else [child]:
                if target.type == "subscript":
                    self.subscript(target, "__delitem__")
                elif target.type == "attribute" and isinstance(expr := self.member(target), Attr):
                    self.scan.uses.append(Site(STORE, expr.name, expr.position, self.owner, expr, Note.DELETE))

    def on_global_statement(self, node: Node) -> Expr:
        for name in map(self.text, parts(node)):
            self.outer_names[self.scope, name] = (
                MODULE if node.type == "global_statement" else self.scan.scopes[self.scope].parent
            )

    on_nonlocal_statement = on_global_statement

    def on_assignment(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        annotation = node.child_by_field_name("type")
        declared = self.noted(annotation, Note.TYPE)
        is_alias = annotation is not None and self.text(annotation).endswith("TypeAlias")
        value = self.noted(right, Note.TYPE if is_alias else Note.NONE)
        if left is None:
            return value
        if left.type == "identifier" and self.scope == MODULE:
            self._variable(left, node, right, None if is_alias else declared, value)
            return value
        if annotation is not None and (place := self._place(left)):
            self.scan.scopes[place[0]].declared[place[1]] = declared
        if right is None and left.type not in ("identifier", "attribute"):
            # The grammar reads `match [x]:` with a single case as the declaration of an item.
            self.scan.flaw = self.scan.flaw or Cause.SYNTAX_ERROR.detailed(f"line {self.scan.line(self.start(node))}")
        if right is None:
            return self._field(left, node)
        self.assign(left, value, node)
        return value

    def _field(self, target: Node, statement: Node) -> None:
        """For a name that a class's body or one of its methods declares or assigns."""
        if (place := self._place(target)) is None or not self.scan.scopes[place[0]].of_class:
            return
        cls = next(d for d in chain([self.enclosing_class], reversed(self.scan.defs)) if d and d.members == place[0])
        at = target.child_by_field_name("attribute") or target
        self.define_field(cls, place[1], statement if at is target else target, at)
        self.exposed.append((statement.start_byte, "." + place[1]))

    def _variable(self, left: Node, statement: Node, right: Node | None, declared: Expr, value: Expr) -> None:
        """A name that the module assigns is one symbol, however often it is assigned."""
        name = self.text(left)
        if name == "__all__":
            self._export(right)
        if name not in self.variables and name in self.scan.scopes[MODULE].bindings:
            return self.bind(name, value, statement)
        if name not in self.variables:
            variable = self.variables[name] = self.define(NodeKind.VARIABLE, name, statement, left, right)
            variable.public = not name.startswith("_")
            if right is not None and right.end_byte - right.start_byte <= 80:
                variable.signature = squeezed(self.source, statement.start_byte, statement.end_byte)
        else:
            self.variables[name].name_at.append(self.start(left))
        variable = self.variables[name]
        variable.returns = variable.returns or declared
        if right is not None:
            variable.results.append(value)
        self.bind(name, Defined(variable.index), statement)

    def _export(self, names: Node | None) -> None:
        listed = [self.constant(child) for child in parts(names)]
        self.scan.extra.setdefault("all", []).extend(name for name in listed if name)

    def on_augmented_assignment(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        target, value = self.visit(left), self.visit(right)
        name = OPERATORS.get(self.text(node.child_by_field_name("operator"))[:-1], "")
        result = self.implicit(target, f"__i{name}__", node, Note.OPERATOR, (value,))
        if isinstance(target, Attr):
            self.store(target, result)
        elif isinstance(target, Result) and (read := self.scan.calls[target.site]).note is Note.SUBSCRIPT:
            self.implicit(read.expr, "__setitem__", node, Note.SUBSCRIPT, (read.args[0], result))
        elif self.text(left) == "__all__":
            self._export(right)
        elif isinstance(target, Name) and not isinstance(value, Nothing):
            self._assign_name(target.name, either([target, result]), left or node, node)

    def _place(self, target: Node) -> tuple[int, str] | None:
        """The scope and name of a plain variable, or of a field of `self` or `cls`."""
        if target.type == "identifier":
            return self.scope, self.text(target)
        base = target.child_by_field_name("object") if target.type == "attribute" else None
        if base is not None and base.type == "identifier":
            bindings = self.scan.scopes[self.declaring_scope(self.text(base))[0]].bindings.get(self.text(base))
            if bindings and isinstance(this := bindings[0].expr, This):
                return self.scan.defs[this.cls].members, self.text(target.child_by_field_name("attribute"))
        return None

    def _assign_name(self, name: str, value: Expr, target: Node, statement: Node) -> None:
        outer = self.outer_names.get((self.scope, name), NOWHERE)
        if MODULE in (outer, self.scope) and name in self.variables:
            self.variables[name].results.append(value)
            self.variables[name].name_at.append(self.start(target))
            self.exposed.append((statement.start_byte, name))
        elif outer == NOWHERE:
            self.bind(name, value, statement)
        else:
            before, self.scope = self.scope, outer
            self.assign_later(name, value, statement)
            self.scope = before

    def _special_member(self, name: str, value: Expr, at: Node) -> None:
        if name.startswith("__") and name.endswith("__") and name not in _PLAIN_SPECIALS:
            self.escape(value, at, Way.SPECIAL)

    def assign(self, target: Node, value: Expr, statement: Node) -> None:
        if target.type == "identifier":
            self._assign_name(self.text(target), value, target, statement)
            self._field(target, statement)
            if self.scan.scopes[self.scope].of_class:
                self._special_member(self.text(target), value, target)
        elif target.type == "attribute":
            if isinstance(expr := self.member(target), Attr):
                self._special_member(expr.name, value, target)
                self.store(expr, value)
                self._field(target, statement)
            else:
                self.escape(value, target, Way.UNKNOWN_HOLDER, exposed=isinstance(expr, ClassOf))
        elif target.type == "subscript":
            self.subscript(target, "__setitem__", (value,))
        elif target.type in _SEQUENCES and not (target.type == "tuple_pattern" and "," not in self.text(target)):
            exact = True
            element = self.iterated(value, target) if not isinstance(value, Items) else Element(value)
            for number, child in enumerate(parts(target)):
                exact = exact and not child.type.startswith("list_splat")
                self.assign(child, Part(value, number) if exact else element, statement)
        else:
            for child in parts(target):
                self.assign(child, Items((value,)) if target.type.startswith("list_splat") else value, statement)

    def on_import_statement(self, node: Node) -> Expr:
        for child in node.children_by_field_name("name"):
            alias = self.text(child.child_by_field_name("alias"))
            module = "".join(self.text(child.child_by_field_name("name") or child).split())
            local = alias or module.partition(".")[0]
            self.imported(module, "", local, child)
            self.bind(local, Imported(module if alias else local, ""), child)

    def on_import_from_statement(self, node: Node) -> Expr:
        source = node.child_by_field_name("module_name")
        module = "".join(self.text(source).split())
        for child in node.children_by_field_name("name"):
            name = child.child_by_field_name("name") or child
            local = self.text(child.child_by_field_name("alias") or name)
            expr = self.imported(module, self.text(name), local, child)
            self.scan.uses.append(Site(USE, self.text(name), self.start(name), self.owner, expr, Note.IMPORT))
            self.bind(local, expr, child)
        if any(child.type == "wildcard_import" for child in node.named_children):
            self.imported(module, "*", "", node)
            self.scan.stars.append(module)

    on_future_import_statement = Expressions.nothing

    def on_type_alias_statement(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        name = left
        while name is not None and name.type in ("type", "generic_type") and parts(name):
            name = parts(name)[0]
        if name is None or name.type != "identifier":  # the grammar reads `type(x).y = z` as an alias
            self.visit(left)
            self.call(Name(self.scope, "type", self.start(node)), node)
            return self.visit(right)
        alias = self.define(NodeKind.TYPE, self.text(name), node, name, None)
        alias.public = not alias.name.startswith("_") and self.function is None
        with self.owned_by(alias):
            self.bounds(name.next_named_sibling)
            alias.returns = self.noted(right, Note.TYPE)
        self.bind(alias.name, Defined(alias.index), node)
