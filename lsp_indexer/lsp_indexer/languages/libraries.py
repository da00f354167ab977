"""Load what is known of each language's libraries: the rules that ship with lsp-indexer, and the project's own."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

import msgspec

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_servers.config import shipped_dir

from ..flow.models import Catalogue, ModelFile, Models

_CURE = "docs/libraries.md and docs/frameworks.md describe what a rule can say."


def folder() -> Path:
    return shipped_dir() / "libraries"


@cache
def catalogue_of(group: str, own: str = "") -> Catalogue:
    """`own` is the `libraries` setting."""
    paths = sorted((folder() / group).glob("*.toml"))
    shipped = tuple(msgspec.toml.decode(path.read_bytes(), type=ModelFile) for path in paths)
    return Catalogue(shipped, tuple(file for name, file in own_rules(own).items() if name == group))


def own_rules(setting: str) -> dict[str, ModelFile]:
    from ..flow.checking import check

    groups = sorted(path.name for path in folder().iterdir())
    try:
        files = msgspec.convert(json.loads(setting or "{}"), dict[str, ModelFile])
    except msgspec.ValidationError as error:
        raise IndexerError("config", f"The `libraries` setting is wrong: {error}.", _CURE) from None
    if strange := sorted(files.keys() - groups):
        message = f"The `libraries` setting has rules for `{strange[0]}`, which is no group of languages."
        raise IndexerError("config", message, f"The groups are {', '.join(groups)}.")
    for rule in sorted(Models(files.values()).all_rules(), key=repr):
        try:
            check(rule)
        except (SyntaxError, ValueError, RecursionError) as error:
            written = "; ".join(filter(None, (rule.takes, rule.does, rule.text)))
            message = f"A rule in the `libraries` setting is wrong: {error}. It has: {written}"
            raise IndexerError("config", message, _CURE) from None
    return files
