"""Give each term of a file its variable in the network."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, NamedTuple, TypeVar

from lsp_indexer_graph.model import NodeKind, Role

from ..scan import scopes, terms
from ..scan.facts import CALL, IMPLICIT, MODULE, NOWHERE, Binding, Def, Note, Scan, Site, Way
from ..scan.terms import Expr, Term
from .frames import has_members, is_function
from .library import Application
from .lookups import Lookups
from .models import LITERAL, Rule, Shape
from .names import Library, Meanings, Slot, Unit, definitions
from .network import EMPTY, Reach, Value, Values, Var
from .overrides import is_structural
from .program import Objects
from .traces import Call, Trace
from .types import Type
from .values import Box, Definition, Instance, LibraryObject, Method

_Kind = TypeVar("_Kind", bound=Term)
_OPERATORS = (Note.OPERATOR, Note.COMPARISON)
_FEW_OPERATORS = 2
_DEEPEST = 200  # of names that are bound to names, before the rest is put off


class Written(NamedTuple):
    """A field that a literal gives a value."""

    field: Def
    owner: int
    position: int


def _joined(scan: Scan) -> dict[int, int]:
    """A function that uses one operator many times is solved as if it used it once, on all the operands."""
    groups: dict[tuple[int, str, Note], list[int]] = defaultdict(list)
    for number, site in enumerate(scan.calls):
        if site.note in _OPERATORS and site.name and len(site.args) == 1:
            groups[site.owner, site.name, site.note].append(number)
    return {number: group[0] for group in groups.values() if len(group) > _FEW_OPERATORS for number in group}


class Operands:
    """The variable of each term. A term that only repeats another's value shares its variable."""

    rules: ClassVar[dict[type[Term], Callable[[Any, Any], Var]]]

    def __init__(self, unit: Unit, lookups: Lookups, *, joins_operators: bool = False) -> None:
        self.unit = unit
        self.scan = unit.scan
        self.lookups = lookups
        self.protocols = lookups.protocols
        self.members = lookups.members
        self.frames = lookups.frames
        self.program = lookups.program
        self.network = lookups.network
        self.boxes = lookups.members.boxes
        self.pool = lookups.pool
        self.results: dict[int, Var] = {}  # of the calls whose result is used
        self.joined = _joined(unit.scan) if joins_operators else {}  # for each such site, the first of its kind
        self.written: list[Written] = []
        self.unwritten: list[tuple[terms.Made, terms.Entry]] = []  # the entries that name no field
        self.put_off: list[tuple[Expr, Var]] = []
        self._callees = {site.expr for site in unit.scan.calls if site.kind is CALL and site.member}
        self._known: dict[object, Var] = {}
        self._active: dict[Binding, Var | None] = {}

    def of(self, expr: Expr) -> Var:
        if expr is None:
            return self.frames.unknown
        if (var := self._known.get(expr)) is None:
            var = self._known[expr] = self.rules[type(expr)](self, expr)
        return var

    def known(self, expr: Expr) -> Var:
        return self.frames.unknown if expr is None else self._known.get(expr, EMPTY)

    def evaluated(self, kind: type[_Kind]) -> list[tuple[_Kind, Var]]:
        return [(term, var) for term, var in self._known.items() if type(term) is kind]

    def at(self, position: int, trace: Trace | None = None) -> Call:
        return Call(self.scan.path, position, trace or Trace())

    def apply(self, rule: Rule, site: Site) -> Var:
        """For syntax that a rule treats as a call."""
        call = Call(
            self.scan.path, site.position, Trace(), args=tuple(map(self.of, site.args)), result=Var(), site=site
        )
        call.keywords = tuple((name, self.of(term)) for name, term in site.keywords)
        Application(self.lookups, rule, call, EMPTY, "").run()
        return call.result or EMPTY

    # Names

    def _name(self, term: terms.Name) -> Var:
        index, bindings = scopes.find(self.scan.scopes, term.scope, term.name, term.position)
        if index == NOWHERE and term.name and term.name == self.program.name_member:
            return self.members.load(self.frames.values(self.program.module_of(self.unit)), term.name)
        if term.position in self.unit.answers or index == NOWHERE:
            written = self.program.denote(self.unit, term) if index in (NOWHERE, MODULE) else ()
            answered = self.program.answered(self.unit, term.position)
            if answered and (None in written or (index == NOWHERE and definitions(answered))):
                return self.frames.values(tuple(dict.fromkeys((*answered, *(m for m in written if m is not None)))))
            if index == NOWHERE:
                return self.frames.values(written)
        scope = self.scan.scopes[index]
        key = bindings[0] if len(bindings) == 1 else id(bindings) if len(bindings) > scopes.MANY else tuple(bindings)
        if (var := self._known.get(key)) is not None:
            return var
        if term.name in scope.declared or len(bindings) > scopes.MANY:
            var = self._known[key] = self.frames.types.var(self.unit, scope.declared.get(term.name))
            self.put_off += [(binding.expr, var) for binding in bindings]
        elif len(bindings) > 1 and all(isinstance(b.expr, terms.Defined | terms.Imported) for b in bindings):
            var = self.frames.values(self.program.denote(self.unit, term))
        else:
            var = self.network.union([self._bound(binding) for binding in bindings])
        may_be_assigned = (
            index == MODULE and self.program.objects is Objects.CLASSES and term.name in self.program.stored_names
        )
        if may_be_assigned and not all(isinstance(b.expr, terms.Defined | terms.Imported) for b in bindings):
            var = self.network.union((var, self.frames.value(Slot(scope, term.name))))
        return self._known.setdefault(key, var)

    def _bound(self, binding: Binding) -> Var:
        """A loop can bind a name to something that is made from itself."""
        if binding in self._active:
            var = self._active[binding] = self._active[binding] or Var()
            return var
        if len(self._active) > _DEEPEST:
            self.put_off.append((binding.expr, var := Var()))
            return var
        self._active[binding] = None
        var = self.of(binding.expr)
        self.network.flow(var, self._active.pop(binding))
        return var

    def _attr(self, term: terms.Attr) -> Var:
        base = self.of(term.base)
        answered = self.program.answered(self.unit, term.position) if term.position in self.unit.answers else ()
        var = self.members.load(base, term.name, answered, is_called=term in self._callees)
        if self.program.objects is Objects.FIXED:  # a named function or list is passed as itself, beside its type
            for method in definitions(answered):
                for one in (
                    (method, *self.members.overrides.overriders(method)) if method.kind is NodeKind.METHOD else ()
                ):
                    self.network.flow(base, self.frames.of(one).receiver)
            if term in self._callees and self.program.followed and self._is_librarys(term.name, answered):
                exit = self.at(term.position).exit(Way.LIBRARY)
                self.network.escape(self.network.derive(base, Method, self._functions), Reach.CALLED, exit)
        elif term not in self._callees and (declared := list(filter(self._is_declared, definitions(answered)))):
            # Its calls are calls of the interface's member too, though only the objects' own members flow here.
            methods = (self._constant(self.pool.method(method, True, True)) for method in declared)
            return self.network.union((var, *methods))
        return var

    def _is_declared(self, symbol: Def) -> bool:
        holder = self.program.holder(symbol)
        is_method = symbol.kind is NodeKind.METHOD and symbol.role is not Role.ACCESSOR
        return is_method and holder is not None and is_structural(holder)

    def _is_librarys(self, name: str, answered: Meanings) -> bool:
        """A method that has no rule. If its receiver is a function, that has a library's named type."""
        if not answered:
            return name not in self.program.definers and not self.program.models.knows_method(name)
        return all(isinstance(one, Library) and not self.program.models.of(one.name) for one in answered)

    def _functions(self, value: Value, into: Var) -> None:
        if isinstance(value, Definition | Method) and is_function(value.symbol):
            self.network.flow(self.network.constant(value), into)

    def _meant(self, term: terms.Imported | terms.Here | terms.Implied) -> Var:
        meanings = self.program.denote(self.unit, term)
        if None in meanings and isinstance(term, terms.Imported) and term.member:
            return self.members.load(self.frames.values(self.program.imported(self.unit, term.module, "")), term.member)
        return self.frames.values(meanings)

    def _defined(self, term: terms.Defined) -> Var:
        symbol = self.program.standing(self.unit, term.index)
        return self.frames.bare(symbol) if term.bare else self.frames.value(symbol)

    def _result(self, term: terms.Result) -> Var:
        number = self.joined.get(term.site, term.site)
        return self.results.get(number) or self.results.setdefault(number, Var())

    def _this(self, term: terms.This) -> Var:
        cls = self.scan.defs[term.cls]
        return self.network.constant(self.pool.definition(cls, False)) if term.static else self.frames.this(cls)

    def _typed(self, term: terms.Typed) -> Var:
        declared = self.frames.types.of(self.unit, term.type)
        if term.asserted and declared.is_plain:
            return self.of(term.value)
        var = self.frames.types.var_of(declared, checked=term.checked)
        self.network.flow(self.of(term.value), var)
        return var

    def _string(self, term: terms.String) -> Var:
        text = term.text
        is_telling = "*" in text or text in self.program.telling_names or self.program.could_name_module(text)
        if not is_telling and "." in text and not self.program.telling_names.isdisjoint(text.split(".")):
            return self.network.constant(self.pool.dotted_text)
        return self.network.constant(self.pool.any_text if text == "*" else self.pool.text(text * is_telling))

    def _fields(self, term: terms.Fields) -> Var:
        """Code can read and write any of them through this table."""
        owner, at = self.of(term.value), self.at(0)
        table = self.boxes.new(Shape.MAPPING, self.lookups.fields(owner, at), self.network.constant(self.pool.any_text))
        table.is_unseen = True
        self.network.watch(owner, partial(self._written_anywhere, at))
        return self.network.constant(table)

    def _written_anywhere(self, at: Call, owners: Values) -> None:
        for owner in owners:
            self.lookups.stores.store_anywhere(owner, EMPTY, at)

    # Collections

    def key(self, expr: Expr) -> str | int | None:
        if isinstance(expr, terms.Number):
            return expr.value
        return expr.text if isinstance(expr, terms.String) and expr.text and "*" not in expr.text else None

    def _index(self, term: terms.Index) -> Var:
        base = self.of(term.base)
        if term.keys and isinstance(term.keys[0], terms.Slice):
            return self.network.union((base, self.protocols.copied(base)))
        return self.protocols.item(base, self.key(term.keys[0]) if term.keys else None)

    def _box(self, shape: Shape) -> Box:
        return self.boxes.new(shape, None if self.program.followed else self.frames.unknown)

    def _items(self, term: terms.Items) -> Var:
        box, is_placed = self._box(Shape.LIST), term.placed
        box.is_frozen = term.placed and self.program.objects is not Objects.PROTOTYPES
        for position, item in enumerate(term.items):
            is_placed = is_placed and not isinstance(item, terms.Spread)
            if (var := self.of(item)) is not EMPTY:
                self.network.flow(var, self.boxes.slot(box, position if is_placed else None))
        return self.network.constant(box)

    def _table(self, term: terms.Table) -> Var:
        return self._filled(self._box(Shape.MAPPING), term.entries)

    def _filled(self, box: Box, entries: tuple[terms.Entry, ...]) -> Var:
        for entry in entries:
            if isinstance(entry.value, terms.Spread):
                other = self.of(entry.value.value)
                self.network.flow(self.protocols.keys(other), self.boxes.keys(box))
                self.network.watch(other, partial(self._copy, box))
                continue
            self.network.flow(self.of(entry.value), self.boxes.slot(box, self.key(entry.key)))
            if box.shape is Shape.MAPPING:
                self.network.flow(self.of(entry.key), self.boxes.keys(box))
        return self.network.constant(box)

    def _copy(self, box: Box, sources: Values) -> None:
        for source in sources:
            if isinstance(source, Box):
                self.boxes.copy(source, box)
            else:
                self.network.flow(self.frames.unknown, box.anywhere)
                self.network.escape(self.network.constant(source), Reach.LOST, None)

    def _made(self, term: terms.Made) -> Var:
        declared: Type = self.frames.types.of(self.unit, term.type)
        own = Var(declared.always, fixed=True)
        classes = [value.cls for value in declared.always if isinstance(value, Instance)]
        if declared.shape is not None:
            return self.network.union((own, self._filled(self._box(declared.shape), term.entries)))
        at = self.at(term.position)
        for value in declared.unknown:
            if isinstance(value, LibraryObject) and (rule := self.program.models.of_member(value.type, LITERAL)):
                keywords = tuple((entry.label, entry.value) for entry in term.entries)
                return self.apply(rule, Site(IMPLICIT, "", term.position, term.owner, None, keywords=keywords))
        if not classes or declared.is_open:
            reach = max(map(self.frames.reach_in, declared.unknown), default=Reach.LOST)
            for entry in term.entries:
                self.network.escape(self.of(entry.value), reach, at.exit(Way.UNKNOWN_HOLDER))
            return self.frames.unknown_of(declared) if term.entries or not declared.is_open else own
        for cls in classes:
            names = list(self.program.home[cls].scan.scopes[cls.members].declared) if has_members(cls) else []
            for position, entry in enumerate(term.entries):
                name = entry.label or (names[position] if position < len(names) else "")
                self.lookups.stores.store(own, name, self.of(entry.value), at)
                if field := self.program.own_field(cls, name):
                    self.written.append(Written(field, term.owner, entry.position or term.position))
                elif entry.label and has_members(cls):
                    self.unwritten.append((term, entry))
        return own

    def _constant(self, value: Any) -> Var:
        return self.network.constant(value)


