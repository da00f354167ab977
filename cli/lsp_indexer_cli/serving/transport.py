"""Speak MCP, over stdio or over HTTP on the loopback interface."""

from __future__ import annotations

import asyncio
import os
import socket
import sys
import threading
from importlib import metadata
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from lsp_indexer import IndexerError

from .. import host, playbook
from . import arguments
from .dispatcher import Dispatcher
from .pagination import dumps

_LOOPBACK = "127.0.0.1"
_CALL_SECONDS = 50  # Codex gives up on a call after 60


def _server(dispatcher: Dispatcher) -> Server[Any]:
    listing = [
        types.Tool(
            name=tool.name,
            description=tool.about.description,
            input_schema=arguments.schema(tool.arguments),
            annotations=types.ToolAnnotations(read_only_hint=not tool.about.writes),
        )
        for tool in dispatcher.tools.values()
    ]

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listing)

    async def call_tool(context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        work = asyncio.wrap_future(dispatcher.submit(call.name, call.arguments or {}))
        try:
            for second in range(1, _CALL_SECONDS):
                if (await asyncio.wait([work], timeout=1))[0]:
                    break
                await context.session.report_progress(second, message=dispatcher.project.under_way() or "Working")
            reply = work.result() if work.done() else dispatcher.overdue(call.name)
        finally:
            work.cancel()  # which stops only a call that is still waiting for its turn
        text, is_error = (reply, False) if isinstance(reply, str) else (dumps(reply), not reply["ok"])
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)

    return Server(
        "lsp-indexer",
        version=metadata.version("lsp-indexer"),
        instructions=playbook.brief(),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def over_stdio(dispatcher: Dispatcher) -> None:
    """Until stdin ends, or the host does: something else may be holding its end of the pipe."""

    def follow() -> None:
        host.wait_for_end()
        os._exit(0)

    async def serve() -> None:
        async with stdio_server() as streams:
            await server.run(*streams, server.create_initialization_options())

    server = _server(dispatcher)
    threading.Thread(target=follow, daemon=True).start()
    asyncio.run(serve())


def over_http(dispatcher: Dispatcher, port: int) -> None:
    """The library refuses a request whose Host or Origin is not the loopback's, so no web page can reach it."""
    import uvicorn

    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        message = f"Cannot listen on port {port}: {error.strerror}."
        raise IndexerError("usage", message, "Choose another with --port, or 0 for any free one.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"Serving MCP at http://{_LOOPBACK}:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
    app = _server(dispatcher).streamable_http_app(host=_LOOPBACK, stateless_http=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)).run([listener])
