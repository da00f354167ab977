"""JSON-RPC through pygls, with messages left as plain dictionaries.

pygls's typed client hangs on any reply that breaks lsprotocol's types, and costs several times as much.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cattrs
from pygls.protocol import JsonRPCProtocol


class PlainProtocol(JsonRPCProtocol):
    def __init__(self, receive: Callable[[dict[str, Any]], None]) -> None:
        super().__init__(self, cattrs.BaseConverter())  # pyright: ignore[reportArgumentType]
        self._receive = receive

    def structure_message(self, data: dict[str, Any]) -> Any:
        return data

    def handle_message(self, message: Any) -> None:
        self._receive(message)

    def send(self, **message: Any) -> None:
        self._send_data({"jsonrpc": self.VERSION, **message})

    def _report_server_error(self, error: Exception, source: object) -> None:
        raise error
