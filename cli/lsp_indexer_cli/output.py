"""Print answers and errors. Results go to stdout, everything else to stderr."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable
from typing import Any, TextIO

from lsp_indexer import Answer, IndexerError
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


def trust(answer: Answer[Any], limited: bool = True) -> Iterable[str]:
    """`limited`: the command has a `--limit`, so more gaps than its default means that all were asked for."""
    yield ""
    if answer.complete:
        yield "Complete."
    else:
        yield f"Not complete: {count(answer.gaps_total, 'gap')} could hide more."
        shown = answer.gaps if limited and len(answer.gaps) == answer.gaps_total > 100 else answer.gaps[:_GAPS_SHOWN]
        yield from (
            f"  {gap['kind']:<10}  " + f"{place(gap['file'], gap['line'])}  {gap['reason']}".strip() for gap in shown
        )
        if answer.gaps_total > len(shown):
            flags = "--json --limit 0" if limited else "--json"
            yield f"  ... and {answer.gaps_total - len(shown):,} more ({flags} lists them all)"
    if answer.stale:
        yield f"Stale: {count(answer.stale, 'file')} changed since indexing. Run `lsp-indexer update`."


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
