"""The `tests` table of the settings."""

from __future__ import annotations

import shlex

import msgspec

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.suites import PathRule, Runner

_Texts = str | list[str]


class _Rule(msgspec.Struct, forbid_unknown_fields=True):
    paths: _Texts
    run: _Texts


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    commands: dict[Runner, str] = {}
    always: _Texts = []
    rules: list[_Rule] = []


def _listed(texts: _Texts) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)


def read(value: object, source: str) -> tuple[tuple[tuple[Runner, tuple[str, ...]], ...], tuple[PathRule, ...]]:
    """The commands, and the rules."""
    try:
        table = msgspec.convert(value, _Table)
        commands = tuple((runner, tuple(shlex.split(line))) for runner, line in table.commands.items())
    except (msgspec.ValidationError, ValueError) as error:
        hint = f"It takes `always`, `rules` and `commands` (for {', '.join(Runner)}); see docs/tests.md."
        raise IndexerError("config", f"`tests` in {source} is wrong: {error}.", hint) from None
    rules = [PathRule(_listed(rule.paths), _listed(rule.run)) for rule in table.rules if rule.paths]
    return commands, (*rules, *[PathRule((), _listed(table.always))] * bool(table.always))
