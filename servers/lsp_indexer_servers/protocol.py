"""JSON-RPC through pygls, with messages left as plain dictionaries.

pygls's typed client hangs on any reply that breaks lsprotocol's types, and costs several times as much.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any

import cattrs
from pygls.protocol import JsonRPCProtocol


class Batching:
    """A writer that sends all that one turn of the event loop wrote in one system call."""

    def __init__(self, stream: asyncio.StreamWriter) -> None:
        self._stream = stream
        self._pieces: list[bytes] = []

    def write(self, data: bytes) -> None:
        if not self._pieces:
            asyncio.get_running_loop().call_soon(self._flush)
        self._pieces.append(data)

    def _flush(self) -> None:
        data, self._pieces = b"".join(self._pieces), []
        if not self._stream.is_closing():
            self._stream.write(data)

    def close(self) -> None:
        self._stream.close()


class PlainProtocol(JsonRPCProtocol):
    def __init__(self, receive: Callable[[dict[str, Any]], None]) -> None:
        super().__init__(self, cattrs.BaseConverter())  # pyright: ignore[reportArgumentType]
        self._receive = receive

    structure_message: Any = None  # pygls hands this to `json.loads` as its object hook

    def handle_message(self, message: Any) -> None:
        self._receive(message)

    def send(self, **message: Any) -> None:
        self._send_data({"jsonrpc": self.VERSION, **message})

    def _report_server_error(self, error: Exception, source: object) -> None:
        raise error


def listed(reply: Any) -> list[Any]:
    """Many replies are a list, one object or nothing."""
    return reply if isinstance(reply, list) else [reply] if isinstance(reply, dict) else []
