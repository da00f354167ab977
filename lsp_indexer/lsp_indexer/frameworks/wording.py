"""Work out a rule's expression for a string. docs/frameworks.md lists what one can say."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..flow.declarations import Wording
from ..flow.network import Value
from ..flow.values import Definition, LibraryName
from ..scan import terms
from ..scan.facts import Def
from . import paths
from .choices import Choices, Place
from .holes import HOLE, LABEL, LABEL_END, OPAQUE, has_holes
from .running import symbol_of
from .strings import Atom, Found, Strings, TooManyError

_VERB = re.compile(r"%[-+# 0-9.]*[a-zA-Z]")
_OF_TEXT: dict[str, Callable[[str], str | None]] = {
    "labelled": lambda text: text if LABEL in text or "/" in text else LABEL + text.replace(OPAQUE, HOLE) + LABEL_END,
    "lower": str.lower,
    "dashed": lambda text: text.lower().replace("_", "-"),
    "word": lambda text: text.strip().partition(" ")[0],
    "rooted": lambda text: text if text.startswith(("/", "*", HOLE)) else None,
    "regex": paths.of_regex,
    "subtree": paths.of_go_pattern,
    "route_of": paths.of_file,
}


class Row(NamedTuple):
    """One string for each of several expressions, all under the same choices. None where one gives nothing."""

    texts: tuple[str | None, ...]
    choices: Choices


def _symbol(atom: Atom) -> Def | None:
    return symbol_of(atom) if isinstance(atom, Value) else None


def _is_true(atom: Atom) -> bool:
    if isinstance(atom, Place):
        return atom.term.value if isinstance(atom.term, terms.Truth) else getattr(atom.term, "items", True) != ()
    return bool(atom)


class Wordings(Strings):
    def rows(self, *wordings: Wording | None, asks_callers: bool = True) -> list[Row]:
        self.begin(asks_callers=asks_callers)
        rows = [Row((), {})]
        try:
            for wording in wordings:
                rows = [
                    Row((*row.texts, atom.replace(OPAQUE, HOLE) if isinstance(atom, str) else None), choices)
                    for row in rows
                    for atom, choices in (wording and self.texts(self.worded(wording, row.choices)))
                    or [Found(None, row.choices)]
                ]
                self.spend(len(rows))
        except TooManyError:
            return [Row(tuple(wording and HOLE for wording in wordings), {})]
        return rows

    def worded(self, wording: Wording, choices: Choices) -> list[Found]:
        return self._node(wording, wording.node, choices)

    def _node(self, wording: Wording, node: ast.expr, choices: Choices) -> list[Found]:
        of = partial(self._node, wording)
        match node:
            case ast.Constant(str(text)):
                return [Found(text, choices)]
            case ast.Name(name) if argument := wording.arguments.get(name):
                if argument.terms is None or wording.unit is None:
                    return self.of_values(argument.var.values, choices) if argument.var.values else []
                return self.each(wording.unit, argument.terms, choices)
            case ast.Attribute(base, name):
                return self.member(of(base, choices), name)
            case ast.Subscript(base, ast.Constant(int(index))):
                return self.part(of(base, choices), index)
            case ast.BinOp(left, ast.BitOr(), right):
                return [found for side in (left, right) for found in of(side, choices) if found.atom is not None]
            case ast.BinOp(left, ast.Add(), right):
                return self.joined([partial(of, left), partial(of, right)], choices, "")
            case ast.BoolOp(ast.Or(), [first, *others]):
                rest = ast.BoolOp(ast.Or(), others) if others[1:] else others[0]
                given = self.texts(of(first, choices)) or [Found(None, choices)]
                return [found for one in given for found in ([one] if one.atom is not None else of(rest, one.choices))]
            case ast.Call(ast.Name(name), [first]):
                return self._of_one(wording, name, first, choices)
            case ast.Call(ast.Name(name), [first, second]):
                given = of(first, choices) or [Found(None, choices)]
                return [found for one in given for found in self._of_two(name, one, partial(of, second))]
        return []

    def _of_one(self, wording: Wording, function: str, node: ast.expr, choices: Choices) -> list[Found]:
        argument = wording.arguments.get(node.id) if isinstance(node, ast.Name) else None
        written = [term.name for term in argument.terms or () if isinstance(term, terms.Named)] if argument else []
        if function == "as_written":
            return [Found(name, choices) for name in written] or self._of_one(wording, "name_of", node, choices)
        given = self._node(wording, node, choices)
        if function == "each":
            return self.elements([one for one in given if one.atom is not None], ast.unparse(node))
        if function == "denied":
            return [Found("no" if isinstance(a, Place) and not _is_true(a) else None, c) for a, c in given]
        if function == "recalled":
            remembered = self.solution.frames.declared.remembered
            texts = (text for atom, _ in given if isinstance(atom, str) for text in remembered.get(atom, ()))
            return [found for text in texts for found in self.worded(text, choices)]
        if function in ("name_of", "module"):
            name = self._name_of if function == "name_of" else self._module_of
            if argument and not any(_symbol(one.atom) for one in given):
                given = [Found(value, choices) for value in argument.var.values if _symbol(value)] or given
            lists = [one for one in given if isinstance(one.atom, Place)]
            return [Found(name(atom), after) for atom, after in (*given, *self.elements(lists, None)) if name(atom)]
        change = _OF_TEXT[function]
        return [Found(change(atom) if isinstance(atom, str) else None, after) for atom, after in self.texts(given)]

    def _name_of(self, atom: Atom) -> str | None:
        if isinstance(atom, LibraryName):
            return atom.name.rpartition(".")[2]
        return atom if isinstance(atom, str) else symbol.name if (symbol := _symbol(atom)) else None

    def _module_of(self, atom: Atom) -> str | None:
        return self.program.module_name(self.program.home[symbol]) if (symbol := _symbol(atom)) else None

    def _of_two(self, function: str, first: Found, second: Callable[[Choices], list[Found]]) -> list[Found]:
        atom, choices = first
        if function in ("when", "unless"):
            return second(choices) if _is_true(atom) == (function == "when") else [Found(None, choices)]
        if function == "member":
            owners = self._results(atom, choices) if isinstance(atom, Value) else [first]
            keys = [key for key, _ in second(choices) if isinstance(key, str)]
            found = [one for key in keys for one in self.member(owners, key.rpartition(".")[2])]
            return [one for one in found if one.atom is not None and not any(map(has_holes, keys))]
        if not isinstance(atom, str):
            return [Found(HOLE, choices)]
        if function == "blanked":
            return [
                Found(atom.replace(text, HOLE) if isinstance(text, str) and text and not has_holes(text) else HOLE, c)
                for text, c in second(choices)
            ]
        lists = second(choices)
        if function == "filled":
            between = _VERB.split(atom)
        else:
            count = max(
                (len(getattr(one.atom.term, "items", ())) for one in lists if isinstance(one.atom, Place)), default=1
            )
            between = ["", *[atom] * (count - 1), ""]

        def item(index: int, now: Choices) -> list[Found]:
            return self.part([Found(one.atom, now) for one in lists], index)

        pieces: list[Callable[[Choices], list[Found]]] = []
        for index, text in enumerate(between):
            pieces += [lambda now, text=text: [Found(text, now)], partial(item, index)]
        return self.joined(pieces[:-1], choices, HOLE)

    def _results(self, value: Value, choices: Choices) -> list[Found]:
        """A function stands for what it returns."""
        if isinstance(value, Definition) and value.symbol.results:
            return self.each(self.program.home[value.symbol], value.symbol.results, choices)
        return [Found(value, choices)]
