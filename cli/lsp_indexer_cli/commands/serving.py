"""The command that serves the index to coding agents."""

from __future__ import annotations

import os
import signal
from typing import Annotated

import typer
from typer import Option

from lsp_indexer.api.registry import Profile

from ..options import GraphFile, Json, Offline, Root, Trust
from ..serving.wording import Format
from .setup import PANEL

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def serve(
    profile: Annotated[
        Profile, Option(envvar="LSP_INDEXER_PROFILE", help="The main tools, or every query and the notes.")
    ] = Profile.DEFAULT,
    format: Annotated[Format, Option(help="Of the answers, unless a call says otherwise.")] = Format.JSON,
    http: Annotated[bool, Option("--http", help="Listen on 127.0.0.1, and not on stdin.")] = False,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="For --http; 0 for any free one.")] = 8765,
    watch: Annotated[bool, Option("--watch/--no-watch", help="Keep the index current as files change.")] = True,
    precise: Annotated[bool, Option("--precise", help="Make an index precise that is only syntactic.")] = False,
    idle: Annotated[
        float, Option(min=0, metavar="SECONDS", help="Stop language servers after this long with no change.")
    ] = 180,
    offline: Offline = False,
    trust: Trust = False,
    graph: GraphFile = None,
    root: Root = None,
    as_json: Json = False,
) -> None:
    """Run the MCP server. With no index it builds one, and answers meanwhile."""
    from lsp_indexer.live.background import Policy
    from lsp_indexer.live.project import LiveProject

    from ..serving.dispatcher import Dispatcher

    for number in (signal.SIGINT, signal.SIGTERM):  # a read of stdin cannot be cancelled, and children end with us
        signal.signal(number, lambda number, _: os._exit(128 + number))
    dispatcher = Dispatcher(LiveProject(root, graph, Policy(precise, watch, offline, trust, idle)), profile, format)

    from ..serving import transport  # its import takes a second, in which the indexing has begun

    if http:
        transport.over_http(dispatcher, port)
    else:
        transport.over_stdio(dispatcher)
