"""Rust's module tree, and its methods and traits, which `impl` blocks anywhere in a crate give to a type."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from lsp_indexer_graph.model import NodeKind

from ...flow.classes import Base
from ...flow.models import Catalogue
from ...flow.names import NOT_KNOWN, Library, Meaning, Meanings, Module, Unit, definitions, merged
from ...flow.program import Program
from ...scan.facts import NOWHERE, Def, Trait
from ...scan.terms import Expr, Imported, Named
from .project import RustProject

Place = tuple[Unit, str]  # its file, and its path among the `mod { }` blocks there
_STANDARD = ("std", "core", "alloc")
_BUILT_IN = frozenset(
    "Some Ok Err drop assert! assert_eq! assert_ne! cfg! concat! dbg! debug_assert! debug_assert_eq! debug_assert_ne! "
    "env! eprint! eprintln! format! format_args! include_bytes! include_str! matches! panic! print! println! "
    "stringify! thread_local! todo! unimplemented! unreachable! vec! write! writeln!".split()
)
_PRELUDE = frozenset(
    "Box Vec String Option Result None Default Clone Copy Drop From Into TryFrom TryInto Iterator IntoIterator Extend "
    "FromIterator DoubleEndedIterator ExactSizeIterator AsRef AsMut ToString ToOwned PartialEq Eq PartialOrd Ord Fn "
    "FnMut FnOnce Send Sync Sized bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize".split()
)


class RustProgram(Program):
    checks_types = explicit_receiver = True
    inheritance_is_virtual = False
    sequence_types = frozenset("Vec VecDeque HashSet BTreeSet Option Result RefCell Mutex RwLock".split())
    mapping_types = frozenset(("HashMap", "BTreeMap"))
    transparent_types = frozenset(("Box", "Rc", "Arc", "Pin", "Cow"))

    def __init__(self, units: dict[str, Unit], catalogue: Catalogue, project: RustProject) -> None:
        super().__init__(units, catalogue)
        self._libraries = {name: units[path] for name, path in project.libraries.items() if path in units}
        self._associated: dict[Def, dict[str, list[Def]]] = defaultdict(dict)
        self._traits: dict[Def, list[Base]] = defaultdict(list)
        self._parents: dict[Unit, Place] = {}
        self._files: dict[tuple[Place, str], list[Unit]] = defaultdict(list)
        for unit in units.values():
            for inline, name, path in unit.scan.extra["files"]:
                for child in self._file_of(unit, inline, name, path, project.roots):
                    self._files[(unit, inline), name].append(child)
                    self._parents.setdefault(child, (unit, inline))
        self._gather_impls()

    # Modules

    def _file_of(self, unit: Unit, inline: str, name: str, given: str, roots: set[str]) -> list[Unit]:
        path = unit.scan.path
        beside = posixpath.dirname(path)
        owns_folder = path in roots or posixpath.basename(path) in ("mod.rs", "lib.rs", "main.rs")
        folders = [posixpath.join(f, *inline.split("::")) for f in [path[:-3]] * (not owns_folder) + [beside]]
        names = [given] if given else [f"{name}.rs", f"{name}/mod.rs"]
        options = (
            posixpath.normpath(posixpath.join(f, n)) for f in (folders[::-1] if given else folders) for n in names
        )
        return [self.units[option] for option in options if option in self.units and option != path][:1]

    def _above(self, module: Place) -> Place | None:
        return (module[0], module[1].rpartition("::")[0]) if module[1] else self._parents.get(module[0])

    def _crate(self, module: Place) -> Place:
        seen = {module}
        while (above := self._above(module)) is not None and above not in seen:
            seen.add(module := above)
        return module

    def _children(self, module: Place, name: str) -> Meanings:
        inline = f"{module[1]}::{name}".removeprefix("::")
        inner = [(module[0], inline)] * (inline in module[0].scan.extra["modules"])
        return tuple(Module(found) for found in (*inner, *((u, "") for u in self._files.get((module, name), ()))))

    def module(self, unit: Unit, name: str) -> Meanings:
        inline, _, path = name.partition("|")
        head, *rest = path.split("::")
        values = self._head((unit, inline), head)
        for segment in rest:
            values = merged([self._step(value, segment) for value in values])
        return values or NOT_KNOWN

    def _step(self, owner: Meaning, name: str) -> Meanings:
        if isinstance(owner, Def):
            return self.own(owner, name) or NOT_KNOWN
        if isinstance(owner, Module) and name == "super":
            return (Module(above),) if (above := self._above(owner.key)) else NOT_KNOWN
        return (isinstance(owner, Module) and self._children(owner.key, name)) or self.member((owner,), name)

    def imported(self, unit: Unit, module: str, member: str) -> Meanings:
        found = self.remembered((unit, module, None), self.module, unit, module)
        inner = ((self.own(o, member) or NOT_KNOWN) if isinstance(o, Def) else self.member((o,), member) for o in found)
        return merged(inner) if member else found

    def follows_aliases(self, unit: Unit, scope: int) -> bool:
        return "Self" in unit.scan.scopes[scope].bindings

    def _head(self, module: Place, name: str) -> Meanings:
        if name == "super":
            return self._step(Module(module), name)
        if name in ("crate", "self"):
            return (Module(module if name == "self" else self._crate(module)),)
        unit, scope = module[0], module[0].scan.extra["modules"][module[1]]
        bindings = unit.scan.scopes[scope].bindings.get(name, ())
        # `use log::log` does not start at what it brings in.
        is_own = any(
            not isinstance(b.expr, Imported) or self.written(b.expr.module).split("::")[0] != name for b in bindings
        )
        own = self._children(module, name) or (self.in_scope(unit, scope, name) if is_own else ())
        own = tuple(m for m in own if not (isinstance(m, Def) and m.kind is NodeKind.FUNCTION))
        return own or self._children(self._crate(module), name) or self._extern(name)  # the second, before 2018

    def _extern(self, name: str) -> Meanings:
        return (Module((self._libraries[name], "")),) if name in self._libraries else (Library(name),)

    def written(self, module: str) -> str:
        return module.partition("|")[2]

    def module_units(self, module: Place) -> list[Unit]:
        return [module[0]]

    def imported_units(self, unit: Unit, module: str, member: str) -> list[Unit]:
        inner = (
            [m.key[0] for m in self.imported(unit, module, member) if isinstance(m, Module)] if member != "*" else []
        )
        return inner or super().imported_units(unit, module, member)

    def _globbed(self, unit: Unit, stars: list[str], name: str, seen: set[Place]) -> Meanings:
        found: list[Meanings] = []
        for owner in (owner for star in stars for owner in self.imported(unit, star, "")):
            if isinstance(owner, Module) and owner.key not in seen:
                seen.add(owner.key)
                found.append(self._offered(owner.key, name, seen))
            elif isinstance(owner, Def) and name[:1].isupper():
                found.append(self.own(owner, name))
        return merged(found)

    def _offered(self, module: Place, name: str, seen: set[Place]) -> Meanings:
        unit, inline = module
        stars = [star for star in unit.scan.stars if star.startswith(inline + "|")]
        return self.in_scope(unit, unit.scan.extra["modules"][inline], name) or self._globbed(unit, stars, name, seen)

    def module_member(self, module: Place, name: str) -> Meanings:
        return self._offered(module, name, {module}) or self._macro(module[0], name + "!") or NOT_KNOWN

    @cached_property
    def _macros(self) -> dict[str, list[Def]]:
        found: dict[str, list[Def]] = defaultdict(list)
        for symbol in self.symbols.values():
            found[symbol.name] += [symbol] * (Trait.MACRO in symbol.traits and symbol.parent == NOWHERE)
        return found

    def _macro(self, unit: Unit, name: str) -> Meanings:
        macros = [
            d for d in self._macros.get(name, ()) if name not in _BUILT_IN or "." not in d.qualname
        ]  # one `mod` shadows it
        own = [d for d in macros if self._crate((self.home[d], "")) == self._crate((unit, ""))]
        return tuple(d for d in own or macros if own or d.public)

    def free_name(self, unit: Unit, name: str) -> Meanings:
        if found := self._macro(unit, name) or self._globbed(unit, unit.scan.stars, name, set()):
            return found
        if name in _BUILT_IN or name in _PRELUDE:
            return (Library(f"std.{name}"),)
        return self._extern(name) if name in self._libraries or name in _STANDARD else NOT_KNOWN

    def builtin(self, unit: Unit, name: str) -> str:
        return f"std.{name}" if name in _BUILT_IN and name not in self.names else ""

    def is_standard(self, name: str) -> bool:
        return name.partition(".")[0] in _STANDARD

    # Types

    def _types(self, unit: Unit, expr: Expr) -> list[Def]:
        return [d for d in definitions(self.declared(unit, expr)) if d.members != NOWHERE]

    def _implementers(self, unit: Unit, expr: Expr) -> list[Def]:
        return [d for d in self._types(unit, expr) if d.kind is NodeKind.CLASS]

    def _gather_impls(self) -> None:
        for symbol in self.symbols.values():
            for cls in self._implementers(self.home[symbol], pair[0]) if (pair := symbol.noted("implemented")) else ():
                self._associated[cls].setdefault(symbol.name, []).append(symbol)
        for unit in self.units.values():
            for own, trait in unit.scan.extra.get("impls", ()):
                for cls in self._implementers(unit, own) if trait and self._types(unit, trait) else ():
                    self._traits[cls].append(Base(unit, trait))

    def written_bases(self, cls: Def) -> list[Base]:
        """Only the project's own traits, since a library's brings no method that we could name."""
        unit = self.home[cls]
        above = [Base(unit, expr) for expr in cls.noted("supertraits", ()) if expr and self._types(unit, expr)]
        return [*above, *self._traits.get(cls, ())]

    def member_names(self, cls: Def) -> Iterator[str]:
        yield from super().member_names(cls)
        yield from self._associated.get(cls, ())

    def own(self, cls: Def, name: str) -> Meanings:
        """An inherent method comes before a trait's. A field and a method may share a name."""
        items = self._associated.get(cls, {}).get(name, [])
        return (*([d for d in items if not d.noted("implemented")[1]] or items), *super().own(cls, name))

    def find(self, cls: Def, name: str, *, static: bool = False, skip: int = 0) -> Meanings:
        return next(filter(None, (self.own(owner, name) for owner in self.lineage(cls).order[skip:])), ())

    def holder(self, symbol: Def) -> Def | None:
        types = self._implementers(self.home[symbol], pair[0]) if (pair := symbol.noted("implemented")) else ()
        return next(iter(types), None) or super().holder(symbol)

    def satisfies(self, method: Def, declared: Def) -> bool:
        return False  # only an `impl` implements a trait

    def implementations(self) -> Iterator[tuple[Def, Def | str]]:
        for symbol in self.symbols.values():
            if symbol.kind is NodeKind.METHOD and (trait := symbol.noted("implemented", (None, None))[1]):
                unit = self.home[symbol]
                bases = [base for owner in self._types(unit, trait) for base in self.own_methods(owner, symbol.name)]
                names = (meaning.name for meaning in self.denote(unit, trait) if isinstance(meaning, Library))
                library = next(names, trait.name if isinstance(trait, Named) else "")
                yield from ((symbol, base) for base in bases or [f"{library}.{symbol.name}"])

    def twins(self, caller: Unit, symbol: Def) -> list[Def]:
        """The same item under another `cfg`."""
        others = self.home[symbol].scan.defs if Trait.CONDITIONAL in symbol.traits else ()
        return [d for d in others if d is not symbol and d.qualname == symbol.qualname]
