"""Ruby's constants, its classes that any file may reopen, and its two sides of each class."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from lsp_indexer_graph.model import NodeKind, Via
from lsp_indexer_graph.suites import Runner, Suite

from ...flow.classes import Base
from ...flow.models import Catalogue
from ...flow.names import NOT_KNOWN, Library, Meanings, Module, Unit, definitions, merged
from ...flow.program import Program
from ...scan.facts import NOWHERE, Def, Scan, Trait
from ...scan.terms import Expr, Named
from ..plain import PlainProject
from .expressions import NESTING

_KERNEL = frozenset(
    "abort at_exit binding block_given? caller catch class define_method defined? dup eval exit fail format freeze "
    "frozen? gets inspect instance_of? instance_variable_get instance_variable_set is_a? kind_of? lambda loop nil? "
    "object_id open p pp print printf proc public_send puts raise rand require require_relative respond_to? send "
    "sleep sprintf system tap then throw to_s warn Array Float Hash Integer String".split()
)
_CORE = frozenset(
    "ARGV ArgumentError Array BasicObject Class Comparable Data Date Dir ENV Encoding Enumerable Enumerator Errno "
    "Exception File FileUtils Float Forwardable Hash IO Integer JSON Kernel KeyError Marshal Math Module Mutex "
    "NameError NoMethodError NotImplementedError Numeric Object Pathname Proc Process Random Range Regexp "
    "RuntimeError Set StandardError String StringIO Struct Symbol Thread Time TypeError URI YAML".split()
)


class RubyProject(PlainProject):
    def dependencies(self) -> list[str]:
        return [self.tree.manifest_text(path) for path, group in self.tree.manifests.items() if group == "ruby"]

    def suite(self, scan: Scan) -> Suite | None:
        runner = Runner.RSPEC if scan.path.endswith("_spec.rb") else Runner.MINITEST
        return Suite(runner, "", ("bundle", "exec") * ("Gemfile" in self.tree.manifests)) if scan.has_tests else None


class RubyProgram(Program):
    """A module is a unit that was required, or the qualified name of a lexical nesting."""

    constructors = ("initialize",)
    plain_bases = frozenset(("Object", "StandardError", "RuntimeError", "ArgumentError", "Comparable", "Enumerable"))

    def __init__(self, units: dict[str, Unit], catalogue: Catalogue) -> None:
        super().__init__(units, catalogue)
        self._constants: dict[str, list[Def]] = defaultdict(list)
        self._functions: dict[str, list[Def]] = defaultdict(list)
        for symbol in self.symbols.values():
            if symbol.kind in (NodeKind.CLASS, NodeKind.VARIABLE):
                self._constants[symbol.qualname].append(symbol)
            elif symbol.kind is NodeKind.FUNCTION and Trait.CALLBACK not in symbol.traits:
                self._functions[symbol.name].append(symbol)
        for openings in self._constants.values():  # the first stands for all
            openings.sort(key=lambda d: (self.home[d].scan.test, not d.bases, self.home[d].scan.path.count("/")))

    # Files

    @cached_property
    def _by_ending(self) -> dict[str, Unit]:
        found: dict[str, Unit] = {}
        for path in sorted(self.units, key=lambda path: (not path.startswith("lib/"), path.count("/"))):
            names = path.removesuffix(".rb").split("/")
            for start in (n for n in range(len(names)) if n == 0 or names[n - 1] in ("lib", "test", "spec", "app")):
                found.setdefault("/".join(names[start:]), self.units[path])
        return found

    def module(self, unit: Unit, name: str) -> Meanings:
        if name.startswith(NESTING):
            return (Module(name.removeprefix(NESTING)),)
        name = name.removesuffix(".rb")
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(unit.scan.path), name + ".rb"))
        found = self.units.get(beside) if name.startswith(".") else self._by_ending.get(name)
        return (Module(found),) if found else (Library(name),)

    def module_units(self, module: Unit | str) -> list[Unit]:
        return [] if isinstance(module, str) else [module]

    def is_standard(self, name: str) -> bool:
        return name.partition(".")[0] in _CORE

    def makes_instance(self, name: str) -> bool:
        return name.endswith(".new")

    def evidence(self, unit: Unit, expr: Expr) -> Via:
        return Via.SCOPE if isinstance(expr, Named) and expr.name[:1].isupper() else Via.RECEIVER

    # Constants

    def _constant(self, qualname: str) -> Meanings:
        """A class's openings are one class, but a constant that is assigned twice may be either value."""
        found = self._constants.get(qualname, [])
        return tuple(found if all(d.members == NOWHERE for d in found) else found[:1])

    def _inherited_constant(self, qualname: str, name: str) -> Meanings:
        openings = self._constants.get(qualname)
        order = self.lineage(openings[0]).order if openings and openings[0].kind is NodeKind.CLASS else ()
        return next(filter(None, (self._constant(f"{cls.qualname}.{name}") for cls in order)), ())

    def inner(self, owner: Def, name: str) -> Meanings:
        return self._inherited_constant(owner.qualname, name) or NOT_KNOWN

    def module_member(self, module: Unit | str, name: str) -> Meanings:
        nesting = module.split(".") if module and isinstance(module, str) else []
        lexical = (self._constant(".".join([*nesting[:end], name])) for end in range(len(nesting), 0, -1))
        found = next(filter(None, lexical), ()) or self._inherited_constant(".".join(nesting), name)
        return found or self._constant(name) or (Library(name),)

    def free_name(self, unit: Unit, name: str) -> Meanings:
        return NOT_KNOWN

    # Classes

    def _openings(self, cls: Def) -> list[Def]:
        return [opening for opening in self._constants.get(cls.qualname, [cls]) if opening.members != NOWHERE]

    def written_bases(self, cls: Def) -> list[Base]:
        return [Base(self.home[opening], expr) for opening in self._openings(cls) for expr in opening.bases]

    def member_names(self, cls: Def) -> Iterator[str]:
        names = super().member_names
        return iter(dict.fromkeys(name for opening in self._openings(cls) for name in names(opening)))

    def own(self, cls: Def, name: str) -> Meanings:
        own = super().own
        return merged(own(opening, name) for opening in self._openings(cls))

    def _inherited(self, cls: Def, name: str, skip: int = 0) -> Meanings:
        definers = self.definers.get(name, ())
        found = [self.own(owner, name) for owner in self.lineage(cls).order[skip:] if owner in definers]
        return merged(found if "@" in name else found[:1])

    def find(self, cls: Def, name: str, *, static: bool = False, skip: int = 0) -> Meanings:
        if static and name[:1].isupper() and (constant := self._inherited_constant(cls.qualname, name)):
            return constant
        if cls.members == NOWHERE:
            return ()
        if (found := self._inherited(cls, "self." * static + name, skip)) or not static:
            return found
        openings = (opening for ancestor in self.lineage(cls).order for opening in self._openings(ancestor))
        mixins = [
            d for o in openings for e in o.noted("extended", ()) for d in definitions(self.declared(self.home[o], e))
        ]
        mixins += [cls] * (Trait.MIXIN in cls.traits)  # `module_function`, `extend self`
        found = next(filter(None, (self._inherited(mixin, name) for mixin in mixins)), ())
        return found or ((cls,) if name == "new" else ())

    def fallback(self, unit: Unit | None, name: str) -> Meanings:
        """What every object has: the methods that are defined outside any class, and Kernel's."""
        return tuple(self._functions.get(name, ())) or ((Library(f"Kernel.{name}"),) if name in _KERNEL else ())

    def library_calls(self, method: Def, libraries: tuple[str, ...]) -> str:
        holder = self.holder(method)
        is_computed = holder is not None and any(self.lineage(cls).computed for cls in self.lineage(holder).order)
        base = libraries[0] if libraries else "(computed)" * is_computed
        return base and f"its class has the base {base}, whose library may call it"
