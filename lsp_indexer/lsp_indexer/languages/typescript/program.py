"""ES and CommonJS modules, and JavaScript's built-ins."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from lsp_indexer_graph.model import NodeKind

from ...flow.models import Catalogue
from ...flow.names import NOT_KNOWN, Library, Meanings, Module, Unit, definitions, matching, merged
from ...flow.program import Given, Objects, Program
from ...scan.facts import END, MODULE, NOWHERE, Def, Site, Takes, Trait
from ...scan.terms import Attr, Defined, Expr, Imported, Name, Named, Object, Signature, This, generic_base
from .project import NODE, TypeScriptProject
from .scanner import WHOLE

_GLOBALS = frozenset(
    "Array ArrayBuffer BigInt Boolean Buffer DataView Date Error Function Intl JSON Map Math Number Object Promise "
    "Proxy RangeError Reflect RegExp Set String Symbol SyntaxError TextDecoder TextEncoder TypeError URL "
    "URLSearchParams Uint8Array WeakMap WeakSet clearImmediate clearInterval clearTimeout console decodeURI "
    "decodeURIComponent document encodeURI encodeURIComponent fetch isFinite isNaN parseFloat parseInt process "
    "queueMicrotask require setImmediate setInterval setTimeout structuredClone window describe it test expect "
    "beforeEach afterEach beforeAll afterAll before after jest vi WeakRef AggregateError ReferenceError Headers "
    "Request Response Blob FormData AbortController ReadableStream atob btoa crypto performance NaN Infinity "
    "Worker SharedWorker WebSocket EventSource XMLHttpRequest navigator customElements".split()
)
_STANDARD = _GLOBALS | NODE | {"import"}
_INERT_BASES = frozenset("Object Function Array Map Set Error TypeError RangeError events EventTarget".split())


class _Argument(NamedTuple):
    site: Site
    number: int


_SERVED = re.compile(r"(.*/)?(static|public|assets|www|wwwroot|js|javascripts?)/.*\.js")


class TypeScriptProgram(Program):
    """A module is its unit."""

    followed = True
    objects = Objects.PROTOTYPES
    relative_starts = ("./", "../")
    constructors = ("constructor",)
    invoking_methods = ("call", "apply", "bind")
    iteration = (("[Symbol.iterator]", "next"), ("[Symbol.asyncIterator]", "next"))
    text_type = "String"
    sequence_types = frozenset(
        "Array ReadonlyArray Set ReadonlySet Iterable IterableIterator Generator AsyncIterable".split()
    )
    mapping_types = frozenset(("Map", "ReadonlyMap", "WeakMap"))
    promise_types = frozenset(("Promise", "PromiseLike"))
    transparent_types = frozenset(("Readonly", "Partial", "Required", "NonNullable", "Pick", "Omit"))
    open_types = frozenset(("Function", "Object", "Promise"))

    def __init__(self, units: dict[str, Unit], catalogue: Catalogue, project: TypeScriptProject) -> None:
        super().__init__(units, catalogue)
        self.project = project

    def module(self, unit: Unit, name: str) -> Meanings:
        if (path := self.project.located(unit.scan.path, name)) in self.units:
            is_exact = name.rpartition("/")[2].count(".") >= path.rpartition("/")[2].count(".") - 1 > 0
            paths = [path] if is_exact else self.project.alternatives(path)
            return tuple(Module(self.units[one]) for one in paths if one in self.units)
        return NOT_KNOWN if name.startswith(".") else (Library(name.removeprefix("node:")),)

    def imported(self, unit: Unit, module: str, member: str) -> Meanings:
        found = super().imported(unit, module, "")
        whole = found[0] if len(found) == 1 else None
        if isinstance(whole, Library) and member == "default":
            return found
        if not member and isinstance(whole, Module) and (assigned := self.whole_module(whole.key)):
            # `require` gives whatever `module.exports` was set to.
            is_object = self._exported_object(whole.key) is not None
            has_more = len(whole.key.scan.scopes[whole.key.scan.exports].bindings) > 1
            return found if is_object else merged([assigned, found * has_more])
        return super().imported(unit, module, member)

    def required_keys(self, unit: Unit, declared: Expr) -> Iterable[str]:
        match self.declared(unit, declared) if isinstance(generic_base(declared), Named | Defined) else ():
            case [Def(kind=NodeKind.INTERFACE | NodeKind.TYPE) as meant]:
                return (name for owner in self.lineage(meant).order for name in owner.noted("required", ()))
        return ()

    def lacks(self, cls: Def) -> Iterable[str]:
        lineage = self.lineage(cls)
        if cls.kind is not NodeKind.CLASS or "abstract class" in cls.signature or lineage.libraries or lineage.computed:
            return ()
        wanted, had = set[str](), set[str]()
        for owner in lineage.order:
            wanted.update(owner.noted("required", ()) if owner.kind is not NodeKind.CLASS else ())
            for name in self.member_names(owner) if owner.kind is NodeKind.CLASS else ():
                is_abstract = any(Trait.ABSTRACT in method.traits for method in self.own_methods(owner, name))
                (wanted if is_abstract else had).add(name)
        return wanted - had

    def _exported(self, unit: Unit, name: str) -> Meanings:
        return self.in_scope(unit, unit.scan.exports, name) if unit.scan.scopes else ()

    def whole_module(self, module: Unit) -> Meanings:
        return self._exported(module, WHOLE)

    def _exported_object(self, unit: Unit) -> int | None:
        """The scope of the object literal that is the module, if it has no members but those that it spells."""
        bindings = unit.scan.scopes[unit.scan.exports].bindings.get(WHOLE, ())
        given = bindings[0].expr if len(bindings) == 1 else None
        return given.scope if isinstance(given, Object) else None

    def follows_aliases(self, unit: Unit, scope: int) -> bool:
        return scope == unit.scan.exports or scope in unit.scan.extra.get("exported", ())

    def module_units(self, module: Unit) -> list[Unit]:
        return [module]

    def _with_stars(self, module: Unit) -> list[Unit]:
        units = [module]
        for unit in units:
            stars = (m.key for star in unit.scan.stars for m in self.module(unit, star) if isinstance(m, Module))
            units += [other for other in stars if other not in units]
        return units

    def module_member(self, module: Unit, name: str) -> Meanings:
        for unit in [module] if name == "default" or not module.scan.stars else self._with_stars(module):
            if found := self._exported(unit, name):
                return found
        if whole := self.whole_module(module):
            scope = self._exported_object(module)
            spelt = () if scope is None else self.in_scope(module, scope, name)
            is_plain = all(isinstance(meaning, Def) and not meaning.role for meaning in spelt)
            return whole if name == "default" else spelt if spelt and is_plain else NOT_KNOWN
        return (Module(module),) if name == "default" and "esm" not in module.scan.extra else NOT_KNOWN

    def exported_names(self, module: Unit) -> Iterable[str]:
        names = {name for unit in self._with_stars(module) for name in unit.scan.scopes[unit.scan.exports].bindings}
        scope = self._exported_object(module)
        return names if scope is None else names | module.scan.scopes[scope].bindings.keys()

    def modules_matching(self, unit: Unit, pattern: str) -> Meanings:
        units, pattern = self.never_imported, re.sub(r"\{[^{}]*\}", "*", pattern).replace("*/*", "*")
        if pattern.strip("*./"):
            is_relative = pattern.startswith(".")
            path = (
                posixpath.normpath(posixpath.join(posixpath.dirname(unit.scan.path), pattern))
                if is_relative
                else pattern
            )
            stem = re.sub(r"\.([cm]?[jt]sx?|\*|vue)$", "", "/" + path if is_relative else "*" + path.lstrip("@~*"))
            paths = {"/" + p: other for p, other in self.units.items()}
            units = [paths[p] for ending in (".*", "/index.*") for p in matching(paths, stem + ending)]
        return merged(
            (*self.whole_module(other), Module(other)) if pattern.strip("*") else [Module(other)] for other in units
        )

    @cached_property
    def _scripts(self) -> dict[str, list[Unit]]:
        """The names that files with no import or export put in the global scope."""
        found: dict[str, list[Unit]] = defaultdict(list)
        for unit in self.units.values():
            scan = unit.scan
            if scan.scopes and "esm" not in scan.extra and not scan.imports and not scan.scopes[scan.exports].bindings:
                for name in scan.scopes[MODULE].bindings:
                    found[name].append(unit)
        return found

    def handed_over(self, symbol: Def) -> str:
        unit = self.home[symbol]
        is_global = symbol.parent == NOWHERE and unit in self._scripts.get(symbol.name, ())
        is_for_pages = is_global and not unit.scan.test and _SERVED.fullmatch(unit.scan.path)
        return "is a global of a plain script, which any page may use" if is_for_pages else ""

    def free_name(self, unit: Unit, name: str) -> Meanings:
        if name == "exports":
            return (Module(unit),)
        if name in _GLOBALS:
            return (Library(name),)
        return merged(self.in_scope(script, MODULE, name) for script in self._scripts.get(name, ())) or NOT_KNOWN

    def implied(self, unit: Unit, scope: int) -> Meanings:
        """The JSX factory, where the project defines it."""
        pragmas, option = unit.scan.extra["pragmas"], self.project.compiler_option
        source = pragmas.get("jsxImportSource") or option(unit.scan.path, "jsxImportSource")
        found: list[Def] = []
        if source and pragmas.get("jsxRuntime") != "classic":
            for runtime, name in (("jsx-runtime", "jsx"), ("jsx-runtime", "jsxs"), ("jsx-dev-runtime", "jsxDEV")):
                found += definitions(self.denote(unit, Imported(f"{source.rstrip('/')}/{runtime}", name)))
        if written := pragmas.get("jsx") or option(unit.scan.path, "jsxFactory"):
            head, *members = written.split(".")
            factory: Expr = Name(scope, head, END - 1)
            for member in members:
                factory = Attr(factory, member, END - 1)
            found += definitions(self.denote(unit, factory))
        return tuple(dict.fromkeys(found))

    def expected(self, function: Def, index: int) -> Given | None:
        place = self._as_arguments.get(function)
        if place is None or not isinstance(place.site.expr, Named):
            return None
        unit = self.home[function]
        callees = definitions(self.denote(unit, place.site.expr))
        callees = [f for d in callees for f in (self.methods(d, "constructor") if d.kind is NodeKind.CLASS else [d])]
        if len(callees) != 1 or place.number >= len(callees[0].params) or len(callees[0].name_at) > 2:
            return None
        declared = callees[0].params[place.number].declared
        is_given = isinstance(declared, Signature) and index < len(declared.params)
        return (
            Given(self.home[callees[0]], declared.params[index])
            if is_given and isinstance(declared, Signature)
            else None
        )

    @cached_property
    def _as_arguments(self) -> dict[Def, _Argument]:
        return {
            unit.scan.defs[arg.index]: _Argument(site, index)
            for unit in self.units.values()
            for site in unit.scan.calls
            for index, arg in enumerate(site.args)
            if isinstance(arg, Defined)
        }

    def twins(self, caller: Unit, symbol: Def) -> list[Def]:
        ids = (f"{path}::{symbol.qualname}" for path in self.project.alternatives(self.home[symbol].scan.path))
        is_within = self.home[symbol] is caller
        return [] if is_within else [self.symbols[one] for one in ids if one != symbol.id and one in self.symbols]

    def satisfies(self, method: Def, declared: Def) -> bool:
        """A method cannot need more arguments than its interface gives. In JavaScript all are optional."""
        unsure = (Trait.SLOT, Trait.OVERLOAD, Trait.GETTER, Trait.SETTER)
        if self.home[method].scan.language != "typescript" or any(
            t in (*method.traits, *declared.traits) for t in unsure
        ):
            return True
        needed = [one for one in method.params if one.takes is Takes.ONE and not one.optional and one.written != "void"]
        if len(needed) <= len(declared.params) or any(one.takes is not Takes.ONE for one in declared.params):
            return True
        return any(Trait.MERGED in one.traits and one.name == declared.name for one in self.home[declared].scan.defs)

    def is_standard(self, name: str) -> bool:
        return self.package_of(name).partition("/")[0] in _STANDARD

    def reads_heirs(self, standard: str) -> bool:
        return self.package_of(standard) not in _INERT_BASES

    def may_be_narrowed(self, unit: Unit, site: Site) -> bool:
        receiver = site.receiver
        if receiver is None or isinstance(receiver, This):
            return True
        name = re.escape(receiver.name).encode() if isinstance(receiver, Named) else b"\0"
        owner = unit.scan.defs[site.owner] if site.owner != NOWHERE else None
        text = unit.scan.text[owner.start_byte : owner.end_byte] if owner else unit.scan.text
        tested = rb"\b(if|switch|while|assert\w*) ?\([^{;]*\b%b\b|\b%b( instanceof|\.\w+ [!=]=)" % (name, name)
        return bool(re.search(tested, text))

    def library_calls(self, method: Def, libraries: tuple[str, ...]) -> str:
        if libraries and method.name.startswith(("component", "getDerived", "shouldComponent", "render")):
            return "a framework calls a method of this name"
        return ""

    @cached_property
    def _by_package(self) -> dict[tuple[str, str], list[Def]]:
        found: dict[tuple[str, str], list[Def]] = defaultdict(list)
        for symbol in self.symbols.values():
            if not (scan := self.home[symbol].scan).test:
                found[self.project.package_of(scan.path), symbol.qualname].append(symbol)
        return found

    def from_library(self, name: str) -> list[Def]:
        package = max((p for p in self.project.packages if name.startswith(p + ".")), key=len, default=None)
        if package is None:
            return []
        qualname = name[len(package) + 1 :]
        found = self._by_package.get((self.project.packages[package], qualname), [])
        found = [d for d in found if d.kind not in (NodeKind.INTERFACE, NodeKind.TYPE)] or found
        if len(found) < 2:
            return found
        offered = self.denote(self.home[found[0]], Imported(package, qualname.partition(".")[0]))
        homes = {self.home[symbol] for symbol in definitions(offered)}
        return (
            [d for d in found if self.home[d] in homes]
            or [d for d in found if d.public or d.parent != NOWHERE]
            or found
        )
