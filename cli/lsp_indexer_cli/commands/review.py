"""The `review` command: its formats, and its exit code."""

from __future__ import annotations

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from lsp_indexer import Answer
from lsp_indexer.api.text import review as text
from lsp_indexer.api.text import summary
from lsp_indexer.exports.writing import write

from .. import output
from .queries import Call


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    SARIF = "sarif"


def _rendered(answer: Answer[Any], form: Format, root: Path | None, offline: bool) -> str:
    from lsp_indexer.project.discovery import find_root
    from lsp_indexer.review.history import prefix

    from ..render import markdown, sarif

    if form is Format.SARIF:
        return json.dumps(sarif.review(answer, "" if offline else prefix(find_root(root))), indent=1) + "\n"
    if form is Format.JSON:
        return json.dumps(answer.to_json()) + "\n"
    lines = (
        markdown.review(answer)
        if form is Format.MARKDOWN
        else [*text.review(answer.result), *output.trust(answer, limited=False)]
    )
    return "".join(output.safe(line) + "\n" for line in lines)


def review(
    call: Call,
    form: Annotated[Format, Option("--format", help="What to print.")] = Format.TEXT,
    to: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write that here instead.")] = None,
    sarif: Annotated[Path | None, Option(metavar="FILE", help="Also write SARIF here.")] = None,
) -> int:
    answer = call.answer()
    offline = bool(call.of_change.get("base_graph") and call.graph)
    report = _rendered(answer, Format.JSON if call.as_json else form, call.root, offline)
    if sarif:
        write(sarif, _rendered(answer, Format.SARIF, call.root, offline))
    if to:
        write(to, report)
        output.write(summary.gates(answer.result))
    else:
        print(report, end="")
    return 0 if all(gate["passed"] for gate in answer.result["gates"]) else output.FAILED_GATE
