"""Which of the project's symbols a framework runs, when a rule says that it runs some values."""

from __future__ import annotations

from typing import NamedTuple

from lsp_indexer_graph.model import Confidence, EdgeKind, NodeKind, Role, Via

from ..flow.declarations import Part, Runs
from ..flow.names import Unit, definitions
from ..flow.network import Value
from ..flow.solver import Solution
from ..flow.values import Definition, Instance, Made, Method, Partial
from ..link.findings import Target, findings
from ..scan import terms
from ..scan.facts import NOWHERE, Def, Note
from ..scan.written import within
from .choices import Choices, Narrowing


class Run(NamedTuple):
    spelt: list[Def]  # those that the declaration names, in its order
    found: dict[Def, bool]  # those whose values get there, each with whether an override cannot run instead
    inline: list[Def]  # anonymous ones that are written in the declaration
    hooks: list[Part]

    def targets(self, via: Via, unspelt: Via | None = None) -> list[Target]:
        return [
            Target(d.id, EdgeKind.CALLS, Confidence.INFERRED, via if d in self.spelt else unspelt or via, is_direct)
            for d, is_direct in (dict.fromkeys(self.spelt, False) | self.found).items()
        ]

    @property
    def main(self) -> Def | None:
        """The last that is written, since middleware comes first. Of a class, the one method that runs, if one does."""
        ordered = sorted(self.found, key=lambda d: (d.kind is NodeKind.CLASS, d.id))
        main = next(reversed([*ordered, *self.spelt, *self.inline]), None)
        methods = [d for d in self.found if d.kind is NodeKind.METHOD and d.role is not Role.CONSTRUCTOR]
        return methods[0] if main and main.kind is NodeKind.CLASS and len(methods) == 1 else main


def symbol_of(value: Value) -> Def | None:
    return (
        value.cls if isinstance(value, Instance) else value.symbol if isinstance(value, Definition | Method) else None
    )


class Running:
    def __init__(self, solution: Solution, narrowing: Narrowing) -> None:
        self._solution = solution
        self._program = solution.program
        self._narrowing = narrowing
        self._hooks = {part.value: part for part in solution.frames.declared.hooks}

    def of(self, part: Part, runs: Runs | None, choices: Choices, *, owners: bool = True) -> Run:
        """With `owners`, as for a handler, a function that wraps another or makes an anonymous one counts too."""
        unit = self._program.units.get(part.at.path)
        if runs is None or unit is None or not (owners or runs.given.values):
            return Run([], {}, [], [])
        values = runs.given.values
        allowed = {value for value in values if self._narrowing.allows(choices, value)}
        left_out = set(map(symbol_of, values)).difference(map(symbol_of, allowed))
        rows = [choice.picked.term for choice in choices.values() if not choice.caller and choice.picked.unit is unit]
        file = self._solution.files[unit]
        written = [
            term
            for term in within(unit.scan, *runs.terms, *rows[-1:], calls=owners)
            if term and all(self._narrowing.allows(choices, v) for v in file.known(term).values if symbol_of(v))
        ]
        written.sort(key=lambda term: getattr(term, "position", 0))
        own = [unit.scan.defs[term.index] for term in written if isinstance(term, terms.Defined)]
        found: dict[Def, bool] = {}
        for hit in findings(self._solution, runs.trace).hits:
            symbol, home = hit.symbol, self._program.home[hit.symbol]
            if not symbol.id and symbol not in own and owners and symbol not in left_out:
                own += [symbol] * (symbol.parent == NOWHERE)
                found |= {home.scan.defs[symbol.parent]: True} if symbol.parent != NOWHERE else {}
            elif symbol.id and symbol not in left_out:
                found[symbol] = found.get(symbol, True) and hit.exact
        made = (value.cls for value in allowed if isinstance(value, Instance) and owners)
        found |= {cls: True for cls in made if self._program.base_rules(cls)}  # its library's code does the rest
        calls = (unit.scan.calls[term.site] for term in written if isinstance(term, terms.Result))
        tags = (site.args[0] for site in calls if site.note is Note.FACTORY and site.args)
        elements = {d for tag in tags if tag for d in self._named(unit, tag)}
        wrapped = (d for term in written for d in self._named(unit, term) if d not in left_out)
        spelt = [d for d in dict.fromkeys((*wrapped, *own)) if d.id and (d in found or self._is_wrapped(d, elements))]
        hooks = [self._hooks[value] for value in allowed if value in self._hooks]
        return Run(spelt, found, [d for d in own if not d.id], hooks)

    def _is_wrapped(self, symbol: Def, elements: set[Def]) -> bool:
        """Whether it is code that something else may stand in for, as a decorator's wrapper does."""
        if symbol.kind is NodeKind.VARIABLE:
            values = self._solution.frames.value(symbol).values
            return any(isinstance(value, Definition | Method | Partial) for value in values)
        if symbol.kind is NodeKind.CLASS:
            return symbol in elements
        return symbol.kind in (NodeKind.FUNCTION, NodeKind.METHOD) and symbol.role is not Role.ACCESSOR

    def _named(self, unit: Unit, term: terms.Term) -> list[Def]:
        if not isinstance(term, terms.Named):
            return []
        file = self._solution.files[unit]
        if all(isinstance(value, Made) for value in file.known(term).values):
            return []
        if isinstance(term, terms.Name) or definitions(self._program.denote(unit, term)):
            return definitions(self._program.denote(unit, term))
        members = self._solution.members.with_inherited(file.known(term.base).values, term.name)
        return sorted({symbol for member in members for symbol in member.symbols}, key=lambda symbol: symbol.id)
