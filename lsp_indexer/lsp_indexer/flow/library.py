"""Apply a library's rule at one call. docs/libraries.md describes what a rule can say."""

from __future__ import annotations

import ast
import inspect
from enum import Enum
from functools import cache

from msgspec.structs import replace

from lsp_indexer_graph.model import EntryKind

from ..scan.facts import NOWHERE, SPREAD_KEYWORDS, Way
from ..scan.terms import Defined, Expr, Index, Items, Object, Spread, String, exact
from .declarations import Argument, Part, Runs, Wording
from .declaring import Declaring
from .lookups import Lookups
from .models import Rule, Shape
from .network import EMPTY, Reach, Var
from .operations import Operation
from .traces import Call, Trace
from .values import Box, Decorator

CONSTANTS = ("text", "data", "unknown", "foreign", "nothing", "owner", "decorated", "called")
OPERATIONS: dict[str, Operation] = {
    name[3:]: getattr(Declaring, name) for name in dir(Declaring) if name.startswith("op_")
}


class Takes(Enum):
    """How an operation takes an argument, by the annotation of its parameter."""

    VALUES = "Var"
    LITERAL = "str"
    FLAG = "bool"
    KIND = "EntryKind"
    WORDING = "Wording"
    RUNS = "Runs"


def _takes(annotation: str) -> Takes:
    return Takes(annotation.removesuffix(" | None"))


@cache
def taking(operation: Operation, key: int | str) -> Takes:
    """For an argument, by its position or its keyword. Further keywords are those of a `Part`."""
    parameters = list(inspect.signature(operation).parameters.values())[1:]
    if isinstance(key, int):
        return _takes(parameters[min(key, len(parameters) - 1)].annotation)
    own = {parameter.name: parameter.annotation for parameter in parameters}
    return _takes(own.get(key) or Part.__annotations__[key])


