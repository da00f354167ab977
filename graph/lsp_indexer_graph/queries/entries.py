"""A project's entry points: its routes, commands, tasks and the like."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..drift import Drift, stale_count
from ..errors import IndexerError
from ..model import EntryKind, NodeKind, plain
from ..reports import Answer, Entries, EntryPoint, GapKind, answer, capped, cuts, gap
from ..view import Node, Opening, View
from .gaps import GapFinder

_KINDS = [kind for kind in EntryKind if kind]
_UNKNOWN_PART = "{?}"


def entry_points(view: View, nodes: Iterable[Node]) -> list[EntryPoint]:
    """Those among the nodes, by kind and then by path or name. What tests declare for themselves is left out."""
    found = {node for node in nodes if node.kind is NodeKind.ENTRY and not view.files[node.file].test}
    return [
        EntryPoint(
            id=n.id, entry=plain(n.entry), name=n.name, handler=n.handler or None, file=n.file, line=n.start_line
        )
        for n in sorted(found, key=_order)
    ]


def _order(node: Node) -> tuple[int, str, str]:
    return (
        _KINDS.index(node.entry),
        node.name.partition(" ")[2] if node.entry is EntryKind.ROUTE else node.name,
        node.id,
    )


def entries(view: View, drift: Drift | None, kind: str, limit: int) -> Answer[Entries]:
    if kind and kind not in _KINDS:
        raise IndexerError("usage", f"There is no kind of entry point {kind!r}.", f"The kinds are {', '.join(_KINDS)}.")
    found = entry_points(view, view.nodes("kind = 'entry' AND ? IN ('', entry)", kind))
    result = Entries(entries=capped(found, limit), entries_total=len(found))
    gaps = [*cuts(result, limit), *GapFinder(view, drift).unread(view.files.values(), drift.paths if drift else ())]
    for entry in found:
        if _UNKNOWN_PART in entry["name"]:
            reason = f"a part of the path of {entry['name']} is not known"
            gaps.append(gap(GapKind.UNRESOLVED, entry["file"], entry["line"], reason))
    if "frameworks" not in view.meta:
        gaps.append(
            gap(GapKind.UNREAD, None, None, "the graph is from a release that found no entry points; index again")
        )
    return answer(result, gaps, stale_count(drift), limit)


def asks_for(site: Opening, entry: Node) -> bool:
    """Whether a request that no entry point answers would fit this one. Its client may add the start of the URL."""
    if site.within != entry.entry:
        return False
    if entry.entry is not EntryKind.ROUTE:
        return re.fullmatch(".*".join(map(re.escape, site.name.split("*"))), entry.name) is not None
    (asked, _, url), (method, _, path) = site.name.partition(" "), entry.name.partition(" ")
    if not url.startswith("/"):
        return url in entry.aliases.split()
    pairs = zip(url.strip("/").split("/")[::-1], path.strip("/").split("/")[::-1], strict=False)
    is_alike = all(ours == theirs or "*" in ours or "{" in theirs for ours, theirs in pairs)
    return (
        is_alike
        and url.rstrip("/").count("/") <= path.rstrip("/").count("/")
        and (asked == method or "ANY" in (asked, method))
    )
