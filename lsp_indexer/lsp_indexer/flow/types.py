"""What a declared type makes of the values that reach it.

An instance of a declared class becomes "that class or one below it", which keeps sets small. An unknown value becomes
what the type promises. A value of another class still passes, since most of these languages do not stop it.
"""

from __future__ import annotations

from collections import defaultdict
from enum import Flag, auto
from functools import reduce
from operator import or_
from typing import NamedTuple

from lsp_indexer_graph.model import NodeKind

from ..scan import scopes
from ..scan.facts import NOWHERE, Def, Note
from ..scan.terms import (
    ClassOf,
    Defined,
    Either,
    Element,
    Expr,
    Imported,
    Index,
    Items,
    Keys,
    Literal,
    Name,
    Named,
    Nothing,
    Result,
    String,
    Table,
    This,
    Typed,
)
from .boxes import PUT, Boxes
from .models import Shape
from .names import Library, Slot, Unit, definitions
from .network import NO_VALUES, Network, Reach, Value, Values, Var
from .overrides import is_structural
from .program import Objects, Program
from .values import (
    AnyText,
    Box,
    Builtin,
    Definition,
    Instance,
    Method,
    ModuleName,
    ModuleValue,
    Partial,
    Pool,
    Record,
    Text,
    Tracked,
    Unknown,
)


class Admits(Flag):
    """The kinds of value that can have a type. An object may always be a stand-in, so it is not among them."""

    NONE = 0
    CALLABLES = auto()
    COLLECTIONS = auto()
    TEXTS = auto()
    MODULES = auto()
    ALL = CALLABLES | COLLECTIONS | TEXTS | MODULES


_KINDS: dict[type[Value], Admits] = {
    **dict.fromkeys((Definition, Method, Partial, Builtin), Admits.CALLABLES),
    **dict.fromkeys((Text, AnyText, ModuleName), Admits.TEXTS),
    Box: Admits.COLLECTIONS,
    ModuleValue: Admits.MODULES,
}


class Type(NamedTuple):
    always: Values = NO_VALUES  # what a variable of this type holds, whatever flows into it
    unknown: Values = NO_VALUES  # what an unknown value becomes, besides
    is_open: bool = False  # an unknown value stays one
    is_plain: bool = False  # only strings pass
    shape: Shape | None = None
    item: Type | None = None  # of a collection
    admits: Admits = Admits.ALL


OPEN, PLAIN = Type(is_open=True), Type(is_plain=True, admits=Admits.NONE)
_CALLABLE = Type(is_open=True, admits=Admits.CALLABLES)


def _joined(types: list[Type]) -> Type:
    types = [one for one in types if one is not PLAIN] or types
    if len(types) < 2:
        return types[0] if types else OPEN
    always, unknown = NO_VALUES.union(*(t.always for t in types)), NO_VALUES.union(*(t.unknown for t in types))
    is_open, is_plain = any(t.is_open for t in types), all(t.is_plain for t in types)
    return Type(always, unknown, is_open, is_plain, admits=reduce(or_, [t.admits for t in types]))


