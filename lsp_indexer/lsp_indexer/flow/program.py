"""One language's files as a whole. A language subclasses this with its modules, built-ins and conventions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

from lsp_indexer_graph.model import Confidence, EdgeKind, EntryKind, Role, Via

from ..scan.facts import NOWHERE, STORE, Def, Parameter, Site, Trait
from ..scan.terms import Attr, Expr, Name, Result
from .classes import Classes
from .models import BaseRule, Catalogue, Models, Rule
from .names import Library, Meanings, Module, Unit, matching

IF_HELD = "a library has a method of this name, and may call it on an object that it holds"


class Extra(NamedTuple):
    """An edge that a language's conventions imply, though no site spells it."""

    source: str
    target: str
    kind: EdgeKind
    via: Via
    line: int
    confidence: Confidence = Confidence.INFERRED


class Given(NamedTuple):
    """An expression of some file, that says what a parameter holds."""

    unit: Unit
    expr: Expr


class Naming(NamedTuple):
    """A place that names a module with no import, and so may have it loaded."""

    position: int
    unit: Unit
    escapes: bool = True  # and what loads it may use all that it exports
    is_whole: bool = True  # otherwise it names one member, and comes by no other


class Start(NamedTuple):
    kind: EntryKind
    name: str
    unit: Unit
    symbol: Def | None  # with none, the file's own code runs


def _ends(path: str) -> Iterator[str]:
    """A module's path from each of its folders on, with slashes and with dots."""
    parts = path.split("/")
    return (joint.join(parts[start:]) for start in range(len(parts)) for joint in "./")


class Objects(Enum):
    """How a language's objects come by their members."""

    CLASSES = auto()  # from classes that bind a function to its receiver, as Python's do
    PROTOTYPES = auto()  # from other objects, at any time
    FIXED = auto()


