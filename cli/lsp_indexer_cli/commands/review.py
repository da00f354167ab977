"""The commands that are gates, `review` and `check`: their formats and their exit code."""

from __future__ import annotations

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from lsp_indexer import Answer
from lsp_indexer.api.text import summary
from lsp_indexer.exports.writing import spare_the_index, write

from .. import output
from .queries import Call


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    SARIF = "sarif"
    CODEQUALITY = "codequality"


class CheckFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    CODEQUALITY = "codequality"


Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write that here instead.")]
Sarif = Annotated[Path | None, Option(metavar="FILE", help="Also write SARIF here.")]


def _rendered(call: Call, answer: Answer[Any], form: Format) -> str:
    from lsp_indexer.project.discovery import find_root
    from lsp_indexer.review.history import prefix

    from ..render import code_quality, findings, markdown, sarif

    if form in (Format.SARIF, Format.CODEQUALITY):
        is_offline = bool(call.of_change.get("base_graph") and call.graph)
        gather = findings.of_review if call.query.name == "review" else findings.of_check
        report = gather(answer, "" if is_offline else prefix(find_root(call.root)))
        document = sarif.log(answer, report) if form is Format.SARIF else code_quality.issues(report)
        return json.dumps(document, indent=1) + "\n"
    if form is Format.JSON:
        return json.dumps(answer.to_json()) + "\n"
    lines = (
        markdown.review(answer)
        if form is Format.MARKDOWN
        else [*call.query.render(answer.result), *output.trust(answer, more="--json lists them all")]
    )
    return "".join(output.safe(line) + "\n" for line in lines)


def review(
    call: Call,
    form: Annotated[Format, Option("--format", help="What to print.")] = Format.TEXT,
    to: Output = None,
    sarif: Sarif = None,
) -> int:
    for path in (to, sarif):
        spare_the_index(path)
    answer = call.answer()
    report = _rendered(call, answer, Format.JSON if call.as_json else form)
    if sarif:
        write(sarif, _rendered(call, answer, Format.SARIF))
    if to:
        write(to, report)
        output.write(summary.gates(answer.result))
    else:
        print(report, end="")
    return 0 if all(gate["passed"] for gate in answer.result["gates"]) else output.FAILED_GATE


def check(
    call: Call,
    form: Annotated[CheckFormat, Option("--format", help="What to print.")] = CheckFormat.TEXT,
    to: Output = None,
    sarif: Sarif = None,
) -> int:
    return review(call, Format(form.value), to, sarif)