Operands.rules = {
    terms.Name: Operands._name,
    terms.Attr: Operands._attr,
    terms.Result: Operands._result,
    terms.Defined: Operands._defined,
    terms.Returned: lambda self, term: self.frames.of(self.scan.defs[term.index]).result,
    terms.Imported: Operands._meant,
    terms.Here: Operands._meant,
    terms.Implied: Operands._meant,
    terms.Loaded: lambda self, term: self.lookups.modules(self.unit, self.of(term.name), self.at(term.position)),
    terms.Typed: Operands._typed,
    terms.Index: Operands._index,
    terms.Part: lambda self, term: self.protocols.part(self.of(term.value), term.index),
    terms.Element: lambda self, term: self.protocols.elements(self.of(term.value)),
    terms.Spread: lambda self, term: self.protocols.elements(self.of(term.value)),
    terms.Keys: lambda self, term: self.protocols.keys(self.of(term.value)),
    terms.Awaited: lambda self, term: self.protocols.awaited(self.of(term.value)),
    terms.Promised: lambda self, term: self._constant(self.boxes.new(Shape.PROMISE, self.of(term.value))),
    terms.Joined: lambda self, term: self.protocols.as_text(self.of(term.value)),
    terms.Items: Operands._items,
    terms.Table: Operands._table,
    terms.Made: Operands._made,
    terms.Object: lambda self, term: self._constant(self.pool.record(self.unit, term.scope)),
    terms.Either: lambda self, term: self.network.union([self.of(option) for option in term.options]),
    terms.Param: lambda self, term: self.frames.of(self.scan.defs[term.function]).params[term.index],
    terms.Receiver: lambda self, term: self.frames.of(self.scan.defs[term.function]).receiver or EMPTY,
    terms.This: Operands._this,
    terms.Super: lambda self, term: self._constant(self.pool.parent(self.scan.defs[term.cls], term.static)),
    terms.ClassOf: lambda self, term: self.lookups.class_of(self.of(term.value)),
    terms.Signature: lambda self, term: self.frames.unknown,
    terms.Fields: Operands._fields,
    **dict.fromkeys((terms.String, terms.Composed), Operands._string),
    terms.Literal: lambda self, term: self._constant(self.pool.library_object(term.type)),
    **dict.fromkeys((terms.Nothing, terms.Number, terms.Truth, terms.Slice), lambda self, term: EMPTY),
}
