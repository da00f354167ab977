"""JSON Schemas for what `--json` prints, derived from the types of the reports."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, Literal, TypedDict

import msgspec

from lsp_indexer_graph.reports import Gap

from ..exports.formats import Exported
from . import reports
from .registry import queries

_BESIDES_QUERIES: dict[str, list[Any]] = {
    **{command: [reports.IndexReport] for command in ("index", "update", "watch", "merge")},
    "export": [Exported],
    "graph": [Exported],
    "snapshot": [reports.Snapshots],
    "servers": [reports.Servers],
    "daemon": [reports.Daemon],
    "trace": [reports.Traced],
    "doctor": [reports.Diagnosis],
    "agent": [reports.AgentChanges, reports.Harnesses, reports.Playbook],
    "init": [reports.Initialised],
}


class Error(TypedDict):
    code: str
    message: str
    hint: str
    candidates: list[str]


def results() -> dict[str, list[Any]]:
    """The types that each command's `result` can have."""
    found: dict[str, list[Any]] = defaultdict(list, _BESIDES_QUERIES)
    for query in queries():
        found[query.command[0]] = list(dict.fromkeys([*found[query.command[0]], query.result]))
    return dict(sorted(found.items()))


def document() -> dict[str, Any]:
    """One schema for everything. `#/$defs/COMMAND` is that command's answer or error."""
    commands = results()
    trust = {"complete": bool, "stale": int | None, "gaps": list[Gap], "gaps_total": int}
    types = [Literal[1], Error, *trust.values(), *(result for found in commands.values() for result in found)]
    schemas, definitions = msgspec.json.schema_components(types, ref_template="#/$defs/{name}")
    schema_of = dict(zip(types, schemas, strict=True))

    def envelope(ok: bool, **fields: dict[str, Any]) -> dict[str, Any]:
        properties = {"schema": schema_of[Literal[1]], "ok": {"enum": [ok]}, **fields}
        return {"type": "object", "required": list(properties), "properties": properties}

    definitions["error"] = envelope(False, error=schema_of[Error])
    for command, found in commands.items():
        result = {"anyOf": [schema_of[one] for one in found]} if len(found) > 1 else schema_of[found[0]]
        success = envelope(True, result=result, **{name: schema_of[hint] for name, hint in trust.items()})
        definitions[command] = {"oneOf": [success, {"$ref": "#/$defs/error"}]}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "lsp-indexer's JSON output",
        "anyOf": [{"$ref": f"#/$defs/{command}"} for command in commands],
        "$defs": dict(sorted(definitions.items())),
    }
