"""Tell whether a rule could be applied, so that a mistake in one is an error and not a wrong graph."""

from __future__ import annotations

import ast
import inspect
import re

from lsp_indexer_graph.model import EntryKind

from .library import CONSTANTS, OPERATIONS, Takes, taking
from .models import TEXT_FUNCTIONS, FileRule, Rule

_OF_FILES = ("file", "stem", "folder", "path")


def check(rule: Rule) -> None:
    """Raises SyntaxError or ValueError."""
    names = {*rule.takes_names, *CONSTANTS}
    if isinstance(rule, FileRule):
        try:
            names.update(_OF_FILES, rule.pattern.groupindex)
        except re.error as error:
            raise ValueError(f"`match` is no regular expression: {error}") from None
    for step in (*rule.steps, rule.result):
        names.update(node.target.id for node in ast.walk(step) if isinstance(node, ast.NamedExpr))
        _values(step, names)
    if rule.text:
        _wording(rule.wording, {*names, "self"})


def _refused(node: ast.expr) -> ValueError:
    return ValueError(f"a rule cannot say `{ast.unparse(node)}`")


def _values(node: ast.expr, names: set[str]) -> None:
    parts: list[ast.expr] = []
    match node:
        case ast.Call(ast.Name(name)) if name in OPERATIONS and name not in names:
            _operation(node, name, names)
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
            raise _refused(node)
    for part in parts:
        _values(part, names)


def _operation(node: ast.Call, name: str, names: set[str]) -> None:
    operation, named = OPERATIONS[name], {keyword.arg or "": keyword.value for keyword in node.keywords}
    try:
        inspect.signature(operation).bind(None, *node.args, **named)
        given = [(taking(operation, key), value) for key, value in (*enumerate(node.args), *named.items())]
    except (TypeError, KeyError, ValueError) as error:
        raise ValueError(f"`{ast.unparse(node)}` has a wrong argument: {error}") from None
    for takes, value in given:
        if takes in (Takes.VALUES, Takes.RUNS):
            _values(value, names)
        elif takes is Takes.WORDING:
            _wording(value, {*names, "self"})
        elif not isinstance(value, ast.Constant) or not isinstance(value.value, bool if takes is Takes.FLAG else str):
            raise _refused(value)
        elif takes is Takes.KIND and (not value.value or value.value not in list(EntryKind)):
            raise ValueError(f"{value.value!r} is no kind of entry point; they are {', '.join(list(EntryKind)[1:])}")


def _wording(node: ast.expr, names: set[str]) -> None:
    parts: list[ast.expr] = []
    match node:
        case ast.Call(ast.Name(name), args, []) if len(args) == TEXT_FUNCTIONS.get(name):
            parts = args
        case ast.BinOp(left, ast.BitOr() | ast.Add(), right):
            parts = [left, right]
        case ast.BoolOp(ast.Or(), options):
            parts = options
        case ast.Attribute(inner) | ast.Subscript(inner, ast.Constant(int())):
            parts = [inner]
        case ast.Name(name) if name in names:
            pass
        case ast.Constant(str()):
            pass
        case _:
            raise _refused(node)
    for part in parts:
        _wording(part, names)