class Types:
    def __init__(self, program: Program, network: Network, pool: Pool, boxes: Boxes) -> None:
        self.program = program
        self.network = network
        self.pool = pool
        self.boxes = boxes
        self.conforming: dict[Record, set[Def]] = {}  # the interfaces that an object literal is passed as
        self.underlying: dict[Def, Var] = defaultdict(Var)  # the functions or collections that a named type is
        self._text = Type(unknown=frozenset((pool.any_text,)), is_plain=True, admits=Admits.TEXTS)
        self._known: dict[Expr, Type] = {}
        self._aliases: list[Def] = []

    def var(self, unit: Unit, declared: Expr, *, checked: bool = False) -> Var:
        return self.var_of(OPEN if declared is None else self.of(unit, declared), checked=checked)

    def var_of(self, type: Type, *, checked: bool = False) -> Var:
        var = Var(type.always)
        if type.always or type.unknown or not type.is_open or type.admits is not Admits.ALL:
            var.accept = _Filter(self, type, checked and not type.is_open)
        return var

    def declared_in(self, var: Var) -> Values:
        """The instances that a variable's declared type stands for."""
        return var.accept.type.always if isinstance(var.accept, _Filter) else NO_VALUES

    def of(self, unit: Unit, expr: Expr) -> Type:
        if self._aliases:  # inside an alias, a type that refers back to it is cut short
            return self._type(unit, expr)
        if (known := self._known.get(expr)) is None:
            known = self._known[expr] = self._type(unit, expr)
        return known

    def _type(self, unit: Unit, expr: Expr) -> Type:
        match expr:
            case Nothing():
                return PLAIN
            case String():
                return self._text
            case Literal(name):
                return Type(unknown=frozenset((self.pool.library_object(name),)))
            case Either(options):
                return _joined([self.of(unit, option) for option in options])
            case Result(site) if (call := unit.scan.calls[site]).note is Note.OPERATOR and call.args:
                return _joined([self.of(unit, call.expr), self.of(unit, call.args[0])])
            case Result(site) if (call := unit.scan.calls[site]).note is Note.SUBSCRIPT:
                keys = call.args[0]
                return self._generic(unit, call.expr, keys.items if isinstance(keys, Items) else (keys,))
            case Items(items, placed):
                parts = [self.of(unit, item) for item in items]
                return self._tuple(parts) if placed else self._collection(Shape.LIST, _joined(parts))
            case Table(entries):
                return self._collection(Shape.MAPPING, self.of(unit, entries[0].value))
            case Index(base, keys):
                return self._generic(unit, base, keys)
            case This(cls):
                return self._of_class(unit.scan.defs[cls])
            case Element(collection):
                return self.of(unit, collection).item or OPEN
            case ClassOf(value):
                return self._classes(self.of(unit, value))._replace(is_open=True, admits=Admits.ALL)
            case Typed(declared):
                return self.of(unit, declared)
            case Keys():
                return OPEN
        return self._named(unit, expr) if isinstance(expr, Named | Defined | Imported) else OPEN

    def _named(self, unit: Unit, expr: Expr) -> Type:
        program = self.program
        meanings = program.declared(unit, expr)
        types = [d for d in definitions(meanings) if d.kind in (NodeKind.CLASS, NodeKind.INTERFACE, NodeKind.TYPE)]
        found: list[Type] = []
        for meaning in types or meanings:
            if isinstance(meaning, Def):
                found.append(self.of_definition(meaning))
            elif isinstance(meaning, Library):
                found.append(self._of_library(meaning.name))
            elif isinstance(meaning, Slot) and isinstance(expr, Name) and program.checks_types:
                bounds = scopes.find(unit.scan.scopes, expr.scope, expr.name, expr.position)[1]
                found += [self._bound(unit, binding.expr) for binding in bounds]
            else:
                found.append(OPEN)
        return _joined(found)

    def _bound(self, unit: Unit, bound: Expr) -> Type:
        """A type parameter stands for its bounds."""
        options = bound.options if isinstance(bound, Either) else (bound,)
        classes = [d for option in options for d in definitions(self.program.declared(unit, option))]
        return _joined([self._of_class(cls) for cls in classes if cls.members != NOWHERE])

    def of_definition(self, symbol: Def) -> Type:
        given = symbol.results if symbol.kind is NodeKind.VARIABLE else [symbol.returns]
        if symbol.kind is not NodeKind.VARIABLE and symbol.members != NOWHERE and symbol.returns is None:
            return self._of_class(symbol)
        if symbol in self._aliases or len(self._aliases) > 3 or symbol.kind is NodeKind.FUNCTION:
            return OPEN
        if not self._aliases and (known := self._known.get(given[0] if given else None)):
            return known
        self._aliases.append(symbol)
        found = _joined([self.of(self.program.home[symbol], expr) for expr in given])
        self._aliases.pop()
        if symbol.members != NOWHERE and symbol.kind is NodeKind.TYPE:  # a named function, list or number with methods
            own = self.pool.instance(symbol, False)
            found = found._replace(always=found.always | {own}, is_plain=False, admits=Admits.ALL)
        if not self._aliases and given and given[0] is not None and not isinstance(given[0], Nothing | String):
            self._known[given[0]] = found
        return found

    def _of_class(self, cls: Def) -> Type:
        is_open = is_structural(cls) and self.program.followed
        # Where types are structural, a function can have a class's members. So can a library's base, or a fake.
        is_nominal = self.program.objects is Objects.CLASSES and not is_structural(cls)
        admits = Admits.NONE if is_nominal and not self.program.lineage(cls).libraries else Admits.ALL
        bases = (base for owner in self.program.lineage(cls).order for base in owner.bases)
        if is_nominal and any(isinstance(base, Named) and base.name in self.program.record_bases for base in bases):
            admits = Admits.COLLECTIONS
        return Type(frozenset((self.pool.instance(cls, False),)), is_open=is_open, admits=admits)

    def _of_library(self, name: str) -> Type:
        program, last = self.program, name.rpartition(".")[2]
        if last in program.text_types:
            return self._text
        if last in program.plain_types:
            return PLAIN
        if last in program.callable_types:
            return _CALLABLE
        if last in program.open_types or last in program.sequence_types or last in program.mapping_types:
            return OPEN
        admits = Admits.NONE if program.models.is_opaque(name) else Admits.ALL
        return Type(unknown=frozenset((self.pool.library_object(name),)), admits=admits)

    def _generic(self, unit: Unit, base: Expr, arguments: tuple[Expr, ...]) -> Type:
        program, name = self.program, base.name if isinstance(base, Named) else ""
        if not arguments or definitions(program.declared(unit, base)):
            own = self.of(unit, base)
            return own if own.always else OPEN
        if name in program.union_types or name in program.transparent_types:
            return _joined([self.of(unit, e) for e in (arguments if name in program.union_types else arguments[:1])])
        if name in program.tuple_types and arguments[-1] is not None:
            return self._tuple([self.of(unit, argument) for argument in arguments])
        if name in program.sequence_types or name in program.tuple_types:
            return self._collection(Shape.LIST, self.of(unit, arguments[0]))
        if name in program.mapping_types:
            return self._collection(Shape.MAPPING, self.of(unit, arguments[-1]))
        if name in program.promise_types:
            return self._collection(Shape.PROMISE, self.of(unit, arguments[0]))
        return self._classes(self.of(unit, arguments[0])) if name in program.class_types else self.of(unit, base)

    def _classes(self, instances: Type) -> Type:
        classes = [self.pool.definition(v.cls, False) for v in instances.always if isinstance(v, Instance)]
        return Type(frozenset(classes), is_open=instances.is_open or not classes, admits=Admits.CALLABLES)

    def _unseen(self, box: Box) -> Values:
        box.is_unseen = True
        return frozenset((box,))

    def _any(self, type: Type) -> Var:
        return Var(type.always | type.unknown | ({self.pool.unknown} if type.is_open else NO_VALUES), fixed=True)

    def _collection(self, shape: Shape, item: Type) -> Type:
        """It is worth a collection of its own only where the items' classes are the project's."""
        is_nominal = self.program.objects is Objects.CLASSES and shape is not Shape.PROMISE
        bare = Type(
            shape=shape, item=item, admits=Admits.COLLECTIONS | item.admits & Admits.TEXTS if is_nominal else Admits.ALL
        )
        if not item.always and not any(isinstance(value, Box) for value in item.unknown):
            return bare._replace(unknown=frozenset((self.pool.data,))) if item.is_plain else bare._replace(is_open=True)
        return bare._replace(unknown=self._unseen(self.boxes.new(shape, self._any(item), self._any(OPEN))))

    def _tuple(self, parts: list[Type]) -> Type:
        if not any(part.always for part in parts):
            return OPEN
        return Type(unknown=self._unseen(self.boxes.of_parts(*map(self._any, parts))))


