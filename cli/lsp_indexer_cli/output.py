"""Print answers and errors. Results go to stdout, everything else to stderr."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from lsp_indexer import Answer, Gap, IndexerError
from lsp_indexer.api.registry import Renderer
from lsp_indexer.api.text.layout import count, place

FAILED_FILES, FAILED_GATE = 5, 6
_EXIT = {"usage": 2, "config": 2, "not_found": 3, "ambiguous": 3, "no_index": 4, "interrupted": 130}
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_GAPS_SHOWN = 8


def safe(text: str) -> str:
    """Names come from an untrusted repository, and must not steer the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def write(lines: Iterable[str], stream: TextIO | None = None) -> None:
    print("".join(safe(line) + "\n" for line in lines), end="", file=stream, flush=True)


def show(answer: Answer[Any], render: Renderer, as_json: bool, *, with_trust: bool = True) -> None:
    if as_json:
        print(json.dumps(answer.to_json()), flush=True)
    else:
        write([*render(answer.result), *(trust(answer) if with_trust else ())])


def trust(answer: Answer[Any], more: str = "--json --limit 0 lists them all") -> Iterable[str]:
    """More gaps than the default `--limit` means that all were asked for."""
    limited = "--limit" in more
    yield ""
    if answer.complete:
        yield "Complete."
    else:
        yield f"Not complete: {count(answer.gaps_total, 'gap')} could hide more."
        shown = answer.gaps if limited and len(answer.gaps) == answer.gaps_total > 100 else _first(answer.gaps)
        listed = {(one["file"], one["line"]) for one in answer.result.get("check", ())}  # a plan has shown these
        yield from folded(gap for gap in shown if (gap["file"], gap["line"]) not in listed)
        if answer.gaps_total > len(shown):
            yield f"  ... and {answer.gaps_total - len(shown):,} more ({more})"
    if answer.stale:
        yield f"Stale: {count(answer.stale, 'file')} changed since indexing. Run `lsp-indexer update`."


def _first(gaps: list[Gap]) -> list[Gap]:
    causes = [*dict.fromkeys((gap["kind"], gap["reason"]) for gap in gaps)][:_GAPS_SHOWN]
    return [gap for gap in gaps if (gap["kind"], gap["reason"]) in causes][: 4 * _GAPS_SHOWN]


def folded(gaps: Iterable[Gap]) -> Iterator[str]:
    """One line for each cause, with the text of its first place."""
    causes: dict[tuple[str, str], list[Gap]] = {}
    for gap in gaps:
        causes.setdefault((gap["kind"], gap["reason"]), []).append(gap)
    for (kind, reason), (first, *more) in causes.items():
        others: dict[str, list[str]] = {}
        for gap in more:
            others.setdefault(gap["file"] or "", []).extend([str(gap["line"])] if gap["line"] else ())
        also = " ".join(f"{file}:{','.join(lines)}" if lines else file for file, lines in others.items())
        parts = (
            place(first["file"], first["line"]),
            reason,
            (text := first.get("text")) and f"`{text}`",
            also and f"also {also}",
        )
        yield f"  {kind}  " + "  ".join(filter(None, parts))


def failure(error: IndexerError) -> dict[str, Any]:
    details = {"code": error.code, "message": error.message, "hint": error.hint, "candidates": error.candidates}
    return {"schema": 1, "ok": False, "error": details}


def fail(error: IndexerError, as_json: bool) -> int:
    if as_json:
        print(json.dumps(failure(error)), flush=True)
    else:
        candidates = [f"  {candidate}" for candidate in error.candidates[:30]]
        more = [f"  ... and {len(error.candidates) - 30} more"] * (len(error.candidates) > 30)
        write([f"error: {error.message}", *error.hint.split("\n"), *candidates, *more], sys.stderr)
    return _EXIT.get(error.code, 1)
