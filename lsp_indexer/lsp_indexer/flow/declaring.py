"""The functions with which a framework's rule declares entry points and what sets them off. See docs/frameworks.md."""

from __future__ import annotations

from typing import Any

from lsp_indexer_graph.model import EntryKind, Via

from ..scan.facts import Way
from .declarations import Part, Runs, Trigger, Wording
from .network import EMPTY, Reach, Value, Var
from .selecting import Selecting
from .traces import Call
from .values import Definition, Instance, Made, Method, Partial


def _is_code(value: Value) -> bool:
    return isinstance(value, Definition | Method | Partial)


class Declaring(Selecting):
    def _running(self, given: Runs, *, again: bool = False) -> Runs:
        """The library calls them with anything, and what they return is lost. With `again`, it calls that too."""
        network, unknown, exit = self.network, self.lookups.frames.unknown, self.call.exit(Way.FRAMEWORK, self.name)
        values, result = Var(), Var()
        network.flow(self.op_flat(given.given), values)
        callee = self._select(values, "runnable", lambda value: _is_code(value) or isinstance(value, Instance))
        call = Call(self.call.path, self.call.position, given.trace, callee, result=result, via=Via.FRAMEWORK)
        call.loose, call.tables, call.receiver, call.depth = unknown, unknown, None, self.call.depth + 1
        self.lookups.frames.start(call)
        network.watch(callee, self._open)
        network.escape(
            self._select(values, "idle", lambda v: not _is_code(v) and not isinstance(v, Made)), Reach.LOST, exit
        )
        network.flow(result, values) if again else network.escape(result, Reach.LOST, exit)
        return given._replace(given=values)

    def _open(self, values: frozenset[Value]) -> None:
        """`this` is the library's to choose."""
        frames = self.lookups.frames
        for value in values:
            if isinstance(value, Definition) and value.symbol in frames.frames:
                self.network.flow(frames.unknown, frames.of(value.symbol).receiver)

    def _part(self, kind: EntryKind, type: str, options: dict[str, Any]) -> Part:
        for key in ("runs", "before"):
            options |= {key: self._running(options[key])} if key in options else {}
        options |= {key: self.op_flat(options[key]) for key in ("within", "holds", "mounts", "by") if key in options}
        return Part(self.call, kind, Made(type), **options)

    def _made(self, part: Part, among: list[Part]) -> Var:
        assert part.value is not None
        among.append(part)
        return self.network.constant(part.value)

    def op_group(self, type: str = "<part>", **options: Any) -> Var:
        return self._made(self._part(EntryKind.NONE, type, options), self.lookups.frames.declared.parts)

    def op_entry(self, kind: EntryKind, type: str = "<part>", **options: Any) -> Var:
        return self._made(self._part(kind, type, options), self.lookups.frames.declared.parts)

    def op_amend(self, parts: Var, **options: Any) -> None:
        self.lookups.frames.declared.amendments.append(self._part(EntryKind.NONE, "", options | {"within": parts}))

    def op_cover(self, parts: Var, before: Runs, **options: Any) -> None:
        options |= {"within": parts, "before": before}
        self.lookups.frames.declared.covers.append(self._part(EntryKind.NONE, "", options))

    def op_hook(self, runs: Runs, *, again: bool = False) -> Var:
        part = Part(self.call, value=Made("<part>"), runs=self._running(runs, again=again))
        return self._made(part, self.lookups.frames.declared.hooks)

    def op_alias(self, name: Wording) -> None:
        self.lookups.frames.declared.aliases.append(Part(self.call, name=name))

    def op_request(
        self, url: Wording, *, method: Wording | None = None, through: Var = EMPTY, outward: bool = False
    ) -> None:
        self._trigger(Trigger(self.call, EntryKind.ROUTE, url, method, through, is_outward=outward))

    def op_visit(self, url: Wording) -> None:
        for kind in (EntryKind.PAGE, EntryKind.ROUTE):
            self._trigger(Trigger(self.call, kind, url, is_visit=True))

    def op_link(self, url: Wording) -> None:
        self._trigger(Trigger(self.call, EntryKind.ROUTE, url, is_link=True))

    def op_trigger(self, kind: EntryKind, name: Wording) -> None:
        self._trigger(Trigger(self.call, kind, name))

    def op_fire(self, kind: EntryKind, entries: Var) -> None:
        self._trigger(Trigger(self.call, kind, through=entries))

    def _trigger(self, trigger: Trigger) -> None:
        self.lookups.frames.declared.triggers.append(trigger)

    def op_remember(self, key: str, text: Wording) -> None:
        self.lookups.frames.declared.remembered[key].append(text)
