"""Ruby's constants, its classes that any file may reopen, and its two sides of each class."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from ...link.resolver import Resolver
from ...link.values import (
    ANYTHING,
    FOREIGN,
    FOREIGN_INSTANCE,
    FOREIGN_MEMBER,
    INSTANCE,
    PACKAGE,
    PARENT,
    SYMBOL,
    Ref,
    Unit,
    Value,
    Values,
    joined,
)
from ...scan.facts import NOWHERE, Def, Expr, Scan, Site
from ..plain import PlainProject
from .expressions import MAIN, NESTING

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

    def runner(self, scan: Scan) -> list[str]:
        bundled = ["bundle", "exec"] * ("Gemfile" in self.tree.manifests)
        return ["rspec" if scan.path.endswith("_spec.rb") else "minitest", "", *bundled]


class RubyResolver(Resolver):
    """A module is a unit that was required, or the qualified name of a lexical nesting."""

    constructors = ("initialize",)
    plain_bases = frozenset(("Object", "StandardError", "RuntimeError", "ArgumentError", "Comparable", "Enumerable"))

    def __init__(self, units: dict[str, Unit]) -> None:
        super().__init__(units)
        self._constants: dict[str, list[Ref]] = defaultdict(list)
        self._functions: dict[str, list[Ref]] = defaultdict(list)
        for unit, symbol in self.symbols.values():
            if symbol.kind in ("class", "variable"):
                self._constants[symbol.qualname].append((unit, symbol))
            elif symbol.kind == "function" and "callback" not in symbol.flags:
                self._functions[symbol.name].append((unit, symbol))
        for refs in self._constants.values():  # the opening that stands for all
            refs.sort(key=lambda ref: (ref[0].scan.test, not ref[1].bases, ref[0].scan.path.count("/")))

    # Files

    @cached_property
    def _by_ending(self) -> dict[str, Unit]:
        found: dict[str, Unit] = {}
        for path in sorted(self.units, key=lambda path: (not path.startswith("lib/"), path.count("/"))):
            names = path.removesuffix(".rb").split("/")
            for start in (n for n in range(len(names)) if n == 0 or names[n - 1] in ("lib", "test", "spec", "app")):
                found.setdefault("/".join(names[start:]), self.units[path])
        return found

    def module(self, unit: Unit, name: str) -> Values:
        if name.startswith(NESTING):
            return ((PACKAGE, name.removeprefix(NESTING)),)
        name = name.removesuffix(".rb")
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(unit.scan.path), name + ".rb"))
        found = self.units.get(beside) if name.startswith(".") else self._by_ending.get(name)
        return ((PACKAGE, found),) if found else ((FOREIGN, name),)

    def module_units(self, module: Unit | str) -> list[Unit]:
        return [] if isinstance(module, str) else [module]

    def is_standard(self, name: str) -> bool:
        return name.partition(".")[0] in _CORE

    def evidence(self, unit: Unit, expr: Expr) -> str:
        return "scope" if expr and len(expr) == 4 and expr[2][:1].isupper() else "receiver"

    # Constants

    def _constant(self, qualname: str) -> Values:
        return self.symbol(*refs[0]) if (refs := self._constants.get(qualname)) else ()

    def _inherited_constant(self, qualname: str, name: str) -> Values:
        refs = self._constants.get(qualname)
        order = self.lineage(*refs[0]).order if refs and refs[0][1].kind == "class" else ()
        return next(filter(None, (self._constant(f"{cls.qualname}.{name}") for _, cls in order)), ())

    def module_member(self, module: Unit | str, name: str) -> Values:
        nesting = module.split(".") if module and isinstance(module, str) else []
        lexical = (self._constant(".".join([*nesting[:end], name])) for end in range(len(nesting), 0, -1))
        found = next(filter(None, lexical), ()) or self._inherited_constant(".".join(nesting), name)
        return found or self._constant(name) or ((FOREIGN, name),)

    def free_name(self, unit: Unit, name: str) -> Values:
        return ANYTHING

    # Classes

    def _openings(self, unit: Unit, cls: Def) -> list[Ref]:
        return [ref for ref in self._constants.get(cls.qualname, [(unit, cls)]) if ref[1].members != NOWHERE]

    def written_bases(self, unit: Unit, cls: Def) -> list[tuple[Unit, Expr]]:
        return [(home, expr) for home, opening in self._openings(unit, cls) for expr in opening.bases]

    def member_names(self, unit: Unit, cls: Def) -> Iterator[str]:
        names = super().member_names
        return iter(dict.fromkeys(name for opening in self._openings(unit, cls) for name in names(*opening)))

    def own_methods(self, unit: Unit, cls: Def, name: str) -> list[Ref]:
        methods = super().own_methods
        return [method for opening in self._openings(unit, cls) for method in methods(*opening, name)]

    def own_member(self, unit: Unit, cls: Def, name: str) -> Values | None:
        member = super().own_member
        return joined([member(*opening, name) or () for opening in self._openings(unit, cls)]) or None

    def inherited(self, order: list[Ref], name: str) -> Values | None:
        found = [v for ref in order if ref[1] in self.definers.get(name, ()) and (v := self.own_member(*ref, name))]
        return (joined(found) if "@" in name else found[0]) if found else None

    def _member(self, value: Value, name: str) -> Values:
        if value[0] == FOREIGN_INSTANCE and value[1] == MAIN[1]:
            return self._everywhere(name)
        return super()._member(value, name)

    def _everywhere(self, name: str) -> Values:
        """What every object has: the methods that are defined outside any class, and Kernel's."""
        own = tuple((SYMBOL, *ref) for ref in self._functions.get(name, ()))
        return own or (((FOREIGN, f"Kernel.{name}"),) if name in _KERNEL else ANYTHING)

    def _class_member(self, value: Value, name: str) -> Values:
        tag, unit, cls = value
        if tag == SYMBOL and name[:1].isupper() and (constant := self._inherited_constant(cls.qualname, name)):
            return constant
        if cls.members == NOWHERE:
            return ANYTHING
        unit, cls = self._openings(unit, cls)[0]
        if tag in (INSTANCE, PARENT):
            found = super()._class_member((tag, unit, cls), name)
        else:
            found = self._of_the_class(tag, unit, cls, name)
        known = any(v[0] != FOREIGN_MEMBER and len(v) > 1 for v in found)
        return found if known or tag == PARENT or (common := self._everywhere(name)) == ANYTHING else common

    def _of_the_class(self, tag: int, unit: Unit, cls: Def, name: str) -> Values:
        order = self.lineage(unit, cls).order
        if found := self.inherited(order, f"self.{name}"):
            return found
        openings = (opening for ancestor in order for opening in self._openings(*ancestor))
        mixins = [
            v[1:]
            for home, o in openings
            for e in o.noted("extended", ())
            for v in self.denote(home, e)
            if v[0] == SYMBOL
        ]
        mixins += [(unit, cls)] * ("module" in cls.flags)  # `module_function`, `extend self`
        found = next(filter(None, (self.inherited(self.lineage(*mixin).order, name) for mixin in mixins)), None)
        return found or (((tag, unit, cls),) if name == "new" else ANYTHING)

    def _result(self, unit: Unit, site: Site) -> Values:
        receiver = site.expr[1] if site.member and site.expr else None
        if site.name in ("class", "freeze", "dup", "clone", "tap"):
            return self.classes_of(self.value(unit, receiver)) if site.name == "class" else self.value(unit, receiver)
        return super()._result(unit, site)

    def foreign_result(self, unit: Unit, site: Site, name: str) -> Values:
        return ((FOREIGN_INSTANCE, name.removesuffix(".new")),) if site.name == "new" else ANYTHING

    def library_calls(self, unit: Unit, method: Def, foreign: tuple[str, ...]) -> str:
        return f"its class has the base {foreign[0] or '(computed)'}, whose library may call it" if foreign else ""
