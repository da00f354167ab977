"""A static map of the code, cut to a budget by dropping the least central symbols first."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from ..drift import Drift, stale_count
from ..errors import IndexerError
from ..model import FUNCTIONS, EntryKind, NodeKind
from ..reports import Answer, GapKind, answer, gap
from ..view import Node, View
from .reports import CodeMap
from .scope import Filters, first_sentence, unread, users
from .words import tokens

DETAILS = ("tree", "summary", "signatures")
_SMALLEST_BUDGET = 100
_MOST_ENTRIES, _MOST_CENTRAL = 40, 25
_ASIDE = re.compile(r"(^|/)_?(tests?\w*|e2e|examples?|docs?|benchmarks?|migrations)/")
_CENTRAL = (*FUNCTIONS, NodeKind.CLASS, NodeKind.INTERFACE, NodeKind.TYPE)
_FILES_USING = """SELECT target, count(DISTINCT file) FROM edges JOIN nodes ON id = source JOIN files ON path = file
    WHERE edges.kind IN ('calls', 'references', 'extends') AND confidence != 'ambiguous' AND via != 'import'
    AND NOT files.test GROUP BY target"""
_MINOR = (EntryKind.MIGRATION, EntryKind.SETTING, EntryKind.TAG, EntryKind.MIDDLEWARE)


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def _code(text: str) -> str:
    """A Markdown code span, whatever the text holds."""
    text = _printable(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{text}{fence}" if len(fence) == 1 else f"{fence} {text} {fence}"


def _prose(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<&]", r"\\\g<0>", _printable(text))


def _way_in(entry: Node) -> str:
    return f"- {entry.entry} {_code(entry.name)} {_code(entry.handler or entry.file)}"


def _varied(entries: Iterable[Node]) -> list[Node]:
    """Each kind in turn, and the shortest names first, so that a few show the whole."""
    seen: Counter[EntryKind] = Counter()

    def turn(entry: Node) -> int:
        seen[entry.entry] += 1
        return seen[entry.entry]

    return sorted(sorted(entries, key=lambda entry: (entry.name.count("/"), entry.name, entry.id)), key=turn)


class _Map:
    def __init__(self, view: View, filters: Filters, detail: str, as_json: bool, fields: bool) -> None:
        self.view, self.detail, self.as_json = view, detail, as_json
        nodes, used = view.nodes("file != ''"), users(view)
        functions, local = {node.id for node in nodes if node.kind in FUNCTIONS}, set[str]()
        query = "SELECT source, target FROM edges WHERE kind = 'contains' ORDER BY length(target)"
        for source, target in view.db.execute(query):
            if source in functions or source in local:
                local.add(target)
        self.symbols = [
            n
            for n in nodes
            if n.kind != NodeKind.FILE and filters.lists(n, fields=fields) and n.id not in local and not n.test
        ]
        wanted = {node.file for node in self.symbols} if filters.kind or filters.public_only else None
        self.files = {
            n.id: n
            for n in nodes
            if n.kind == NodeKind.FILE and filters.holds(n.id, n.language) and (wanted is None or n.id in wanted)
        }
        aside = {path for path, record in view.files.items() if record.test or _ASIDE.search(path)}
        weight = {n.id: (used[n.id] + 1) * (1 if n.public else 0.5) * (0.1 if n.file in aside else 1) for n in nodes}
        ways_in = [n for n in self.symbols if n.kind is NodeKind.ENTRY and n.file not in aside]
        self.entries = _varied(one for one in ways_in if one.entry not in _MINOR) if detail != "tree" else []
        self.symbols = [n for n in self.symbols if n.kind is not NodeKind.ENTRY or filters.kind == NodeKind.ENTRY]
        reach = dict(view.db.execute(_FILES_USING))
        central = (n for n in self.symbols if n.kind in _CENTRAL and not n.role and n.file not in aside)
        ranked = sorted((n for n in central if n.id in reach), key=lambda n: (-reach[n.id], -weight[n.id], n.id))
        self.central = ranked if detail == "summary" else []
        per_file: Counter[str] = Counter()
        for node in self.symbols:
            per_file[node.file] += used[node.id]
        self.symbols = [] if detail == "tree" else sorted(self.symbols, key=lambda n: (-weight[n.id], n.id))
        # A file comes in with its first symbol, and those with none come last.
        self.order = [
            *self.symbols,
            *sorted(self.files.values(), key=lambda n: (view.files[n.id].test, -per_file[n.id], n.id)),
        ]

    def shown(self, size: int) -> dict[str, list[Node]]:
        by_file: dict[str, list[Node]] = defaultdict(list)
        for node in self.order[:size]:
            by_file[node.file] += [node] if node.kind != NodeKind.FILE else []
        return {path: sorted(nodes, key=lambda node: node.start_line) for path, nodes in sorted(by_file.items())}

    def text(self, size: int) -> str:
        shown = self.shown(size)
        dropped = {"files": len(self.files) - len(shown), "symbols": len(self.symbols) - sum(map(len, shown.values()))}
        entries = sorted(
            self.entries[: min(_MOST_ENTRIES, (size + 5) // 6)], key=lambda n: (n.entry, n.name.split()[::-1])
        )
        central = self.central[: min(_MOST_CENTRAL, (size + 7) // 8)]
        if self.as_json:
            lead = {
                "entries": [{"entry": n.entry, "name": n.name, "handler": n.handler} for n in entries],
                "central": [{"id": n.id, "signature": n.signature} for n in central],
            }
            files = {path: [self._entry(node) for node in nodes] for path, nodes in shown.items()}
            return json.dumps({"left_out": dropped, **lead, "files": files}, separators=(",", ":")) + "\n"
        lines = ["# Code map", ""]
        if any(dropped.values()):
            lines += [
                f"Left out to fit: {dropped['files']} files, {dropped['symbols']} symbols. `search` finds them.",
                "",
            ]
        if entries:
            lines += [f"## Entry points ({len(entries)} of {len(self.entries)})", *map(_way_in, entries), ""]
        if central:
            lines += ["## Central symbols", *(self._line(node, f"{_code(node.file)} ") for node in central), ""]
        lines += ["## Files"] * (bool(entries or central) and self.detail != "signatures")
        for path, nodes in shown.items():
            about = _prose(first_sentence(self.files[path].doc)) if size >= len(self.order) else ""
            if self.detail == "signatures":
                lines += [f"## {_code(path)} {about}".rstrip(), *map(self._line, nodes)]
            else:
                names = ", ".join(_code(node.qualname) for node in nodes)
                lines.append(f"- {_code(path)}{': ' * bool(about or names)}{about}{' ' * bool(about and names)}{names}")
        return "\n".join(lines) + "\n"

    def _entry(self, node: Node) -> dict[str, Any]:
        more = {"signature": node.signature, "doc": first_sentence(node.doc)} if self.detail == "signatures" else {}
        return {"name": node.qualname, "line": node.start_line} | more

    def _line(self, node: Node, file: str = "") -> str:
        owner = node.qualname.removesuffix(node.name).rstrip(".") if node.language != "go" else ""
        signature = _code(f"{owner}: {node.signature}" if owner else node.signature or node.name)
        return f"- {signature} {file}L{node.start_line} {_prose(first_sentence(node.doc))}".rstrip()


def code_map(
    view: View, drift: Drift | None, filters: Filters, detail: str, max_tokens: int, as_json: bool, *, fields: bool
) -> Answer[CodeMap]:
    if detail not in DETAILS or (max_tokens and max_tokens < _SMALLEST_BUDGET):
        hint = f"The detail is one of {', '.join(DETAILS)}, and the budget 0 (none) or at least {_SMALLEST_BUDGET}."
        raise IndexerError("usage", "No map can be made to that order.", hint)
    drawn = _Map(view, filters, detail, as_json, fields)
    size = len(drawn.order)
    if max_tokens and (size > max_tokens or tokens(drawn.text(size)) > max_tokens):
        sizes = range(min(size, max_tokens // 2))  # no entry costs less
        size = max(0, bisect_right(sizes, max_tokens, key=lambda n: tokens(drawn.text(n))) - 1)
    text, shown = drawn.text(size), drawn.shown(size)
    result = CodeMap(
        detail=detail,
        text=text,
        tokens=tokens(text),
        files_shown=len(shown),
        files_total=len(drawn.files),
        symbols_shown=sum(map(len, shown.values())),
        symbols_total=len(drawn.symbols),
    )
    whole = result["files_shown"] == result["files_total"] and result["symbols_shown"] == result["symbols_total"]
    gaps = (
        []
        if whole
        else [gap(GapKind.TRUNCATED, None, None, "the least central symbols were left out to fit the budget")]
    )
    return answer(result, [*gaps, *unread(view, drift, filters)], stale_count(drift), 20)
