"""A review as SARIF 2.1.0, for code scanning."""

from __future__ import annotations

import re
from importlib import metadata
from typing import Any
from urllib.parse import quote

from lsp_indexer import Answer
from lsp_indexer.api.text import review as changes

_RULES = {
    "entry-point-reached": ("note", "The change reaches this entry point"),
    "removed-callee": ("error", "Code still uses a symbol that was removed"),
    "changed-signature": ("warning", "A caller was left untouched by a changed signature"),
    "untested-change": ("warning", "No test is known to reach a changed function"),
    "incomplete-analysis": ("note", "Something here could hide a caller"),
}
_MAX_GAPS = 50


def _message(text: str) -> dict[str, str]:
    """Brackets would make links, and braces placeholders."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def review(answer: Answer[Any], prefix: str) -> dict[str, Any]:
    """`prefix` is the root's path in its repository, from which SARIF's paths start."""
    result = answer.result

    def finding(rule: str, text: str, file: str, line: int | None, level: str | None = None) -> dict[str, Any]:
        where = {
            "artifactLocation": {"uri": quote(prefix + file), "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": line or 1},
        }
        return {
            "ruleId": rule,
            "level": level or _RULES[rule][0],
            "message": _message(text),
            "locations": [{"physicalLocation": where}],
        }

    findings = [
        finding("entry-point-reached", f"The change reaches the {e['entry']} {e['name']}", e["file"], e["line"])
        for e in result["entries"]
    ]
    findings += [
        finding(
            "removed-callee" if entry["cause"] == "removed" else "changed-signature",
            f"{changes.name(entry)}: {changes.cause(entry)}",
            entry["file"],
            line,
            "note" if entry["compatible"] else None,
        )
        for entry in result["broken_callers"]
        for line in entry["lines"]
    ]
    findings += [
        finding("untested-change", f"No test is known to reach {changes.name(u)}", u["file"], u["line"])
        for u in result["untested"]
    ]
    findings += [
        finding("incomplete-analysis", g["reason"], g["file"], g["line"]) for g in answer.gaps[:_MAX_GAPS] if g["file"]
    ]
    rules = [
        {"id": rule, "shortDescription": {"text": text}, "defaultConfiguration": {"level": level}}
        for rule, (level, text) in _RULES.items()
    ]
    notices = [{"level": "error", "message": _message(why)} for why in result["risk_unknown_because"]]
    run = {
        "tool": {"driver": {"name": "lsp-indexer", "version": metadata.version("lsp-indexer"), "rules": rules}},
        "invocations": [{"executionSuccessful": not notices, "toolExecutionNotifications": notices}],
        "results": findings,
        "properties": {
            "risk": result["risk"],
            "complete": answer.complete,
            "gaps_total": answer.gaps_total,
            "gates": result["gates"],
        },
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
