"""Findings as a Code Quality report, which GitLab shows in a merge request."""

from __future__ import annotations

from typing import Any

from .findings import INCOMPLETE, Finding, Level, Report

_SEVERITIES = {Level.NOTE: "info", Level.WARNING: "minor", Level.ERROR: "critical"}


def issues(report: Report) -> list[dict[str, Any]]:
    """The format has no place for a failed analysis or a waiver, so the first is an issue and the second none."""
    failed = INCOMPLETE._replace(level=Level.ERROR)
    problems = [Finding(failed, f"There is no verdict: {why}", ".gitlab-ci.yml", 1) for why in report.problems]
    return [
        {
            "description": one.text,
            "check_name": one.rule.id,
            "fingerprint": fingerprint,
            "severity": _SEVERITIES[one.rule.level],
            "location": {"path": one.file, "lines": {"begin": one.line or 1}},
        }
        for one, fingerprint in Report([*problems, *report.findings], []).fingerprinted()
        if not one.waiver
    ]
