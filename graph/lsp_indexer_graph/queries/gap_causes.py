"""What most often keeps a function's callers from being complete, so that a user can tell which rule to write."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from .. import reasons
from ..paths import within
from ..reports import GapCause
from ..view import View

_RULE = "Give {} a rule in the `libraries` setting; see docs/frameworks.md."
_HANDED = "may be called by {}"
_NO_RULE = "No rule helps. Each gap names its place, and a declared type or a spelt name there often closes it."


def gap_causes(view: View, folder: str) -> list[GapCause]:
    """By how many functions outside tests each concerns. Those of one library count together."""
    symbols: dict[tuple[str, str], set[str]] = defaultdict(set)
    places: dict[tuple[str, str], list[str]] = defaultdict(list)
    for node in view.nodes("kind IN ('function', 'method') AND (escapes != '' OR implicit != '')"):
        if node.test or view.files[node.file].test or not within(node.file, folder):
            continue
        exit = reasons.exit_of(node.escapes)
        for text in filter(
            None, (exit.how if exit else reasons.sentence(node.escapes), reasons.sentence(node.implicit))
        ):
            name = reasons.library_in(text)
            library = re.match(r"[^/]*\.[^/]*(/[^/.]+){1,2}|(@[^/]+/)?[^/.]*", name)
            key = (_HANDED.format(library[0]), library[0]) if name and library else (text, "")
            symbols[key].add(node.id)
            places[key].append(name or (f"{exit.file}:{exit.line}" if exit else node.id))
    return [
        GapCause(
            reason=reason,
            library=library or None,
            symbols=len(symbols[reason, library]),
            examples=[place for place, _ in Counter(sorted(places[reason, library])).most_common(3)],
            remedy=_RULE.format(library) if library else _NO_RULE,
        )
        for reason, library in sorted(symbols, key=lambda key: (-len(symbols[key]), key))
    ]
