"""The shapes of the answers that need more than a graph."""

from __future__ import annotations

from typing import TypedDict

from lsp_indexer_graph.reports import Gate, Status


class Failure(TypedDict):
    server: str
    language: str
    reason: str
    files: int
    hint: str
    log: str | None


class IndexReport(Status):
    root: str
    graph: str
    seconds: float
    asked: dict[str, int]  # how many files each server was asked about in this run
    failures: list[Failure]
    gates: list[Gate]


class ServerReport(TypedDict):
    name: str
    language: str
    description: str
    version: str
    installed: bool
    origin: str | None


class Servers(TypedDict):
    servers: list[ServerReport]


class Check(TypedDict):
    name: str
    ok: bool
    detail: str
    remedy: str


class Diagnosis(TypedDict):
    healthy: bool
    checks: list[Check]


class Snapshot(TypedDict):
    commit: str
    graph: str
    bytes: int
    saved: str


class Snapshots(TypedDict):
    snapshots: list[Snapshot]