class Program(Classes):
    followed = False  # its scanner accounts for every value. Otherwise any use as a value is a gap
    objects = Objects.FIXED
    explicit_receiver = False  # a method that is taken from its class has its receiver as a first argument
    spreads_results = False  # the several results of one call can be the arguments of another
    checks_types = False  # a value of another type never passes where one is declared
    inheritance_is_virtual = True
    relative_starts: tuple[str, ...] = ()  # a string that starts so names a module to any library that loads one
    constructors: tuple[str, ...] = ()
    name_member = ""  # the variable in which each module has its own name
    call_method = ""  # what runs when an instance is called
    invoking_methods: tuple[str, ...] = ()  # of a function, that call it
    missing_method = ""  # and when it lacks a member
    forwarding_methods: tuple[str, ...] = ()  # they are given the name of the member that is asked for
    iteration: tuple[tuple[str, str], ...] = ()  # the method that gives an iterator, and the one that advances it
    # The standard library calls these on any object that it is given.
    standard_duck_methods: frozenset[str] = frozenset()
    text_type = ""
    template_libraries: frozenset[str] = frozenset()  # with one of them, its strings may be templates or name some
    # Types, by their last names.
    sequence_types: frozenset[str] = frozenset()
    mapping_types: frozenset[str] = frozenset()
    promise_types: frozenset[str] = frozenset()
    tuple_types: frozenset[str] = frozenset()
    class_types: frozenset[str] = frozenset()
    union_types: frozenset[str] = frozenset()
    transparent_types: frozenset[str] = frozenset()  # generic types that are as good as their first argument
    callable_types: frozenset[str] = frozenset()
    record_bases: frozenset[str] = frozenset()  # of a class that a built-in collection passes for
    open_types: frozenset[str] = frozenset()  # that say nothing about which class a value has
    text_types: frozenset[str] = frozenset()
    plain_types: frozenset[str] = frozenset()  # whose values hold nothing and call nothing

    def __init__(self, units: dict[str, Unit], catalogue: Catalogue) -> None:
        super().__init__(units)
        self._catalogue = catalogue
        self._like: dict[str, list[str]] = {}
        self.entry_points: dict[Def, str] = {}  # symbols that the project's manifests name, and why they run

    @cached_property
    def libraries(self) -> set[str]:
        """The names of those that the project imports or depends on, each with the shorter names that start it."""
        written = {entry.module: unit for unit in self.units.values() for entry in unit.scan.imports}
        meanings = (meaning for name, unit in written.items() for meaning in self.module(unit, name))
        names = {meaning.name for meaning in meanings if isinstance(meaning, Library)}.union(self.dependencies())
        return {name[: end.start()] for name in names for end in re.finditer(r"[./]|$", name)}

    @cached_property
    def models(self) -> Models:
        shipped = [file for file in self._catalogue.shipped if file.is_used(self.libraries)]
        return Models([*shipped, *self._catalogue.own])

    @property
    def renders_templates(self) -> bool:
        return not self.template_libraries.isdisjoint(self.libraries)

    @cached_property
    def duck_methods(self) -> frozenset[str]:
        """A library calls them on any object that it is given."""
        return self.standard_duck_methods | self.models.duck

    @cached_property
    def own_rules(self) -> dict[Def, Rule]:
        """The project's rules for its own functions, which it names by the end of their dotted paths."""
        if not self._catalogue.own:
            return {}
        own, found = Models(self._catalogue.own), dict[Def, Rule]()
        for symbol in self.symbols.values():
            module = re.sub(r"(/__init__|/index)?\.\w+$", "", self.home[symbol].scan.path)
            names = (
                f"{start}.{symbol.qualname}" for path in (module, module.rpartition("/")[0]) for start in _ends(path)
            )
            if rule := next((r for name in names if (r := own.of(name)) and r not in own.catch_alls), None):
                found[symbol] = rule
        return found

    def base_rules(self, cls: Def) -> list[BaseRule]:
        return list(dict.fromkeys(filter(None, map(self.models.base, self.lineage(cls).libraries))))

    def unruled_bases(self, cls: Def) -> tuple[str, ...]:
        return tuple(name for name in self.lineage(cls).libraries if self.models.base(name) is None)

    def unruled_makers(self, cls: Def) -> tuple[str, ...]:
        """The libraries' classes whose code runs for this class or its instances, and for which no rule says how."""
        return tuple(base for base in self.unruled_bases(cls) if not self.is_standard(base) or self.reads_heirs(base))

    def reads_heirs(self, standard: str) -> bool:
        """Whether the code of this class of the standard library calls the members of what inherits from it."""
        return True

    @cached_property
    def read_members(self) -> set[str]:
        """The names that the project's code reads or calls on any value."""
        sites = (site for unit in self.units.values() for site in (*unit.scan.uses, *unit.scan.calls))
        return {site.name for site in sites if site.member and site.kind is not STORE}

    @cached_property
    def stored_names(self) -> set[str]:
        """Those under which a store is kept apart: assigned ones, and fields, which a constructor may fill."""
        scopes = (scope for unit in self.units.values() for scope in unit.scan.scopes)
        return self.assigned_members.union(*(scope.fields for scope in scopes))

    @cached_property
    def accessor_names(self) -> set[str]:
        return {symbol.name for symbol in self.symbols.values() if symbol.role is Role.ACCESSOR}

    @cached_property
    def setters(self) -> dict[str, list[Def]]:
        """With the deleters, by name."""
        found: dict[str, list[Def]] = {}
        for symbol in self.symbols.values():
            if Trait.SETTER in symbol.traits or Trait.DELETER in symbol.traits:
                found.setdefault(symbol.name, []).append(symbol)
        return found

    @cached_property
    def class_variables(self) -> set[str]:
        """The names that a class's body gives a computed value, which may run code when it is read or assigned."""
        scopes = (scope for unit in self.units.values() for scope in unit.scan.scopes if scope.of_class)
        bound = (pair for scope in scopes for pair in scope.bindings.items())
        return self.accessor_names.union(
            name for name, given in bound if isinstance(given[-1].expr, Result | Name | Attr)
        )

    @cached_property
    def has_descriptors(self) -> bool:
        return self.objects is Objects.CLASSES and ("__get__" in self.definers or "__set__" in self.definers)

    @cached_property
    def known_names(self) -> set[str]:
        """Every name under which something of the project can be found."""
        scopes = (scope for unit in self.units.values() for scope in unit.scan.scopes if scope.of_class)
        exports = (unit.scan.scopes[unit.scan.exports] for unit in self.units.values() if unit.scan.scopes)
        return self.names.union(self.stored_names, *(scope.bindings for scope in (*scopes, *exports)))

    @cached_property
    def telling_names(self) -> set[str]:
        """Those that a string is worth remembering for: what can be found, and what any code asks for."""
        scans = [unit.scan for unit in self.units.values()]
        return self.known_names.union(s.name for scan in scans for s in (*scan.calls, *scan.uses) if s.member)

    def names_like(self, pattern: str) -> list[str]:
        """The known names that fit a pattern."""
        if pattern not in self._like:
            could_fit = pattern.replace("*", "_").replace("$", "_").isidentifier()
            longest = max(pattern.split("*"), key=len)
            self._like[pattern] = matching([n for n in self.known_names if longest in n], pattern) if could_fit else []
        return self._like[pattern]

    # Modules

    def module_units(self, module: Any) -> list[Unit]:
        raise NotImplementedError

    def exported_names(self, module: Any) -> Iterable[str]:
        units = self.module_units(module)
        return {name for unit in units for name in unit.scan.scopes[unit.scan.exports].bindings}

    def whole_module(self, module: Any) -> Meanings:
        """The value that a module has put in its own place, if any."""
        return ()

    def could_name_module(self, text: str) -> bool:
        return text.rpartition("/")[2].partition(".")[0] in self._stems or text.rpartition(".")[2] in self._stems

    @cached_property
    def _stems(self) -> set[str]:
        return {part.partition(".")[0] for path in self.units for part in path.split("/")}

    def modules_matching(self, unit: Unit, pattern: str) -> Meanings:
        """Those that a computed import can load. `*` stands for any text."""
        return ()

    @cached_property
    def never_imported(self) -> list[Unit]:
        """Apart from tests. An import of which nothing is known is taken to load one of these."""
        units = self.units.values()
        named = {
            other
            for u in units
            for i in u.scan.imports
            for other in self.imported_units(u, i.module, i.member)
            if not u.scan.test
        }
        return [unit for unit in units if unit not in named and not unit.scan.test]

    def modules_named(self, unit: Unit) -> Iterator[Naming]:
        return iter(())

    def imported_units(self, unit: Unit, module: str, member: str) -> list[Unit]:
        modules = (meaning for meaning in self.module(unit, module) if isinstance(meaning, Module))
        return [found for meaning in modules for found in self.module_units(meaning.key)]

    def dependencies(self) -> Iterable[str]:
        """The libraries that the project's manifests name."""
        return ()

    def uses(self, unit: Unit, library: str) -> bool:
        """Whether the package that a file is in does."""
        return library in self.libraries

    def kept(self) -> Iterator[tuple[Def, str]]:
        """The symbols that the language's habits keep off the list of dead code, each with the reason."""
        return iter(())

    def path_in_package(self, unit: Unit) -> str:
        return unit.scan.path

    def starts(self) -> Iterator[Start]:
        """Where a program is started by the language itself, or by what a manifest declares."""
        for unit in self.units.values():
            scan = unit.scan
            if scan.main != NOWHERE:
                yield Start(EntryKind.MAIN, scan.path, unit, None)
            for symbol in (symbol for symbol in scan.defs if Trait.MAIN in symbol.traits):
                yield Start(EntryKind.MAIN, symbol.name, unit, symbol)

    def module_name(self, unit: Unit) -> str:
        """By which other code imports it."""
        return unit.scan.path

    def written(self, module: str) -> str:
        """A module's name as its import spells it."""
        return module

    # Libraries

    def is_standard(self, name: str) -> bool:
        """Whether a library's dotted name comes with the language, and so is never a missing dependency."""
        raise NotImplementedError

    def builtin(self, unit: Unit, name: str) -> str:
        """The full name of a built-in that this free name surely is, so that no server need be asked."""
        return ""

    def is_built_in(self, unit: Unit, expr: Expr) -> bool:
        """Whether a name that is read surely comes with the language, so that no server need be asked."""
        return False

    def is_missing(self, unit: Unit, name: str) -> bool:
        """Whether a library's name that no server knew belongs to a dependency which is not installed."""
        return not self.is_standard(name)

    def package_of(self, name: str) -> str:
        """The dependency that a library's dotted name belongs to."""
        folder, slash, last = name.rpartition("/")
        return folder + slash + last.partition(".")[0]

    def makes_instance(self, name: str) -> bool:
        """Whether calling a library's name gives an instance of it."""
        return False

    def library_calls(self, method: Def, libraries: tuple[str, ...]) -> str:
        """Why a library may call this method though it overrides nothing known, or ""."""
        return ""

    def unspelt_parameters(self, cls: Def) -> list[Parameter] | None:
        """What constructing a class takes, where that is known and no method says it."""
        return None

    def lacks(self, cls: Def) -> Iterable[str]:
        """The members that a class's bases require, and that it does not have."""
        return ()

    def required_keys(self, unit: Unit, declared: Expr) -> Iterable[str]:
        """The members that an object literal must have to be of a type."""
        return ()

    def is_made_by_others(self, cls: Def) -> bool:
        """Whether calling a class runs code that may give anything in place of an instance."""
        return False

    def handed_over(self, symbol: Def) -> str:
        """How the language's own machinery gives a symbol to other code as a value, or ""."""
        return ""

    # Members

    def is_public(self, name: str) -> bool:
        return name[:1] not in "_#"

    def holder(self, symbol: Def) -> Def | None:
        return None if symbol.holder == NOWHERE else self.home[symbol].scan.defs[symbol.holder]

    def fallback(self, unit: Unit | None, name: str) -> Meanings:
        """A member that an object has though neither it nor its class defines one. `unit` is where it was made."""
        return ()

    def operator_names(self, name: str) -> tuple[str, ...]:
        """The methods that a piece of syntax tries, in order."""
        return (name,)

    def twins(self, caller: Unit, symbol: Def) -> list[Def]:
        """Other definitions that stand in for this one, such as on another platform."""
        return []

    def implementations(self) -> Iterator[tuple[Def, Def | str]]:
        """Methods that say what they implement: a method of the project, or a library's by its dotted name."""
        return iter(())

    def satisfies(self, method: Def, declared: Def) -> bool:
        return True

    # Conventions

    def given(self, function: Def, index: int) -> list[Given]:
        """All that a parameter gets from whatever calls the function by convention; nothing if that is not known."""
        return []

    def expected(self, function: Def, index: int) -> Given | None:
        """The type of an undeclared parameter, where the function is written as an argument whose type gives it."""
        return None

    def is_loosely_read(self, unit: Unit) -> bool:
        """Whether its functions may be given values by code that the scan does not show."""
        return not self.followed

    def may_be_narrowed(self, unit: Unit, site: Site) -> bool:
        """Whether code before a call may have ruled out some of the types that its receiver is declared with."""
        return True

    def evidence(self, unit: Unit, expr: Expr) -> Via:
        """The `via` of an edge that is inferred at a site."""
        return Via.RECEIVER if isinstance(expr, Attr) else Via.SCOPE

    def extra_edges(self, unit: Unit) -> Iterator[Extra]:
        return iter(())
