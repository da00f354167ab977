"""The comments that speak to lsp-indexer."""

from __future__ import annotations

import re
from bisect import bisect_left

from lsp_indexer_graph.shapes import Waiver

from .facts import Scan

_KEEP = re.compile(rb"(?:#|//|/\*|--|\*) *lsp-indexer: *keep\b[ :,-]*(.*)")
WAIVER = re.compile(r"\s*(?:\{?/\*|\{#|<!--|#|//|--) *lsp-indexer: *waive\b[ :,-]*(.*?)(?:\*/\}?|#\}|-->)?\s*$")
_ONLY_COMMENTS = re.compile(rb"(?:[ \t]*(?:(?:#|//|/?\*|--).*)?\n)*")


def mark_kept(scan: Scan) -> None:
    """`lsp-indexer: keep REASON` is about the symbol whose header it is in, or else the one that it stands above."""
    text = scan.text
    if b"lsp-indexer:" not in text:
        return
    symbols = sorted((symbol for symbol in scan.defs if symbol.id), key=lambda symbol: symbol.start_byte)
    starts = [symbol.start_byte for symbol in symbols]
    for comment in _KEEP.finditer(text):
        line = text.rfind(b"\n", 0, comment.start()) + 1
        first, after = bisect_left(starts, line), bisect_left(starts, comment.start())
        if first < after:
            meant = symbols[first]
        elif first and symbols[first - 1].header_byte >= line and text[line : comment.start()].strip():
            meant = symbols[first - 1]
        elif after < len(starts) and _ONLY_COMMENTS.fullmatch(text, line, text.rfind(b"\n", 0, starts[after]) + 1):
            meant = symbols[after]
        else:
            continue
        meant.kept = comment[1].decode().strip().removesuffix("*/").strip() or "no reason is given"


def waivers(text: str) -> list[Waiver]:
    """`lsp-indexer: waive REASON` is about its own line, or if it stands alone, the next."""
    lines = enumerate(text.split("\n"), 1) if "lsp-indexer:" in text else ()
    found = ((number, WAIVER.search(line.rstrip())) for number, line in lines if "lsp-indexer:" in line)
    return [Waiver(number + (match.start() == 0), match[1].strip()) for number, match in found if match]
