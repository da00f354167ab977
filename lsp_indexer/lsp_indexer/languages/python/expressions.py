"""Python expressions: calls, the syntax that calls special methods, and computed lookups."""

from __future__ import annotations

import re

from tree_sitter import Node

from ...scan.facts import (
    NOWHERE,
    SPREAD_KEYWORDS,
    Note,
    Trait,
    Way,
)
from ...scan.terms import (
    FALSE,
    NOTHING,
    SLICE,
    TRUE,
    Attr,
    ClassOf,
    Entry,
    Expr,
    Fields,
    Here,
    Imported,
    Index,
    Items,
    Loaded,
    Name,
    Named,
    Nothing,
    Number,
    Result,
    Spread,
    String,
    Super,
    Table,
    Typed,
    either,
    string,
)
from ...scan.walker import Walker, parts
from .strings import Strings, filled

OPERATORS = {
    "+": "add", "-": "sub", "*": "mul", "@": "matmul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow",
    "<<": "lshift", ">>": "rshift", "&": "and", "|": "or", "^": "xor",
}  # fmt: skip
_COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_UNARY = {"-": "__neg__", "+": "__pos__", "~": "__invert__"}
_CONSUMERS = frozenset("list tuple set frozenset dict sorted sum any all min max join extend update deque".split())
# They hand coroutines to the event loop, so no code of the project starts those.
_SCHEDULERS = frozenset("run run_until_complete run_coroutine_threadsafe create_task ensure_future gather".split())
_TYPE_ARGUMENT = {"isinstance": 1, "issubclass": 1, "cast": 0, "super": 0, "raises": 0, "assertRaises": 0}
_SPECIAL = frozenset(
    "super globals locals vars format cast import_module exec eval getfixturevalue usefixtures".split()
)
_FIELD = re.compile(r"\{\w*([.\[][^}:!]*)")  # in a format, a member or an item of an argument


