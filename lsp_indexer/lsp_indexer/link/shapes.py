"""Gather one file's shapes: what its definitions take, what its calls give, and the names that lead nowhere."""

from __future__ import annotations

from functools import cached_property
from zlib import crc32

from lsp_indexer_graph import shapes
from lsp_indexer_graph.model import EXTERNAL, FUNCTIONS, Confidence, EdgeKind, NodeKind, Role, Via
from lsp_indexer_graph.shapes import Passed, Sought, Unlinked
from lsp_indexer_servers.positions import line_of

from ..flow.constraints import Constraints
from ..flow.frames import takes_receiver
from ..flow.names import Library, Module, Unit
from ..flow.network import Value
from ..flow.solver import Solution
from ..flow.values import Definition, Instance, LibraryObject, ModuleValue, Parent, Record, Unknown
from ..scan import comments
from ..scan.facts import BASE, CALL, NOWHERE, SPREAD_KEYWORDS, STORE, USE, Def, Mix, Note, Parameter, Site, Takes, Trait
from ..scan.terms import Expr, Imported, Name, Object, Result, Spread
from .findings import Resolution

_PASSED = {
    Takes.ONE: Passed.EITHER,
    Takes.KEYWORD: Passed.BY_NAME,
    Takes.REST: Passed.OTHER_POSITIONS,
    Takes.ALL: Passed.OTHER_POSITIONS,
    Takes.KEYWORDS: Passed.OTHER_NAMES,
}
_WITH_OTHER_ARGUMENTS = (Via.LIBRARY, Via.DECORATOR, Via.CALL, Via.FOR, Via.PROPERTY, Via.FRAMEWORK, Via.BUILTIN)
_MOST_LINES = 30  # of a call, in its mark
_MOST_TARGETS = 24


