"""Python expressions: calls, the syntax that calls special methods, and computed lookups."""

from __future__ import annotations

import ast
import re
from typing import Any

from tree_sitter import Node

from ...scan.facts import (
    APPLY,
    ATTR,
    CLASS_OF,
    ELEMENT,
    IMPORT,
    LIST,
    LITERAL,
    LOOKUP,
    MAP,
    MATCHING,
    NAME,
    NOWHERE,
    NULL,
    STORE,
    SUPER,
    TUPLE,
    TYPED,
    USE,
    Expr,
    Scan,
    Site,
    union,
)
from ...scan.walker import Walker, parts

OPERATORS = {
    "+": "add", "-": "sub", "*": "mul", "@": "matmul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow",
    "<<": "lshift", ">>": "rshift", "&": "and", "|": "or", "^": "xor",
}  # fmt: skip
_COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_UNARY = {"-": "__neg__", "+": "__pos__", "~": "__invert__"}
_BUILTIN_CALLS = {
    **{
        name: f"__{name}__"
        for name in [
            "len",
            "str",
            "repr",
            "hash",
            "bool",
            "int",
            "float",
            "bytes",
            "abs",
            "round",
            "next",
            "reversed",
            "format",
            "dir",
        ]
    },
    **dict.fromkeys(
        ["iter", "list", "tuple", "set", "frozenset", "sorted", "sum", "any", "all", "min", "max", "enumerate", "zip"],
        "__iter__",
    ),
    "print": "__str__",
    "copy": "__copy__",
    "deepcopy": "__deepcopy__",
}
_DOTTED = re.compile(r"([A-Za-z_]\w*(?:\.\w+)*)[.:]([A-Za-z_]\w*)")
_HOLE = re.compile(r"%\(?\w*\)?[sdr]|\{[^}]*\}")
_CODE = re.compile(rb"(?<=\.)[A-Za-z_]\w*|\b[A-Za-z_]\w*(?=\()")
_STRING = (LITERAL, "str")
_MAX_PARTS = 200


