"""Syntax that works on any value: iterating, indexing, unpacking, operators, `with` and `await`."""

from __future__ import annotations

from functools import partial

from lsp_indexer_graph.model import Via

from ..scan.facts import Way
from .frames import is_function
from .members import Members
from .models import ITEMS, Shape
from .network import EMPTY, Reach, Value, Values, Var
from .program import Objects
from .traces import Call, Hit, Iterated, Trace
from .values import Box, Definition, Holder, Instance, LibraryName, Method, Partial, Record, Text, Unknown

Key = str | int | None  # None if it is not known


class Protocols:
    def __init__(self, members: Members) -> None:
        self._operators: dict[frozenset[Var], Var] = {}
        self.members = members
        self.frames = members.frames
        self.program = members.program
        self.network = members.network
        self.pool = members.pool
        self.boxes = members.boxes
        self.iterations: dict[Value, Trace] = {}  # what iterating over a value runs
        self._elements: dict[Value, Var] = {}
        self._any_text = self.network.constant(self.pool.any_text)

    def vague(self, value: Value) -> Var:
        """A part of a value that is not ours."""
        is_kept = value is self.pool.data or value is self.pool.foreign
        return self.network.constant(value if is_kept else self.pool.unknown)

    # Iteration

    def elements(self, var: Var, trace: Trace | None = None) -> Var:
        if trace is not None and var is not EMPTY:
            trace.events.append(Iterated(var))
        return self.network.derive(var, Iterated, lambda value, into: self.network.flow(self._of(value), into))

    def _of(self, value: Value) -> Var:
        if isinstance(value, Holder) and self.program.models.of_member(value.type, ITEMS):
            return self.members.member(value, ITEMS).var
        if isinstance(value, Unknown | LibraryName):
            return self.vague(value)
        if isinstance(value, Text):
            return self._any_text
        if isinstance(value, Box) and value.source is None:
            if value.shape is not Shape.MAPPING or self.program.objects is Objects.FIXED:
                return self.boxes.every(value)
            if self.program.objects is Objects.CLASSES:
                return self.boxes.keys(value)
        if (var := self._elements.get(value)) is None:
            var = self._elements[value] = Var()
            self._iterate(value, var, self.iterations.setdefault(value, Trace()))
        return var

    def _iterate(self, value: Value, into: Var, trace: Trace) -> None:
        network, program = self.network, self.program
        if isinstance(value, Box) and value.source is not None:
            trace.events.append(Hit(value.source, True, Via.FOR, EMPTY))
            network.flow(self.boxes.every(value), into)
        elif isinstance(value, Box):
            pair = self.boxes.of_parts(self.boxes.keys(value), self.boxes.every(value))
            network.flow(network.constant(pair), into)
        elif isinstance(value, Record) and not program.iteration:
            network.flow(self.record_values(value), into)
        elif isinstance(value, Instance | Record) and program.iteration:
            self._by_iterator(value, into, trace)
        elif isinstance(value, Definition) and not is_function(value.symbol):  # an enumeration
            network.flow(network.constant(self.pool.instance(value.symbol, False)), into)
            network.flow(self.frames.unknown, into)
        elif isinstance(value, Definition | Method | Partial) and program.objects is Objects.FIXED:
            # It is called with the loop's body, which we do not hold as a value.
            self.frames.start(Call("", 0, trace, network.constant(value), (self.frames.unknown,), via=Via.FOR))
            network.flow(self.frames.unknown, into)

    def _by_iterator(self, value: Instance | Record, into: Var, trace: Trace) -> None:
        at, found = self._place(value, trace), False
        for start, advance in self.program.iteration:
            if (method := self.special(value, start)) is not None:
                found = True
                self.frames.start(at.inner(method, (), iterators := Var(), Via.FOR))
                self.network.watch(iterators, partial(self._advance, advance, into, at))
        if not found or isinstance(value, Record):
            for method in filter(None, [self.special(value, "__getitem__")]):
                self.frames.start(at.inner(method, (), into, Via.FOR))
            self._from_base(value, into)

    def _place(self, value: Instance | Record, trace: Trace) -> Call:
        if isinstance(value, Instance):
            return self.frames.call_at(value.cls, EMPTY, (), None, trace)
        return Call(value.unit.scan.path if value.unit else "", 0, trace)

    def _from_base(self, value: Value, into: Var | None) -> None:
        if isinstance(value, Instance) and self.program.objects is not Objects.FIXED:
            self.network.flow(self.frames.unknown, into)

    def _advance(self, name: str, into: Var, at: Call, iterators: Values) -> None:
        for iterator in iterators:
            if isinstance(iterator, Instance | Record) and (method := self.special(iterator, name)) is not None:
                self.frames.start(at.inner(method, (), step := Var(), Via.FOR))
                is_wrapped = self.program.objects is Objects.PROTOTYPES
                self.network.flow(self.members.load(self.awaited(step), "value") if is_wrapped else step, into)
            elif isinstance(iterator, Instance):
                self._from_base(iterator, into)
            elif not isinstance(iterator, Record):
                self.network.flow(self.elements(self.network.constant(iterator), at.trace), into)

    def special(self, value: Value, name: str) -> Var | None:
        """The method that a piece of syntax runs on a value, if it has one."""
        if isinstance(value, Record):
            return self.members.member(value, name).var
        for option in self.program.operator_names(name) if isinstance(value, Instance) else ():
            member = self.members.member(value, option) if option in self.program.definers else None
            if member is not None and member.trace is None and (member.symbols or member.stored is not EMPTY):
                return member.var
        return None

    def record_values(self, record: Record) -> Var:
        def fill(_: Value, into: Var) -> None:
            self.network.flow(record.anywhere, into)
            names = record.unit.scan.scopes[record.scope].bindings if record.unit else ()
            for name in names:
                self.network.flow(self.members.member(record, name).var, into)
            self.network.flow(self.boxes.every(record), into)

        return self.network.derive(self.network.constant(record), Record, fill)

    # Items

    def part(self, var: Var, position: int) -> Var:
        return self.network.derive(var, position, partial(self._part, position))

    def _part(self, position: int, value: Value, into: Var) -> None:
        if isinstance(value, Box) and value.shape is Shape.LIST and value.source is None:
            self.boxes.read(value, position, into)
        else:
            self.network.flow(self._of(value), into)

    def item(self, var: Var, key: Key) -> Var:
        """Of built-in collections and unknown values."""
        return self.network.derive(var, (Box, key), partial(self._item, key))

    def _item(self, key: Key, value: Value, into: Var) -> None:
        if isinstance(value, Box):
            fits = isinstance(key, int) == (value.shape is Shape.LIST)
            self.boxes.read(value, key if fits else None, into)
        elif isinstance(value, Record):
            self.network.flow(self.record_values(value), into)
        elif isinstance(value, Unknown | LibraryName | Text):
            self.network.flow(self._of(value), into)
        elif isinstance(value, Definition):  # a generic type, or a member of an enumeration
            self.network.flow(self.network.constant(value), into)

    def keys(self, var: Var) -> Var:
        def each(value: Value, into: Var) -> None:
            if isinstance(value, Box):
                self.network.flow(self.boxes.keys(value), into)
            else:
                self.network.flow(self._other_keys(value), into)

        return self.network.derive(var, (Shape.MAPPING,), each)

    def _other_keys(self, value: Value) -> Var:
        if self.program.objects is Objects.PROTOTYPES and not isinstance(value, Unknown):
            return self._any_text
        return EMPTY if isinstance(value, Instance | Text) and self.program.checks_types else self.vague(value)

    def put(self, var: Var, key: Key, keys: Var, value: Var, at: Call) -> None:
        """Into built-in collections. An instance is left to its special method."""

        def each(targets: Values) -> None:
            for target in targets:
                if isinstance(target, Box | Record):
                    is_mapping = isinstance(target, Record) or target.shape is Shape.MAPPING
                    fits = isinstance(key, int) != is_mapping
                    self.boxes.put(target, key if fits else None, value, at.exit(Way.UNKNOWN_HOLDER))
                    if is_mapping and keys is not EMPTY:
                        self.network.flow(keys, self.boxes.keys(target))
                elif isinstance(target, Unknown | LibraryName) or (
                    isinstance(target, Instance) and self._is_borrowed(target)
                ):
                    self.network.escape(value, self.frames.reach_in(target), at.exit(Way.UNKNOWN_HOLDER))
                    self.network.escape(keys, Reach.LOST, at.exit(Way.UNKNOWN_HOLDER))

        self.network.store_in(var, value, at.exit(Way.UNKNOWN_HOLDER))
        self.network.watch(var, each)

    def _is_borrowed(self, instance: Instance) -> bool:
        """Whether its items are kept by a library's base class."""
        return self.program.objects is not Objects.FIXED and self.special(instance, "__setitem__") is None

    def copied(self, var: Var) -> Var:
        """A collection like each of these, whose items may have moved."""
        made: dict[Shape, Box] = {}

        def each(value: Value, into: Var) -> None:
            if isinstance(value, Box):
                if value.shape not in made:
                    made[value.shape] = Box(value.shape)
                    self.network.flow(self.network.constant(made[value.shape]), into)
                self.network.flow(self.boxes.every(value), made[value.shape].anywhere)
                if value.shape is Shape.MAPPING:
                    self.network.flow(self.boxes.keys(value), self.boxes.keys(made[value.shape]))
            elif isinstance(value, Holder):
                self.network.flow(self.network.constant(value), into)
            elif isinstance(value, Unknown | LibraryName | Text):
                self.network.flow(self._of(value), into)

        return self.network.derive(var, (Shape.LIST,), each)

    def as_table(self, var: Var) -> Var:
        """An instance that is spread as keywords is asked for them in ways that we do not follow."""

        def each(value: Value, into: Var) -> None:
            if isinstance(value, Instance):
                self.network.escape(self.network.constant(value), Reach.LOST, None)
            self.network.flow(
                self.frames.unknown if isinstance(value, Instance) else self.network.constant(value), into
            )

        return self.network.derive(var, (Shape.OBJECT,), each)

    def as_text(self, var: Var) -> Var:
        def each(value: Value, into: Var) -> None:
            self.network.flow(self._any_text if isinstance(value, Text | Unknown | LibraryName) else EMPTY, into)

        return self.network.derive(var, (Shape.TEXT,), each)

    def awaited(self, var: Var) -> Var:
        if self.program.objects is not Objects.PROTOTYPES:
            return var
        return self.network.derive(var, (Shape.PROMISE,), self._settle)

    def _settle(self, value: Value, into: Var) -> None:
        if isinstance(value, Box) and value.shape is Shape.PROMISE:
            self.network.flow(self.awaited(self.boxes.every(value)), into)
            return
        self.network.flow(self.network.constant(value), into)
        if (
            isinstance(value, Instance | Record)
            and "then" in self.program.names
            and self.members.member(value, "then").symbols
        ):
            self.network.flow(self.frames.unknown, into)

    # Special methods

    def operate(self, operand: Var, name: str, at: Call) -> None:
        """Run a special method on the instances among some values, with the arguments and the result of `at`."""
        if at.result is not None or not self.program.definers.keys().isdisjoint(self.program.operator_names(name)):
            self.network.watch(operand, partial(self._operate, name, at))

    def _operate(self, name: str, at: Call, values: Values) -> None:
        methods: list[Var] = []
        for value in values:
            if isinstance(value, Definition | Record) and self.program.objects is Objects.PROTOTYPES:
                methods.append(self.members.member(value, name).var)
            if not isinstance(value, Instance):
                continue
            if (method := self.special(value, name)) is not None:
                methods.append(method)
            elif self.program.lineage(value.cls).libraries or at.via is Via.SUBSCRIPT or not self.program.followed:
                self._from_base(value, at.result)
        if methods:  # classes share most of their methods, and many sites have the same classes
            if (callee := self._operators.get(key := frozenset(methods))) is None:
                callee = self._operators[key] = self.network.union(key)
            self.frames.start(at.inner(callee, at.args, at.result, at.via))

    def combine(self, left: Var, right: Var, at: Call, *, in_place: bool) -> None:
        """A binary operator on built-in values."""
        if at.result is not None:
            for operand in (left, right):
                self.network.flow(self.copied(operand), at.result)
        if in_place:
            self.put(left, None, self.keys(right), self.item(right, None), at)
            self.network.flow(left, at.result)

    def entered(self, var: Var) -> Var:
        def each(value: Value, into: Var) -> None:
            if isinstance(value, Box) and (value.source is not None or value.shape is Shape.PROMISE):
                self.network.flow(self.boxes.every(value), into)
            elif isinstance(value, Unknown | LibraryName):
                self.network.flow(self.network.constant(value), into)

        return self.network.derive(var, (Via.WITH,), each)
