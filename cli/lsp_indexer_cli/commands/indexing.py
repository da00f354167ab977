"""Commands that write the index."""

from __future__ import annotations

import re
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

import lsp_indexer
from lsp_indexer import Answer, IndexerError
from lsp_indexer.api.text import summary

from .. import output
from ..options import Jobs, Json, Languages, MaxMemory, Offline, Quiet, Root, Servers, StartFrom, Timeout, Trust
from ..progress import Notices, reporting

app = typer.Typer()
PANEL = "Index"

PreciseAsBefore = Annotated[bool, typer.Option("--precise", help="Ask language servers. Default: as the last run did.")]
MinCoverage = Annotated[
    float | None, typer.Option("--min-coverage", min=0, max=100, metavar="PCT", help="Exit 6 if coverage is lower.")
]


def finish(answer: Answer[Any], as_json: bool, min_coverage: float | None) -> int:
    total, gates = answer.result["total"], answer.result["gates"]
    if min_coverage is not None:
        # An empty or plain index proves nothing, though it may have no unresolved site.
        asked = total["states"]["precise"] + (total["sites"] and total["states"]["partial"]) > 0 and not answer.stale
        detail = (
            f"{summary.percent(total['coverage'])} against {min_coverage:g}%"
            if asked
            else "no file has current, precise answers"
        )
        gates.append(
            {
                "name": "min-coverage",
                "passed": asked and total["coverage"] * 100 + 1e-9 >= min_coverage,
                "detail": detail,
            }
        )
    output.show(answer, summary.indexed, as_json, with_trust=False)
    if summary.has_failed(answer.result):
        return output.FAILED_FILES
    return 0 if all(gate["passed"] for gate in gates) else output.FAILED_GATE


def _shard(text: str | None) -> tuple[int, int] | None:
    numbers = re.fullmatch(r"(\d{1,4})/(\d{1,4})", text or "")
    if text is not None and numbers is None:
        raise IndexerError("usage", f"{text!r} is not a shard.", "Write it as I/N, such as 2/4.")
    return (int(numbers[1]), int(numbers[2])) if numbers else None


@app.command(rich_help_panel=PANEL)
def index(
    path: Annotated[
        Path | None, typer.Argument(metavar="[PATH]", help="The project's root; the same as --root.")
    ] = None,
    precise: Annotated[
        bool, typer.Option("--precise", help="Ask language servers, installing any that is missing.")
    ] = False,
    server: Servers = None,
    language: Languages = None,
    full: Annotated[bool, typer.Option("--full", help="Reuse nothing.")] = False,
    start_from: StartFrom = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Ask about only this share of the files, for `merge`.")
    ] = None,
    offline: Offline = False,
    trust: Trust = False,
    jobs: Jobs = None,
    timeout: Timeout = None,
    max_memory: MaxMemory = None,
    min_coverage: MinCoverage = None,
    quiet: Quiet = False,
    root: Root = None,
    as_json: Json = False,
) -> int:
    """Build the index, reusing what still holds. Without --precise, calls are linked by scope and imports."""
    if path and root and path.resolve() != root.resolve():
        raise IndexerError(
            "usage", "PATH and --root name different folders.", "Give one; the `include` setting narrows a project."
        )
    with reporting(quiet) as progress:
        answer = lsp_indexer.index(
            path or root,
            precise=precise,
            servers=server or (),
            languages=language or (),
            full=full,
            start_from=start_from,
            shard=_shard(shard),
            offline=offline,
            trust=trust,
            jobs=jobs,
            timeout=timeout,
            max_memory=max_memory,
            progress=progress,
        )
    return finish(answer, as_json, min_coverage)


@app.command(rich_help_panel=PANEL)
def update(
    start_from: StartFrom = None,
    offline: Offline = False,
    trust: Trust = False,
    jobs: Jobs = None,
    timeout: Timeout = None,
    max_memory: MaxMemory = None,
    min_coverage: MinCoverage = None,
    quiet: Quiet = False,
    root: Root = None,
    as_json: Json = False,
) -> int:
    """Bring the index up to date, in the mode and with the servers of its last run."""
    with reporting(quiet) as progress:
        answer = lsp_indexer.update(
            root,
            start_from=start_from,
            offline=offline,
            trust=trust,
            jobs=jobs,
            timeout=timeout,
            max_memory=max_memory,
            progress=progress,
        )
    return finish(answer, as_json, min_coverage)


@app.command(rich_help_panel=PANEL)
def watch(
    precise: PreciseAsBefore = False,
    server: Servers = None,
    language: Languages = None,
    offline: Offline = False,
    trust: Trust = False,
    jobs: Jobs = None,
    timeout: Timeout = None,
    max_memory: MaxMemory = None,
    map_file: Annotated[
        Path | None, typer.Option("--map", metavar="FILE", help="Keep this code map current too.")
    ] = None,
    max_tokens: Annotated[int, typer.Option(min=0, metavar="N", help="The map's budget; 0 for no limit.")] = 0,
    root: Root = None,
    as_json: Json = False,
) -> None:
    """Keep the index current as files change, until Ctrl-C. With --json, print one line for each update."""
    from lsp_indexer.live import watching

    from ..agents.setup import redraw_map

    limits = {"jobs": jobs, "timeout": timeout, "max_memory": max_memory}
    options = watching.Options(precise, server or (), language or (), limits, offline, trust)
    with closing(watching.watch(root, options, progress := Notices())) as reports:
        for number, answer in enumerate(reports):
            if isinstance(answer, IndexerError):
                progress.notice(f"{answer.message} {answer.hint} Still watching.")
                continue
            if map_file is not None:
                drawn = lsp_indexer.Index(root).map(max_tokens=max_tokens, as_json=map_file.suffix == ".json")
                redraw_map(map_file, drawn.result["text"])
            output.show(answer, summary.updated if number else summary.watching, as_json, with_trust=False)


@app.command(rich_help_panel=PANEL)
def merge(
    shards: Annotated[list[Path], typer.Argument(metavar="SHARD...", help="The graph of each shard.")],
    min_coverage: MinCoverage = None,
    quiet: Quiet = False,
    root: Root = None,
    as_json: Json = False,
) -> int:
    """Join the graphs that `index --precise --shard I/N` wrote into this checkout's index."""
    from lsp_indexer.api import indexing

    with reporting(quiet) as progress:
        answer = indexing.merge(root, shards, progress)
    return finish(answer, as_json, min_coverage)
