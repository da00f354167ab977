"""Servers and the doctor's findings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from lsp_indexer.api.text.layout import table


def servers(result: dict[str, Any]) -> Iterator[str]:
    if not result["servers"]:
        yield "This project needs no server."
    yield from table(
        (
            (
                s["name"],
                s["version"],
                f"installed ({s['origin']})" if s["installed"] else "not installed",
                s["description"],
            )
            for s in result["servers"]
        ),
        indent="",
    )


def diagnosis(result: dict[str, Any]) -> Iterator[str]:
    width = max(len(check["name"]) for check in result["checks"]) + 2
    for check in result["checks"]:
        yield f"{'ok  ' if check['ok'] else 'FAIL'}  {check['name']:<{width}}{check['detail']}"
        yield from (f"{'':{width + 6}}{line}" for line in check["remedy"].splitlines())


def snapshots(verb: str, result: dict[str, Any]) -> Iterator[str]:
    if not result["snapshots"]:
        yield "There are no snapshots. `lsp-indexer snapshot save` keeps the index by its commit."
    rows = ((verb, s["commit"][:12], s["saved"], f"{s['bytes'] / 1e6:.1f} MB") for s in result["snapshots"])
    yield from table(rows, indent="")
