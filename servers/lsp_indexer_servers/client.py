"""One running server. Every wait has a deadline, and a fault fails every request, now and later."""

from __future__ import annotations

import asyncio
import logging
import os
import threading
import time
from contextlib import suppress
from typing import Any, NamedTuple

import psutil
from lsprotocol import types as lsp
from pygls.io_ import run_async

from . import process, uris
from .config import merged
from .errors import OverMemory, ServerFault, ServerTimeout
from .launch import Launch
from .positions import to_lsp
from .protocol import Batching, PlainProtocol

_IN_FLIGHT = 64
_LOG_BYTES = 1 << 20
_ASK_AGAIN = (lsp.LSPErrorCodes.ContentModified, lsp.LSPErrorCodes.ServerCancelled, lsp.LSPErrorCodes.RequestCancelled)
_CAPABILITIES = {
    "general": {"positionEncodings": [lsp.PositionEncodingKind.Utf16.value]},
    "workspace": {"configuration": True, "workspaceFolders": True},
    "textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}, "callHierarchy": {}},
}
_STATUS, _JAVA_STATUS = "experimental/serverStatus", "language/status"
_GRACE_SECONDS = 0.3  # in which a server may yet report new work
_PUSH_SECONDS = 20
_FIRST_PAUSE, _LAST_PAUSE = 0.1, 2  # before a cancelled request is sent again, doubling while no work is reported
_BUSY_TIMEOUTS = 10  # for how many timeouts a server may cancel a request while it reports work
_SILENT = logging.Logger(__name__, logging.CRITICAL)


class Limits(NamedTuple):
    timeout: float  # seconds without any reply while one is owed
    memory: int  # bytes for the server and its descendants; 0 for no limit


class Refusal(NamedTuple):
    """An error reply. Servers use these for ordinary misses too, so it is an answer and not a fault."""

    code: int
    message: str


