"""Scan many files in child processes. Run as a module, this is one such child."""

from __future__ import annotations

import gc
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import IO, NamedTuple

import msgspec

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.model import language_group
from lsp_indexer_servers import process

from .. import languages
from ..project.discovery import read_file
from ..project.source_text import MAX_FILE_BYTES
from ..scan.facts import Collected, Scan
from ..scan.reader import scan_file


class Order(NamedTuple):
    absolute: str
    path: str
    language: str
    sha256: str
    collected: Collected


def scan(order: Order) -> Scan:
    absolute, path, language, sha256, collected = order
    try:
        raw = read_file(absolute)
    except OSError as error:
        why = "its name is not UTF-8" if "\\x" in path else str(error.strerror)
        return Scan(path, language, sha256, skipped=Cause.UNREADABLE.detailed(why), mentions="*")
    if len(raw) > MAX_FILE_BYTES:
        is_text = raw.count(b"\0", 0, 8192) < 16
        reason = Cause.TOO_LARGE.detailed(f"over {MAX_FILE_BYTES >> 20} MB") if is_text else Cause.NOT_TEXT
        return Scan(path, language, sha256, skipped=reason, mentions="*" * is_text)
    syntax = languages.load(name) if languages.has_grammar(name := language_group(language)) else None
    return scan_file(path, language, syntax, raw, collected)


def in_parallel(orders: list[Order], workers: int) -> Iterator[bytes]:
    """Pickled scans, in any order. Those of a child that dies are missing."""
    results: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

    def serve(share: list[Order], stdin: IO[bytes], stdout: IO[bytes]) -> None:
        with suppress(OSError, ValueError):
            with stdin:
                stdin.write(msgspec.json.encode(share))
            while (size := int.from_bytes(stdout.read(4))) and len(data := stdout.read(size)) == size:
                results.put(data)
        results.put(None)

    command, options = process.guarded([sys.executable, "-P", "-m", __name__])
    options |= {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with ExitStack() as children:
        for number in range(workers):
            child = children.enter_context(subprocess.Popen(command, cwd=sys.prefix, **options))
            children.callback(process.ask_to_end, child.pid)
            threading.Thread(
                target=serve, args=(orders[number::workers], child.stdin, child.stdout), daemon=True
            ).start()
        for _ in range(workers):
            yield from iter(results.get, None)


if __name__ == "__main__":
    for count, order in enumerate(msgspec.json.decode(sys.stdin.buffer.read(), type=list[Order])):
        gc.disable() if count % 200 else gc.collect()
        data = pickle.dumps(scan(order), 5)
        sys.stdout.buffer.write(len(data).to_bytes(4) + data)
