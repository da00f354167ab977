"""The project's settings, from `lsp-indexer.toml` or `[tool.lsp-indexer]`. None can name a command that we run."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.review.policy import Excuse, Rule
from lsp_indexer_graph.suites import PathRule, Runner

from . import file_types
from .environments import Surroundings
from .file_types import BYSTANDERS
from .source_text import decode

FILE = "lsp-indexer.toml"
_UNITS = {"": 1 << 20, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


class SuiteSettings(NamedTuple):
    commands: tuple[tuple[Runner, tuple[str, ...]], ...] = ()  # they are printed, and never run
    rules: tuple[PathRule, ...] = ()


class Settings(NamedTuple):
    """docs/servers.md describes each."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    servers: tuple[str, ...] = ()
    timeout: float = 120
    max_memory: str = "4G"
    jobs: int = 0
    venv: str = ""
    python_paths: tuple[str, ...] = ()
    go_tags: tuple[str, ...] = ()
    libraries: str = ""  # the project's own rules, as JSON
    keep: tuple[tuple[str, str], ...] = ()  # symbols that are never dead code, each with its reason
    waivers: tuple[Excuse, ...] = ()
    rules: tuple[Rule, ...] = ()
    tests: SuiteSettings = SuiteSettings()
    surroundings: Surroundings | None = None  # given by the run, and no setting

    @property
    def memory_bytes(self) -> int:
        size = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([kmg])i?b?)?", self.max_memory.strip().lower())
        if size is None:
            raise IndexerError(
                "config", f"{self.max_memory!r} is not an amount of memory.", "Write it like 800M or 4G."
            )
        return int(float(size[1]) * _UNITS[size[2] or ""])


def nearest(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    return get_close_matches(word.lower(), list(known), n=1, cutoff=0)[0]


def load(root: Path) -> Settings:
    for name in (FILE, "pyproject.toml"):
        path = root / name
        if not path.is_file() or not path.resolve().is_relative_to(root):
            continue
        text = re.sub(r"\r\n?", "\n", decode(path.read_bytes(), "toml")).rstrip("\x1a")
        if name != FILE and not re.search(r"tool\W+lsp[-_]indexer|^\[tool\]", text, re.MULTILINE):
            continue
        try:
            table = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise IndexerError("config", f"{path} is not valid TOML: {error}.", "Mend that line.") from None
        tool = table.get("tool")
        own = tool.get("lsp-indexer", tool.get("lsp_indexer")) if isinstance(tool, dict) else None
        if name == FILE or own is not None:
            return _from_table(table if own is None else own, str(path))
    return Settings()


def rules_of(root: Path) -> tuple[Rule, ...]:
    """Having none is an error, since a check of nothing would pass."""
    if rules := load(root).rules:
        return rules
    raise IndexerError(
        "config", f"There are no rules to check in {root}.", f"Add [[rules]] to {FILE}; see docs/gates.md."
    )


def _from_table(table: Any, source: str) -> Settings:
    if not isinstance(table, dict):
        raise IndexerError("config", f"`tool.lsp-indexer` in {source} must be a table.", "See docs/servers.md.")
    values: dict[str, Any] = {}
    for written, value in table.items():
        key = written.replace("-", "_")
        if key not in (known := Settings._fields[:-1]):
            hint = f"Did you mean `{nearest(key, known).replace('_', '-')}`?"
            if "command" in key:
                hint = "A server's command comes only from your own configuration; see docs/servers.md."
            raise IndexerError("config", f"{source} has the unknown setting `{written}`.", hint)
        default = Settings._field_defaults[key]
        if key == "libraries":
            fits, wanted, value = isinstance(value, dict), "a table", json.dumps(value, default=str)
        elif key in ("waivers", "rules"):
            fits, wanted = isinstance(value, list) and all(isinstance(v, dict) for v in value), f"[[{key}]] tables"
            value = tuple((_waiver if key == "waivers" else _rule)(one, source) for one in value) if fits else value
        elif key == "tests":
            from . import suite_settings  # its parser is slow to import

            fits, wanted, value = True, "", SuiteSettings(*suite_settings.read(value, source))
        elif key == "keep":
            fits = isinstance(value, dict) and all(isinstance(reason, str) and reason for reason in value.values())
            wanted, value = "a table that gives each symbol a reason", tuple(value.items()) if fits else value
        elif isinstance(default, tuple):
            value = [value] if isinstance(value, str) else value
            fits, wanted = isinstance(value, list) and all(isinstance(v, str) for v in value), "a list of strings"
            value = tuple(value) if fits else value
        elif isinstance(default, str):
            value = str(value) if key == "max_memory" and type(value) is int else value
            fits, wanted = isinstance(value, str), "a string"
        else:
            fits, wanted = type(value) is int or (key == "timeout" and type(value) is float), "a number"
        if not fits:
            hint = "A server's command comes only from your own configuration. " if key == "servers" else ""
            raise IndexerError("config", f"`{written}` in {source} must be {wanted}.", hint + "See docs/servers.md.")
        values[key] = value
    return checked(Settings(**values))


def _texts(table: dict[str, Any], where: str, *keys: str, optional: str) -> list[tuple[str, ...]]:
    """Each key's strings. One stands for a list of one."""
    given = {key.replace("_", "-"): [value] if isinstance(value, str) else value for key, value in table.items()}
    for key, value in (dict.fromkeys(keys) | given).items():
        if key not in (*keys, optional):
            raise IndexerError(
                "config", f"{where} has the unknown key `{key}`.", f"It takes {', '.join((*keys, optional))}."
            )
        if not (isinstance(value, list) and value and all(isinstance(text, str) and text.strip() for text in value)):
            raise IndexerError("config", f"{where} needs `{key}`, as text.", "See docs/gates.md.")
    return [tuple(given.get(key, ())) for key in (*keys, optional)]


def _waiver(table: dict[str, Any], source: str) -> Excuse:
    texts = _texts(table, f"A waiver in {source}", "target", "reason", optional="caller")
    if any(one[1:] for one in texts):
        raise IndexerError("config", f"A waiver in {source} has a list.", "Write one waiver for each, or use a glob.")
    return Excuse(*map("".join, texts))


def _rule(table: dict[str, Any], source: str) -> Rule:
    name, *ends = _texts(table, f"A rule in {source}", "name", "from", "to", optional="unless-through")
    return Rule(" ".join(name), *ends)


def checked(settings: Settings) -> Settings:
    known = file_types.extensions().values() if settings.languages else ()
    names = [name for name in dict.fromkeys(known) if name not in BYSTANDERS.values()]
    for name in settings.languages:
        if name not in names:
            hint = (
                f"Did you mean `{nearest(name, names)}`? The languages are {', '.join(names)}; a server adds another."
            )
            raise IndexerError("config", f"There is no language `{name}`.", hint)
    if not settings.timeout > 0 or settings.jobs < 0:
        raise IndexerError("config", "`timeout` and `jobs` must be above zero.", "Leave them out for the defaults.")
    if bad := next((tag for tag in settings.go_tags if not re.fullmatch(r"[\w.]+", tag)), None):
        raise IndexerError("config", f"{bad!r} is not a Go build tag.", "List each tag by itself in `go-tags`.")
    _ = settings.memory_bytes
    return settings