class Expressions(Strings):
    def assign(self, target: Node, value: Expr, statement: Node) -> None:
        raise NotImplementedError

    def on_identifier(self, node: Node) -> Expr:
        return self.use(self.name(node))

    def member(self, node: Node) -> Expr:
        name = node.child_by_field_name("attribute")
        base = self.noted(node.child_by_field_name("object"), self.note if self.note is Note.TYPE else Note.QUALIFIER)
        match self.text(name):
            case "__class__":
                return ClassOf(base)
            case "__dict__":
                return Fields(base)
        return None if name is None else self.attribute(base, name)

    def on_attribute(self, node: Node) -> Expr:
        expr = self.member(node)
        return self.use(expr) if isinstance(expr, Attr) else expr

    def origin(self, dotted: str) -> str:
        """The module that a name is imported from, as far as this file shows; `builtins` if it is not bound."""
        head = dotted.partition(".")[0]
        bindings = self.scan.scopes[self.declaring_scope(head)[0]].bindings.get(head)
        return "builtins" if not bindings else given.module if isinstance(given := bindings[-1].expr, Imported) else ""

    def callee(self, node: Node | None) -> Expr:
        while node is not None and node.type in ("list_splat", "parenthesized_expression") and len(parts(node)) == 1:
            node = parts(node)[0]  # the grammar reads `[*f()]` as a call of `*f`
        if node is not None and node.type == "identifier":
            return self.name(node)
        return self.member(node) if node is not None and node.type == "attribute" else self.visit(node)

    def on_call(self, node: Node) -> Expr:
        before, self.note = self.note, Note.NONE
        function, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        callee = self.callee(function)
        name = callee.name if isinstance(callee, Named) else ""
        nodes = [arguments] if arguments and arguments.type == "generator_expression" else parts(arguments)
        args: list[Expr] = []
        keywords: list[tuple[str, Expr]] = []
        for argument in nodes:
            if argument.type == "keyword_argument":
                keywords.append((self.text(argument.child_by_field_name("name")), self.field(argument, "value")))
            elif argument.type == "dictionary_splat":
                keywords.append((SPREAD_KEYWORDS, self.inner(argument)))
            else:
                is_type = len(args) == _TYPE_ARGUMENT.get(name) and argument.type != "list_splat"
                args.append(self.noted(argument, Note.TYPE) if is_type else self.item(argument))
        self.note = before
        is_told_its_class = name == "__new__" and not self.text(function).startswith("object.")
        result = self.call(callee, arguments or node, tuple(args[is_told_its_class:]), tuple(keywords))
        special = self._special(node, self.text(function), name, nodes, args) if name in _SPECIAL else None
        if name in _CONSUMERS and args:
            self.consumed(args[0])
        for arg in args if name in _SCHEDULERS else ():
            self.consumed(arg)
        return special or result

    def _special(self, node: Node, written: str, name: str, nodes: list[Node], args: list[Expr]) -> Expr:
        is_builtin = written == name and self.origin(name) == "builtins"
        if name == "super" and is_builtin and self.enclosing_class:
            return Super(self.enclosing_class.index, bool(self.function and Trait.OF_CLASS in self.function.traits))
        if name in ("globals", "locals", "vars") and is_builtin:
            return Fields(args[0]) if args else self._own_variables(node, name)
        if name == "format" and (path := _FIELD.findall(written)):
            self._read_by_format(node, path)
        if name == "format" and (template := self.pattern(node)) != "*":
            site = self.scan.calls[-1]
            return self.composed(template, filled(site.receiver, site.args, dict(site.keywords)), node)
        if not args:
            return None
        if name == "cast" and len(args) == 2 and self.origin(written).startswith("typing"):
            return Typed(args[0], args[1], asserted=True) if args[1] is not None else Typed(args[0])
        if name == "import_module" and (module := self.constant(nodes[0])) and not module.startswith("."):
            return self.imported(module, "", "", nodes[0])
        if name in ("exec", "eval") and is_builtin:
            self.evaluated(node, "" if args[1:] else self.constant(nodes[0]))
            for scope in args[1:]:
                self.escape(scope, node, Way.EVALUATED)
            return Typed(None)
        elif name == "getfixturevalue" and self.function:  # "" for a name that is computed
            self.function.note("requested", (*self.function.noted("requested", ()), self.constant(nodes[0]) or ""))
        elif name == "usefixtures" and self.owner == NOWHERE:  # in `pytestmark`
            self.scan.extra.setdefault("usefixtures", []).extend(filter(None, map(self.constant, nodes)))
        return None

    def _read_by_format(self, node: Node, paths: list[str]) -> None:
        site = self.scan.calls[-1]
        given = either([*site.args, *(value for _, value in site.keywords)])
        for path in paths:
            value = given
            for step in re.findall(r"\.\w+|\[", path):
                value = Index(value) if step == "[" else self.use(Attr(value, step[1:], self.start(node)))

    def _own_variables(self, node: Node, builtin: str) -> Expr:
        if builtin == "globals" or self.function is None:
            return Fields(Here())
        names = self.scan.scopes[self.scope].bindings
        return Table(tuple(Entry(string(name), Name(self.scope, name, self.start(node))) for name in names))

    def subscript(self, node: Node, method: str, stored: tuple[Expr, ...] = ()) -> Expr:
        value, keys = node.child_by_field_name("value"), node.children_by_field_name("subscript")
        base = self.noted(value, self.note or Note.QUALIFIER)
        if self.note is Note.TYPE:
            return Index(base, self._type_arguments(self.text(value), keys))
        args = tuple(self.noted(key, Note.NONE) for key in keys)
        key = args[0] if len(args) == 1 else Items(args, True)
        if isinstance(base, Fields) and isinstance(base.value, Here):
            return self.implicit(base.value, "", node, Note.COMPUTED, (key, *stored))
        if not stored and isinstance(base, Attr) and self.text(value) == "sys.modules":
            return Here() if self.text(keys[0]) == "__name__" else Loaded(key, self.start(node))
        return self.implicit(base, method, node, Note.SUBSCRIPT, (key, *stored))

    def on_subscript(self, node: Node) -> Expr:
        return self.subscript(node, "__getitem__")

    def on_slice(self, node: Node) -> Expr:
        self.not_followed(node)
        return SLICE

    def bounds(self, parameters: Node | None) -> None:
        """The types after the colons of `[T: Model, U: (int, str)]`."""
        for parameter in (inner for outer in parts(parameters) for inner in parts(outer)):
            if parameter.type == "constrained_type":
                self.noted(parts(parameter)[-1], Note.TYPE)

    def _type_arguments(self, base: str, nodes: list[Node]) -> tuple[Expr, ...]:
        typed = 0 if base.endswith("Literal") else 1 if base.endswith("Annotated") else len(nodes)
        types = [self.noted(node, Note.TYPE) for node in nodes[:typed]]
        before, self.note = self.note, Note.NONE
        values = [self.visit(node) for node in nodes[typed:]]
        for value, node in zip(values, nodes[typed:], strict=True) if typed else ():
            if not isinstance(value, Result):  # such as the reducer in `Annotated[list, add_messages]`
                self.escape(value, node, Way.ANNOTATED)
        self.note = before
        return (*types, *values)

    def on_generic_type(self, node: Node) -> Expr:
        base, *rest = parts(node)
        return Index(self.visit(base), self._type_arguments(self.text(base), parts(rest[0]) if rest else []))

    def on_member_type(self, node: Node) -> Expr:
        base, name = parts(node)[0], parts(node)[-1]
        return self.use(self.attribute(self.visit(base), name))

    def on_union_type(self, node: Node) -> Expr:
        return either([self.visit(child) for child in parts(node)])

    def on_interpolation(self, node: Node) -> Expr:
        value = self.noted(node.child_by_field_name("expression"), Note.NONE)
        conversion = self.text(node.child_by_field_name("type_conversion"))
        self.operator(value, {"!r": "__repr__", "!s": "__str__"}.get(conversion, "__format__"), node, Note.FORMAT)
        self.field(node, "format_specifier")
        return value

    def on_integer(self, node: Node) -> Expr:
        text = self.text(node)
        return Number(int(text)) if len(text) == 1 else NOTHING

    def on_ellipsis(self, node: Node) -> Expr:
        return None if self.note is Note.TYPE else NOTHING

    def on_true(self, node: Node) -> Expr:
        return TRUE if node.type == "true" else FALSE

    on_false = on_true
    on_none = on_float = Walker.plain
    on_type = on_parenthesized_expression = on_parenthesized_list_splat = Walker.inner
    on_format_specifier = on_format_expression = on_if_clause = Walker.children
    on_dotted_name = Walker.nothing

    def operator(self, operand: Expr, method: str, at: Node, note: Note, args: tuple[Expr, ...] = ()) -> Expr:
        return NOTHING if isinstance(operand, Nothing | String) else self.implicit(operand, method, at, note, args)

    on_list_splat = Walker.inner

    def item(self, node: Node) -> Expr:
        """The grammar reads `*a.b` as a member of `*a`, so the star is looked for in the text."""
        value = self.visit(node)
        if self.source[node.start_byte] != ord("*") or self.note is Note.TYPE:
            return value
        self.iterated(value, node)
        return Spread(value)

    def on_dictionary_splat(self, node: Node) -> Expr:
        return Spread(self.inner(node))

    def iterated(self, value: Expr, node: Node) -> Expr:
        self.consumed(value)
        return self.implicit(value, "", node, Note.FOR)

    def tested(self, node: Node | None) -> Expr:
        value = self.visit(node)
        if node is not None and node.type in ("identifier", "attribute"):
            self.operator(value, "__bool__", node, Note.COMPARISON)
        return value

    def on_not_operator(self, node: Node) -> Expr:
        self.tested(node.child_by_field_name("argument"))
        return NOTHING

    def on_boolean_operator(self, node: Node) -> Expr:
        left = self.tested(node.child_by_field_name("left"))
        with self.region(node):
            right = self.field(node, "right")
        return right if self.text(node.child_by_field_name("operator")) == "and" else either([left, right])

    def on_conditional_expression(self, node: Node) -> Expr:
        with self.region(node):
            values = [self.tested(child) if n == 1 else self.visit(child) for n, child in enumerate(parts(node))]
        return either(values[::2])

    def on_binary_operator(self, node: Node) -> Expr:
        left, right = self.field(node, "left"), self.field(node, "right")
        operator = node.child_by_field_name("operator")
        if operator is None or (operator.type == "|" and self.note is Note.TYPE):
            return either([left, right])
        name = OPERATORS.get(operator.type, "")
        if isinstance(left, String) or (isinstance(right, String) and name == "add"):
            own, other, method = (left, right, f"__r{name}__") if isinstance(left, String) else (right, left, "__add__")
            self.operator(other if name != "mod" else own, method, operator, Note.COMPARISON, (own,))
            given = right.items if isinstance(right, Items) else (right,)
            pieces = (left, right) if name == "add" else filled(left, given, {}) if name == "mod" else (None,)
            return self.composed(self.pattern(node), pieces, node)
        if isinstance(left, Nothing):
            return self.operator(right, f"__r{name}__", operator, Note.OPERATOR, (left,))
        return self.operator(left, f"__{name}__", operator, Note.OPERATOR, (right,))

    def on_unary_operator(self, node: Node) -> Expr:
        method = _UNARY.get(self.text(node.child_by_field_name("operator")), "__neg__")
        return self.operator(self.field(node, "argument"), method, node, Note.OPERATOR)

    def on_comparison_operator(self, node: Node) -> Expr:
        values = [self.visit(child) for child in parts(node)]
        for operator, left, right in zip(node.children_by_field_name("operators"), values, values[1:], strict=False):
            if operator.type in ("in", "not in"):
                self.operator(right, "__contains__", operator, Note.COMPARISON, (left,))
            elif name := _COMPARISONS.get(operator.type):
                self.operator(left, f"__{name}__", operator, Note.COMPARISON, (right,))
                if name in ("eq", "ne") and isinstance(left, Nothing | String | Items | Table):
                    self.operator(right, f"__{name}__", operator, Note.COMPARISON, (left,))
        return NOTHING

    def on_await(self, node: Node) -> Expr:
        self.consumed(value := self.inner(node))
        return value

    def on_named_expression(self, node: Node) -> Expr:
        value, scope = self.field(node, "value"), self.scope
        while self.scan.scopes[scope].inline:
            scope = self.scan.scopes[scope].parent
        self.bind(self.text(node.child_by_field_name("name")), value, node, scope=scope, weak=scope != self.scope)
        return value

    def on_tuple(self, node: Node) -> Expr:
        return Items(tuple([self.item(child) for child in parts(node)]), True)

    def on_list(self, node: Node) -> Expr:
        return Items(tuple([self.item(child) for child in parts(node)]))

    def _entry(self, node: Node | None) -> Entry:
        if node is None or node.type != "pair":
            return Entry(None, self.visit(node))
        return Entry(self.field(node, "key"), self.field(node, "value"))

    def on_dictionary(self, node: Node) -> Expr:
        return Table(tuple(map(self._entry, parts(node))))

    def on_list_comprehension(self, node: Node) -> Expr:
        body = node.child_by_field_name("body")
        with self.region(node, scoped=True):
            for clause in parts(node):
                if clause.type == "for_in_clause" and (target := clause.child_by_field_name("left")):
                    value = either([self.visit(right) for right in clause.children_by_field_name("right")])
                    self.assign(target, self.iterated(value, clause), clause)
                elif clause != body:
                    self.visit(clause)
            return (
                Table((self._entry(body),)) if node.type == "dictionary_comprehension" else Items((self.visit(body),))
            )

    on_expression_list = on_tuple
    on_set = on_list
    on_set_comprehension = on_dictionary_comprehension = on_generator_expression = on_list_comprehension

    def on_yield(self, node: Node) -> Expr:
        value = self.inner(node)
        if len(node.children) > 1 and node.children[1].type == "from":
            value = self.iterated(value, node)
        if self.function:
            self.function.mark(Trait.GENERATOR)
            self.function.yields += (value if node.named_child_count else NOTHING,)
        return None
