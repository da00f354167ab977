"""The queries whose commands do more than print the answer, with the options that they add."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from lsp_indexer import IndexerError
from lsp_indexer.api.text.layout import count

from .. import output
from ..progress import reporting
from .queries import Call, Runner
from .review import check, review

OnDemand = Annotated[bool, Option("--precise", help="First ask servers about the files that can matter.")]
MapFile = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write here; as JSON if it ends in .json.")
]


def _on_demand(*, callers: bool) -> Runner:
    def run(call: Call, precise: OnDemand = False) -> None:
        if precise and call.graph:
            message = "--precise updates the project's index, and --graph is read-only."
            raise IndexerError("usage", message, "Give one of them.")
        if precise:
            from lsp_indexer.api.indexing import resolve_on_demand

            with reporting() as progress:
                resolve_on_demand(call.root, call.values["symbol"], progress, callers=callers)
        call.show()

    return run


def _map(call: Call, to: MapFile = None) -> None:
    answer = call.answer(as_json=to is not None and to.suffix == ".json")
    if to is not None:
        from ..agents.setup import redraw_map

        redraw_map(to, answer.result["text"])
        output.show(answer, lambda result: [f"Wrote {to}, about {count(result['tokens'], 'token')}"], call.as_json)
    else:  # the map alone goes to stdout, so that it keeps to its budget
        output.show(answer, call.query.render, call.as_json, with_trust=False)
        output.write(() if call.as_json or answer.complete else output.trust(answer), sys.stderr)


def _add_note(call: Call) -> None:
    """A path is also written FROM->TO."""
    start, arrow, end = call.values["target"].replace("→", "->").partition("->")
    if arrow and "to" not in call.values and "(" not in start:
        call.values |= {"target": start.strip(), "to": end.strip()}
    call.show()


RUNNERS: dict[str, Runner] = {
    "callers": _on_demand(callers=True),
    "callees": _on_demand(callers=False),
    "map": _map,
    "add_note": _add_note,
    "review": review,
    "check": check,
}
