"""Plans."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from .calls import short
from .layout import clipped, count

_PLAIN = ("call", "use", "type", "import", "export", "definition", "string", "keyword", "template")  # the line shows it


def _edits(edits: list[dict[str, Any]]) -> Iterator[str]:
    for file, inside in groupby(edits, itemgetter("file")):
        yield file
        for line, same in groupby(inside, itemgetter("line")):
            first, *more = same
            columns = ",".join(str(edit["column"]) for edit in (first, *more))
            place = f"{line}-{first['end_line']}" if "end_line" in first else f"{line}:{columns}"
            yield f" {place} {clipped(first['text'], first['column'])}" + f"  [{first['why']}]" * (
                first["why"] not in _PLAIN
            )


def plan(result: dict[str, Any]) -> Iterator[str]:
    verdict = {True: "Safe to delete. ", False: "Not safe to delete. "}.get(result.get("safe", ""), "")
    yield f"{verdict}{count(result['edits_total'], 'edit')}" + "; it is public" * result["public"]
    yield from _edits(result["edits"])
    if result["check_total"]:
        yield f"{result['check_total']:,} to check by eye"
        yield from _edits(result["check"])
    if result.get("frees"):
        yield "Only it uses " + ", ".join(short(one["id"]) for one in result["frees"])
    if files := Counter(one["file"] for one in result["mentions"]):
        named = ", ".join(file for file, _ in files.most_common(3)) + ", ..." * (len(files) > 3)
        yield f"{count(result['mentions_total'], 'mention')} in prose: {named}"
