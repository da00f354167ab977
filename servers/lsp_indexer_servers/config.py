"""A server's description: a TOML file that we ship, overlaid by one of the same name in the user's configuration."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from .errors import SetupError
from .places import config_dir

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_TYPES = {"str": str, "bool": bool, "int": int, "list": list, "dict": dict}


@dataclass(frozen=True)
class ServerConfig:
    """docs/servers.md describes each key."""

    name: str
    language: str
    command: list[str]
    description: str = ""
    version: str = ""
    hierarchy: bool = True
    open_files: bool = True
    files_at_once: int = 4
    private_workspace: bool = False
    install: dict[str, Any] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    capabilities: dict[str, Any] = field(default_factory=dict)
    initialization_options: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    files: dict[str, Any] = field(default_factory=dict)


def _shipped() -> Path:
    package = Path(__file__).parent
    checkout = package.parents[1] / "vendor-configs"
    return checkout if (package.parents[1] / "servers" / package.name).is_dir() else package / "vendor-configs"


def load_all() -> dict[str, ServerConfig]:
    tables: dict[str, dict[str, Any]] = {}
    for folder in (_shipped(), config_dir() / "servers"):
        for path in sorted(folder.glob("*.toml")):
            tables[path.stem] = merged(tables.get(path.stem, {}), _read(path))
            if missing := [key for key in ("language", "command") if not tables[path.stem].get(key)]:
                raise SetupError(f"{path} lacks `{missing[0]}`.", "See docs/servers.md for the keys.")
    return {name: ServerConfig(name, **table) for name, table in tables.items()}


def _read(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SetupError(f"Cannot read {path}: {error}", "Mend or remove that file.") from None
    known = {entry.name: str(entry.type).partition("[")[0] for entry in fields(ServerConfig)[1:]}
    for key, value in table.items():
        if key not in known:
            nearest = get_close_matches(key, known, n=1, cutoff=0)[0]
            raise SetupError(f"{path} has the unknown key `{key}`.", f"Did you mean `{nearest}`?")
        if not isinstance(value, _TYPES[known[key]]):
            raise SetupError(f"`{key}` in {path} must be a {known[key]}.", "See docs/servers.md for the keys.")
    return table


def merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    both = {k: merged(base[k], v) for k, v in over.items() if isinstance(v, dict) and isinstance(base.get(k), dict)}
    return base | over | both


def expand(template: Any, values: Mapping[str, str | list[str]]) -> Any:
    """Fill in `{name}`. A list's item that is just the name of a list is replaced by that list's items."""
    if isinstance(template, dict):
        return {key: expand(value, values) for key, value in template.items()}
    if isinstance(template, list):
        items: list[Any] = []
        for item in template:
            match = _PLACEHOLDER.fullmatch(item) if isinstance(item, str) else None
            value = values.get(match[1]) if match else None
            items += value if isinstance(value, list) else [expand(item, values)]
        return items
    if isinstance(template, str):
        return _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), template)
    return template
