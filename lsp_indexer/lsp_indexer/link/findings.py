"""Read what the solver found at one site."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from lsp_indexer_graph.model import Confidence, EdgeKind, Openness, Via

from ..flow.solver import Solution
from ..flow.traces import Hit, Iterated, LibraryCall, Named, Search, Trace

FEW = 12  # guesses at one site. With more, each is `ambiguous`


class SiteClass(IntEnum):
    INTERNAL = 0
    EXTERNAL = 1
    DYNAMIC = 2
    UNRESOLVED = 3


class Target(NamedTuple):
    id: str
    kind: EdgeKind
    confidence: Confidence
    via: Via
    direct: bool = False


class Resolution(NamedTuple):
    counted: SiteClass
    targets: list[Target]
    openness: Openness | None = None
    reason: str = ""


NOTHING = Resolution(SiteClass.INTERNAL, [])


@dataclass(slots=True)
class Findings:
    hits: list[Hit] = field(default_factory=list)
    named: list[Named] = field(default_factory=list)
    searches: list[Search] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)


def findings(solution: Solution, *traces: Trace) -> Findings:
    found, pending, seen = Findings(), list(traces), set(traces)
    while pending:
        for event in pending.pop().events:
            match event:
                case Hit():
                    found.hits.append(event)
                case LibraryCall(name):
                    found.libraries.append(name)
                case Named():
                    found.named.append(event)
                case Search():
                    found.searches.append(event)
                case Iterated() | Trace():
                    runs = solution.protocols.iterations
                    inner = [event] if isinstance(event, Trace) else [runs[v] for v in event.over.values if v in runs]
                    pending += [trace for trace in inner if trace not in seen]
                    seen.update(inner)
    return found
