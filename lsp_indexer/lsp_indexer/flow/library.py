"""Apply a library's rule at one call. docs/libraries.md describes what a rule can say."""

from __future__ import annotations

import ast
import inspect
from functools import cache

from ..scan.facts import Way
from .lookups import Lookups
from .models import Rule, Shape
from .network import EMPTY, Reach, Var
from .operations import OPERATIONS, Operation, Operations
from .traces import Call
from .values import Box

_CONSTANTS = ("text", "data", "unknown", "foreign", "nothing")


@cache
def _literal_places(operation: Operation) -> list[int]:
    """The arguments that an operation takes as written."""
    parameters = list(inspect.signature(operation).parameters.values())[1:]
    return [place for place, parameter in enumerate(parameters) if parameter.annotation == "str"]


class Application(Operations):
    def __init__(self, lookups: Lookups, rule: Rule, call: Call, receiver: Var, name: str) -> None:
        super().__init__(lookups, rule, call, name)
        self.receiver = receiver
        self._names: dict[str, Var] = {}

    def run(self) -> None:
        for step in self.rule.steps:
            self.value(step)
        if self.call.result is not None or self.rule.has_effects:
            self.network.flow(self.value(self.rule.result), self.call.result)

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
            case ast.Call(ast.Name(name), args) if name in OPERATIONS and name not in self.rule.takes_names:
                literals = _literal_places(OPERATIONS[name])
                given = [ast.literal_eval(a) if n in literals else self.value(a) for n, a in enumerate(args)]
                return OPERATIONS[name](self, *given) or EMPTY
            case ast.Call():
                return self._call(node)
        raise ValueError(f"a rule cannot say `{ast.unparse(node)}`")

    def _constant(self, name: str) -> Var:
        pool = self.pool
        values = {"text": pool.any_text, "data": pool.data, "unknown": pool.unknown, "foreign": pool.foreign}
        return EMPTY if name == "nothing" else self.network.constant(values[name])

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


def check(rule: Rule) -> None:
    """Raises SyntaxError or ValueError for a rule that could not be applied."""
    names = {*rule.takes_names, *_CONSTANTS}
    for step in (*rule.steps, rule.result):
        names.update(node.target.id for node in ast.walk(step) if isinstance(node, ast.NamedExpr))
        _check(step, names)


def _check(node: ast.expr, names: set[str]) -> None:
    parts: list[ast.expr] = []
    match node:
        case ast.Call(ast.Name(name), args, []) if name in OPERATIONS and name not in names:
            try:
                inspect.signature(OPERATIONS[name]).bind(None, *args)
            except TypeError as error:
                raise ValueError(f"`{ast.unparse(node)}`: {error}") from None
            parts = args
        case ast.Call(function, args, keywords):
            parts = [function, *args, *(keyword.value for keyword in keywords if keyword.arg != "new")]
        case ast.BinOp(left, ast.BitOr(), right):
            parts = [left, right]
        case (
            ast.NamedExpr(_, inner)
            | ast.Attribute(inner)
            | ast.Starred(inner)
            | ast.Subscript(inner, ast.Constant(int()))
        ):
            parts = [inner]
        case ast.Name(name) if name in names:
            pass
        case ast.Constant(str()):
            pass
        case _:
            raise ValueError(f"a rule cannot say `{ast.unparse(node)}`")
    for part in parts:
        _check(part, names)
