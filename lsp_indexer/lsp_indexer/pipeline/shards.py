"""Split the questions of one run over several machines, and join their answers."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.model import FileRecord, Graph

from ..harvest import memory
from ..scan.facts import Scan

if TYPE_CHECKING:
    from .request import Request


def restricted(request: Request, number: int, count: int) -> Request:
    if not 1 <= number <= count:
        raise IndexerError("usage", f"There is no shard {number} of {count}.", "Number shards from 1/N to N/N.")
    if not request.precise:
        raise IndexerError("usage", "Only the work of language servers is split into shards.", "Add --precise.")
    return replace(
        request, only=partial(_share, number, count), excuse=Cause.OTHER_SHARD, meta={"shard": f"{number}/{count}"}
    )


def _share(number: int, count: int, scans: dict[str, Scan]) -> set[str]:
    """Runs of neighbouring files with about as many sites each: neighbours share what a server must load."""
    total = sum(len(scan.calls) + 1 for scan in scans.values())
    mine: set[str] = set()
    before = 0
    for path in sorted(scans, key=lambda path: (scans[path].language, path)):
        if before * count // total == number - 1:
            mine.add(path)
        before += len(scans[path].calls) + 1
    return mine


def sources_of(graph: Graph) -> dict[str, str]:
    return {path: record.sha256 for path, record in graph.files.items()} | json.loads(
        graph.meta.get("manifests") or "{}"
    )


def joined(shards: list[tuple[str, Graph]], checkout: dict[str, str]) -> Graph:
    """One graph with every shard's answers, for the link step to run on."""
    _check_complete(shards)
    first_name, first = shards[0]
    files: dict[str, FileRecord] = {}
    environments: dict[str, set[tuple[str, ...]]] = {}
    for name, shard in shards:
        for label, sources in ((first_name, sources_of(first)), ("this checkout", checkout)):
            if differing := sorted({path for path, _ in sources.items() ^ sources_of(shard).items()}):
                message = (
                    f"{name} and {label} have different sources: {differing[0]} differs ({len(differing)} in all)."
                )
                raise IndexerError("bad_shards", message, "Index and merge every shard from the same commit.")
        if shard.meta.get("flags") != first.meta.get("flags"):
            message = f"{name} and {first_name} were indexed with different servers or languages."
            raise IndexerError("bad_shards", message, "Give every shard the same flags.")
        for path, record in shard.files.items():
            if path not in files or (record.reason != Cause.OTHER_SHARD and not files[path].server):
                files[path] = record
            if (known := memory.decode(record.facts)) and known.asked.server:
                environments.setdefault(known.asked.server, set()).add(
                    (known.asked.version, known.asked.environment[:12])
                )
    if mixed := next((server for server, seen in environments.items() if len(seen) > 1), None):
        message = f"The shards ran {mixed} in different versions or with different dependencies installed."
        raise IndexerError("bad_shards", message, "Give every shard the same environment.")
    return Graph(first.meta, files)


def _check_complete(shards: list[tuple[str, Graph]]) -> None:
    if stranger := next((name for name, shard in shards if "shard" not in shard.meta), None):
        raise IndexerError(
            "bad_shards", f"{stranger} is not a shard.", "Make shards with `index --precise --shard I/N`."
        )
    labels = [shard.meta["shard"] for _, shard in shards]
    count = labels[0].partition("/")[2]
    expected = [f"{number}/{count}" for number in range(1, min(int(count) if count.isdecimal() else 0, 10_000) + 1)]
    if missing := [label for label in expected if label not in labels]:
        raise IndexerError("bad_shards", f"Missing shards: {', '.join(missing)}.", "Name every shard's graph.")
    if sorted(labels) != sorted(expected):
        message = f"These shards are not one split: {', '.join(sorted(labels))}."
        raise IndexerError("bad_shards", message, "Name each shard of one run once.")
