"""Rust's paths, types, patterns and expressions, and the calls that can be made out among a macro's tokens."""

from __future__ import annotations

from tree_sitter import Node

from ...scan.facts import (
    MODULE,
    Note,
    Scan,
)
from ...scan.terms import (
    Defined,
    Element,
    Expr,
    Imported,
    Index,
    Items,
    Literal,
    Name,
    Named,
    Part,
    Typed,
    either,
    generic_base,
)
from ...scan.walker import Walker, parts

_PATHS = ("identifier", "type_identifier", "scoped_identifier", "scoped_type_identifier", "primitive_type")
_KEYWORD_PATHS = ("crate", "super", "self")
_WORDS = ("identifier", "primitive_type", "metavariable", "default", *_KEYWORD_PATHS)
_UNTYPED_WORDS = frozenset("in else move ref dyn".split())  # keywords that a token tree shows as names


class Expressions(Walker):
    ordered_scopes = True
    follows_values = False

    def __init__(self, scan: Scan) -> None:
        super().__init__(scan)
        self.inline = ""  # the path of the `mod { }` being visited, within this file
        self.items = MODULE  # its scope

    on_line_comment = on_block_comment = on_lifetime = on_label = on_field_identifier = Walker.nothing
    on_visibility_modifier = on_attribute_item = on_inner_attribute_item = Walker.nothing
    on_parenthesized_expression = on_reference_expression = on_await_expression = on_unsafe_block = Walker.inner
    on_reference_type = on_pointer_type = on_dynamic_type = on_abstract_type = on_else_clause = Walker.inner
    on_unary_expression = on_higher_ranked_trait_bound = Walker.inner

    # Paths and types

    def module_path(self, written: str) -> str:
        """A path as the program takes it: where it is written, a bar, and the path."""
        return f"{self.inline}|{written}"

    def head(self, node: Node) -> Name | Imported:
        """What stands before `::`, which no variable can hide."""
        if (name := self.text(node)) in (*_KEYWORD_PATHS, "$crate"):
            return Imported(self.module_path(name.lstrip("$")), "")
        bindings = self.scan.scopes[self.declaring_scope(name)[0]].bindings.get(name, ())
        hidden = name[:1].islower() and any(not isinstance(b.expr, Defined | Imported) for b in bindings)
        return Name(self.items if hidden else self.scope, name, self.start(node))

    def path(self, node: Node) -> Expr:
        """Not yet recorded as a use."""
        if node.type in ("generic_function", "generic_type", "generic_type_with_turbofish"):
            self.noted(node.child_by_field_name("type_arguments"), Note.TYPE)
            return self.path(parts(node)[0])
        if node.type == "field_expression" and (field := node.child_by_field_name("field")):
            base = self.noted(node.child_by_field_name("value"), Note.QUALIFIER)
            return Part(base, int(self.text(field))) if self.text(field).isdecimal() else self.attribute(base, field)
        if not node.type.startswith("scoped_") or (name := node.child_by_field_name("name")) is None:
            return self.name(node) if node.type in _PATHS else self.visit(node)
        if (before := node.child_by_field_name("path")) is None:
            return self.head(name)
        if name.type == "super":
            return Imported(self.module_path("".join(self.text(node).split())), "")
        base = self.path(before) if before.named_child_count else self.head(before)
        return self.attribute(self.recorded(base, Note.QUALIFIER), name)

    def recorded(self, expr: Expr, note: Note | None = None) -> Expr:
        if isinstance(expr, Named):
            before, self.note = self.note, self.note if note is None else note
            self.use(expr)
            self.note = before
        return expr

    def on_identifier(self, node: Node) -> Expr:
        return self.recorded(self.path(node))

    on_scoped_identifier = on_generic_function = on_identifier

    def on_field_expression(self, node: Node) -> Expr:
        return self.path(node)  # a method cannot be named after a dot without being called

    def on_type_identifier(self, node: Node) -> Expr:
        return self.recorded(self.path(node), Note.TYPE)

    on_scoped_type_identifier = on_generic_type_with_turbofish = on_type_identifier

    def on_self(self, node: Node) -> Expr:
        return self.name(node)

    def on_primitive_type(self, node: Node) -> Expr:
        return Literal(f"std.{self.text(node)}")

    def on_string_literal(self, node: Node) -> Expr:
        return Literal("std.str")

    on_raw_string_literal = on_string_literal

    def on_generic_type(self, node: Node) -> Expr:
        arguments = (a for a in parts(node.child_by_field_name("type_arguments")) if a.type != "lifetime")
        return Index(self.field(node, "type"), tuple(map(self.visit, arguments)))

    def on_qualified_type(self, node: Node) -> Expr:
        """`<T as Trait>::f` names the trait's."""
        self.field(node, "type")
        return self.field(node, "alias")

    on_bracketed_type = Walker.inner

    def on_trait_bounds(self, node: Node) -> Expr:
        bounds = [self.visit(child) for child in parts(node) if child.type != "lifetime"]
        return either([generic_base(b) for b in bounds]) if bounds else None

    on_bounded_type = on_trait_bounds

    def on_tuple_expression(self, node: Node) -> Expr:
        return Items(tuple(self.visit(child) for child in parts(node)), True)

    on_tuple_type = on_tuple_expression

    def on_array_type(self, node: Node) -> Expr:
        self.field(node, "length")
        return Items((self.field(node, "element"),))

    # Patterns

    def pattern(self, node: Node | None, value: Expr, statement: Node) -> None:
        if node is None:
            return
        name, inner = self.text(node), parts(node)
        if node.type in ("identifier", "shorthand_field_identifier") and not name[:1].isupper():
            self.bind(name, value, statement)
        elif node.type in ("tuple_struct_pattern", "struct_pattern"):
            self.noted(inner[0], Note.TYPE)
            wraps = self.text(inner[0]) in ("Some", "Ok")
            for child in inner[1:]:
                self.pattern(child, Element(value) if wraps else None, statement)
        elif node.type == "tuple_pattern":
            for number, child in enumerate(inner):
                self.pattern(child, Part(value, number), statement)
        elif node.type.endswith("_pattern"):
            same = node.type in ("ref_pattern", "mut_pattern", "reference_pattern", "match_pattern")
            for child in inner:
                is_guard = child == node.child_by_field_name("condition")
                self.visit(child) if is_guard else self.pattern(child, value if same else None, statement)
        else:
            self.noted(node, Note.TYPE)

    def on_let_declaration(self, node: Node) -> Expr:
        declared, value = self.field(node, "type"), self.field(node, "value")
        self.field(node, "alternative")
        self.pattern(node.child_by_field_name("pattern"), Typed(declared) if declared else value, node)

    on_let_condition = on_let_declaration

    # Expressions

    def on_if_expression(self, node: Node) -> Expr:
        with self.region(node, loop=node.type == "while_expression", scoped=True):
            self.field(node, "condition")
            value = self.field(node, "consequence") or self.field(node, "body")
        return either([value, self.field(node, "alternative")])

    on_while_expression = on_if_expression

    def on_for_expression(self, node: Node) -> Expr:
        over = node.child_by_field_name("value") or node
        value = self.field(node, "value")
        with self.region(node, loop=True, scoped=True):
            self.pattern(node.child_by_field_name("pattern"), Element(value), over)
            self.field(node, "body")

    def on_match_expression(self, node: Node) -> Expr:
        value = self.field(node, "value")
        results = []
        for arm in parts(node.child_by_field_name("body")):
            with self.region(arm, scoped=True):
                pattern = arm.child_by_field_name("pattern")
                self.pattern(pattern, value, next(iter(parts(pattern)), arm))
                results.append(self.field(arm, "value") if pattern else self.visit(arm))
        return either(results[:20]) if 0 < len(results) <= 20 else None

    def on_try_expression(self, node: Node) -> Expr:
        return Element(self.inner(node))

    def on_index_expression(self, node: Node) -> Expr:
        return Index(next(iter([self.visit(child) for child in parts(node)]), None), (None,))

    def on_struct_expression(self, node: Node) -> Expr:
        declared = self.noted(node.child_by_field_name("name"), Note.TYPE)
        self.noted(node.child_by_field_name("body"), Note.NONE)
        return Typed(declared)

    def on_call_expression(self, node: Node) -> Expr:
        function, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        before, self.note = self.note, Note.NONE
        callee = self.path(function) if function else None
        result = self.call(callee, arguments or node, tuple(self.visit(child) for child in parts(arguments)))
        self.note = before
        return result

    # Macros

    def macro(self, name: Node) -> Expr:
        """Macros have names of their own, and any path to one ends the same."""
        return self.call(Name(self.scope, self.text(name) + "!", self.start(name)), name)

    def on_macro_invocation(self, node: Node) -> Expr:
        if (name := node.child_by_field_name("macro")) is not None:
            self.macro(name.child_by_field_name("name") or name)
        self.visit(parts(node)[-1] if node.named_child_count > 1 else None)

    def on_token_tree(self, node: Node) -> Expr:
        """Follow `a::b.c(...)` chains. What a macro makes of its tokens is not known, so they are read as code."""
        tokens = [child for child in node.children if not child.is_extra]
        kinds = [self.text(token) if not token.is_named else token.type for token in tokens]
        current: Expr = None
        for number, token in enumerate(tokens):
            before, after = kinds[number - 1] if number else "", _following(kinds, number)
            opens = tokens[after].children[0].type if after < len(kinds) and tokens[after].child_count else ""
            if token.type not in _WORDS or self.text(token) in _UNTYPED_WORDS:
                self.visit(token if token.is_named else None)
                is_arguments = token.child_count and current is not None and before in (*_WORDS, ">")
                current = current if is_arguments or kinds[number] in (".", "::", "<", ">") else None
                current = Element(current) if kinds[number] == "?" else current
            elif before in ("fn", "struct", "enum", "mod", "trait", "'", "#", "let", "$"):
                current = None
            elif kinds[after : after + 1] == ["!"] and tokens[after + 1 :] and tokens[after + 1].child_count:
                current = self.macro(token) if token.type == "identifier" else None
            else:
                is_head = kinds[number + 1 : number + 2] == ["::"]
                expr = (
                    self.attribute(current, token)
                    if before in (".", "::")
                    else self.head(token)
                    if is_head
                    else self.name(token)
                )
                if token.type == "metavariable" and self.text(token) != "$crate":
                    current = self.call(None, token) if opens == "(" else None
                elif opens == "(" and kinds[after].startswith("token_tree"):
                    current = self.call(expr, token)
                else:
                    current = expr if before == "." else self.recorded(expr, Note.QUALIFIER if is_head else Note.NONE)

    on_token_repetition = on_token_tree


def _following(kinds: list[str], number: int) -> int:
    """The token after a name, past any `::<...>`."""
    if kinds[number + 1 : number + 3] != ["::", "<"] and kinds[number + 1 : number + 2] != ["::<"]:
        return number + 1
    depth = 0
    for end in range(number + 1, len(kinds)):
        depth += kinds[end].count("<") - kinds[end].count(">") if kinds[end] != "->" else 0
        if depth <= 0 and ">" in kinds[end]:
            return end + 1
    return number + 1
