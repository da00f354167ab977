"""What libraries do with the values that they are given, as data. docs/libraries.md describes the format."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property

from msgspec import Struct

from lsp_indexer_graph.model import Via


class Shape(StrEnum):
    """The built-in kinds of value. Rules for their methods are filed under these names."""

    LIST = "<list>"
    MAPPING = "<mapping>"
    PROMISE = "<promise>"
    TEXT = "<text>"
    FUNCTION = "<function>"
    OBJECT = "<object>"


STANDARD = "<standard>"  # has the rule for whatever else is in the standard library


class Rule(Struct, frozen=True, eq=False, forbid_unknown_fields=True, dict=True):
    takes: str = ""
    does: str = ""
    returns: str = "data"
    attribute: bool = False  # it is read, and not called
    lazy: bool = False  # its calls are made as its result is iterated over
    via: Via = Via.LIBRARY

    @cached_property
    def parameters(self) -> ast.arguments:
        function = ast.parse(f"lambda {self.takes}: 0", mode="eval").body
        assert isinstance(function, ast.Lambda)
        return function.args

    @cached_property
    def takes_names(self) -> frozenset[str]:
        return frozenset(node.arg for node in ast.walk(self.parameters) if isinstance(node, ast.arg))

    @cached_property
    def has_effects(self) -> bool:
        """Whether working out its result runs any code."""
        return "(" in self.returns

    @cached_property
    def returns_special(self) -> bool:
        return "special(" in self.returns or "advanced(" in self.returns or ":=" in self.does

    @cached_property
    def steps(self) -> list[ast.expr]:
        return [step.value for step in ast.parse(self.does).body if isinstance(step, ast.Expr)]

    @cached_property
    def result(self) -> ast.expr:
        return ast.parse(self.returns, mode="eval").body


class ModelFile(Struct, frozen=True, forbid_unknown_fields=True):
    rules: dict[str, dict[str, Rule]]  # by owners, then by members; each key lists names with spaces between
    same: dict[str, str] = {}  # for an owner, the others that have its rules
    opaque: str = ""  # types that no function, collection, string or module has
    methods: str = ""  # further names of methods, on any of its objects, that at most keep what they are given


class Models:
    def __init__(self, files: Iterable[ModelFile]) -> None:
        self._rules: dict[str, dict[str, Rule]] = {}
        self._same: dict[str, str] = {}
        self._built_in: set[str] = set()
        self._found: dict[str, Rule | None] = {}
        self._opaque: set[str] = set()
        self._methods: set[str] = set()
        for file in files:
            self._opaque.update(file.opaque.split())
            self._methods.update(file.methods.split())
            self._same |= {other: owner for owner, others in file.same.items() for other in others.split()}
            for owners, members in file.rules.items():
                table = {name: rule for names, rule in members.items() for name in names.split()}
                self._built_in.update(owners.split() if owners.startswith("<") else ())
                for owner in owners.split() or [""]:
                    self._rules.setdefault(owner, {}).update(table)

    @cached_property
    def method_names(self) -> frozenset[str]:
        """Of the built-in kinds of value."""
        return frozenset(name for shape in Shape for name in self._rules.get(shape, ()))

    @cached_property
    def catch_alls(self) -> frozenset[Rule]:
        """They hold for whatever has no rule of its own, which may as well be an attribute."""
        return frozenset(table["*"] for table in self._rules.values() if "*" in table)

    def is_opaque(self, type: str) -> bool:
        return type in self._opaque

    def knows_method(self, name: str) -> bool:
        return name in self._methods or name in self.method_names

    def all_rules(self) -> set[Rule]:
        return {rule for table in self._rules.values() for rule in table.values()}

    def of_member(self, owner: str, name: str) -> Rule | None:
        table = self._rules.get(self._same.get(owner, owner), {})
        return table.get(name) or table.get("*")

    def is_built_in(self, owner: str) -> bool:
        return self._same.get(owner, "").startswith("<") or owner in self._built_in

    def of(self, name: str) -> Rule | None:
        """The rule for a dotted name: its own, or else the `*` of the nearest owner that has one."""
        if name not in self._found:
            owner, _, member = name.rpartition(".")
            rule = self.of_member(owner, member)
            while rule is None and not self.is_built_in(owner) and "." in owner.rpartition("/")[2]:
                owner = owner.rpartition(".")[0]
                rule = self.of_member(owner, "*")
            self._found[name] = rule
        return self._found[name]
