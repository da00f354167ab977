"""Go's expressions and types."""

from __future__ import annotations

import re

from tree_sitter import Node

from ...scan.facts import (
    END,
    MODULE,
    USE,
    Aliased,
    Instantiated,
    Note,
    Parameter,
    Put,
    Scan,
    Site,
    Takes,
)
from ...scan.terms import (
    ANY_STRING,
    NOTHING,
    Attr,
    Composed,
    Defined,
    Element,
    Entry,
    Expr,
    Index,
    Items,
    Joined,
    Made,
    Name,
    Named,
    Spread,
    String,
    Table,
    Typed,
    either,
    exact,
    string,
)
from ...scan.walker import Walker, parts

TYPES = frozenset(
    "any bool byte comparable complex64 complex128 error float32 float64 int int8 int16 int32 int64 rune string "
    "uint uint8 uint16 uint32 uint64 uintptr".split()
)
_TYPE_LITERALS = ("slice_type", "array_type", "map_type", "channel_type", "function_type", "interface_type")


class Expressions(Walker):
    def __init__(self, scan: Scan) -> None:
        super().__init__(scan)
        self.kept_whole: set[tuple[int, str]] = set()  # variables that keep every value that they are given

    on_comment = on_label_name = on_field_identifier = Walker.nothing

    on_parenthesized_expression = on_parenthesized_type = on_pointer_type = on_literal_element = Walker.inner

    on_nil = on_true = on_false = on_int_literal = on_float_literal = on_rune_literal = on_iota = Walker.plain

    def on_variadic_argument(self, node: Node) -> Expr:
        return Spread(self.inner(node))

    def _zero(self, declared: Expr, at: Node) -> Expr:
        return Made(declared, self.start(at), self.owner) if declared is not None else NOTHING

    def _parameters(self, node: Node | None) -> list[tuple[Parameter, Node]]:
        found: list[tuple[Parameter, Node]] = []
        for child in parts(node):
            declared = self.noted(child.child_by_field_name("type"), Note.TYPE)
            takes, declared = (
                (Takes.REST, Items((declared,))) if child.type.startswith("variadic") else (Takes.ONE, declared)
            )
            names = child.children_by_field_name("name") or [None]
            written = self.type_text(child.child_by_field_name("type"))
            found += [(Parameter(self.text(name), takes, declared, written=written), child) for name in names]
        return found

    def on_identifier(self, node: Node) -> Expr:
        return self.use(self.name(node))

    def on_type_identifier(self, node: Node) -> Expr:
        name = self.name(node)
        if name.name not in TYPES:
            self.scan.uses.append(Site(USE, name.name, name.position, self.owner, name, Note.TYPE))
        return name

    def _selector(self, node: Node) -> Attr:
        first, name = parts(node)[0], parts(node)[-1]
        return self.attribute(
            self.name(first) if node.type == "qualified_type" else self.noted(first, Note.QUALIFIER), name
        )

    def on_selector_expression(self, node: Node) -> Expr:
        return self.use(self._selector(node))

    def on_qualified_type(self, node: Node) -> Expr:
        before, self.note = self.note, Note.TYPE
        expr = self.use(self._selector(node))
        self.note = before
        return expr

    def on_generic_type(self, node: Node) -> Expr:
        arguments = parts(node.child_by_field_name("type_arguments"))
        generic, types = self.field(node, "type"), tuple(self.visit(child) for child in arguments)
        self._instantiate(generic, types, node)
        return Index(generic, types)

    def _instantiate(self, generic: Expr, types: tuple[Expr, ...], at: Node) -> None:
        if isinstance(generic, Attr) and types:
            self.scan.effects.append(Instantiated(self.start(at), generic, types))

    def on_slice_type(self, node: Node) -> Expr:
        values = [self.visit(child) for child in parts(node)]
        return Table((Entry(None, values[-1]),)) if node.type == "map_type" else Items(tuple(values[-1:]))

    on_array_type = on_implicit_length_array_type = on_map_type = on_channel_type = on_slice_type

    def on_function_type(self, node: Node) -> Expr:
        self._parameters(node.child_by_field_name("parameters"))
        result = node.child_by_field_name("result")
        if result is not None and result.type == "parameter_list":
            self._parameters(result)
        else:
            self.visit(result)
        return Typed(None)

    def _callee(self, node: Node | None) -> Expr:
        """The grammar cannot tell `f[T](x)` from an index or a conversion, so all three give the name before `[`."""
        if node is None:
            return None
        if node.type in ("identifier", "type_identifier"):
            return self.name(node)
        if node.type in ("selector_expression", "qualified_type"):
            return self._selector(node)
        if self.text(node.child_by_field_name("operator")) != "<-" and node.type in (
            "parenthesized_expression",
            "unary_expression",
            "index_expression",
            "generic_type",
            "type_instantiation_expression",
        ):
            first, *rest = parts(node)
            is_second_index = node.type == first.type == "index_expression"
            callee = self.visit(first) if is_second_index else self._callee(first)
            types = (one for child in rest for one in (parts(child) if child.type == "type_arguments" else [child]))
            self._instantiate(callee, tuple(map(self.visit, types)), node)
            return callee
        return self.visit(node)

    def on_call_expression(self, node: Node) -> Expr:
        before, self.note = self.note, Note.NONE
        function = node.child_by_field_name("function") or node.child_by_field_name("type")
        arguments = node.child_by_field_name("arguments")
        nodes = parts(arguments) if arguments is not None else node.children_by_field_name("operand")
        written = self.source[function.start_byte : function.start_byte + 2] if function else b""
        conversion = function is not None and (function.type in _TYPE_LITERALS or written in (b"(*", b"(["))
        conversion = conversion and function is not None and not self._is_value(function)
        callee = self.noted(function, Note.TYPE) if conversion else self._callee(function)
        self._instantiate(callee, tuple(map(self.visit, parts(node.child_by_field_name("type_arguments")))), node)
        args = tuple(self.visit(child) for child in nodes)
        self.note = before
        name = callee.name if isinstance(callee, Named) else ""
        builtin = isinstance(callee, Name) and name not in self.scan.scopes[self.declaring_scope(name)[0]].bindings
        if conversion or (builtin and name in TYPES):
            return Typed(callee, either([*args[:1]]), asserted=True) if name != "string" else ANY_STRING
        while function is not None and function.type == "parenthesized_expression":
            function = next(iter(parts(function)), None)
        indexed = function is not None and function.type in ("index_expression", "generic_type")
        result = self.call(callee, arguments or node, args, note=Note.INDEXED if indexed else Note.NONE)
        if builtin and args and name in ("new", "make"):
            is_value = name == "new" and (nodes[0].type.endswith(("expression", "literal")) or self._is_value(nodes[0]))
            return (
                either([args[0], self._zero(args[0], node)])
                if is_value
                else Made(args[0], self.start(node), self.owner)
            )
        return result

    on_type_conversion_expression = on_call_expression

    def _is_value(self, node: Node) -> bool:
        """Whether `(*p)` is what a local variable points to, and not a type."""
        head = re.match(r"[(*]*(\w*)", self.text(node)[:80])
        assert head
        scope = self.declaring_scope(head[1])[0]
        bindings = self.scan.scopes[scope].bindings.get(head[1], ())
        is_local = scope != MODULE and any(b.expr is not None and not isinstance(b.expr, Defined) for b in bindings)
        inner = parts(node)[0] if node.type == "parenthesized_expression" and parts(node) else node
        is_item = inner.type == "index_expression" and b"}" in self.source[inner.start_byte : inner.end_byte]
        return is_local or is_item or (node.type == "selector_expression" and self.source[node.start_byte] == ord("("))

    def on_composite_literal(self, node: Node) -> Expr:
        return self._literal(
            node.child_by_field_name("body") or node, self.noted(node.child_by_field_name("type"), Note.TYPE)
        )

    def on_literal_value(self, node: Node) -> Expr:
        return self._literal(node, None)

    def _literal(self, body: Node, declared: Expr) -> Expr:
        def value(element: Node | None, inner_type: Expr) -> Expr:
            given = next(iter(parts(element)), None)
            is_bare = given is not None and given.type == "literal_value"
            return self._literal(given, inner_type) if given and is_bare else self.noted(element, Note.NONE)

        entries: list[Entry] = []
        for child in parts(body):
            key = child.child_by_field_name("key") if child.type == "keyed_element" else None
            if key is None:
                entries.append(Entry(NOTHING, value(child, Element(declared))))
                continue
            is_name = [part.type for part in parts(key)] == ["identifier"]
            given = self.name(key) if is_name else value(key, None)
            label = self.text(key) * is_name
            entries.append(
                Entry(given, value(child.child_by_field_name("value"), Element(declared)), label, self.start(key))
            )
        return Made(declared, self.start(body), self.owner, tuple(entries))

    def on_type_assertion_expression(self, node: Node) -> Expr:
        value = self.field(node, "operand")
        return Typed(self.noted(node.child_by_field_name("type"), Note.TYPE), value, checked=True)

    def on_index_expression(self, node: Node) -> Expr:
        return Index(self.field(node, "operand"), (self.noted(node.child_by_field_name("index"), Note.NONE),))

    def on_type_instantiation_expression(self, node: Node) -> Expr:
        return next(iter([self.visit(child) for child in parts(node)]), None)

    on_slice_expression = on_type_instantiation_expression

    def on_unary_expression(self, node: Node) -> Expr:
        """A pointer stands for what it points to. Whatever is stored through one escapes, and may turn up there."""
        operand, operator = node.child_by_field_name("operand"), self.text(node.child_by_field_name("operator"))
        value = self.visit(operand)
        if operator == "&" and isinstance(value, Index):
            self.scan.effects.append(Put(self.start(node), value.base, NOTHING, None))
        elif (
            operator == "&"
            and operand is not None
            and operand.type == "selector_expression"
            and isinstance(value, Attr)
        ):
            self.scan.effects.append(Aliased(self.start(node), value))
        if operator == "&" and isinstance(value, Name) and self.declaring_scope(value.name)[0] != MODULE:
            first = self.scan.scopes[self.declaring_scope(value.name)[0]].bindings[value.name][0].expr
            self.kept_whole.add((self.declaring_scope(value.name)[0], value.name))
            self.assign_later(value.name, Typed(first.type) if isinstance(first, Made) else None, node)
            return Name(value.scope, value.name, END - 1)
        return Element(value) if operator == "<-" else value if operator in "&*" else NOTHING

    def on_binary_expression(self, node: Node) -> Expr:
        left, right = self.field(node, "left"), self.field(node, "right")
        if self.text(node.child_by_field_name("operator")) != "+":
            return NOTHING
        if isinstance(left, String) and left.text:
            return Composed(string(f"{left.text}*").text, (left, right))
        return Joined(either([left, right]), (left, right))

    def on_interpreted_string_literal(self, node: Node) -> Expr:
        self.quote(text := self.source[node.start_byte + 1 : node.end_byte - 1].decode("utf-8", "replace"), node)
        return exact(text)

    on_raw_string_literal = on_interpreted_string_literal
