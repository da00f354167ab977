"""Commands that set up coding agents."""

from __future__ import annotations

import os
import shlex
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import lsp_indexer
from lsp_indexer import Answer, IndexerError
from lsp_indexer.api.reports import AgentAction, AgentChanges, AgentFile, Harnesses, Initialised, Playbook
from lsp_indexer.api.text import summary
from lsp_indexer.project.discovery import find_root

from .. import output
from ..options import Json, Offline, Quiet, Root
from ..progress import reporting
from ..render import agents as render
from .setup import PANEL

app = typer.Typer()
agent = typer.Typer(help="Set up coding agents to use the index.")
app.add_typer(agent, name="agent", rich_help_panel=PANEL)

NoHooks = Annotated[bool, Option("--no-hooks", help="Give Claude Code no hooks.")]
Global = Annotated[bool, Option("--global", help="Use the harness's global file of servers, where it has one.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the diff, and write nothing.")]
_MAP_TOKENS = 4000


def _show(result: Any, renderer: output.Renderer, as_json: bool) -> None:
    output.show(Answer(result, [], 0, None), renderer, as_json, with_trust=False)


def _exit_code(files: list[AgentFile]) -> int:
    return int(any(file["action"] == AgentAction.FAILED for file in files))


@app.command(rich_help_panel=PANEL)
def init(
    no_index: Annotated[bool, Option("--no-index", help="Build neither the index nor INDEX.md.")] = False,
    no_hooks: NoHooks = False,
    with_global: Global = False,
    dry_run: DryRun = False,
    offline: Offline = False,
    quiet: Quiet = False,
    root: Root = None,
    as_json: Json = False,
) -> int:
    """Set up the coding agents that are in use here, and build the index and INDEX.md."""
    from ..agents import setup

    root = find_root(root)
    chosen = setup.detect(root)
    names = [harness.name for harness in chosen]
    files = setup.set_up(root, chosen, hooks=not no_hooks, with_global=with_global, dry_run=dry_run)
    result = Initialised(harnesses=names, dry_run=dry_run, files=files, index=None)
    if not as_json:
        _show(result, partial(render.changes, "Set up"), as_json)
    if dry_run or no_index:
        _show(result, lambda _: (), as_json)
        return _exit_code(files)
    try:
        with reporting(quiet) as progress:
            built = lsp_indexer.index(root, precise=True, offline=offline, progress=progress)
        drawn = setup.write_map(root, lsp_indexer.Index(root).map(max_tokens=_MAP_TOKENS).result["text"])
    except IndexerError as error:
        error.hint = f"{error.hint}\nThe set-up of {', '.join(names)} stands.".strip()
        raise
    result["index"], result["files"] = built.result, [*files, *drawn]
    answer = Answer(result, built.gaps, built.gaps_total, built.stale)
    output.show(answer, lambda r: [*summary.indexed(r["index"]), *render.files(drawn)], as_json, with_trust=False)
    return _exit_code(result["files"]) or (output.FAILED_FILES if summary.has_failed(built.result) else 0)


@agent.command("setup")
def set_up(
    names: Annotated[list[str], Argument(metavar="HARNESS...", help="Names from `agent list`.")],
    no_hooks: NoHooks = False,
    with_global: Global = False,
    dry_run: DryRun = False,
    root: Root = None,
    as_json: Json = False,
) -> int:
    """Give harnesses the MCP server and the guidance. Everything else in their files stays as it is."""
    from ..agents import harnesses, setup

    chosen = harnesses.named(names)
    files = setup.set_up(find_root(root), chosen, hooks=not no_hooks, with_global=with_global, dry_run=dry_run)
    result = AgentChanges(harnesses=[harness.name for harness in chosen], dry_run=dry_run, files=files)
    _show(result, partial(render.changes, "Set up"), as_json)
    return _exit_code(files)


@agent.command("list")
def list_harnesses(root: Root = None, as_json: Json = False) -> None:
    """Every known harness, and whether it is detected or set up."""
    from ..agents import setup

    _show(Harnesses(harnesses=setup.survey(find_root(root))), render.harnesses, as_json)


@agent.command()
def remove(
    names: Annotated[list[str] | None, Argument(metavar="[HARNESS]...", help="Default: all.")] = None,
    with_global: Annotated[bool, Option("--global", help="Also take the server out of global files.")] = False,
    dry_run: DryRun = False,
    root: Root = None,
    as_json: Json = False,
) -> int:
    """Undo `agent setup`."""
    from ..agents import harnesses, setup

    root = find_root(root)
    chosen = harnesses.named(names) if names else harnesses.every()
    were_set_up = {found["name"] for found in setup.survey(root) if found["files"]}
    files = setup.remove(root, chosen, with_global=with_global, dry_run=dry_run)
    result = AgentChanges(harnesses=[h.name for h in chosen if h.name in were_set_up], dry_run=dry_run, files=files)
    _show(result, partial(render.changes, "Removed"), as_json)
    return _exit_code(files)


@agent.command("playbook")
def print_playbook(root: Root = None, as_json: Json = False) -> None:
    """Print the guide for agents: which command answers which question, and when to trust an answer."""
    from .. import playbook

    _show(Playbook(text=playbook.text()), lambda result: result["text"].splitlines(), as_json)


@agent.command("plugin")
def write_plugin(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder, or one that this wrote before.")],
    root: Root = None,
    as_json: Json = False,
) -> int:
    """Write a Claude Code plugin with the server, the skill and the hooks."""
    from ..agents import plugin

    files = plugin.write(folder)
    result = AgentChanges(harnesses=[plugin.HARNESS], dry_run=False, files=files)
    _show(result, partial(render.plugin, shlex.quote(os.path.abspath(folder))), as_json)
    return _exit_code(files)


@agent.command("hook", hidden=True, context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def run_hook() -> None:
    """Answer a Claude Code hook event on stdin. It always exits 0."""
    from ..agents import hook

    hook.main()
