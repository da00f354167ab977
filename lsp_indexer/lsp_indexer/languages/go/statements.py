"""Go's statements."""

from __future__ import annotations

from tree_sitter import Node

from ...scan.facts import (
    END,
    MODULE,
    Assign,
    Note,
    Put,
    Way,
)
from ...scan.terms import (
    NOTHING,
    Expr,
    Items,
    Keys,
    Name,
    Part,
    Result,
    Typed,
    either,
)
from ...scan.walker import Walker, parts
from .expressions import Expressions


class Statements(Expressions):
    on_expression_statement = on_statement_list = on_defer_statement = on_go_statement = Walker.children

    on_select_statement = on_inc_statement = on_dec_statement = on_expression_list = Walker.children

    def assign_outer(self, scope: int, name: str, value: Expr, node: Node) -> None:
        if scope == MODULE:  # any file of the package may declare it
            self.scan.effects.append(Assign(self.start(node), Name(MODULE, name, END - 1), value))
        else:
            super().assign_outer(scope, name, value, node)

    def _part(self, value: Expr, number: int) -> Expr:
        """Of several results. The "comma ok" forms have the value itself first."""
        return Part(value, number) if isinstance(value, Result) else NOTHING if number else value

    def _bind_all(self, targets: list[Node], values: list[Expr], statement: Node, *, declare: bool) -> None:
        for number, target in enumerate(targets):
            value = values[number] if len(values) == len(targets) else self._part(values[0], number) if values else None
            is_new = declare and self.text(target) not in self.scan.scopes[self.scope].bindings
            if is_new and target.type == "identifier":
                self.bind(self.text(target), value, statement)
            elif self.text(target) != "_":
                self._assign(target, value, statement)

    def _assign(self, target: Node, value: Expr, statement: Node) -> None:
        while target.type == "parenthesized_expression" and parts(target):
            target = parts(target)[0]
        if target.type == "identifier":
            name = self.text(target)
            if (scope := self.declaring_scope(name)[0]) == MODULE:
                self.use(self.name(target))
            if scope == MODULE or (scope, name) in self.kept_whole:
                self.assign_later(name, value, statement)
            else:
                self.rebind(name, value, statement)
        elif target.type == "selector_expression":
            self.store(self._selector(target), value)
        elif target.type == "index_expression":
            collection, key = self.field(target, "operand"), self.field(target, "index")
            self.scan.effects.append(Put(self.start(target), collection, key, value))
        else:
            self.visit(target)
            self.escape(value, target, Way.POINTER)

    def on_send_statement(self, node: Node) -> Expr:
        self.scan.effects.append(Put(self.start(node), self.field(node, "channel"), NOTHING, self.field(node, "value")))

    def on_short_var_declaration(self, node: Node) -> Expr:
        right = node.child_by_field_name("right")
        values = [
            self.visit(child) for child in (parts(right) if right and right.type == "expression_list" else [right])
        ]
        declare = any(child.type == ":=" for child in node.children)
        self._bind_all(parts(node.child_by_field_name("left")), values, node, declare=declare)

    on_assignment_statement = on_receive_statement = on_short_var_declaration

    def on_range_clause(self, node: Node) -> Expr:
        targets, over = parts(node.child_by_field_name("left")), self.field(node, "right")
        element = self.implicit(over, "", node, Note.FOR)
        values: list[Expr] = [Keys(over), element] if len(targets) == 2 else [either([Keys(over), element])]
        self._bind_all(targets, values, node, declare=any(child.type == ":=" for child in node.children))

    def on_block(self, node: Node) -> Expr:
        with self.region(node, loop=node.type == "for_statement", scoped=True):
            return self.children(node)

    on_if_statement = on_for_statement = on_expression_switch_statement = on_block
    on_expression_case = on_default_case = on_communication_case = on_block

    def on_type_switch_statement(self, node: Node) -> Expr:
        alias = node.child_by_field_name("alias")
        with self.region(node, scoped=True):
            self.field(node, "initializer")
            value = self.field(node, "value")
            for case in (child for child in node.named_children if child.type in ("type_case", "default_case")):
                with self.region(case, scoped=True):
                    types = [child for child in case.children_by_field_name("type") if child.is_named]
                    declared = [self.noted(child, Note.TYPE) for child in types]
                    if alias is not None:
                        self.bind(
                            self.text(alias), Typed(declared[0], value, True) if len(declared) == 1 else value, alias
                        )
                    for child in parts(case):
                        if child not in types:
                            self.visit(child)

    def on_return_statement(self, node: Node) -> Expr:
        values = [self.visit(child) for listed in parts(node) for child in parts(listed)]
        if self.function and values:
            self.function.results.append(values[0] if len(values) == 1 else Items(tuple(values), True))
