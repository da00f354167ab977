"""A review or a check of rules as SARIF 2.1.0, for code scanning."""

from __future__ import annotations

import re
from importlib import metadata
from typing import Any, NamedTuple
from urllib.parse import quote

from lsp_indexer import Answer
from lsp_indexer.api.text import review as changes

_RULES = {
    "entry-point-reached": ("note", "The change reaches this entry point"),
    "removed-callee": ("error", "Code still uses a symbol that was removed"),
    "changed-signature": ("error", "A use no longer fits what it uses"),
    "possibly-broken": ("warning", "A use may no longer work"),
    "forbidden-call": ("error", "A chain of calls breaks one of the project's rules"),
    "untested-change": ("warning", "No test is known to reach a changed function"),
    "incomplete-analysis": ("note", "Something here could hide a caller"),
}
_MAX_GAPS = 50


def _message(text: str) -> dict[str, str]:
    """Brackets would make links, and braces placeholders."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


class _Finding(NamedTuple):
    rule: str
    text: str
    file: str
    line: int | None
    waiver: str = ""


def review(answer: Answer[Any], prefix: str) -> dict[str, Any]:
    """`prefix` is the root's path in its repository, from which SARIF's paths start."""
    result, findings = answer.result, list[_Finding]()
    for key in ("broken_callers", "possibly_broken", "waived"):
        for entry in result[key]:
            rule = "removed-callee" if entry["cause"] == "removed" else "changed-signature"
            rule, text = (
                "possibly-broken" if key == "possibly_broken" else rule,
                f"{changes.name(entry)}: {entry['why']}",
            )
            findings += [_Finding(rule, text, entry["file"], line, entry.get("reason", "")) for line in entry["lines"]]
    findings += [
        _Finding("entry-point-reached", f"The change reaches the {e['entry']} {e['name']}", e["file"], e["line"])
        for e in result["entries"]
    ]
    findings += [
        _Finding("untested-change", f"No test is known to reach {changes.name(u)}", u["file"], u["line"])
        for u in result["untested"]
    ]
    properties = {"risk": result["risk"], "verdict": result["verdict"]}
    return _log(answer, prefix, findings, result["risk_unknown_because"], properties)


def check(answer: Answer[Any], prefix: str) -> dict[str, Any]:
    findings = [
        _Finding("forbidden-call", f"{v['rule']}: {changes.route(v)}", v["chain"][0]["file"], v["steps"][0]["lines"][0])
        for v in answer.result["violations"]
    ]
    problems = [gate["detail"] for gate in answer.result["gates"] if not (gate["passed"] or findings)]
    return _log(answer, prefix, findings, problems, {})


def _result(finding: _Finding, prefix: str) -> dict[str, Any]:
    where = {
        "artifactLocation": {"uri": quote(prefix + finding.file), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": finding.line or 1},
    }
    waived = {"level": "note", "suppressions": [{"kind": "inSource", "justification": finding.waiver}]}
    return {
        "ruleId": finding.rule,
        "level": _RULES[finding.rule][0],
        "message": _message(finding.text),
        "locations": [{"physicalLocation": where}],
    } | (waived if finding.waiver else {})


def _log(
    answer: Answer[Any], prefix: str, findings: list[_Finding], problems: list[str], properties: dict[str, str]
) -> dict[str, Any]:
    gaps = [
        _Finding("incomplete-analysis", g["reason"], g["file"], g["line"]) for g in answer.gaps[:_MAX_GAPS] if g["file"]
    ]
    rules = [
        {"id": rule, "shortDescription": {"text": text}, "defaultConfiguration": {"level": level}}
        for rule, (level, text) in _RULES.items()
    ]
    notices = [{"level": "error", "message": _message(why)} for why in problems]
    run = {
        "tool": {"driver": {"name": "lsp-indexer", "version": metadata.version("lsp-indexer"), "rules": rules}},
        "invocations": [{"executionSuccessful": not notices, "toolExecutionNotifications": notices}],
        "results": [_result(finding, prefix) for finding in (*findings, *gaps)],
        "properties": {
            **properties,
            "complete": answer.complete,
            "gaps_total": answer.gaps_total,
            "gates": answer.result["gates"],
        },
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