class Application(Declaring):
    def __init__(self, lookups: Lookups, rule: Rule, call: Call, receiver: Var, name: str) -> None:
        super().__init__(lookups, rule, call, name)
        self.receiver = receiver
        self._names: dict[str, Var] = {}
        self._written: dict[str, tuple[Expr, ...]] = {}

    def given(self, name: str, var: Var, *terms: Expr) -> None:
        """An argument that no call passes."""
        self._names[name] = var
        self._written |= {name: terms} if terms else {}

    def run(self) -> None:
        call, rule = self.call, self.rule
        if rule.decorates:
            return self._decorate()
        for step in rule.steps:
            self.value(step)
        if rule.text:
            self.lookups.frames.declared.texts[call.trace].append(self._wording(rule.wording))
        if call.result is not None or rule.has_effects:
            self.network.flow(self.value(rule.result), call.result)

    def _decorate(self) -> None:
        """It is written as `@name` or as `@name(options)`, or is called with the function as its parameter `f`."""
        call, rule = self.call, self.rule
        unit, owner = self.lookups.program.units.get(call.path), call.site.owner if call.site else NOWHERE
        is_above = unit and owner != NOWHERE and call.position < min(unit.scan.defs[owner].name_at, default=0)
        written = [Defined(owner, bare=True)] if is_above else []
        if is_bare := call.decorates is not None:
            self.given("decorated", next(iter(call.args), EMPTY), *written)
            self.call = replace(call, args=(), site=call.site and replace(call.site, args=()))
        else:
            self.given("decorated", Var(), *written)
        decorated, direct = self._names["decorated"], self.op_callables(self._parameter("f") or EMPTY)
        for step in rule.steps:
            self.value(step)
        result = None if rule.returns == "data" else self.value(rule.result)
        if is_bare:
            return self.network.flow(result or decorated, call.result)
        self.network.flow(direct, decorated)
        self.network.flow(self.network.constant(Decorator(decorated, result)), call.result)
        self.network.flow(self._each(direct, (call, rule), lambda _: [result or direct]), call.result)

    # Arguments

    def _parameter(self, name: str) -> Var | None:
        call, parameters = self.call, self.rule.parameters
        positional = [parameter.arg for parameter in parameters.args if parameter.arg != "self"]
        if name == "self":
            return self.receiver
        if parameters.vararg and name == parameters.vararg.arg:
            return self.network.constant(self._rest(len(positional)))
        if parameters.kwarg and name == parameters.kwarg.arg:
            return self.network.constant(self._keywords({*positional, *(p.arg for p in parameters.kwonlyargs)}))
        if name not in positional and all(name != parameter.arg for parameter in parameters.kwonlyargs):
            return None
        given = [var for keyword, var in call.keywords if keyword == name]
        index = positional.index(name) if name in positional else -1
        if 0 <= index < len(call.args):
            return call.args[index]
        if index >= 0 and call.spread is not None:
            given.append(self.protocols.part(call.spread, index - len(call.args) + call.skip))
        given += [call.loose] if index >= 0 and call.loose is not None else []
        given += [self.protocols.item(call.tables, name)] if call.tables is not None else []
        return self.network.union(given)

    def _terms(self, name: str) -> tuple[Expr, ...] | None:
        """An argument as it is written. None if that does not show."""
        site, parameters = self.call.site, self.rule.parameters
        positional = [parameter.arg for parameter in parameters.args if parameter.arg != "self"]
        if name == "called":
            spelt = self.name.rpartition(".")[2] or (site.name if site else "")
            return (exact(spelt),) if spelt else None
        if name == "self" and site and site.member:
            return (site.receiver,)
        if name in self._written or site is None or name not in self.rule.takes_names or name == "self":
            return self._written.get(name)
        if parameters.vararg and name == parameters.vararg.arg:
            return (Items(site.args[len(positional) :], placed=True),)
        if parameters.kwarg and name == parameters.kwarg.arg:
            return tuple(term for keyword, term in site.keywords if keyword not in self.rule.takes_names)
        index = positional.index(name) if name in positional else NOWHERE
        if any(isinstance(term, Spread) for term in site.args[: index + 1]):
            return None
        if 0 <= index < len(site.args):
            return (site.args[index],)
        spread = [Index(term, (String(name),)) for keyword, term in site.keywords if keyword == SPREAD_KEYWORDS]
        return tuple([term for keyword, term in site.keywords if keyword == name] or spread)

    def _arguments(self, node: ast.expr) -> dict[str, Argument]:
        known = {*self.rule.takes_names, *self._names, "owner", "called", "self"}
        names = {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name) and inner.id in known}
        return {name: Argument(self.value(ast.Name(name)), self._terms(name)) for name in sorted(names)}

    def _wording(self, node: ast.expr) -> Wording:
        return Wording(node, self._arguments(node), self.lookups.program.units.get(self.call.path))

    def _argument(self, operation: Operation, key: int | str, node: ast.expr) -> object:
        match taking(operation, key):
            case Takes.VALUES:
                return self.value(node)
            case Takes.WORDING:
                return self._wording(node)
            case Takes.RUNS:
                return Runs(self.value(node), Trace(), tuple(self._sources(node)))
            case Takes.KIND:
                return EntryKind(ast.literal_eval(node))
        return ast.literal_eval(node)

    def _sources(self, node: ast.AST) -> list[Expr]:
        """The arguments that an expression takes its values from, or those members of them."""
        unit = self.lookups.program.units.get(self.call.path)
        match node:
            case ast.Name(name):
                return list(self._terms(name) or ()) if name not in ("self", "called") else []
            case ast.Attribute(base, name) if unit:
                literals = (unit.scan.scopes[term.scope] for term in self._sources(base) if isinstance(term, Object))
                return [binding.expr for scope in literals for binding in scope.bindings.get(name, ())]
        return [term for inner in ast.iter_child_nodes(node) for term in self._sources(inner)]

    def _rest(self, start: int) -> Box:
        call = self.call
        box = self.boxes.of_parts(*call.args[start:])
        for more in (call.spread and self.protocols.elements(call.spread), call.loose):
            self.network.flow(more or EMPTY, box.anywhere)
        return box

    def _keywords(self, taken: set[str]) -> Box:
        box = self.boxes.new(Shape.MAPPING, keys=self.network.constant(self.pool.any_text))
        for keyword, var in self.call.keywords:
            self.network.flow(var if keyword not in taken else EMPTY, self.boxes.slot(box, keyword))
        if self.call.tables is not None:
            self.network.flow(self.protocols.item(self.call.tables, None), box.anywhere)
        return box

    # Expressions

    def value(self, node: ast.expr) -> Var:
        match node:
            case ast.Name(name):
                if name not in self._names:
                    found = self._parameter(name)
                    self._names[name] = self._constant(name) if found is None else found
                return self._names[name]
            case ast.NamedExpr(ast.Name(name), given):
                self._names[name] = self.value(given)
                return self._names[name]
            case ast.Constant(str(text)):
                return self.network.constant(self.pool.text(text))
            case ast.BinOp(left, ast.BitOr(), right):
                return self.network.union([self.value(left), self.value(right)])
            case ast.Attribute(base, name):
                return self.lookups.members.load(self.value(base), name)
            case ast.Subscript(base, ast.Constant(int(position))):
                return self.protocols.part(self.value(base), position)
            case ast.Call(ast.Name(name), args, keywords) if name in OPERATIONS and name not in self.rule.takes_names:
                operation = OPERATIONS[name]
                given = [self._argument(operation, number, arg) for number, arg in enumerate(args)]
                named = {k.arg: self._argument(operation, k.arg, k.value) for k in keywords if k.arg}
                return operation(self, *given, **named) or EMPTY
            case ast.Call():
                return self._call(node)
        raise ValueError(f"a rule cannot say `{ast.unparse(node)}`")

    def _constant(self, name: str) -> Var:
        pool, site, unit = self.pool, self.call.site, self.lookups.program.units.get(self.call.path)
        if name == "owner":  # the definition around the call
            is_owned = site and unit and site.owner != NOWHERE
            return self.lookups.frames.bare(unit.scan.defs[site.owner]) if site and unit and is_owned else EMPTY
        values = {"text": pool.any_text, "data": pool.data, "unknown": pool.unknown, "foreign": pool.foreign}
        return self.network.constant(values[name]) if name in values else EMPTY

    def _call(self, node: ast.Call) -> Var:
        """`f(x, *rest, **named)`. The keywords `this` and `new` give its receiver, and make it a construction."""
        plain = [self.value(arg) for arg in node.args if not isinstance(arg, ast.Starred)]
        call = self.call.inner(self.value(node.func), tuple(plain), Var(), self.rule.via)
        for arg in node.args:
            if isinstance(arg, ast.Starred):
                call.spread = self.value(arg.value)
        for keyword in node.keywords:
            if keyword.arg == "new":
                call.new = True
            elif keyword.arg == "this":
                call.receiver = self.value(keyword.value)
            else:
                call.tables = self.value(keyword.value)
        self.lookups.frames.start(call)
        if self.rule.lazy and not self.call.consumed:
            self.network.escape(call.callee, Reach.CALLED, self.call.exit(Way.LIBRARY, self.name))
        assert call.result is not None
        return call.result
