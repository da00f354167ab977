"""Commands for the process that keeps the index warm."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

import typer

import lsp_indexer
from lsp_indexer.api.daemon import IDLE_SECONDS
from lsp_indexer.api.reports import Daemon

from .. import output
from ..options import Json, Offline, Root, Trust
from .indexing import PANEL, PreciseAsBefore

app = typer.Typer()
daemon = typer.Typer(
    help="Keep the index current in the background, so that `update` and `review` need not start cold."
)
app.add_typer(daemon, name="daemon", rich_help_panel=PANEL)


def _state(result: Daemon) -> Iterator[str]:
    yield f"The daemon is running, as process {result['pid']}." if result["running"] else "No daemon is running."


@daemon.command()
def start(
    precise: PreciseAsBefore = False,
    idle: Annotated[float, typer.Option(min=1, metavar="SECONDS", help="End after this long unused.")] = IDLE_SECONDS,
    offline: Offline = False,
    trust: Trust = False,
    root: Root = None,
    as_json: Json = False,
) -> None:
    """Start this checkout's daemon, unless it is running."""
    answer = lsp_indexer.daemon("start", root, precise=precise, offline=offline, trust=trust, idle=idle)
    output.show(answer, _state, as_json, with_trust=False)


@daemon.command()
def stop(root: Root = None, as_json: Json = False) -> None:
    """Stop it, and its servers."""
    output.show(lsp_indexer.daemon("stop", root), _state, as_json, with_trust=False)


@daemon.command()
def status(root: Root = None, as_json: Json = False) -> None:
    """Whether it is running."""
    output.show(lsp_indexer.daemon("status", root), _state, as_json, with_trust=False)