class Client:
    def __init__(self, launch: Launch, limits: Limits) -> None:
        self.launch = launch
        self.limits = limits
        self.capabilities: dict[str, Any] = {}
        self.fault: ServerFault | None = None
        self.opened: dict[str, int] = {}  # path -> hash of the text that the server holds
        self._protocol = PlainProtocol(self._receive)
        self._process: asyncio.subprocess.Process | None = None
        self._tasks: list[asyncio.Task[None]] = []
        self._pending: dict[int, asyncio.Future[Any]] = {}
        self._serial = 0
        self._has_read = False  # it has been asked about a file, and so may have read others from the disk
        self._last_reply = time.monotonic()
        self._diagnosed: dict[str, dict[str, Any]] = {}  # what it last pushed, by path
        # Only a server whose description asks for reports of its work is waited for.
        self._reports_work = bool(launch.config.capabilities.get("window", {}).get("workDoneProgress"))
        reports_status = launch.config.capabilities.get("experimental", {}).get("serverStatusNotification")
        self._busy: set[object] = {_STATUS} if reports_status else set()
        self._last_report = 0.0

    async def start(self) -> None:
        launch = self.launch
        command, options = process.guarded(launch.command)
        options |= dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        try:
            child = await asyncio.create_subprocess_exec(*command, cwd=launch.private, env=launch.env, **options)
        except OSError as error:
            raise ServerFault(f"could not start ({error.strerror})") from None
        self._process = child
        assert child.stdin and child.stdout and child.stderr
        self._protocol.set_writer(Batching(child.stdin))
        jobs = (self._read(child, child.stdout), self._drain(child.stderr), self._watch(child.pid))
        self._tasks = [asyncio.create_task(job) for job in jobs]
        folder = uris.to_uri(str(launch.folder))
        reply = await self.request(
            lsp.INITIALIZE,
            {
                "processId": os.getpid(),
                "clientInfo": {"name": "lsp-indexer"},
                "rootUri": folder,
                "workspaceFolders": [{"uri": folder, "name": launch.folder.name}],
                "capabilities": merged(_CAPABILITIES, launch.config.capabilities),
                "initializationOptions": launch.initialization_options,
            },
        )
        if not isinstance(reply, dict):
            self.log(f"initialize: {reply}")
            raise self.fail(ServerFault("refused to initialize"))
        self.capabilities = reply.get("capabilities") or {}
        self.notify(lsp.INITIALIZED, {})
        self.notify(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION, {"settings": launch.settings})
        self._last_report = time.monotonic()

    async def stop(self) -> None:
        """Kill it. A server holds nothing of ours, and an orderly shutdown can take seconds."""
        self.fail(ServerFault("was stopped"))
        for task in self._tasks:
            task.cancel()
        if child := self._process:
            self._process = None
            if child.returncode is None:
                process.ask_to_end(child.pid)
                for _ in range(200):  # `wait` would also wait for pipes that nobody reads any more
                    if child.returncode is None:
                        await asyncio.sleep(0.005)
            process.kill_group(child.pid)
            child._transport.close()  # pyright: ignore[reportAttributeAccessIssue]
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def fail(self, fault: ServerFault) -> ServerFault:
        self.fault = self.fault or fault
        for future in self._pending.values():
            if not future.done():
                future.set_result(None)
        self._pending.clear()
        return self.fault

    def notify(self, method: str, params: Any) -> None:
        self._send(method=method, params=params)

    def show(self, path: str, language_id: str, text: str, *, is_edited: bool = False) -> None:
        """Make the server read `text` in place of the file. With `is_edited`, the disk may have held another."""
        known, self.opened[path] = self.opened.get(path), hash(text)
        self._serial += 1
        document = {"uri": uris.to_uri(path), "version": self._serial}
        if known is None:
            self.notify(
                lsp.TEXT_DOCUMENT_DID_OPEN, {"textDocument": document | {"languageId": language_id, "text": text}}
            )
        # Opening a file does not make pyright drop what it inferred from the file's earlier text. A change does.
        if known != self.opened[path] and (known is not None or (is_edited and self._has_read)):
            self._change(path, text)

    def _change(self, path: str, text: str) -> dict[str, Any]:
        self._serial += 1
        document = {"uri": uris.to_uri(path), "version": self._serial}
        self.notify(lsp.TEXT_DOCUMENT_DID_CHANGE, {"textDocument": document, "contentChanges": [{"text": text}]})
        return document

    def close(self, path: str) -> None:
        if self.opened.pop(path, None) is not None:
            self._diagnosed.pop(path, None)
            self.notify(lsp.TEXT_DOCUMENT_DID_CLOSE, {"textDocument": {"uri": uris.to_uri(path)}})

    async def until_ready(self) -> None:
        """Most servers hold a request until they have loaded the project. The rest answer it with nothing."""
        began = time.monotonic()
        while self._busy or (self._reports_work and time.monotonic() < self._last_report + _GRACE_SECONDS):
            await self._pause(max(began, self._last_report), "was not ready")

    async def until_diagnosed(self, path: str, *, sure: bool) -> None:
        """Diagnostics are the only sign that a file has been indexed. Unless `sure`, they may never come."""
        began = time.monotonic()
        while path not in self._diagnosed and (sure or time.monotonic() < self._last_reply + 2):
            await self._pause(began, "had not read a file")

    async def pushed(self, path: str, text: str) -> list[Any]:
        """The diagnostics that it pushes when an open file changes. There are none if it will not check that file."""
        document = self._change(path, text)
        # To answer this it must check the file, so what it has to say follows soon.
        await self.request(lsp.TEXT_DOCUMENT_HOVER, {"textDocument": document, "position": to_lsp(0)})
        began = time.monotonic()
        while time.monotonic() < began + _PUSH_SECONDS:
            if (said := self._diagnosed.get(path, {})).get("version") == document["version"]:
                return said["diagnostics"]
            await self._pause(time.monotonic(), "had not checked a file")
        return []

    async def _pause(self, since: float, what: str) -> None:
        if time.monotonic() - since > self.limits.timeout:
            self.fail(ServerTimeout(f"{what} after {self.limits.timeout:g} s"))
        if self.fault:
            raise self.fault
        await asyncio.sleep(0.01)

    async def request(self, method: str, params: Any) -> Any:
        return (await self.request_all(method, [params]))[0]

    async def request_all(self, method: str, requests: list[Any]) -> list[Any]:
        """Each reply is a result or a `Refusal`. What the server cancels is asked again for as long as it is busy."""
        began = asked = time.monotonic()
        self._has_read |= method != lsp.INITIALIZE
        replies, pause = await self._send_all(method, requests), _FIRST_PAUSE
        while again := [
            n for n, reply in enumerate(replies) if isinstance(reply, Refusal) and reply.code in _ASK_AGAIN
        ]:
            if pause > _LAST_PAUSE or asked > began + _BUSY_TIMEOUTS * self.limits.timeout:
                raise self.fail(ServerFault("kept cancelling requests"))
            await asyncio.sleep(pause)
            await self.until_ready()
            is_working = self._last_report > asked
            asked, pause = time.monotonic(), _FIRST_PAUSE if is_working else 2 * pause
            for n, reply in zip(again, await self._send_all(method, [requests[n] for n in again]), strict=True):
                replies[n] = reply
        return replies

    async def _send_all(self, method: str, requests: list[Any]) -> list[Any]:
        """In order, with a bounded number in flight."""
        futures: list[asyncio.Future[Any]] = []
        for number, params in enumerate(requests):
            if number >= _IN_FLIGHT and number % (_IN_FLIGHT // 2) == 0:
                await futures[number - _IN_FLIGHT // 2 - 1]
            futures.append(self._ask(method, params))
        replies = [await future for future in futures]
        if self.fault:
            raise self.fault
        return replies

    def _ask(self, method: str, params: Any) -> asyncio.Future[Any]:
        if self.fault:
            raise self.fault
        if not self._pending:
            self._last_reply = time.monotonic()
        self._serial += 1
        future = self._pending[self._serial] = asyncio.get_running_loop().create_future()
        self._send(id=self._serial, method=method, params=params)
        return future

    def _send(self, **message: Any) -> None:
        if not self.fault:
            self._protocol.send(**message)

    def _receive(self, message: dict[str, Any]) -> None:
        method, params = message.get("method"), message.get("params")
        if method is None:
            future = self._pending.get(message.get("id", -1))
            if future and not future.done():
                error = message.get("error")
                future.set_result(Refusal(error["code"], error["message"]) if error else message.get("result"))
                del self._pending[message["id"]]
                self._last_reply = time.monotonic()
        elif "id" in message:
            self._send(id=message["id"], result=self._serve(method, params))
        elif method in (lsp.WINDOW_SHOW_MESSAGE, lsp.WINDOW_LOG_MESSAGE) and params and params.get("type") in (1, 2):
            self.log(str(params.get("message")))
        elif method == lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS and params:
            if (path := uris.to_path(params["uri"])) and path in self.opened:
                self._diagnosed[path] = params
        elif method == _STATUS and params:
            self._report(_STATUS, busy=not params.get("quiescent"))
            if params.get("message"):
                self.log(str(params["message"]))
        elif method == _JAVA_STATUS and params and params.get("type") in ("Starting", "ServiceReady", "Error"):
            self._report(_JAVA_STATUS, busy=params["type"] == "Starting")
        elif method == lsp.PROGRESS and params:
            self._report(params["token"], busy=self._reports_work and params["value"].get("kind") != "end")

    def _report(self, work: object, *, busy: bool) -> None:
        (self._busy.add if busy else self._busy.discard)(work)
        self._last_report = time.monotonic()

    def _serve(self, method: str, params: Any) -> Any:
        """A server waits for the reply to each request of its own, so every one gets one."""
        if method != lsp.WORKSPACE_CONFIGURATION:
            return None
        sections: list[Any] = []
        for item in params["items"]:
            value: Any = self.launch.settings
            for key in filter(None, (item.get("section") or "").split(".")):
                value = value.get(key) if isinstance(value, dict) else None
            sections.append(value)
        return sections

    async def _read(self, child: asyncio.subprocess.Process, stdout: asyncio.StreamReader) -> None:
        def junk(error: Exception, _: object = None) -> None:
            self.log(f"unreadable message: {error!r}")
            self.fail(ServerFault("printed something that is not LSP"))

        try:
            with suppress(asyncio.IncompleteReadError, OSError):
                await run_async(threading.Event(), stdout, self._protocol, _SILENT, junk)
        except ValueError as error:  # a line with no end
            return junk(error)
        with suppress(TimeoutError):
            await asyncio.wait_for(child.wait(), 1)
        self.fail(
            ServerFault("closed its output" if child.returncode is None else f"exited with code {child.returncode}")
        )

    async def _drain(self, stderr: asyncio.StreamReader) -> None:
        while chunk := await stderr.read(1 << 16):
            self._append(chunk)
            await asyncio.sleep(0)

    def log(self, line: str) -> None:
        self._append(line.encode("utf-8", "replace") + b"\n")

    def _append(self, chunk: bytes) -> None:
        """Keep the end of what it says: the log starts again whenever it is full."""
        with suppress(OSError), self.launch.log.open("ab") as log:
            if log.tell() > _LOG_BYTES:
                log.truncate(0)
            log.write(chunk)

    async def _watch(self, pid: int) -> None:
        timeout, memory = self.limits
        while not self.fault:
            before = time.monotonic()
            await asyncio.sleep(0.25)
            self._last_reply += max(0, time.monotonic() - before - 0.5)  # time that we spent busy or suspended
            if self._pending and time.monotonic() - self._last_reply > timeout:
                self.fail(ServerTimeout(f"timed out, with no answer for {timeout:g} s"))
            elif memory and self._pending and _resident(pid) > memory:
                self.fail(OverMemory(f"used more than {memory >> 20} MB of memory"))


def _resident(pid: int) -> int:
    total = 0
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                total += child.memory_info().rss
    return total
