"""Commands that write the graph for other tools, and draw it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lsp_indexer import Answer, IndexerError

from .. import output
from ..options import GraphFile, Json, Root, Symbol

if TYPE_CHECKING:
    from lsp_indexer.exports.formats import Exported

app = typer.Typer()
PANEL = "Export"
DRAWN = 150
File = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here. Default: standard output.")
]
Under = Annotated[str, typer.Option("--path", metavar="PATH", help="Only this folder or file.")]
Depth = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="The most calls from the symbol; 0 for no limit. Default: 1.")
]
Drawn = Annotated[int, typer.Option("--limit", min=0, metavar="N", help="The most nodes in a drawing; 0 for all.")]


@app.command(rich_help_panel=PANEL)
def export(
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="graphml, graphml-strict, json, jsonl, csv, dot, mermaid, scip, html, svg or png. Default: from FILE.",
        ),
    ] = None,
    file: File = None,
    under: Under = "",
    symbol: Annotated[str | None, typer.Option("--symbol", metavar="SYMBOL", help="Only its neighbourhood.")] = None,
    depth: Depth = None,
    limit: Drawn = DRAWN,
    graph: GraphFile = None,
    root: Root = None,
    as_json: Json = False,
) -> None:
    """Write the graph, or a part of it, for another tool or as a page to explore."""
    from lsp_indexer.api.exports import Exporter
    from lsp_indexer.exports.formats import FORMATS, choose_format

    if depth is not None and symbol is None:
        raise IndexerError("usage", "--depth counts calls from a symbol, and none is named.", "Give --symbol too.")
    if as_json and file is None:
        raise IndexerError("usage", "--json and the export cannot share standard output.", "Give -o FILE too.")
    chosen = choose_format(format, file, FORMATS, terminal=sys.stdout.isatty())
    answer = Exporter(root, graph=graph).export(
        chosen, file or _print, path=under, symbol=symbol, depth=1 if depth is None else depth, limit=limit
    )
    if file is None:
        output.write(_notes(answer), sys.stderr)
    else:
        output.show(answer, lambda result: [_written(result), *_notes(answer)], as_json, with_trust=False)


@app.command("graph", rich_help_panel=PANEL)
def draw(
    symbol: Symbol,
    file: File = None,
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="html, dot, mermaid, svg or png. Default: from FILE, else dot.")
    ] = None,
    under: Under = "",
    depth: Depth = None,
    limit: Drawn = DRAWN,
    graph: GraphFile = None,
    root: Root = None,
    as_json: Json = False,
) -> None:
    """Draw a symbol's callers and callees, to a .html, .dot, .mmd, .svg or .png file."""
    from lsp_indexer.exports.formats import PICTURES, choose_format

    chosen = choose_format(format or (None if file else "dot"), file, PICTURES)
    export(chosen, file, under, symbol, depth, limit, graph, root, as_json)


def _print(content: bytes) -> None:
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def _written(result: Exported) -> str:
    sizes = f"{output.count(result['nodes'], 'node')}, {output.count(result['edges'], 'edge')}"
    return f"Wrote {' and '.join(result['files'])}: {sizes}."


def _notes(answer: Answer[Exported]) -> Iterator[str]:
    limits = [note for note in (answer.result["cut"], *answer.result["caps"]) if note]
    yield from (f"{note[0].upper()}{note[1:]}." for note in limits)
    if others := answer.gaps_total - len(limits):
        yield f"Not complete: {output.count(others, 'gap')} could hide more calls (see --json)."
    if answer.stale:
        yield f"Stale: {output.count(answer.stale, 'file')} changed since indexing. Run `lsp-indexer update`."
