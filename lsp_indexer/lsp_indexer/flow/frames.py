"""The variables of each definition: a function's parameters and result, a variable's value, a class's `self`."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from lsp_indexer_graph.model import FUNCTIONS, NodeKind

from ..scan.facts import NOWHERE, Def, Takes, Trait, Way
from .boxes import Boxes
from .declarations import Declarations
from .models import Rule, Shape
from .names import Library, Meaning, Meanings, Module, Slot, Unit
from .network import EMPTY, Exit, Network, Reach, Value, Var
from .program import Program
from .traces import Call, Trace
from .types import OPEN, Type, Types
from .values import Box, LibraryName, LibraryObject, Pool

_TYPES = (NodeKind.INTERFACE, NodeKind.TYPE)


class Frame:
    __slots__ = ("boxes", "echoes", "is_called", "opened", "params", "receiver", "result", "returns", "yields")

    def __init__(self, params: list[Var], returns: Var) -> None:
        self.params = params
        self.returns = self.result = returns  # what its body returns, and what a call of it gives
        self.yields: Var | None = None
        self.receiver: Var | None = None
        self.boxes: dict[Takes, Box] = {}  # that collect further arguments
        self.echoes: tuple[int, ...] = ()  # parameters that it returns, so that each caller gets back only its own
        self.is_called = False
        self.opened: tuple[Reach, ...] = ()


class Frames:
    def __init__(self, program: Program, network: Network, pool: Pool, boxes: Boxes, types: Types) -> None:
        self.program = program
        self.network = network
        self.pool = pool
        self.boxes = boxes
        self.types = types
        self.unknown = network.constant(pool.unknown)
        self.start: Callable[[Call], None] = lambda call: None  # sets a call going
        self.attribute: Callable[[Rule, Value], Var] = lambda rule, receiver: EMPTY  # reads one by its rule
        self.declared = Declarations()
        self._library_names: dict[str, Var] = {}
        self.frames: dict[Def, Frame] = {}
        self.descriptors: dict[Def, Var] = {}  # what a property's decorator makes of it
        self.variables: dict[Def | Slot, Var] = {}
        self.solved_only: frozenset[Unit] | None = None  # the files that are solved, if not all are
        self._this: dict[Def, Var] = {}

    def of(self, function: Def) -> Frame:
        if (frame := self.frames.get(function)) is None:
            frame = self.frames[function] = self._frame(function)
            self.doubt_if_elsewhere(function, frame.returns)
        return frame

    def doubt_if_elsewhere(self, meaning: Def | Slot, var: Var) -> None:
        if self.solved_only is not None and (
            isinstance(meaning, Slot) or self.program.home[meaning] not in self.solved_only
        ):
            self.network.flow(self.unknown, var)
            if isinstance(meaning, Def) and meaning.decorated is not None:
                self.network.flow(self.bare(meaning), var)

    def _frame(self, function: Def) -> Frame:
        unit, types = self.program.home[function], self.types
        declared = OPEN if function.returns is None else types.of(unit, function.returns)
        is_wrapped = Trait.GENERATOR in function.traits or Trait.ASYNC in function.traits
        frame = Frame([], types.var_of((declared.item or OPEN) if is_wrapped else declared))
        if Trait.GENERATOR in function.traits:
            generator = Box(Shape.LIST, function)
            frame.yields, frame.returns, frame.result = frame.returns, Var(), self.network.constant(generator)
            self.network.flow(frame.yields, generator.anywhere)
        elif is_wrapped:
            promise = self.boxes.new(Shape.PROMISE, frame.returns)
            promise.is_frozen, frame.result = True, self.network.constant(promise)
        for index, parameter in enumerate(function.params):
            if parameter.takes in (Takes.ONE, Takes.KEYWORD):
                expected = self.program.expected(function, index) if parameter.declared is None else None
                frame.params.append(types.var(*expected or (unit, parameter.declared)))
            else:
                box = frame.boxes[parameter.takes] = Box(
                    Shape.MAPPING if parameter.takes is Takes.KEYWORDS else Shape.LIST
                )
                frame.params.append(self.network.constant(box))
        if Trait.READS_RECEIVER in function.traits:
            frame.receiver = Var()
            if (holder := self.program.holder(function)) and holder.kind is NodeKind.TYPE and holder.returns:
                self.network.flow(types.underlying[holder], frame.receiver)
        return frame

    def open(self, function: Def, reach: Reach = Reach.LOST) -> Frame:
        """Code that we do not see may call it, with anything. Unless it is only lost, that code is a library."""
        frame = self.of(function)
        if reach in frame.opened:
            return frame
        is_handed = reach is Reach.EXPOSED and function.kind is not NodeKind.METHOD
        given = {self.pool.unknown, *[self.pool.foreign if is_handed else self.pool.data] * (reach is not Reach.LOST)}
        for var in frame.params[function.name in self.program.forwarding_methods :]:
            if not var.fixed:
                self.network.add(var, frozenset(given))
        frame.opened += (reach,)
        if len(frame.opened) == 1:
            frame.is_called = True
            unit, flow = self.program.home[function], self.network.flow
            for parameter in function.params:
                if (box := frame.boxes.get(parameter.takes)) is None:
                    continue
                declared = OPEN if parameter.declared is None else self.types.of(unit, parameter.declared)
                flow(self.unknown_of(declared.item or OPEN), box.anywhere)
                flow(self.network.constant(self.pool.any_text), self.boxes.keys(box))
            flow(self.unknown, frame.receiver)
        return frame

    def unknown_of(self, type: Type) -> Var:
        var = self.types.var_of(type)
        self.network.flow(self.unknown, var)
        return var

    def this(self, cls: Def) -> Var:
        if (var := self._this.get(cls)) is None:
            var = self._this[cls] = self.types.var_of(Type(frozenset((self.pool.instance(cls, False),))))
        return var

    def bare(self, symbol: Def) -> Var:
        return self.network.constant(self.pool.definition(symbol, True))

    def value(self, meaning: Meaning) -> Var:
        match meaning:
            case Def() if meaning.kind is not NodeKind.VARIABLE and meaning.decorated is None:
                return EMPTY if meaning.kind is NodeKind.FIELD else self.bare(meaning)
            case Def() | Slot():
                if (var := self.variables.get(meaning)) is None:
                    var = self.variables[meaning] = self._variable(meaning)
                    self.doubt_if_elsewhere(meaning, var)
                return var
            case Module(key):
                return self.network.constant(self.pool.module(key))
            case Library(name):
                return self._of_library(name)
        return self.unknown

    def _of_library(self, name: str) -> Var:
        if (var := self._library_names.get(name)) is None:
            value, rule = self.pool.library_name(name), self.program.models.of(name)
            is_read = rule is not None and rule.attribute
            var = self._library_names[name] = (
                self.attribute(rule, value) if rule and is_read else self.network.constant(value)
            )
        return var

    def _variable(self, meaning: Def | Slot) -> Var:
        if isinstance(meaning, Def) and meaning.kind is NodeKind.VARIABLE:
            return self.types.var(self.program.home[meaning], meaning.returns)
        return Var()

    def values(self, meanings: Meanings) -> Var:
        """Where one name is both a type and a value, the value."""
        if len(meanings) == 1:
            return self.value(meanings[0])
        own = [meaning for meaning in meanings if not (isinstance(meaning, Def) and meaning.kind in _TYPES)]
        return self.network.union(map(self.value, own or meanings))

    def call_at(self, symbol: Def, callee: Var, args: tuple[Var, ...], result: Var | None, trace: Trace) -> Call:
        """A call that the language makes for many sites, so that it has a definition's place and not theirs."""
        return Call(self.program.home[symbol].scan.path, symbol.start, trace, callee, args, result)

    def reach_in(self, holder: Value) -> Reach:
        """How far a value escapes that is put into something which is not the project's."""
        name = (
            holder.name if isinstance(holder, LibraryName) else holder.type if isinstance(holder, LibraryObject) else ""
        )
        return self.reach_of([name] * bool(name))

    def reach_of(self, libraries: Iterable[str]) -> Reach:
        is_foreign = any(name[0] != "<" and not self.program.is_standard(name) for name in libraries)
        return Reach.EXPOSED if is_foreign else Reach.LOST

    def exit_at(self, symbol: Def, way: Way, detail: str = "") -> Exit:
        return Exit(
            self.program.home[symbol].scan.path, symbol.name_at[0] if symbol.name_at else symbol.start, way, detail
        )


def is_function(symbol: Def) -> bool:
    return symbol.kind in FUNCTIONS


def takes_receiver(symbol: Def) -> bool:
    return symbol.kind is NodeKind.METHOD and Trait.STATIC not in symbol.traits


def has_members(symbol: Def) -> bool:
    return symbol.members != NOWHERE
