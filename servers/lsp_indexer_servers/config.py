"""A server's description: a TOML file that we ship, overlaid by one of the same name in the user's configuration."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .errors import SetupError
from .places import config_dir

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_KEYS = "See docs/servers.md for the keys."
_WORDS = {str: "a string", bool: "true or false", int: "a number", list: "a list of strings", dict: "a table"}


class ServerConfig(NamedTuple):
    """docs/servers.md describes each key."""

    name: str
    own: bool  # the user added it, changed it or had it provisioned
    language: str = ""
    command: list[str] = []
    arguments: list[str] = []
    extensions: list[str] = []
    language_id: str = ""
    description: str = ""
    version: str = ""
    hierarchy: bool = True
    nested_hierarchy: bool = False
    file_hierarchy: bool = False
    open_files: bool = True
    close_files: bool = False
    files_at_once: int = 4
    divisible: bool = False
    private_workspace: bool = False
    runs_project_code: bool = False
    project_files: list[str] = []
    pushes_errors: bool = False
    import_errors: list[str] = []
    call_errors: list[str] = []
    ignored_errors: list[str] = []
    install: dict[str, Any] = {}
    env: dict[str, str] = {}
    capabilities: dict[str, Any] = {}
    initialization_options: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    files: dict[str, Any] = {}


def shipped_dir() -> Path:
    package = Path(__file__).parent
    checkout = package.parents[1] / "vendor-configs"
    return checkout if (package.parents[1] / "servers" / package.name).is_dir() else package / "vendor-configs"


def provisioned_dir() -> Path:
    return config_dir() / "provisioned"


@cache
def shipped() -> dict[str, dict[str, Any]]:
    return {path.stem: _read(path) for path in sorted(shipped_dir().glob("*.toml"))}


def load_all(languages: Mapping[str, str]) -> dict[str, ServerConfig]:
    """`languages` gives the language of a known extension, for a description that names none."""
    tables, own = dict(shipped()), set[str]()
    for path in (*sorted(provisioned_dir().glob("*.json")), *sorted((config_dir() / "servers").glob("*.toml"))):
        table = tables[path.stem] = merged(tables.get(path.stem, {}), _read(path))
        if path.suffix == ".json":  # what we switch off stays off
            ours = shipped().get(path.stem, {}).get("initialization_options", {})
            table["initialization_options"] = merged(table.get("initialization_options", {}), ours)
        own.add(path.stem)
        if not table.get("command"):
            raise SetupError(f"{path} lacks `command`.", _KEYS)
        if not table.get("language"):
            if not table.get("extensions"):
                raise SetupError(f"{path} has neither `extensions` nor `language`.", _KEYS)
            table["language"] = next(filter(None, map(languages.get, table["extensions"])), path.stem)
        if not re.fullmatch(r"[\w+#.-]+", table["language"]):
            raise SetupError(f"{table['language']!r}, from {path}, is no name for a language.", "Set `language`.")
    return {name: ServerConfig(name, name in own, **table) for name, table in tables.items()}


def _read(path: Path) -> dict[str, Any]:
    try:
        raw = path.read_bytes()
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        table = dict(json.loads(text) if path.suffix == ".json" else tomllib.loads(re.sub(r"\r\n?", "\n", text)))
    except (OSError, ValueError, TypeError) as error:
        raise SetupError(f"Cannot read {path}: {error}", "Mend or remove that file.") from None
    table = {key.replace("-", "_"): value for key, value in table.items()}
    for key, value in table.items():
        if key not in ServerConfig._field_defaults:
            from difflib import get_close_matches

            nearest = get_close_matches(key, ServerConfig._field_defaults, n=1, cutoff=0)[0]
            raise SetupError(f"{path} has the unknown key `{key}`.", f"Did you mean `{nearest}`?")
        kind = type(ServerConfig._field_defaults[key])
        texts = value if isinstance(value, list) else value.values() if key == "env" and type(value) is dict else ()
        if type(value) is not kind or not all(isinstance(text, str) for text in texts):
            raise SetupError(f"`{key}` in {path} must be {_WORDS[kind]}{' of strings' * (key == 'env')}.", _KEYS)
    if table.get("files_at_once", 1) < 1:
        raise SetupError(f"`files_at_once` in {path} must be 1 or more.", _KEYS)
    if "extensions" in table:
        table["extensions"] = [extension.lstrip("*.") for extension in table["extensions"]]
        if not all(re.fullmatch(r"[^./\\\s]+", extension) for extension in table["extensions"]):
            raise SetupError(f"`extensions` in {path} holds what is no extension.", 'Write them like ["c", "h"].')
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
