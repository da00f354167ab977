"""Commands that keep the user's notes."""

from __future__ import annotations

import json
from typing import Annotated

import typer
from typer import Argument, Option

from lsp_indexer import Index, IndexerError

from .. import output
from ..options import Json, Limit, Root, Symbol
from ..render import exploring as render
from .exploring import UNDERSTAND

app = typer.Typer()
notes = typer.Typer(help="Keep notes on symbols and paths, in a file that can be committed.")
app.add_typer(notes, name="notes", rich_help_panel=UNDERSTAND)


@notes.command()
def add(
    target: Symbol,
    note: Annotated[str, Option("--note", metavar="TEXT")],
    to: Annotated[str | None, Option("--to", metavar="SYMBOL", help="Note the path from SYMBOL to this one.")] = None,
    data: Annotated[str | None, Option("--data", metavar="JSON", help="Any JSON to keep with it.")] = None,
    source: Annotated[str, Option("--source", metavar="TOOL", help="Who wrote it.")] = "",
    external_id: Annotated[str, Option(metavar="ID", help="With --source, says which note to update.")] = "",
    root: Root = None,
    as_json: Json = False,
) -> None:
    """Add a note, or update the one with the same source and external id. A path is also written FROM->TO."""
    try:
        value = None if data is None else json.loads(data)
    except (ValueError, RecursionError) as error:
        raise IndexerError("usage", f"--data is not JSON: {error}.", """Quote it like '{"key": 1}'.""") from None
    start, arrow, end = target.replace("→", "->").partition("->")
    if arrow and to is None and "(" not in start:
        target, to = start.strip(), end.strip()
    answer = Index(root).add_note(target, note, to=to, data=value, source=source, external_id=external_id)
    output.show(answer, render.note_change, as_json, with_trust=False)


@notes.command("list")
def list_notes(
    target: Annotated[str | None, Argument(metavar="[SYMBOL|FILE]")] = None,
    limit: Limit = 0,
    root: Root = None,
    as_json: Json = False,
) -> None:
    """All notes, or those on a symbol or in a file."""
    output.show(Index(root).notes(target, limit=limit), render.listed_notes, as_json)


@notes.command()
def remove(note_id: Annotated[str, Argument(metavar="ID")], root: Root = None, as_json: Json = False) -> None:
    """Delete a note by its id."""
    output.show(Index(root).remove_note(note_id), render.note_change, as_json, with_trust=False)
