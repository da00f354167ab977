"""Findings as SARIF 2.1.0, with the fields that GitHub's code scanning reads."""

from __future__ import annotations

import re
from importlib import metadata
from typing import Any
from urllib.parse import quote

from lsp_indexer import Answer

from .findings import RULES, Finding, Level, Report, Rule


def _message(text: str) -> dict[str, str]:
    """Brackets would make links, and braces placeholders."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "name": rule.id.title().replace("-", ""),
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": rule.meaning},
        "help": {"text": rule.help, "markdown": rule.help},
        "defaultConfiguration": {"level": rule.level},
        "properties": {
            "precision": "very-high" if rule.level is Level.ERROR else "medium",
            "problem.severity": "recommendation" if rule.level is Level.NOTE else rule.level,
        },
    }


def _result(finding: Finding, fingerprint: str) -> dict[str, Any]:
    where = {
        "artifactLocation": {"uri": quote(finding.file), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": (line := finding.line or 1), "startColumn": 1, "endLine": line + 1, "endColumn": 1},
    }
    waived = {"level": Level.NOTE, "suppressions": [{"kind": "inSource", "justification": finding.waiver}]}
    return {
        "ruleId": finding.rule.id,
        "ruleIndex": RULES.index(finding.rule),
        "level": finding.rule.level,
        "message": _message(finding.text),
        "locations": [{"physicalLocation": where}],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    } | (waived if finding.waiver else {})


def log(answer: Answer[Any], report: Report) -> dict[str, Any]:
    notices = [{"level": Level.ERROR, "message": _message(why)} for why in report.problems]
    driver = {"name": "lsp-indexer", "version": metadata.version("lsp-indexer"), "rules": list(map(_rule, RULES))}
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": not notices, "toolExecutionNotifications": notices}],
        "results": [_result(*pair) for pair in report.fingerprinted()],
        "properties": {
            **{key: answer.result[key] for key in ("risk", "verdict") if key in answer.result},
            "complete": answer.complete,
            "gaps_total": answer.gaps_total,
            "gates": answer.result["gates"],
        },
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
