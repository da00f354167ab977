"""The text form of a reply: what the command prints, cut to a size."""

from __future__ import annotations

from copy import deepcopy
from enum import StrEnum
from typing import Any

from lsp_indexer import Answer
from lsp_indexer.api.registry import Renderer

from .. import output
from .pagination import BYTES_PER_TOKEN, Cursor, fit

_ROOMS = (8, 4, 3, 2, 1.4, 1)  # the JSON for a text is larger by one of these factors
_Reply = dict[str, Any]


class Format(StrEnum):
    JSON = "json"
    TEXT = "text"


def fit_text(reply: _Reply, render: Renderer, tokens: int, cursor: Cursor | None, limit: int) -> str:
    text = ""
    for room in _ROOMS:
        page = fit(deepcopy(reply), int(tokens * room), cursor, limit)
        text = "\n".join(map(output.safe, [*render(page["result"]), *_trust(page)]))
        if len(text.encode("utf-8", "replace")) <= tokens * BYTES_PER_TOKEN:
            break
    return text


def _trust(page: _Reply) -> list[str]:
    answer = Answer(page["result"], page["gaps"], page["gaps_total"], None)
    lines = [*filter(None, output.trust(answer, more="`format` json lists them all"))]
    lines += [f"Stale: {output.count(page['stale'], 'file')} changed since indexing."] if page["stale"] else []
    lines += [f"To go on, call again with a `cursor`: {' '.join(page['next'])}"] if page.get("next") else []
    return lines + ([page["indexing"]] if "indexing" in page else [])