class Expressions(Walker):
    def __init__(self, scan: Scan) -> None:
        super().__init__(scan)
        self.statement: Node | None = None  # the expression that is the statement being visited, such as a docstring
        self.patterns: dict[tuple[int, str], str] = {}  # what is known of the strings in local variables
        self.strings: list[str] = []
        self.quoted_code: set[bytes] = set()

    def assign(self, target: Node, value: Expr, statement: Node) -> None:
        raise NotImplementedError

    def add_to(self, container: Node, value: Expr) -> None:
        raise NotImplementedError

    def on_identifier(self, node: Node) -> Expr:
        return self.use(self.name(node))

    def member(self, node: Node) -> tuple[Any, ...] | None:
        base = self.noted(node.child_by_field_name("object"), self.note if self.note == "type" else "qualifier")
        name = node.child_by_field_name("attribute")
        if name is not None and self.text(name) == "__class__":
            return CLASS_OF, base
        return None if name is None else self.attribute(base, name)

    def on_attribute(self, node: Node) -> Expr:
        expr = self.member(node)
        return self.use(expr) if expr and expr[0] == ATTR else expr

    def callee(self, node: Node | None) -> Expr:
        while node is not None and node.type in ("list_splat", "parenthesized_expression") and len(parts(node)) == 1:
            node = parts(node)[0]  # the grammar reads `[*f()]` as a call of `*f`
        if node is not None and node.type == "identifier":
            return self.name(node)
        return self.member(node) if node is not None and node.type == "attribute" else self.visit(node)

    def on_call(self, node: Node) -> Expr:
        before, self.note = self.note, ""
        function, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        callee = self.callee(function)
        name = callee[2] if callee and callee[0] in (NAME, ATTR) else ""
        nodes = [arguments] if arguments and arguments.type == "generator_expression" else parts(arguments)
        typed = {"isinstance": 1, "issubclass": 1, "cast": 0, "super": 0, "raises": 0, "assertRaises": 0}.get(name)
        args: list[Expr] = []
        keywords: list[tuple[str, Expr]] = []
        for argument in nodes:
            if argument.type == "keyword_argument":
                keywords.append((self.text(argument.child_by_field_name("name")), self.field(argument, "value")))
            elif argument.type in ("list_splat", "dictionary_splat") or keywords:
                self.visit(argument)
                keywords.append(("*", None))
            else:
                args.append(self.noted(argument, "type") if len(args) == typed else self.visit(argument))
        self.note = before
        result = self.call(callee, arguments or node, tuple(args), tuple(keywords))
        return (callee and function and self._special(node, function, callee, name, nodes, args)) or result

    def _special(self, node: Node, function: Node, callee: Any, name: str, nodes: list[Node], args: list[Expr]) -> Expr:
        bare = callee[0] == NAME
        if name == "super" and bare and self.enclosing_class:
            return SUPER, self.enclosing_class.index
        if not args:
            return None
        if name in _BUILTIN_CALLS and (bare or (name.endswith("copy") and self.text(function).startswith("copy."))):
            self.implicit(args[0], _BUILTIN_CALLS[name], node, "builtin")
            if _BUILTIN_CALLS[name] == "__iter__" and name not in ("iter", "enumerate", "zip"):
                self.consumed(args[0])
        elif name in ("join", "extend", "update") and not bare:
            self.consumed(args[0])
        elif name in ("append", "add") and not bare and (container := function.child_by_field_name("object")):
            self.add_to(container, (LIST, (args[0],)))
        elif name == "type" and bare and len(nodes) == 1:
            return CLASS_OF, args[0]
        elif name == "cast" and len(args) == 2:
            return TYPED, args[0]
        elif name in ("import_module", "__import__") and (module := self.constant(nodes[0])):
            return self.imported(module, "", "", nodes[0])
        elif name in ("exec", "eval") and bare:
            self.scan.uses.append(Site(LOOKUP, "*", self.start(node), self.owner, None, "code"))
        elif name == "getfixturevalue" and self.function and (fixture := self.constant(nodes[0])):
            self.function.note("requested", (*self.function.noted("requested", ()), fixture))
        elif name == "usefixtures" and self.owner == NOWHERE:  # in `pytestmark`
            self.scan.extra.setdefault("usefixtures", []).extend(filter(None, map(self.constant, nodes)))
        elif name in ("methodcaller", "attrgetter"):
            return self._lookup(node, None, nodes[0], args[:1], USE)
        elif name in ("getattr", "hasattr", "setattr") and bare and len(args) > 1:
            return self._lookup(node, args[0], nodes[1], args[1:], STORE if name == "setattr" else USE)
        return None

    def _lookup(self, node: Node, receiver: Expr, key: Node, rest: list[Expr], kind: int) -> Expr:
        """`rest` holds the key's value, then any default."""
        pattern, default = self.pattern(key), rest[1:]
        if "*" not in pattern:
            expr = ATTR, receiver, pattern, self.start(key)
            self.scan.uses.append(Site(kind, pattern, expr[3], self.owner, expr, "string"))
            return union([expr, *default]) if kind == USE else None
        # `__getattr__` only passes on a name that some site has spelt.
        forwards = (
            self.function and self.function.name.startswith("__getattr") and self.text(key) in self.function.params
        )
        if kind != USE or forwards or self.text(node).startswith("hasattr"):
            return None
        note = (
            "called"
            if self._is_called(node) and not self.text(node).startswith(("attrgetter", "operator.attr"))
            else ""
        )
        note = "called" if "methodcaller" in self.text(node)[:25] else note
        self.scan.uses.append(Site(LOOKUP, pattern, self.start(node), self.owner, receiver, note, tuple(rest[:1])))
        return union([(MATCHING, receiver, pattern), *default]) if pattern != "*" else None

    def _is_called(self, node: Node) -> bool:
        parent = node.parent
        while parent and parent.type in ("parenthesized_expression", "boolean_operator", "conditional_expression"):
            node, parent = parent, parent.parent
        if parent is None or parent.type == "call":
            return True
        if parent.type not in ("assignment", "named_expression"):
            return False
        rest = self.source[node.end_byte : self.function.end_byte if self.function else None]
        return re.search(rb"\b" + re.escape(self.text(parent.named_children[0]).encode()) + rb"\(", rest) is not None

    def constant(self, node: Node | None) -> str | None:
        """The text of a plain string."""
        if node is None or node.type != "string" or any(c.type == "interpolation" for c in node.named_children):
            return None
        return self.source[node.children[0].end_byte : node.children[-1].start_byte].decode("utf-8", "replace")

    def pattern(self, node: Node | None) -> str:
        """What is known of a computed name: its start and its end, around one `*`."""
        text = "*"
        if node is None or self.depth > 200:
            return text
        self.depth += 1
        if node.type == "string":
            text = "".join("*" if c.type == "interpolation" else self.text(c) for c in node.named_children[1:-1])
        elif node.type == "identifier":
            text = self.patterns.get((self.scope, self.text(node)), "*")
        elif node.type == "binary_operator":
            left, operator = (
                self.pattern(node.child_by_field_name("left")),
                self.text(node.child_by_field_name("operator")),
            )
            if operator in ("+", "%"):
                text = (
                    _HOLE.sub("*", left) if operator == "%" else left + self.pattern(node.child_by_field_name("right"))
                )
        elif node.type == "call" and (function := node.child_by_field_name("function")):
            method, base = self.text(function.child_by_field_name("attribute")), function.child_by_field_name("object")
            if method in ("format", "lower"):
                text = _HOLE.sub("*", self.pattern(base)) if method == "format" else self.pattern(base).lower()
        self.depth -= 1
        return f"{text.partition('*')[0]}*{text.rpartition('*')[2]}" if "*" in text else text

    def subscript(self, node: Node, method: str) -> Expr:
        value = node.child_by_field_name("value")
        base = self.noted(value, self.note or "qualifier")
        keys = node.children_by_field_name("subscript")
        if self.note == "type":
            return APPLY, base, self._type_arguments(self.text(value), keys)
        args = tuple(self.noted(key, "") for key in keys)
        if self.text(value) in ("globals()", "locals()", "vars()") and keys:
            pattern = self.pattern(keys[0])
            site = Site(
                LOOKUP, pattern if "*" in pattern else pattern + "*", self.start(node), self.owner, None, "file"
            )
            self.scan.uses.append(site)
        self.implicit(base, method, node, "subscript", args)
        if len(keys) == 1 and keys[0].type == "slice":
            return base
        return APPLY, base, args

    def on_subscript(self, node: Node) -> Expr:
        return self.subscript(node, "__getitem__")

    def _type_arguments(self, base: str, nodes: list[Node]) -> tuple[Expr, ...]:
        typed = 0 if base.endswith("Literal") else 1 if base.endswith("Annotated") else len(nodes)
        return tuple(self.noted(node, "type" if number < typed else "") for number, node in enumerate(nodes))

    def on_generic_type(self, node: Node) -> Expr:
        base, *rest = parts(node)
        return APPLY, self.visit(base), self._type_arguments(self.text(base), parts(rest[0]) if rest else [])

    def on_member_type(self, node: Node) -> Expr:
        base, name = parts(node)[0], parts(node)[-1]
        return self.use(self.attribute(self.visit(base), name))

    def on_union_type(self, node: Node) -> Expr:
        return union([self.visit(child) for child in parts(node)])

    def on_string(self, node: Node) -> Expr:
        children = node.named_children
        for child in children:
            if child.type == "interpolation":
                self.visit(child)
        if node.end_byte - node.start_byte > 4 and node != self.statement:
            self.quoted_code.update(_CODE.findall(self.source, node.start_byte + 1, node.end_byte))
        if node.end_byte - node.start_byte > 200 or len(children) != 3 or children[1].type != "string_content":
            return _STRING
        text = self.source[children[1].start_byte : children[1].end_byte].decode("utf-8", "replace")
        if self.note == "type":
            try:
                return self._quoted_type(ast.parse(text.strip(), mode="eval").body, self.start(node))
            except (SyntaxError, ValueError):
                return None
        if dotted := _DOTTED.fullmatch(text):
            site = Site(USE, dotted[2], self.start(node), self.owner, (IMPORT, dotted[1], dotted[2]), "string")
            self.scan.uses.append(site)
        elif text.isidentifier():
            self.strings.append(text)
            return (*_STRING, text)
        return _STRING

    def _quoted_type(self, node: ast.expr, position: int) -> Expr:
        match node:
            case ast.Name(name):
                return self.use((NAME, self.scope, name, position))
            case ast.Attribute(base, name):
                return self.use((ATTR, self._quoted_type(base, position), name, position))
            case ast.BinOp(left, _, right):
                return union([self._quoted_type(left, position), self._quoted_type(right, position)])
            case ast.Subscript(base, key):
                keys = key.elts if isinstance(key, ast.Tuple) else [key]
                return APPLY, self._quoted_type(base, position), tuple(self._quoted_type(k, position) for k in keys)
            case ast.Constant(None):
                return NULL
        return None

    def on_interpolation(self, node: Node) -> Expr:
        value = self.noted(node.child_by_field_name("expression"), "")
        conversion = self.text(node.child_by_field_name("type_conversion"))
        self.implicit(value, {"!r": "__repr__", "!s": "__str__"}.get(conversion, "__format__"), node, "format")
        return self.field(node, "format_specifier")

    def on_concatenated_string(self, node: Node) -> Expr:
        self.children(node)
        return _STRING

    def on_none(self, node: Node) -> Expr:
        return NULL

    def on_integer(self, node: Node) -> Expr:
        return LITERAL, "int"

    def on_float(self, node: Node) -> Expr:
        return LITERAL, "float"

    def on_true(self, node: Node) -> Expr:
        return LITERAL, "bool"

    on_false = on_true
    on_type = on_parenthesized_expression = on_await = Walker.inner
    on_dotted_name = Walker.nothing

    def on_list_splat(self, node: Node) -> Expr:
        value = self.inner(node)
        if node.parent is not None and node.parent.type == "attribute":
            return value  # the grammar reads `[*a.b]` as a member of `*a`
        return self.iterated(value, node)

    def iterated(self, value: Expr, node: Node, *, asynchronous: bool = False) -> Expr:
        self.consumed(value)
        self.implicit(value, "__aiter__" if asynchronous else "__iter__", node, "for")
        return ELEMENT, value

    def tested(self, node: Node | None) -> Expr:
        value = self.visit(node)
        if node is not None and node.type in ("identifier", "attribute"):
            self.implicit(value, "__bool__", node, "operator")
        return value

    def on_not_operator(self, node: Node) -> Expr:
        self.tested(node.child_by_field_name("argument"))
        return LITERAL, "bool"

    def on_boolean_operator(self, node: Node) -> Expr:
        left, right = self.tested(node.child_by_field_name("left")), self.field(node, "right")
        return right if self.text(node.child_by_field_name("operator")) == "and" else union([left, right])

    def on_conditional_expression(self, node: Node) -> Expr:
        values = [self.tested(child) if number == 1 else self.visit(child) for number, child in enumerate(parts(node))]
        return union(values[::2])

    def on_binary_operator(self, node: Node) -> Expr:
        left, right = self.field(node, "left"), self.field(node, "right")
        operator = node.child_by_field_name("operator")
        if operator is None or (operator.type == "|" and self.note == "type"):
            return union([left, right])
        name = OPERATORS.get(operator.type, "")
        if left is not None and left[0] == LITERAL:
            reflected = self.implicit(right, f"__r{name}__", operator, "operator", (left,))
            return left if name == "mod" or reflected is None else reflected
        return self.implicit(left, f"__{name}__", operator, "operator", (right,))

    def on_unary_operator(self, node: Node) -> Expr:
        method = _UNARY.get(self.text(node.child_by_field_name("operator")), "__neg__")
        return self.implicit(self.field(node, "argument"), method, node, "operator")

    def on_comparison_operator(self, node: Node) -> Expr:
        values = [self.visit(child) for child in parts(node)]
        for operator, left, right in zip(node.children_by_field_name("operators"), values, values[1:], strict=False):
            if operator.type in ("in", "not in"):
                self.implicit(right, "__contains__", operator, "operator", (left,))
            elif name := _COMPARISONS.get(operator.type):
                self.implicit(left, f"__{name}__", operator, "operator", (right,))
                if name in ("eq", "ne") and left and left[0] in (LITERAL, LIST, TUPLE, MAP):
                    self.implicit(right, f"__{name}__", operator, "operator", (left,))
        return LITERAL, "bool"

    def on_named_expression(self, node: Node) -> Expr:
        value, scope = self.field(node, "value"), self.scope
        while self.scan.scopes[scope].inline:
            scope = self.scan.scopes[scope].parent
        self.bind(self.text(node.child_by_field_name("name")), value, node, scope=scope, weak=scope != self.scope)
        return value

    def _items(self, node: Node) -> tuple[Expr, ...]:
        values = [self.visit(child) for child in parts(node)]
        return tuple(values) if len(values) <= _MAX_PARTS else (*values[:_MAX_PARTS], None)

    def on_tuple(self, node: Node) -> Expr:
        starred = any(child.type == "list_splat" for child in node.named_children)
        return LIST if starred else TUPLE, self._items(node)

    def on_list(self, node: Node) -> Expr:
        return LIST, self._items(node)

    def on_dictionary(self, node: Node) -> Expr:
        return MAP, self._items(node)

    def on_pair(self, node: Node) -> Expr:
        self.field(node, "key")
        return self.field(node, "value")

    def on_list_comprehension(self, node: Node) -> Expr:
        body = node.child_by_field_name("body")
        with self.region(node, scoped=True):
            for clause in parts(node):
                if clause.type == "for_in_clause" and (target := clause.child_by_field_name("left")):
                    value = union([self.visit(right) for right in clause.children_by_field_name("right")])
                    self.assign(
                        target, self.iterated(value, clause, asynchronous=clause.children[0].type == "async"), clause
                    )
                elif clause != body:
                    self.visit(clause)
            return MAP if node.type == "dictionary_comprehension" else LIST, (self.visit(body),)

    on_expression_list = on_tuple
    on_set = on_list
    on_set_comprehension = on_dictionary_comprehension = on_generator_expression = on_list_comprehension

    def on_yield(self, node: Node) -> Expr:
        value = self.inner(node)
        if len(node.children) > 1 and node.children[1].type == "from":
            value = self.iterated(value, node)
        if self.function:
            self.function.yields += (value if node.named_child_count else NULL,)
        return None
