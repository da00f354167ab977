"""Commands that keep graphs by commit."""

from __future__ import annotations

from functools import partial
from typing import Annotated, Any

import typer

from lsp_indexer import Answer

from .. import output
from ..options import Json, Root
from ..progress import Lines
from ..render import setup
from .indexing import PANEL

app = typer.Typer()
snapshot = typer.Typer(help="Keep graphs by commit.")
app.add_typer(snapshot, name="snapshot", rich_help_panel=PANEL)
Commit = Annotated[str, typer.Argument(metavar="[REF]", help="A commit, by any name that git has for it.")]


def _show(verb: str, answer: Answer[Any], as_json: bool) -> None:
    output.show(answer, partial(setup.snapshots, verb), as_json, with_trust=False)
    if answer.stale and not as_json:
        output.write([f"{output.count(answer.stale, 'file')} on disk differ. Run `lsp-indexer update`."])


@snapshot.command()
def save(root: Root = None, as_json: Json = False) -> None:
    """Keep the current index under the commit that is checked out."""
    from lsp_indexer.api import snapshots

    _show("Saved", snapshots.save(root, Lines()), as_json)


@snapshot.command("list")
def list_snapshots(root: Root = None, as_json: Json = False) -> None:
    """The snapshots, newest first."""
    from lsp_indexer.api import snapshots

    _show("", snapshots.listed(root), as_json)


@snapshot.command()
def restore(commit: Commit = "HEAD", root: Root = None, as_json: Json = False) -> None:
    """Make a snapshot the index."""
    from lsp_indexer.api import snapshots

    _show("Restored", snapshots.restore(root, commit, Lines()), as_json)


@snapshot.command()
def drop(commit: Commit = "HEAD", root: Root = None, as_json: Json = False) -> None:
    """Delete a snapshot."""
    from lsp_indexer.api import snapshots

    _show("Dropped", snapshots.drop(root, commit, Lines()), as_json)
