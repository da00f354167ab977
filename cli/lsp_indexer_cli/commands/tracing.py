"""The command that records a run of the tests."""

from __future__ import annotations

import json
import sys
from typing import Annotated

import typer

import lsp_indexer

from .. import output
from ..options import Json, Root
from ..progress import Lines
from .indexing import PANEL

app = typer.Typer()


@app.command(rich_help_panel=PANEL, context_settings={"allow_interspersed_args": False})
def trace(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="What runs the tests.")],
    root: Root = None,
    as_json: Json = False,
) -> int:
    """Run the tests and record what each enters, which makes `tests` choose fewer. Exits as the command did."""
    answer = lsp_indexer.trace(command, root, progress=Lines())
    result = answer.result
    if as_json:
        print(f"\n{json.dumps(answer.to_json())}", flush=True)
    else:
        summary = f"Recorded {output.count(result['tests'], 'test')}; {result['whole']:,} ran whole and passed."
        output.write([summary, *(f"{gap['file'] or ''} {gap['reason']}".strip() for gap in answer.gaps)], sys.stderr)
    return result["exit_code"]
