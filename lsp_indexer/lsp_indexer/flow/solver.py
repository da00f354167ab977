"""Run the phases of the analysis, and hold what they conclude."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from msgspec.structs import replace

from lsp_indexer_graph.model import NodeKind, Role

from ..scan.facts import CALL, CODE, NOWHERE, Def, Note, Trait, Way
from ..scan.terms import Attr
from .boxes import Boxes
from .calls import Calls
from .constraints import Constraints
from .conventions import Conventions
from .frames import Frames, is_function
from .lookups import Lookups
from .members import Members
from .models import FIXTURES
from .names import Unit, definitions
from .network import Bound, Crowd, Exit, Network, Reach, Value, Var
from .outside import Outside
from .overrides import Overrides
from .program import Naming, Objects, Program
from .properties import Properties
from .protocols import Protocols
from .stores import Stores
from .traces import Hit
from .types import Types
from .values import Made, Pool

_LARGE = 50_000  # calls and operators. Time grows with their number times the bounds, so beyond it these are lower
_HUGE = 150_000  # operators. Beyond it, each function's uses of one operator are solved together


def solve(
    program: Program,
    unread: Mapping[str, Collection[str]],
    only: Iterable[Unit] | None = None,
    spelt: Iterable[str] = (),
) -> Solution:
    """`unread` has the names in each file that was not wholly read, and `spelt` the members that templates ask for.

    With `only`, all other files count as unknown.
    """
    solution = Solution(program)
    solution.constrain(list(program.units.values() if only is None else only))
    solution.let_out(unread)
    for name in spelt:
        solution.outside.reach_name(name)
    solution.network.run()
    for doubt in (
        solution.assume_answers,
        solution.open_uncalled,
        solution.doubt_empty_calls,
        solution.network.lose_unheld,
    ):
        doubt()
        solution.network.run()
    while solution.lookups.settle() | solution.outside.settle():
        solution.network.run()
    return solution


class Solution:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.pool = pool = Pool()
        is_large = sum(len(unit.scan.calls) for unit in program.units.values()) > _LARGE
        bounds = {
            Crowd.OBJECTS: Bound(12 if is_large else 32, pool.unknown),
            Crowd.TEXTS: Bound(8 if is_large else 12, pool.any_text),
            Crowd.FUNCTIONS: Bound(1024, pool.unknown),
        }
        self.network = network = Network(bounds)
        self.overrides = Overrides(program)
        boxes = Boxes(network)
        self.types = Types(program, network, pool, boxes)
        self.frames = Frames(program, network, pool, boxes, self.types)
        self.members = Members(self.frames, self.overrides, Properties(program, network))
        self.outside = Outside(self.members)
        self.protocols = Protocols(self.members)
        self.lookups = Lookups(self.protocols, Stores(self.outside), self.outside)
        self.calls = Calls(self.lookups)
        self.files: dict[Unit, Constraints] = {}
        self.handed_over: dict[Def, str] = {}

    def constrain(self, units: list[Unit]) -> None:
        is_huge = sum(site.note is Note.OPERATOR for unit in units for site in unit.scan.calls) > _HUGE
        self.files = {unit: Constraints(unit, self.lookups, joins_operators=is_huge) for unit in units}
        conventions = Conventions(self.lookups, self.overrides)
        for unit in units:
            conventions.of_file(unit)
        for file in self.files.values():
            file.constrain()
        for cls in self.overrides.hooks:
            conventions.of_class(cls) if self.program.home[cls] in self.files else None
        for function in filter(is_function, self._definitions()):
            self._pass_by_convention(function)
        for file in self.files.values():
            file.finish()
        if len(units) < len(self.program.units):
            self._doubt_other_files()

    def _definitions(self) -> Iterable[Def]:
        return (symbol for unit in self.files for symbol in unit.scan.defs)

    def _doubt_other_files(self) -> None:
        self.frames.solved_only = frozenset(self.files)
        for meaning, var in list(self.frames.variables.items()):
            self.frames.doubt_if_elsewhere(meaning, var)
        for function, frame in list(self.frames.frames.items()):
            self.frames.doubt_if_elsewhere(function, frame.returns)

    def _pass_by_convention(self, function: Def) -> None:
        program, frame = self.program, self.frames.of(function)
        is_implicit = function.implicit or function in self.overrides.implicit or function in program.entry_points
        if function.test or function.role is Role.FIXTURE:
            frame.is_called = True
            for index, var in enumerate(frame.params):
                given = [
                    self.files[one.unit].of(one.expr)
                    for one in program.given(function, index)
                    if one.unit in self.files
                ]
                rule = program.models.of_member(FIXTURES, function.params[index].name)
                provided = self.frames.attribute(rule, self.pool.data) if rule and not given else self.frames.unknown
                for source in given or [provided]:
                    self.network.flow(source, None if var.fixed else var)
        if function.name in program.forwarding_methods and frame.params:
            self.network.flow(
                self.network.constant(self.pool.forwarded), None if frame.params[0].fixed else frame.params[0]
            )
            self.frames.open(function)
            return
        if program.is_loosely_read(program.home[function]) or (is_implicit and not frame.is_called):
            self.frames.open(function)
        if is_implicit and Trait.SPECIAL not in function.traits and function.role is not Role.FIXTURE:
            reach = self.lookups.stores.inheritors.reach_of_result(function)
            self.network.escape(frame.result, reach, self.frames.exit_at(function, Way.RETURNED))

    def let_out(self, unread: Mapping[str, Collection[str]]) -> None:
        """What escapes though no site lets it."""
        program, frames, escape = self.program, self.frames, self.network.escape
        for symbol in self._definitions():
            if reason := symbol.escapes or program.handed_over(symbol):
                self.handed_over[symbol] = reason
                escape(frames.value(symbol), Reach.LOST, None)
            elif symbol.kind is NodeKind.VARIABLE and symbol in program.entry_points:
                escape(frames.value(symbol), Reach.LOST, frames.exit_at(symbol, Way.RETURNED))
            if symbol.members != NOWHERE and symbol.bases and program.lineage(symbol).libraries:
                escape(self.network.constant(self.pool.instance(symbol, True)), Reach.LOST, None)
            self.lookups.stores.inheritors.let_out_attributes(symbol)
        for symbol in (start.symbol for start in program.starts() if start.symbol):
            if symbol.decorated is not None or not is_function(symbol):
                own = self.network.derive(frames.value(symbol), (Made,), self._not_made)
                escape(own, Reach.LOST, frames.exit_at(symbol, Way.RETURNED))
            else:
                escape(frames.open(symbol).result, Reach.LOST, frames.exit_at(symbol, Way.RETURNED))
        for unit, naming in (pair for pair in self.namings if pair[1].escapes):
            meanings = (*program.module_of(naming.unit), *program.whole_module(naming.unit))
            escape(frames.values(meanings), Reach.LOST, Exit(unit.scan.path, naming.position, Way.BY_PATH))
        for function in (d for unit in self.files if unit.scan.flaw for d in unit.scan.defs if is_function(d)):
            for given in frames.of(function).params:
                escape(given, Reach.LOST, frames.exit_at(function, Way.MISREAD))
        named: dict[str, Exit] = {}
        for path, names in sorted(unread.items()):
            named |= {name: Exit(path, 0, Way.UNREAD) for name in program.names.intersection(names) - named.keys()}
        for unit in self.files:
            if site := next((site for site in unit.scan.uses if site.kind is CODE), None):
                named |= {name: Exit(unit.scan.path, site.position, Way.NAMED) for name in self.quoted(unit)}
        for name in named:
            self.outside.reach_name(name)
        for symbol in program.symbols.values():
            if symbol.name in named and symbol.kind is not NodeKind.FIELD:
                escape(frames.of(symbol).result if is_function(symbol) else frames.value(symbol), Reach.LOST, None)
                if is_function(symbol):
                    frames.open(symbol)

    @cached_property
    def namings(self) -> list[tuple[Unit, Naming]]:
        return [(unit, naming) for unit in self.files for naming in self.program.modules_named(unit)]

    def _not_made(self, value: Value, into: Var) -> None:
        """A framework's own object, such as a group of commands, has entry points of its own."""
        self.network.add(into, frozenset([value] * (not isinstance(value, Made))))

    def quoted(self, unit: Unit) -> list[str]:
        """What `exec` or `eval` here could call: the symbols that strings spell as code."""
        return sorted(self.program.names.intersection(unit.scan.quoted_code)) if unit.scan.test else self._all_quoted

    @cached_property
    def _all_quoted(self) -> list[str]:
        units = self.program.units.values()
        return sorted(self.program.names.intersection(name for unit in units for name in unit.scan.quoted_code))

    def assume_answers(self) -> None:
        """Where no value has led to what a server says is called, it is called all the same."""
        due = []
        for unit, file in self.files.items():
            for site, call in zip(unit.scan.calls, file.calls, strict=True) if unit.answers else ():
                if site.kind is not CALL or not (answered := self.program.answered(unit, site.position)):
                    continue
                own = [
                    symbol for symbol in definitions(answered) if is_function(symbol) or symbol.kind is NodeKind.CLASS
                ]
                hit = {event.symbol for event in call.trace.events if isinstance(event, Hit)}
                lacking = [
                    d
                    for d in own
                    if d not in hit and hit.isdisjoint(self.overrides.overriders(d)) and d.decorated is None
                ]
                if lacking or not call.callee.values:
                    due.append((site, call, tuple(lacking) or answered))
        for site, call, answered in due:
            is_member = isinstance(site.expr, Attr)
            callee = (
                self.members.assume(answered, site.name, self.pool.unknown)
                if is_member
                else self.frames.values(answered)
            )
            self.calls.start(replace(call, callee=callee))

    def open_uncalled(self) -> None:
        """A function that nothing here calls is called by something else."""
        for function in [d for d, frame in self.frames.frames.items() if not frame.is_called]:
            self.frames.open(function)

    def doubt_empty_calls(self) -> None:
        empty = [
            (site, call)
            for unit, file in self.files.items()
            for site, call in zip(unit.scan.calls, file.calls, strict=True)
            if (site.kind is CALL and not call.trace.events and not call.trace.is_open)
            or (site.note is Note.DECORATOR and self.program.objects is Objects.PROTOTYPES and not call.callee.values)
        ]
        for site, call in empty:
            self.calls.unknown(call)
            if site.member:
                self.outside.reach_name(site.name)

    @cached_property
    def passed(self) -> set[Var]:
        """The variables whose values depend on what some function's callers pass."""
        found = {var for frame in self.frames.frames.values() for var in frame.params if not var.fixed}
        found.update(
            slot
            for frame in self.frames.frames.values()
            for box in frame.boxes.values()
            for slot in (box.anywhere, *box.slots.values())
        )
        pending = list(found)
        while pending:
            fresh = [target for target in pending.pop().targets or () if target not in found]
            found.update(fresh)
            pending += fresh
        return found
