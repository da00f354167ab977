"""Set or delete one value in TOML, and keep comments and layout. Each edit is checked against what it should mean."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from .text import Unfit, append, cut, lines, newline

Keys = Sequence[str]


@dataclass(frozen=True)
class _Float:
    """As it is written, so that nan equals itself."""

    digits: str


def _load(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text, parse_float=_Float)
    except (ValueError, RecursionError) as error:
        raise Unfit(f"It is not valid TOML: {error}. Mend it, then run this again.") from None


def get(text: str, keys: Keys) -> Any:
    value: Any = _load(text)
    for depth, key in enumerate(keys):
        if not isinstance(value, dict):
            raise Unfit(f"`{'.'.join(keys[:depth])}` is not a table. Make it one, or delete it.")
        if (value := value.get(key)) is None:
            break
    return value


def _meaning(text: str, keys: Keys) -> dict[str, Any]:
    """Whether the tables around `keys` are empty or absent makes no difference."""
    document = _load(text)
    reduce(lambda table, key: table.setdefault(key, {}), keys[:-1], document)
    return document


def _first_right(attempts: Iterator[str], keys: Keys, wanted: dict[str, Any]) -> str:
    with suppress(TOMLKitError):
        for attempt in attempts:
            with suppress(Unfit):
                if _meaning(attempt, keys) == wanted:
                    return attempt
    raise Unfit(f"Its layout cannot be edited safely. Write each server as a [{keys[0]}.NAME] table.")


def put(text: str, keys: Keys, value: Any) -> str:
    def attempts() -> Iterator[str]:
        given = value
        if isinstance(value, dict):
            yield append(text, f"[{'.'.join(keys)}]\n{tomlkit.dumps(value).strip()}")
            given = tomlkit.inline_table()  # its parent is inline, and so closed to later tables
            given.update(value)
        document: Any = tomlkit.parse(text)
        reduce(getitem, keys[:-1], document)[keys[-1]] = given
        edited = tomlkit.dumps(document)
        yield edited if re.search(r"(?<!\r)\n", text) else re.sub(r"\r?\n", newline(text), edited)

    wanted = _meaning(text, keys)
    reduce(getitem, keys[:-1], wanted)[keys[-1]] = value
    return _first_right(attempts(), keys, wanted)


def delete(text: str, keys: Keys) -> str:
    def attempts() -> Iterator[str]:
        yield _without_tables(text, keys)
        document: Any = tomlkit.parse(text)
        del reduce(getitem, keys[:-1], document)[keys[-1]]
        yield tomlkit.dumps(document)

    wanted = _meaning(text, keys)
    del reduce(getitem, keys[:-1], wanted)[keys[-1]]
    return _first_right(attempts(), keys, wanted)


def _without_tables(text: str, keys: Keys) -> str:
    """tomlkit would also take the comments after a table, which are about the next one."""
    header = re.compile(r"\s*\[\s*" + r"\s*\.\s*".join(rf"[\"']?{re.escape(key)}[\"']?" for key in keys) + r"\s*[.\]]")
    spans: list[list[int]] = []
    inside = False
    for line in lines(text):
        content = line[1].strip()
        if content.startswith("[") and (inside := bool(header.match(content))):
            spans.append([line.start(), line.end()])
        elif inside and content and not content.startswith("#"):
            spans[-1][1] = line.end()
    for start, end in reversed(spans):
        text = cut(text, start, end)
    return text
