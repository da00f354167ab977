"""Gather the commands, and turn every error into a message and an exit code."""

from __future__ import annotations

import errno
import gc
import os
import signal
import sys
import threading
from contextlib import suppress
from itertools import takewhile
from typing import Annotated

import typer

from lsp_indexer import IndexerError
from lsp_indexer.api import registry

from . import output
from .commands import queries
from .commands.runners import RUNNERS

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def application(command: str | None = None) -> typer.Typer:
    """Every command; or, since building them takes time, only this one if it is a query."""
    app = typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback(invoke_without_command=True)(_root)
    if wanted := command and registry.queries(command):
        queries.add(app, wanted, RUNNERS)
        return app
    from .commands import agents, daemon, exports, indexing, serving, setup, snapshots, tracing

    asked = typer.Typer()
    queries.add(asked, registry.queries(), RUNNERS)
    writing = indexing.app, daemon.app, snapshots.app, tracing.app
    for group in (*writing, asked, exports.app, serving.app, agents.app, setup.app):
        app.add_typer(group)
    return app


def _root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """A precise call graph from real language servers, which says what it does not know.

    Start with `lsp-indexer index --precise`, then ask `lsp-indexer callers NAME`.
    """
    if version:
        from importlib import metadata

        print(f"lsp-indexer {metadata.version('lsp-indexer')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def _interrupt(number: int, _: object) -> None:
    # Python drops an exception that is raised inside a finalizer, so the signal comes again unless the process ends.
    again = threading.Timer(5, os.kill, (os.getpid(), number))
    again.daemon = True
    again.start()
    raise SystemExit(128 + number)


def run(arguments: list[str]) -> int:
    as_json = "--json" in takewhile("--".__ne__, arguments)
    try:
        app = application(next(iter(arguments), None))
        try:
            return app(arguments, prog_name="lsp-indexer", standalone_mode=False) or 0
        except IndexerError as error:
            return output.fail(error, as_json)
        finally:
            sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except BrokenPipeError:
        return 1
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _FULL:
            message = f"Cannot write {error.filename or 'the output'}: {error.strerror}."
            return output.fail(
                IndexerError("disk", message, "Free some disk space, or write elsewhere."), as_json=False
            )
        if describe := getattr(error, "format_message", None):  # typer does not export its usage errors
            path = getattr(getattr(error, "ctx", None), "command_path", "lsp-indexer")
            return output.fail(IndexerError("usage", describe(), f"See `{path} --help`."), as_json)
        if os.environ.get("LSP_INDEXER_DEBUG"):
            raise
        hint = "This is a bug in lsp-indexer. Set LSP_INDEXER_DEBUG=1 for a traceback, and please report it."
        return output.fail(IndexerError("internal", f"{type(error).__name__}: {error}", hint), as_json)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, _interrupt)
    if sys.argv[1:2] not in (["watch"], ["serve"]):
        gc.disable()  # a command that ends soon gains nothing by collecting, and a large index would cost seconds
    code = run(sys.argv[1:])
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)
