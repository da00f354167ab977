"""Why a site or a file is not accounted for. A stored `reason` is one of these, with an optional `: detail`."""

from __future__ import annotations

from enum import StrEnum


class Cause(StrEnum):
    """The values are part of GraphML format 1, and never change."""

    # Of a site
    MISSING_IMPORT = "missing import"
    UNDEFINED_NAME = "undefined name"
    UNTYPED_RECEIVER = "untyped receiver"
    UNRESOLVED_SITES = "unresolved sites"

    # Of a file for which no server answered
    NOT_ASKED = "no server was asked"
    CHANGED_MEANWHILE = "changed while it was being indexed"
    OTHER_SHARD = "another shard asks about it"
    LANGUAGE_LEFT_OUT = "not in the languages asked for"
    NO_SERVER = "no server is present"
    NEEDS_TRUST = "its server needs --trust"
    SERVER_FAILED = "the server failed"
    SERVER_BLIND = "the server knows nothing of this file"
    UNCOUNTED = "its sites were not counted"
    NAME_TAKEN = "a file has the name under which its script would be sent"
    IGNORED_BY_GO = "the Go tools ignore its path"
    CGO = "it uses cgo, which would run a C compiler on the project"
    NO_BUILD = "no build includes it"

    # Of a file that was read in part
    SYNTAX_ERROR = "syntax error"
    CONFLICT_MARKERS = "conflict markers"
    BLOCK_NOT_READ = "a block is not read"

    # Of a file that was skipped
    LANGUAGE_NOT_READ = "its language is not read"
    UNREADABLE = "cannot be read"
    NOT_TEXT = "not text"
    TOO_LARGE = "too large"
    LINE_TOO_LONG = "a line is too long"
    MINIFIED = "minified"
    TOO_DEEP = "nested too deeply"
    TOO_SLOW = "too slow to parse"
    MISSHAPEN = "syntax that could not be followed"

    def detailed(self, detail: str) -> str:
        return f"{self}: {detail}"

    @classmethod
    def of(cls, reason: str) -> Cause | None:
        try:
            return cls(reason.partition(": ")[0])
        except ValueError:
            return None
