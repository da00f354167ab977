"""What libraries do with the values that they are given, as data. docs/libraries.md describes the format."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable
from enum import StrEnum
from functools import cache, cached_property
from typing import NamedTuple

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
FIXTURES = "<fixtures>"  # has what libraries give a test's parameters, by their names
ELEMENT = "<jsx>.element"  # is called with the properties of an element that is no component
COMPONENT = "<jsx>.component"  # and of a library's component that has no rule
# Members that stand for syntax: calling an object, iterating over it, and writing a literal of its type.
CALLED, ITEMS, LITERAL = "()", "[]", "{}"
# What an expression for a string can call, and with how many arguments.
TEXT_FUNCTIONS = {
    **dict.fromkeys(
        "name_of as_written module recalled each denied labelled lower dashed word rooted regex subtree "
        "route_of".split(),
        1,
    ),
    **dict.fromkeys("when unless member filled blanked joined".split(), 2),
}


class Rule(Struct, frozen=True, eq=False, forbid_unknown_fields=True, dict=True):
    takes: str = ""
    does: str = ""
    returns: str = "data"
    attribute: bool = False  # it is read, and not called
    lazy: bool = False  # its calls are made as its result is iterated over
    via: Via = Via.LIBRARY
    decorates: bool = False  # it is a decorator, or makes one; `returns` is what becomes of the decorated
    text: str = ""  # the string that it gives, where that may be a URL or an entry point's name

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
    def wording(self) -> ast.expr:
        return ast.parse(self.text, mode="eval").body

    @cached_property
    def result(self) -> ast.expr:
        return ast.parse(self.returns, mode="eval").body


class BaseRule(Rule, frozen=True):
    """What a library does with a class that extends one of its own. In `does`, that class is `cls`."""

    takes: str = "cls"
    like: str = ""  # the owner whose rules hold for the members that it inherits
    calls: str = ""  # the methods that the library calls; `*` stands for any text
    aliases: str = ""  # pairs of `name=method`, where the library offers a method under a second name
    names: bool = False  # the strings in its body name members
    kept: str = ""  # why it is in use though nothing names it


class FileRule(Rule, frozen=True):
    """What a library does with the files that it finds by their paths. `takes` lists names that such a file defines."""

    match: str = ""  # a regular expression for the path, from the root of its package
    needs: str = ""  # a library that the project must import or depend on
    settings: str = ""  # it holds for each dotted path that is given to a setting of these names, as `named`

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.match)


class ModelFile(Struct, frozen=True, forbid_unknown_fields=True):
    name: str = ""  # of a framework, as `status` gives it
    imports: str = ""  # it holds only in a project that imports one of these, or depends on one
    rules: dict[str, dict[str, Rule]] = {}  # by owners, then by members; each key lists names with spaces between
    same: dict[str, str] = {}  # for an owner, the others that have its rules
    opaque: str = ""  # types that no function, collection, string or module has
    methods: str = ""  # further names of methods, on any of its objects, that at most keep what they are given
    duck: str = ""  # methods that it calls on any object that it is given
    bases: dict[str, BaseRule] = {}  # by the names of its classes; `*` stands for any text
    files: list[FileRule] = []

    def is_used(self, libraries: Collection[str]) -> bool:
        return not self.imports or any(name in libraries for name in self.imports.split())


class Catalogue(NamedTuple):
    """The rules for one language."""

    shipped: tuple[ModelFile, ...]
    own: tuple[ModelFile, ...] = ()  # from the project's settings


def fits(patterns: str, name: str) -> bool:
    """Whether a name is among some that have spaces between, and in which `*` stands for any text."""
    return _compiled(patterns).fullmatch(name) is not None


@cache
def _compiled(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(".*".join(map(re.escape, one.split("*"))) for one in patterns.split()) or "(?!)")


class Models:
    def __init__(self, files: Iterable[ModelFile]) -> None:
        self._rules: dict[str, dict[str, Rule]] = {}
        self._same: dict[str, str] = {}
        self._built_in: set[str] = set()
        self._found: dict[str, Rule | None] = {}
        self._opaque: set[str] = set()
        self._methods: set[str] = set()
        self.files = list(files)
        self.duck = frozenset(name for file in self.files for name in file.duck.split())
        self.base = cache(self._base)
        for file in self.files:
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

    def _base(self, name: str) -> BaseRule | None:
        """The first that fits, in the last file that has one."""
        rules = (rule for file in self.files[::-1] for names, rule in file.bases.items() if fits(names, name))
        return next(rules, None)

    def all_rules(self) -> set[Rule]:
        others = (rule for file in self.files for rule in (*file.bases.values(), *file.files))
        return {rule for table in self._rules.values() for rule in table.values()}.union(others)

    def of_member(self, owner: str, name: str) -> Rule | None:
        table = self._rules.get(self._same.get(owner, owner), {})
        return table.get(name) or (table.get("*") if name not in (CALLED, ITEMS, LITERAL) else None)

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
