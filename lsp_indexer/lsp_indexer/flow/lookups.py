"""Computed lookups, such as `getattr(x, name)` and `x[key]`. Each reaches only what flows to its receiver, under the
strings that flow to its key. An unknown receiver can hold only what has escaped."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from lsp_indexer_graph.model import HELD, Via

from ..scan.facts import Def, Way
from ..scan.terms import String
from .names import Module, Unit, matching
from .network import EMPTY, Exit, Reach, Value, Values, Var
from .outside import Outside
from .program import Objects
from .properties import MIXINS, PARENTS
from .protocols import Protocols
from .stores import Stores
from .traces import Call, Named, Search
from .values import (
    Box,
    Definition,
    Instance,
    LibraryName,
    LibraryObject,
    ModuleName,
    ModuleValue,
    Parent,
    Record,
    Text,
    Unknown,
)

ANYWHERE = ""
_FORWARDED, _PASSED = "**", "***"
_NUMBERED = ""  # the name under which a computed store is kept as well, since its key may be a number


class Load(NamedTuple):
    """A computed import."""

    names: Var
    gives: Var  # in CommonJS that need not be the module
    at: Exit


class _Deferred(NamedTuple):
    """What a lookup reaches if its result is called or escapes."""

    result: Var
    reach: Callable[[], None]
    with_object: bool  # only if it is called on an object


class Lookups:
    def __init__(self, protocols: Protocols, stores: Stores, outside: Outside) -> None:
        self.protocols = protocols
        self.stores = stores
        self.outside = outside
        self.members = protocols.members
        self.frames = protocols.frames
        self.program = protocols.program
        self.network = protocols.network
        self.pool = protocols.pool
        self.called_at_once: set[Var] = set()  # what `x[key](...)` looks up
        self.callees: set[Var] = set()
        self.by_escaped_name: list[Exit] = []  # lookups on unknown objects, whose names are passed in
        self.is_blind = False  # some lookup knows neither its object nor its name
        self.loads: set[Load] = set()
        self.loads_any = False  # some import may load any module
        self._inherited: set[tuple[Value, str, Var]] = set()
        self._read: set[Value] = set()
        self._deferred: list[_Deferred] = []

    def _product(self, base: Var, key: Var, each: Callable[[Value, str], None]) -> None:
        """Each value with each pattern, once. Every value is also paired with `_NUMBERED`."""
        patterns, receivers = [_NUMBERED], list[Value]()

        def more_receivers(values: Values) -> None:
            known = patterns[:]
            receivers.extend(values)
            for value in values:
                for pattern in known:
                    each(value, pattern)

        def more_keys(values: Values) -> None:
            texts = {self._pattern(value) for value in values if isinstance(value, Text | Unknown | LibraryName)}
            fresh, known = texts.difference(patterns), receivers[:]
            patterns.extend(fresh)
            for value in known:
                for pattern in fresh:
                    each(value, pattern)

        self.network.watch(base, more_receivers)
        self.network.watch(key, more_keys)

    def _pattern(self, key: Value) -> str:
        if key is self.pool.unknown or key is self.pool.passed_text:
            return _PASSED
        return _FORWARDED if key is self.pool.forwarded else key.text if isinstance(key, Text) else "*"

    def get(self, base: Var, key: Var, at: Call, *, of_items: bool = False) -> Var:
        """With `of_items`, a collection gives its items, as in JavaScript."""
        result = Var()
        self._product(base, key, partial(self._get, result, at, of_items))
        return result

    def _get(self, result: Var, at: Call, of_items: bool, value: Value, pattern: str) -> None:
        flow = self.network.flow
        if pattern == _NUMBERED:
            if of_items and isinstance(value, Record | Instance | Definition):
                flow(self.members.member(value, _NUMBERED).var, result)
            elif of_items:
                flow(self.protocols.item(self.network.constant(value), None), result)
        elif pattern == _FORWARDED:
            self._forward(value, result, at)
        elif "*" not in pattern:
            self._named(value, pattern, result, at)
            if isinstance(value, Unknown) and pattern in self.program.names:
                at.trace.events.append(Search(pattern, ANYWHERE))
        elif isinstance(value, Record):
            self._of_record(value, result, at)
        elif isinstance(value, Box | Text):
            if not of_items:
                self.network.escape(self.network.constant(value), Reach.LOST, at.exit(Way.LOOKUP))
                flow(self.frames.unknown, result)
        elif pattern == _PASSED and value in self.pool.anything and self.program.followed:
            self.is_blind = True
            flow(self.protocols.vague(value), result)
            at.trace.events.append(Search("*", HELD, is_called=False))
            self._defer(result, partial(self._search_spelt, at))
        elif not pattern.strip("*") and not isinstance(value, ModuleValue):
            self._anything(value, result, at)
        else:
            self._like(value, pattern, result, at)

    def _forward(self, value: Value, result: Var, at: Call) -> None:
        """Each site that asks the forwarding object for a member is open under that name, so the value is only lost."""
        self.network.flow(self.frames.unknown, result)
        self.network.escape(self.network.constant(value), Reach.LOST, at.exit(Way.LOOKUP))
        self.outside.forward(at.path, value)

    def _named(self, value: Value, name: str, result: Var, at: Call) -> None:
        member = self.members.member(value, name)
        self.network.flow(member.var, result)
        at.trace.events += [Named(symbol, Via.STRING) for symbol in member.symbols]
        at.trace.events += [member.trace] if member.trace else []
        if member.is_open and not isinstance(value, Unknown) and name in self.program.names:
            at.trace.events.append(Search(name, ANYWHERE))

    def _classes(self, value: Value) -> Iterable[Def]:
        if not isinstance(value, Instance | Definition | Parent):
            return ()
        cls = value.symbol if isinstance(value, Definition) else value.cls
        return (
            self.program.lineage(cls).order
            if not isinstance(value, Parent) and value.exact
            else self.program.related(cls)
        )

    def _like(self, value: Value, pattern: str, result: Var, at: Call) -> None:
        if isinstance(value, ModuleValue):
            names = matching(self.program.exported_names(value.key), pattern)
        elif isinstance(value, Unknown):
            self.outside.reach_export(pattern if value is self.pool.some_module else "")
            for name in self.program.names_like(pattern):
                self.outside.reach_name(name)
            if value in self.pool.anything and self.program.names_like(pattern):
                at.trace.events.append(Search(pattern, HELD))
            self.network.flow(self.protocols.vague(value), result)
            return
        else:
            own = {name for cls in self._classes(value) for name in self.program.member_names(cls)}
            names = [n for n in self.program.names_like(pattern) if n in own or n in self.program.stored_names]
            self.network.flow(EMPTY if own else self.frames.unknown, result)
            self._of_ancestors(value, pattern, result, at)
        for place in self._places(value) if names else ():  # what it finds is followed, but no line spells the name
            at.trace.events.append(Search(pattern, place, is_called=False))
        for name in names:
            member = self.members.member(value, name)
            self.network.flow(member.var, result)
            at.trace.events += [member.trace] if member.trace else []

    def _places(self, value: Value) -> list[str]:
        if isinstance(value, ModuleValue):
            return [unit.scan.path for unit in self.program.module_units(value.key)]
        cls = (
            value.symbol
            if isinstance(value, Definition)
            else value.cls
            if isinstance(value, Instance | Parent)
            else None
        )
        return [cls.id] if cls and cls.id else []

    def _of_ancestors(self, value: Value, pattern: str, result: Var, at: Call) -> None:
        """The objects that a class was given its members by at run time."""
        if not isinstance(value, Instance | Definition) or (value, pattern, result) in self._inherited:
            return
        self._inherited.add((value, pattern, result))
        is_static = isinstance(value, Definition)
        cls = value.symbol if isinstance(value, Definition) else value.cls

        def each(sources: Values) -> None:
            for source in sources:
                self._get(result, at, False, source, pattern)

        for relation in (PARENTS, MIXINS):
            self.network.watch(self.members.ancestors(cls, value.exact, is_static, relation), each)

    def _of_record(self, record: Record, result: Var, at: Call) -> None:
        flow = self.network.flow
        flow(self.protocols.record_values(record), result)
        for accessor in self.stores.accessors(record):
            self.network.escape(self.frames.bare(accessor), Reach.LOST, at.exit(Way.LOOKUP))
        for relation in (PARENTS, MIXINS):
            flow(self.values(self.members.boxes.slot(record, relation), at), result)

    def values(self, var: Var, at: Call) -> Var:
        """Every member of these values."""
        return self.network.derive(var, (Search, at.trace), lambda value, into: self._values(value, into, at))

    def _values(self, value: Value, into: Var, at: Call) -> None:
        if isinstance(value, Box):
            self.network.flow(self.members.boxes.every(value), into)
        elif isinstance(value, Record):
            self._of_record(value, into, at)
        elif isinstance(value, ModuleValue):
            for name in self.program.exported_names(value.key):
                self.network.flow(self.members.member(value, name).var, into)
        else:
            self.network.flow(self.fields(self.network.constant(value), at), into)

    def read_deeply(self, var: Var, at: Call) -> None:
        """Only an object literal's getters are among its own properties."""

        def each(values: Values) -> None:
            for value in (value for value in values if isinstance(value, Box | Record) and value not in self._read):
                self._read.add(value)
                for accessor in self.stores.accessors(value):
                    self.network.escape(self.frames.bare(accessor), Reach.LOST, None)
                inner = (
                    self.members.boxes.every(value) if isinstance(value, Box) else self.protocols.record_values(value)
                )
                self.read_deeply(inner, at)

        self.network.watch(var, each)

    def fields(self, var: Var, at: Call) -> Var:
        """What instances hold, which leaves out their methods."""

        def each(value: Value, into: Var) -> None:
            if isinstance(value, Instance):
                self._reach_members(value, at, methods=False)
                self.network.flow(self.frames.unknown, into)
            elif isinstance(value, Unknown | LibraryName):
                self.network.flow(self.protocols.vague(value), into)
            elif isinstance(value, ModuleValue):
                self._values(value, into, at)
            else:
                self._anything(value, into, at)

        return self.network.derive(var, (Via.READ, at.trace), each)

    def _reach_members(self, value: Value, at: Call, *, methods: bool) -> None:
        for cls in self._classes(value):
            self.outside.search(cls, methods=methods)

    def _anything(self, value: Value, result: Var, at: Call) -> None:
        is_module = value is self.pool.some_module  # its member may be a module again
        if is_module:
            self.outside.reach_export("*")
        self.network.flow(self.network.constant(value) if is_module else self.protocols.vague(value), result)
        if isinstance(value, Instance | Definition | Parent):
            cls = value.symbol if isinstance(value, Definition) else value.cls
            self._reach_members(value, at, methods=False)
            at.trace.events.append(Search("*", cls.id or HELD, is_called=False))
            self._defer(result, partial(self._search_class, value, cls, at))
            self._of_ancestors(value, "*", result, at)
        elif isinstance(value, ModuleValue):
            self.network.escape(self.network.constant(value), Reach.LOST, at.exit(Way.LOOKUP))
        elif value in self.pool.anything:
            self.is_blind = True
            at.trace.events.append(Search("*", HELD, is_called=False))
            is_unbound = self.program.objects is Objects.PROTOTYPES
            self._defer(result, partial(self._search_held, at), with_object=is_unbound)
            if is_unbound:
                self._defer(result, partial(self.outside.detach_methods, at.exit(Way.LOOKUP)))
        elif not isinstance(value, LibraryName | LibraryObject | Unknown | Text):
            self.network.escape(self.network.constant(value), Reach.LOST, at.exit(Way.LOOKUP))

    def _search_class(self, value: Value, cls: Def, at: Call) -> None:
        self._reach_members(value, at, methods=True)
        if cls.id:
            at.trace.events.append(Search("*", cls.id))
        else:
            self.network.escape(self.network.constant(value), Reach.EXPOSED, at.exit(Way.LOOKUP))

    def _search_spelt(self, at: Call) -> None:
        self.outside.reach_escaped_names()
        self.by_escaped_name.append(at.exit(Way.LOOKUP))

    def _search_held(self, at: Call) -> None:
        self.outside.reach_any_name()
        at.trace.events.append(Search("*", HELD))

    def set(self, base: Var, key: Var, value: Var, at: Call, *, of_items: bool = False) -> None:
        def is_always(target: Value) -> bool:
            return of_items or isinstance(target, Unknown | LibraryName)

        def each(target: Value, pattern: str) -> None:
            if isinstance(target, Box):
                if pattern == _NUMBERED:
                    self.stores.store_anywhere(target, value, at)
            elif pattern == _NUMBERED:
                if is_always(target):
                    self.stores.store_on(target, pattern, value, at)
            elif pattern == _FORWARDED:  # a name that it lacks, and so one whose readers are open already
                self.network.escape(value, Reach.LOST, at.exit(Way.UNKNOWN_HOLDER))
            elif "*" in pattern:
                self.stores.store_anywhere(target, value, at)
                for accessor in self.stores.accessors(target) if self.program.setters else ():
                    if accessor.name in self.program.setters:
                        self.network.escape(self.frames.bare(accessor), Reach.LOST, at.exit(Way.LOOKUP))
                if target in self.pool.anything:
                    at.trace.events.append(Search("*", HELD, is_called=False))
            else:
                self.stores.store_on(target, pattern, value, at)
                if isinstance(target, Unknown) and pattern in self.program.names:
                    at.trace.events.append(Search(pattern, ANYWHERE, is_called=False))
                elif isinstance(target, Instance):
                    symbols = self.members.member(target, pattern).symbols
                    at.trace.events += [Named(symbol, Via.STRING) for symbol in symbols]

        def lose_unspelt(names: Values) -> None:
            """No code asks for a member of such a name, but some may go through all of them."""
            if self.pool.text("") in names or self.pool.dotted_text in names:
                self.network.escape(value, Reach.LOST, at.exit(Way.UNKNOWN_HOLDER))

        self._product(base, key, each)
        if not of_items:
            self.network.watch(key, lose_unspelt)

    def class_of(self, var: Var) -> Var:
        def each(value: Value, into: Var) -> None:
            if isinstance(value, Instance):
                self.network.flow(self.network.constant(self.pool.definition(value.cls, value.exact)), into)
                return
            self.network.flow(self.frames.unknown, into)
            if value in self.pool.anything:
                self._defer(into, self.outside.make_any_instance)

        return self.network.derive(var, (Definition,), each)

    def modules(self, unit: Unit, names: Var, at: Call) -> Var:
        """Those that a computed import loads."""

        def each(name: Value, into: Var) -> None:
            if isinstance(name, ModuleName):
                self.network.flow(self.network.constant(self.pool.module(name.key)), into)
                return
            pattern = name.text if isinstance(name, Text) else "*"
            if pattern and "*" not in pattern:
                self.network.flow(self.frames.values(self.program.imported(unit, pattern, "")), into)
                return
            self.network.flow(self.network.constant(self.pool.some_module), into)
            self.loads_any |= not pattern.strip("*")
            for meaning in self.program.modules_matching(unit, pattern or "*"):
                if pattern.strip("*") or not isinstance(meaning, Module):
                    self.network.flow(self.frames.value(meaning), into)
                else:
                    self.outside.may_load(meaning.key, at.exit(Way.LOADED))

        loaded = self.network.derive(names, (ModuleValue, unit), each)
        self.loads.add(Load(names, loaded, at.exit(Way.LOADED)))
        return loaded

    def hand_over_modules(self, call: Call, library: str) -> None:
        """A library with no rule may load a module whose path it is given."""
        starts = self.program.relative_starts
        if starts and call.site and (unit := self.program.units.get(call.path)):
            for path in (term.text for term in call.site.args if isinstance(term, String)):
                if path.startswith(starts) and self.program.imported_units(unit, path, ""):
                    loaded = self.modules(unit, self.network.constant(self.pool.text(path)), call)
                    self.network.escape(loaded, Reach.LOST, call.exit(Way.LIBRARY, library))

    # Lookups that matter only if their result is called

    def _defer(self, result: Var, reach: Callable[[], None], *, with_object: bool = False) -> None:
        self._deferred.append(_Deferred(result, reach, with_object))

    def settle(self) -> bool:
        """Let the lookups whose result is called or escapes reach their targets. Returns whether there were any."""
        verdicts: dict[Var, bool] = {}
        used = [
            self._is_called_on_object(entry.result) if entry.with_object else self._is_used(entry.result, verdicts)
            for entry in self._deferred
        ]
        due = [entry for entry, is_used in zip(self._deferred, used, strict=True) if is_used]
        self._deferred = [entry for entry, is_used in zip(self._deferred, used, strict=True) if not is_used]
        for entry in due:
            entry.reach()
        return bool(due)

    def _is_called_on_object(self, result: Var) -> bool:
        """On the spot, or through a method such as `call` wherever it gets to before it is mixed with everything."""
        reached = {result, *(result.targets or ())}
        if not reached.isdisjoint(self.called_at_once):
            return True
        pending = list(reached)
        for var in pending:
            fresh = [target for target in var.targets or () if target not in reached and not target.full]
            reached.update(fresh)
            pending += fresh
        return any(map(self._is_invoked, reached))

    def _is_used(self, start: Var, verdicts: dict[Var, bool]) -> bool:
        came_from: dict[Var, Var | None] = {start: None}
        pending, vague = [start], self.pool.anything
        while pending:
            var: Var | None = pending.pop()
            assert var is not None
            is_out = var.reach and self.program.followed
            if verdicts.get(var) or var in self.callees or is_out or self._is_invoked(var):
                while var is not None:
                    verdicts[var], var = True, came_from[var]
                return True
            for target in self._onward(var) if var not in verdicts else ():
                if target not in came_from and not target.values.isdisjoint(vague):
                    came_from[target] = var
                    pending.append(target)
        verdicts.update(dict.fromkeys(came_from, False))
        return False

    def _onward(self, var: Var) -> list[Var]:
        return [*(var.targets or ()), *self.members.bound_from.get(var, ())]

    def _is_invoked(self, var: Var) -> bool:
        """Through a method of functions, such as `call` or `bind`."""
        names = (key if isinstance(key, str) else key[0] for key in var.derived or () if isinstance(key, str | tuple))
        return any(name in self.program.invoking_methods for name in names)