class ShapeNotes:
    def __init__(self, solution: Solution, file: Constraints) -> None:
        self._solution = solution
        self._program = solution.program
        self._file = file
        self._unit: Unit = file.unit
        self._scan = file.unit.scan
        self._ids = [definition.id for definition in self._scan.defs] + [self._scan.path]
        self._calls: list[shapes.Call] = []
        self._unlinked: list[Unlinked] = []

    def add(self, site: Site, found: Resolution) -> None:
        if not self._program.followed:
            return
        if site.kind is CALL:
            self._call(site, found)
        if site.name and site.kind in (CALL, USE, STORE, BASE) and (sought := self._sought(site, found)) is not None:
            self._lose(site.owner, site.name, site.position, sought)

    def finish(self) -> shapes.Shapes:
        scan, program, waivers = self._scan, self._program, comments.waivers(self._scan.text.decode())
        if not program.followed:
            return shapes.Shapes(waivers=waivers)
        for literal, entry in self._file.unwritten:
            self._lose(literal.owner, entry.label, entry.position or literal.position, Sought.ON_OURS)
        for one in scan.imports:
            match program.imported(self._unit, one.module, ""):
                case [Library(name)] if not program.is_missing(self._unit, name):
                    pass
                case [None | Library()] | []:
                    self._lose(NOWHERE, one.module, one.start, Sought.AS_FILE)
        known = ((d.id, self._definition(d)) for d in scan.defs if d.id and not d.test)
        return shapes.Shapes({key: one for key, one in known if one}, self._calls, self._unlinked, waivers)

    # Definitions

    def _definition(self, d: Def) -> shapes.Definition | None:
        if d.kind is NodeKind.CLASS:
            unspelt = self._program.unspelt_parameters(d)
            listed = None if unspelt is None else list(map(self._parameter, unspelt))
            return shapes.Definition(listed, lacks=sorted(set(self._program.lacks(d))))
        if d.kind not in FUNCTIONS:
            return None
        is_overloaded = d.index in self._overloaded and not self._program.explicit_receiver
        is_known = not (is_overloaded or Trait.SLOT in d.traits or d.name == "__post_init__")
        is_async = Trait.COROUTINE in d.traits or Trait.ASYNC in d.traits
        return shapes.Definition(
            list(map(self._parameter, d.params)) if is_known else None, d.written, is_async, d.decorators
        )

    @cached_property
    def _overloaded(self) -> set[int]:
        return {d.noted("into") for d in self._scan.defs if Trait.MERGED in d.traits}

    def _parameter(self, one: Parameter) -> shapes.Parameter:
        passed = Passed.BY_POSITION if one.name.endswith("/") else _PASSED[one.takes]
        keys = sorted(set(self._program.required_keys(self._unit, one.declared))) if one.declared else ()
        return shapes.Parameter(one.name.rstrip("/"), passed, one.optional, one.written, keys or ())

    # Calls

    def _call(self, site: Site, found: Resolution) -> None:
        ids = {t.id for t in found.targets if t.kind is EdgeKind.CALLS and t.via not in _WITH_OTHER_ARGUMENTS}
        symbols = [symbol for one in sorted(ids) if (symbol := self._program.symbols.get(one))][:_MOST_TARGETS]
        if not symbols:
            return
        # A component need not take its properties, and what a decorator is given depends on the compiler's options.
        is_implied = site.note is Note.JSX or (site.note is Note.DECORATOR and not self._program.explicit_receiver)
        count = 0 if is_implied else sum(not isinstance(one, Spread) for one in site.args)
        may_be_several = self._program.checks_types and len(site.args) == 1 and isinstance(site.args[0], Result)
        keywords = ["*"] * (count < len(site.args) or may_be_several) + sorted(name for name, _ in site.keywords)
        keys, row = list(map(self._keys, site.args)), min(line_of(site.position), len(self._lines) - 1)
        self._calls.append(
            shapes.Call(
                self._ids[site.owner],
                [symbol.id for symbol in symbols],
                self._scan.line(site.position),
                self._mark(row),
                max(0, count - self._passes_receiver(site, symbols[0])),
                keywords or (),
                site.consumed or b"await" in self._lines[row][:1000],
                keys if keys.count(None) < len(keys) else (),
            )
        )
        cls = next((symbol for symbol in symbols if symbol.kind is NodeKind.CLASS), None)
        if cls and not any(symbol.role is Role.CONSTRUCTOR for symbol in symbols):
            had = {name for owner in self._program.lineage(cls).order for name in self._program.member_names(owner)}
            for name in {name for name, _ in site.keywords} - had - {SPREAD_KEYWORDS}:
                self._lose(site.owner, name, site.position, Sought.ON_OURS)

    def _passes_receiver(self, site: Site, method: Def) -> bool:
        """As in `Base.save(self)`."""
        if not (site.member and takes_receiver(method) and method.name == site.name):
            return False
        values = self._file.known(site.receiver).values
        is_on_class = bool(values) and all(isinstance(v, Definition) and v.symbol.kind not in FUNCTIONS for v in values)
        program = self._program
        return (
            is_on_class and (program.explicit_receiver or program.checks_types) and Trait.OF_CLASS not in method.traits
        )

    def _keys(self, argument: Expr) -> list[str] | None:
        if not isinstance(argument, Object):
            return None
        names = sorted(self._scan.scopes[argument.scope].bindings)
        return ["*"] * (argument.scope in self._mixed or any(name.startswith("[") for name in names)) + names

    @cached_property
    def _mixed(self) -> set[int]:
        return {e.target.scope for e in self._scan.effects if isinstance(e, Mix) and isinstance(e.target, Object)}

    @cached_property
    def _lines(self) -> list[bytes]:
        return self._scan.text.split(b"\n")

    def _mark(self, row: int) -> str:
        """Of its line, and of those that follow while a bracket is open."""
        value = depth = 0
        for line in self._lines[row : row + _MOST_LINES]:
            line = line[:1000]
            if b"lsp-indexer:" in line:
                line = comments.WAIVER.sub("", line.decode(errors="replace")).encode()
            value, depth = crc32(line.strip(), value), depth + line.count(b"(") - line.count(b")")
            if depth <= 0:
                break
        return f"{value & 0xFFFFF:x}"

    # Names that lead nowhere

    def _lose(self, owner: int, name: str, position: int, sought: Sought) -> None:
        self._unlinked.append(Unlinked(self._ids[owner], name, self._scan.line(position), sought))

    def _sought(self, site: Site, found: Resolution) -> Sought | None:
        program = self._program
        if isinstance(site.expr, Name | Imported):
            is_local = site.position in self._scan.local_calls
            is_lost = not is_local and all(meaning is None for meaning in program.denote(self._unit, site.expr))
            return Sought.IN_SCOPE if is_lost else None
        if any(not t.id.startswith(EXTERNAL) or t.confidence is Confidence.EXTRACTED for t in found.targets):
            return None
        if site.note is Note.KEY:
            is_typed = any(value in self._solution.types.conforming for value in self._file.known(site.expr).values)
            return Sought.ON_OURS if is_typed else None
        if not site.member or len(self._unit.answers.get(site.position, ())) > 1:
            return None
        if site.note is Note.TYPE or site.kind is BASE:
            is_lost = all(meaning is None for meaning in program.declared(self._unit, site.expr, aliases=False))
            return Sought.IN_SCOPE if is_lost else None
        owners = program.denote(self._unit, site.receiver)
        if all(isinstance(owner, Library | Module) for owner in owners):
            return Sought.IN_SCOPE if all(meaning is None for meaning in program.member(owners, site.name)) else None
        places = {self._place(value, site.name) for value in self._file.known(site.receiver).values}
        wanted = (Sought.IN_SCOPE, Sought.ON_OURS, Sought.ON_UNKNOWN)
        return next((one for one in wanted if one in places), None) if places else Sought.ON_UNKNOWN

    def _place(self, value: Value, name: str) -> Sought | None:
        if isinstance(value, ModuleValue):
            return Sought.IN_SCOPE if self._solution.members.member(value, name).is_open else None
        if isinstance(value, Instance | Definition | Parent):
            cls = value.symbol if isinstance(value, Definition) else value.cls
            return None if self._program.find(cls, name) or self._has_field(cls, name) else Sought.ON_OURS
        if isinstance(value, Record):
            return None if value.unit and name in value.unit.scan.scopes[value.scope].bindings else Sought.ON_UNKNOWN
        return Sought.ON_UNKNOWN if isinstance(value, Unknown) and not isinstance(value, LibraryObject) else None

    def _has_field(self, cls: Def, name: str) -> bool:
        owners = self._program.lineage(cls).order if name in self._program.definers else ()
        return any(self._program.own_field(owner, name) for owner in owners)
