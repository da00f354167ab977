"""Commands that follow calls, and that say how much of the project is covered."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from lsp_indexer import Index, IndexerError
from lsp_indexer.opened import LIMIT

from .. import output
from ..options import GraphFile, Json, Limit, Root, Symbol
from ..progress import reporting
from ..render import calls, summary

app = typer.Typer()
CALLS, STATE = "Follow calls", "Check the index"
OnDemand = Annotated[bool, typer.Option("--precise", help="First ask servers about the files that can matter.")]


def _resolved(root: Path | None, graph: Path | None, symbol: str, precise: bool, *, callers: bool) -> Index:
    if precise and graph:
        raise IndexerError(
            "usage", "--precise updates the project's index, and --graph is read-only.", "Give one of them."
        )
    if precise:
        from lsp_indexer.indexing import resolve_on_demand

        with reporting() as progress:
            resolve_on_demand(root, symbol, progress, callers=callers)
    return Index(root, graph=graph)


@app.command(rich_help_panel=CALLS)
def callers(
    symbol: Symbol,
    precise: OnDemand = False,
    limit: Limit = LIMIT,
    graph: GraphFile = None,
    root: Root = None,
    as_json: Json = False,
) -> None:
    """Who calls a symbol, directly or through dispatch."""
    index = _resolved(root, graph, symbol, precise, callers=True)
    output.show(index.callers(symbol, limit=limit), calls.callers, as_json)


@app.command(rich_help_panel=CALLS)
def callees(
    symbol: Symbol,
    precise: OnDemand = False,
    limit: Limit = LIMIT,
    graph: GraphFile = None,
    root: Root = None,
    as_json: Json = False,
) -> None:
    """What a symbol calls."""
    index = _resolved(root, graph, symbol, precise, callers=False)
    output.show(index.callees(symbol, limit=limit), calls.callees, as_json)


@app.command(rich_help_panel=CALLS)
def refs(
    symbol: Symbol, limit: Limit = LIMIT, graph: GraphFile = None, root: Root = None, as_json: Json = False
) -> None:
    """Every use of a symbol: calls, uses as a value or type, imports, subclasses and overrides."""
    output.show(Index(root, graph=graph).refs(symbol, limit=limit), calls.refs, as_json)


@app.command(rich_help_panel=CALLS)
def impact(
    symbol: Annotated[str, typer.Argument(metavar="SYMBOL|FILE")],
    depth: Annotated[int, typer.Option(min=0, metavar="N", help="The most steps to follow; 0 for no limit.")] = 0,
    limit: Limit = LIMIT,
    graph: GraphFile = None,
    root: Root = None,
    as_json: Json = False,
) -> None:
    """Everything that depends on a symbol or a file, and the tests among it."""
    output.show(Index(root, graph=graph).impact(symbol, depth=depth, limit=limit), calls.impact, as_json)


@app.command(rich_help_panel=CALLS)
def path(
    source: Annotated[str, typer.Argument(metavar="FROM")],
    target: Annotated[str, typer.Argument(metavar="TO")],
    limit: Limit = LIMIT,
    graph: GraphFile = None,
    root: Root = None,
    as_json: Json = False,
) -> None:
    """The shortest chain of calls from one symbol to another."""
    output.show(Index(root, graph=graph).path(source, target, limit=limit), calls.path, as_json)


@app.command(rich_help_panel=STATE)
def coverage(
    under: Annotated[str, typer.Argument(metavar="[PATH]", help="Only this folder or file.")] = "",
    limit: Limit = LIMIT,
    graph: GraphFile = None,
    root: Root = None,
    as_json: Json = False,
) -> None:
    """How many call sites are accounted for, by language, folder and file, and what changed on disk."""
    output.show(Index(root, graph=graph).coverage(under, limit=limit), summary.coverage, as_json, with_trust=False)


@app.command(rich_help_panel=STATE)
def status(limit: Limit = LIMIT, graph: GraphFile = None, root: Root = None, as_json: Json = False) -> None:
    """The index's mode, size and coverage, and whether it is current."""
    output.show(Index(root, graph=graph).status(limit=limit), summary.status, as_json, with_trust=False)
