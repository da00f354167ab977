"""The functions that a library's rule may use. docs/libraries.md lists them."""

from __future__ import annotations

from collections.abc import Callable

from lsp_indexer_graph.model import Via

from ..scan.facts import NOWHERE, Way
from .boxes import PLACES
from .lookups import Lookups
from .models import Rule, Shape
from .names import Unit
from .network import EMPTY, Reach, Value, Values, Var
from .properties import BORROWED, MIXINS, PARENTS
from .traces import Call
from .values import Box, Definition, Instance, LibraryName, Method, Partial, Record, Text, Unknown

Operation = Callable[..., Var | None]


class Operations:
    """Each is a method whose name starts with `op_`. They work for one rule at one call."""

    def __init__(self, lookups: Lookups, rule: Rule, call: Call, name: str) -> None:
        self.lookups = lookups
        self.protocols = lookups.protocols
        self.network = lookups.network
        self.boxes = lookups.members.boxes
        self.pool = lookups.pool
        self.rule = rule
        self.call = call
        self.name = name

    # What a rule can read

    def op_each(self, collection: Var) -> Var:
        return self.protocols.elements(collection, self.call.trace)

    def op_items(self, collection: Var) -> Var:
        return self.protocols.item(collection, None)

    def op_keys(self, collection: Var) -> Var:
        return self.protocols.keys(collection)

    def op_values(self, owner: Var) -> Var:
        return self.lookups.values(owner, self.call)

    def op_awaited(self, promise: Var) -> Var:
        return self.protocols.awaited(promise)

    def op_lookup(self, owner: Var, name: Var) -> Var:
        return self.lookups.get(owner, name, self.call)

    def op_class_of(self, instance: Var) -> Var:
        return self.lookups.class_of(instance)

    def op_module(self, name: Var | None = None) -> Var:
        """With no name, the one that the call is in."""
        unit: Unit | None = self.lookups.program.units.get(self.call.path)
        if unit and name is None:
            return self.lookups.frames.values(self.lookups.program.module_of(unit))
        return self.lookups.modules(unit, name, self.call) if unit and name else self.lookups.frames.unknown

    def op_special(self, operand: Var, method: str, *args: Var) -> Var:
        call = self.call.inner(EMPTY, args, Var() if self.rule.returns_special else None, Via.BUILTIN)
        self.protocols.operate(operand, method, call)
        return call.result or EMPTY

    def op_item(self, collection: Var, key: Var) -> Var:
        """Under that key alone, where it is a fixed string."""
        return self.protocols.item(collection, self._label(key))

    def _label(self, key: Var) -> str | None:
        texts = [value.text for value in key.values if isinstance(value, Text)] if key.fixed else []
        return texts[0] if len(texts) == len(key.values) == 1 and texts[0] and "*" not in texts[0] else None

    def _select(self, var: Var, key: str, is_wanted: Callable[[Value], bool]) -> Var:
        def each(value: Value, into: Var) -> None:
            self.network.flow(self.network.constant(value) if is_wanted(value) else EMPTY, into)

        return self.network.derive(var, (Rule, key), each)

    def op_callables(self, var: Var) -> Var:
        """Of a parameter that takes either a function or something else."""
        return self._select(var, "callables", lambda value: isinstance(value, Definition | Method | Partial | Instance))

    def op_listed(self, var: Var) -> Var:
        """The items of those values that are collections."""
        return self.op_items(self._select(var, "listed", lambda value: isinstance(value, Box | Unknown)))

    def op_collections(self, var: Var) -> Var:
        return self._select(var, "collections", lambda value: isinstance(value, Box) and not value.is_unseen)

    def op_indexed(self, var: Var) -> Var:
        """The items of those values that are object literals."""
        return self.op_items(self._select(var, "indexed", lambda value: isinstance(value, Record)))

    def op_zipped(self, columns: Var) -> Var:
        count = len(self.call.args) if self.call.spread is None else 0
        if not 0 < count <= PLACES:
            return self.op_list(self.op_each(self.op_items(columns)))
        return self.op_tuple(*(self.op_each(self.protocols.part(columns, position)) for position in range(count)))

    def op_advanced(self, iterator: Var) -> Var:
        own = self._select(iterator, "advanced", lambda value: not isinstance(value, Instance))
        return self.network.union(
            (self.op_each(own), self.op_special(iterator, "__next__"), self.op_special(iterator, "__anext__"))
        )

    def op_entered(self, manager: Var) -> Var:
        return self.protocols.entered(manager)

    def op_as_text(self, var: Var) -> Var:
        return self.protocols.as_text(var)

    def op_recased(self, texts: Var, method: str) -> Var:
        def each(value: Value, into: Var) -> None:
            changed = getattr(value.text, method)() if isinstance(value, Text) else "*"
            is_lost = changed in ("", "*")
            self.network.flow(self.network.constant(self.pool.any_text if is_lost else self.pool.text(changed)), into)

        return self.network.derive(texts, (Rule, method), each)

    def op_path_of(self, names: Var) -> Var:
        """A dotted path could lead anywhere."""

        def each(name: Value, into: Var) -> None:
            is_plain = isinstance(name, Text) and name is not self.pool.dotted_text and "." not in name.text
            self.network.flow(self.network.constant(name if is_plain else self.pool.any_text), into)

        return self.network.derive(names, (Rule, "path"), each)

    def op_when(self, given: Var, values: Var) -> Var:
        """If there is anything in `given`, then the values escape, and the result is unknown."""

        def each(_: Value, into: Var) -> None:
            self.op_keep(values)
            self.network.flow(self.lookups.frames.unknown, into)

        return self.network.derive(given, (Rule, self.call), each)

    def op_unless(self, argument: Var, values: Var) -> Var:
        """The values, if the argument is left out or is null."""
        return values if argument is EMPTY else EMPTY

    # What it can make

    def op_entering(self, value: Var) -> Var:
        return self.network.constant(self.boxes.new(Shape.PROMISE, value))

    def op_list(self, items: Var = EMPTY) -> Var:
        return self.network.constant(self.boxes.new(Shape.LIST, items))

    def op_tuple(self, *parts: Var) -> Var:
        return self.network.constant(self.boxes.of_parts(*parts))

    def op_mapping(self, keys: Var = EMPTY, items: Var = EMPTY) -> Var:
        return self.network.constant(self.boxes.new(Shape.MAPPING, items, keys))

    def op_promise(self, settled: Var = EMPTY) -> Var:
        return self.network.constant(self.boxes.new(Shape.PROMISE, settled))

    def op_object(self, members: Var = EMPTY) -> Var:
        record = Record(None, NOWHERE)
        record.is_uniform = members is not EMPTY
        self.network.flow(members, record.anywhere)
        return self.network.constant(record)

    def op_instance(self, type: str) -> Var:
        return self.network.constant(self.pool.library_object(type))

    def op_copy(self, mapping: Var) -> Var:
        """A mapping that keeps each item under its own key."""
        box = Box(Shape.MAPPING)
        self.op_update(self.network.constant(box), mapping)
        return self.network.constant(box)

    def op_bind(self, function: Var, this: Var = EMPTY) -> Var:
        """With the call's own further arguments."""
        call, start = self.call, sum(parameter.arg != "self" for parameter in self.rule.parameters.args)
        bound = Partial(function, call.args[start:], None if this is EMPTY else this)
        bound.keywords = dict(call.keywords)
        more = [
            call.loose,
            call.spread and self.protocols.elements(call.spread),
            call.tables and self.op_items(call.tables),
        ]
        bound.loose = self.network.union(filter(None, more)) if any(more) else None
        return self.network.constant(bound)

    def op_wrap(self, function: Var, *leading: Var) -> Var:
        """A function that a class does not bind to its instances."""
        if self.call.decorates is not None:
            return function
        return self.network.constant(Partial(function, leading))

    def op_function(self, name: str, receivers: Var | None = None) -> Var:
        """A function of the library's own, which has the rule of that name."""
        rule = self.lookups.program.models.of(name)
        assert rule is not None, name
        if receivers is None:
            return self.network.constant(self.pool.builtin(rule, self.pool.data))
        bound = self.network.constant
        return self.network.derive(
            receivers, (rule,), lambda one, var: self.network.flow(bound(self.pool.builtin(rule, one)), var)
        )

    def op_decorator(self, function: Var, name: str = "<decorator>.same") -> Var:
        """It is written both as `@name` and as `@name(options)`."""
        if self.call.decorates is not None:
            return self.network.constant(self.pool.data) if function is EMPTY else function
        return self.network.union((self.op_callables(function), self.op_function(name)))

    def op_instances(self, classes: Var) -> Var:
        """Without running a constructor."""

        def each(cls: Value, into: Var) -> None:
            is_ours = isinstance(cls, Definition)
            made = (
                self.pool.instance(cls.symbol, cls.exact)
                if is_ours
                else cls
                if isinstance(cls, Instance)
                else self.pool.library_object(cls.name)
                if isinstance(cls, LibraryName)
                else self.pool.unknown
            )
            self.network.flow(self.network.constant(made), into)

        return self.network.derive(classes, (Instance,), each)

    def op_parents(self, children: Var) -> Var:
        def each(child: Value, into: Var) -> None:
            self.network.flow(self.boxes.slot(child, PARENTS) if isinstance(child, Record) else EMPTY, into)

        return self.network.derive(children, (Rule, PARENTS), each)

    def op_fields(self, owner: Var) -> Var:
        return self.lookups.fields(owner, self.call)

    def op_like(self, collection: Var) -> Var:
        return self.protocols.copied(collection)

    # What it can do

    def op_put(self, collection: Var, item: Var, key: Var = EMPTY) -> None:
        self.protocols.put(collection, self._label(key), key, item, self.call)

    def op_update(self, mapping: Var, other: Var) -> None:
        def copy(sources: Values) -> None:
            for source in sources:
                if isinstance(source, Box) and source.shape is Shape.MAPPING:
                    self.network.watch(mapping, lambda targets, source=source: self._copy_into(source, targets))
                    continue
                one = self.network.constant(source)
                pairs = self.op_each(one)
                is_pairs = isinstance(source, Box)
                items = self.protocols.part(pairs, 1) if is_pairs else self.lookups.frames.unknown
                self.op_put(mapping, items, self.protocols.part(pairs, 0))
                if not is_pairs:
                    self.op_keep(one)

        self.network.watch(other, copy)

    def _copy_into(self, source: Box, targets: Values) -> None:
        for target in targets:
            if isinstance(target, Box) and not target.is_unseen:
                self.boxes.copy(source, target)
            else:
                self.op_put(self.network.constant(target), self.boxes.every(source), self.boxes.keys(source))

    def op_assign(self, owner: Var, name: Var, value: Var) -> None:
        self.lookups.set(owner, name, value, self.call)

    def op_stored(self, name: Var) -> Var:
        """Whatever any code assigns to a member of this name."""
        label = self._label(name)
        return self.lookups.stores.stored(label) if label else self.lookups.frames.unknown

    def op_borrow(self, owner: Var, name: Var, sources: Var) -> None:
        label = self._label(name)
        self._relate(owner, sources, f"{BORROWED}{label}" if label else MIXINS)

    def op_mix(self, owner: Var, sources: Var) -> None:
        self._relate(owner, sources, MIXINS)

    def op_inherit(self, owner: Var, parents: Var) -> None:
        self._relate(owner, parents, PARENTS)

    def _relate(self, owner: Var, sources: Var, relation: str) -> None:
        exit = self.call.exit(Way.UNKNOWN_HOLDER)

        def each(children: Values) -> None:
            for child in children:
                self.lookups.stores.inherit(child, sources, relation, exit)

        self.network.watch(owner, each)

    def op_given(self, functions: Var, values: Var) -> None:
        """It calls the functions with any part of the values."""
        self.lookups.frames.start(
            self.call.inner(functions, (self.op_when(functions, values),) * 2, result := Var(), self.rule.via)
        )
        self.op_keep(result)

    def op_printed(self, values: Var) -> None:
        for method in ("Error", "String"):
            self.op_special(values, method)

    def op_serialised(self, values: Var) -> None:
        """It reads all their properties, and those of what they hold."""
        if self.lookups.program.accessor_names:
            self.lookups.read_deeply(values, self.call)

    def op_held_fields(self) -> None:
        self.lookups.outside.reach_any_field()

    def op_later(self, functions: Var) -> None:
        self.network.escape(functions, Reach.CALLED, self.call.exit(Way.LIBRARY, self.name))

    def op_keep(self, value: Var) -> None:
        self.network.escape(value, Reach.LOST, self.call.exit(Way.LIBRARY, self.name))

    def op_show(self, value: Var) -> None:
        self.network.escape(value, Reach.SHOWN, self.call.exit(Way.LIBRARY, self.name))

    def op_expose(self, value: Var) -> None:
        self.network.escape(value, Reach.EXPOSED, self.call.exit(Way.LIBRARY, self.name))
