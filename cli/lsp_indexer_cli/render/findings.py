"""What a review or a check of rules found, place by place, for the formats that CI services read."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from lsp_indexer import Answer
from lsp_indexer.api.text import review as changes

_MAX_GAPS = 50


class Level(StrEnum):
    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"


class Rule(NamedTuple):
    id: str
    level: Level
    title: str
    meaning: str
    help: str


_WAIVE = "If it is meant, add a waiver to the project's lsp-indexer settings."
RULES = REACHED, REMOVED, RESHAPED, POSSIBLY, FORBIDDEN, UNTESTED, INCOMPLETE = (
    Rule(
        "entry-point-reached",
        Level.NOTE,
        "The change reaches this entry point",
        "A chain of calls leads from this route, command or task to code that changed.",
        "Check that it still behaves as its users expect.",
    ),
    Rule(
        "removed-callee",
        Level.ERROR,
        "Code still uses a symbol that was removed",
        "The change removes or renames a symbol, and this line still names it.",
        f"Edit this line, or keep the symbol. {_WAIVE}",
    ),
    Rule(
        "changed-signature",
        Level.ERROR,
        "A use no longer fits what it uses",
        "The change alters a symbol's parameters or type, and this line was written for the old ones.",
        f"Edit this line to fit. `lsp-indexer plan signature SYMBOL` lists all such places. {_WAIVE}",
    ),
    Rule(
        "possibly-broken",
        Level.WARNING,
        "A use may no longer work",
        "This line may use something that was removed or changed, but its target is not known for sure.",
        f"Read the line to see what it uses. {_WAIVE}",
    ),
    Rule(
        "forbidden-call",
        Level.ERROR,
        "A chain of calls breaks one of the project's rules",
        "Calls lead from this line to code that one of the project's rules says it must not reach.",
        "Break the chain, or change the rule in the project's lsp-indexer settings.",
    ),
    Rule(
        "untested-change",
        Level.WARNING,
        "No test is known to reach a changed function",
        "No known chain of calls leads from any test to this function.",
        "Add a test that runs it.",
    ),
    Rule(
        "incomplete-analysis",
        Level.NOTE,
        "Something here could hide a caller",
        "The analysis could not follow the code here, so the change may affect more than is reported.",
        "`lsp-indexer coverage` says what would let it be followed.",
    ),
)


class Finding(NamedTuple):
    rule: Rule
    text: str
    file: str  # from the top of the repository
    line: int | None
    waiver: str = ""


class Report(NamedTuple):
    findings: list[Finding]
    problems: list[str]  # why there is no verdict

    def fingerprinted(self) -> Iterator[tuple[Finding, str]]:
        """A fingerprint outlives edits that only move its line."""
        seen = Counter[str]()
        for one in self.findings:
            key = hashlib.sha256(ascii((one.rule.id, one.file, one.text)).encode()).hexdigest()[:32]
            seen[key] += 1
            yield one, f"{key}:{seen[key]}"


def of_review(answer: Answer[Any], prefix: str) -> Report:
    """`prefix` is the root's path in its repository."""
    result, findings = answer.result, list[Finding]()
    for key in ("broken_callers", "possibly_broken", "waived"):
        for entry in result[key]:
            rule = POSSIBLY if key == "possibly_broken" else REMOVED if entry["cause"] == "removed" else RESHAPED
            text = f"{changes.name(entry)}: {entry['why']}"
            findings += [Finding(rule, text, entry["file"], line, entry.get("reason", "")) for line in entry["lines"]]
    findings += [
        Finding(REACHED, f"The change reaches the {e['entry']} {e['name']}", e["file"], e["line"])
        for e in result["entries"]
    ]
    findings += [
        Finding(UNTESTED, f"No test is known to reach {changes.name(u)}", u["file"], u["line"])
        for u in result["untested"]
    ]
    return _report(answer, prefix, findings, result["risk_unknown_because"])


def of_check(answer: Answer[Any], prefix: str) -> Report:
    findings = [
        Finding(FORBIDDEN, f"{v['rule']}: {changes.route(v)}", v["chain"][0]["file"], v["steps"][0]["lines"][0])
        for v in answer.result["violations"]
    ]
    problems = [gate["detail"] for gate in answer.result["gates"] if not (gate["passed"] or findings)]
    return _report(answer, prefix, findings, problems)


def _report(answer: Answer[Any], prefix: str, findings: list[Finding], problems: list[str]) -> Report:
    gaps = [Finding(INCOMPLETE, g["reason"], g["file"], g["line"]) for g in answer.gaps[:_MAX_GAPS] if g["file"]]
    return Report([one._replace(file=prefix + one.file) for one in (*findings, *gaps)], problems)