class _Filter:
    __slots__ = ("checked", "classes", "interfaces", "type", "types", "view", "viewed")

    def __init__(self, types: Types, type: Type, checked: bool) -> None:
        self.types = types
        self.type = type
        self.view: Box | None = None
        self.viewed: set[Box] = set()
        self.checked = (
            checked
            and type.shape is None
            and all(isinstance(value, Instance) and value.cls.returns is None for value in type.always)
            and bool(type.always)
        )
        cones = [value.cls for value in type.always if isinstance(value, Instance)]
        self.interfaces = [cls for cls in cones if is_structural(cls)]
        self.classes = [cls for cls in cones if not is_structural(cls)]

    def __call__(self, values: Values) -> Values:
        type, program, pool = self.type, self.types.program, self.types.pool
        kept: list[Value] = []
        for value in values:
            if value is pool.unknown and pool.any_text in type.unknown:
                kept += [*(type.unknown - {pool.any_text}), pool.passed_text, *[value] * type.is_open]
            elif isinstance(value, Tracked):
                kept += [value, *type.unknown] if type.shape or type.is_plain else [value]
            elif isinstance(value, Unknown):
                kept += type.unknown
                kept += [value] * type.is_open
            elif (kind := _KINDS.get(value.__class__)) and kind not in type.admits and not self._may_fit(value):
                if kind is Admits.CALLABLES and not type.is_plain:  # in case the type is wrong, and it is called
                    self.types.network.escape(self.types.network.constant(value), Reach.LOST, None)
            elif isinstance(value, Box) and self._is_viewed(value):
                kept.append(self._view_of(value))
            elif isinstance(value, Text):
                kept += [value] * (not self.checked)
            elif isinstance(value, Instance) and self.classes and program.inheritance_is_virtual:
                order = program.lineage(value.cls).order
                is_implied = not value.exact and any(value.cls in program.lineage(c).order for c in self.classes)
                kept += [value] * (not is_implied and not any(cls in order for cls in self.classes))
            elif not type.is_plain and not self.checked:
                kept.append(value)
                if self.interfaces and isinstance(value, Record):
                    self.types.conforming.setdefault(value, set()).update(self.interfaces)
        for cls in self.classes:
            if cls.returns is not None:
                self.types.network.add(
                    self.types.underlying[cls], frozenset(v for v in kept if not isinstance(v, Instance))
                )
        return frozenset(kept)

    def _is_viewed(self, box: Box) -> bool:
        item = self.type.item
        is_narrow = item is not None and not item.is_open and item.admits in Admits.TEXTS and item.shape is None
        return is_narrow and box.shape is self.type.shape and box.source is None and not box.is_unseen

    def _view_of(self, box: Box) -> Box:
        """One collection stands for all that arrive, and holds those of their items that have the declared type."""
        boxes, flow = self.types.boxes, self.types.network.flow
        if self.view is None:
            self.view = Box(box.shape)
            self.view.anywhere = self.types.var_of(self.type.item or OPEN)
            self.view.shows = True
        if box is not self.view and box not in self.viewed:
            self.viewed.add(box)
            flow(boxes.every(box), self.view.anywhere)
            flow(boxes.keys(box), boxes.keys(self.view))
            flow(boxes.slot(self.view, PUT), None if box.is_frozen else boxes.slot(box, PUT if box.shows else None))
        return self.view

    def _may_fit(self, value: Value) -> bool:
        """A class can be iterated over or be a fake, and a context manager that is a generator can be called."""
        if isinstance(value, Definition):
            return value.symbol.kind is NodeKind.CLASS and not self.type.is_plain and not self.classes
        return isinstance(value, Box) and value.source is not None and not self.type.is_plain
