"""The shapes of the answers that need more than a graph."""

from __future__ import annotations

from enum import StrEnum
from typing import TypedDict

from lsp_indexer_graph.reports import GateResult, Status

from ..harvest.failure import Failure


class IndexReport(Status):
    root: str
    graph: str
    seconds: float
    asked: dict[str, int]  # how many files each server was asked about in this run
    failures: list[Failure]
    gates: list[GateResult]


class Daemon(TypedDict):
    running: bool
    pid: int | None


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


class AgentAction(StrEnum):
    CREATED = "created"
    UPDATED = "updated"
    DELETED = "deleted"
    UNCHANGED = "unchanged"
    SKIPPED = "skipped"
    FAILED = "failed"


class AgentFile(TypedDict):
    path: str  # absolute if it is outside the project
    action: AgentAction
    message: str | None  # why it was skipped or failed, and what to do
    snippet: str | None  # what to merge into a global file that was skipped
    diff: str | None  # only in a dry run


class AgentChanges(TypedDict):
    harnesses: list[str]
    dry_run: bool
    files: list[AgentFile]


class Initialised(AgentChanges):
    index: IndexReport | None


class HarnessReport(TypedDict):
    name: str
    title: str
    detected: bool
    files: list[str]  # those in which it is set up


class Harnesses(TypedDict):
    harnesses: list[HarnessReport]


class Playbook(TypedDict):
    text: str


class Traced(TypedDict):
    exit_code: int  # of the command
    record: str
    tests: int  # that ran
    whole: int  # those of them that ran whole and passed, which alone the record can rule out
    calls: int
