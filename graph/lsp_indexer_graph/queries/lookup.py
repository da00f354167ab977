"""Turn what a user typed into exactly one node."""

from __future__ import annotations

import re

from ..errors import IndexerError
from ..model import FUNCTIONS, EdgeKind, NodeKind
from ..view import Node, View

_PLACE = re.compile(r"(.+?):(\d{1,9})(?::\d+)?")


def matches(view: View, text: str) -> list[Node]:
    """All that fits an id, a qualified name, a bare name, `file:line` or a file's path. Fields come last."""
    text = text.encode("utf-8", "replace").decode()
    if node := view.find(text) or view.find(_as_path(text)):
        return [node]
    if found := _at_line(view, text):
        return found
    dotted = text.replace("::", ".")
    others = (
        _entries(view, text)
        or _named(view, text)
        or _files(view, text)
        or _named(view, dotted)
        or _files(view, f"{text}.vue")
    )
    fields = _named(view, text, fields=True) or _named(view, dotted, fields=True)
    if fields and "." in dotted:  # the project's `Request.url` comes before a library's
        others = [node for node in others if node.file]
    return others + fields or view.nodes("kind = 'entry' AND name = ?", text)


def _entries(view: View, text: str) -> list[Node]:
    """`GET /orders/{id}` or `command migrate`. A bare name means an entry point only if it means nothing else."""
    names = text, text.partition(" ")[2]
    return view.nodes("name IN (?, ?) AND kind = 'entry' AND qualname = ?", *names, text) if " " in text else []


def resolve(view: View, text: str) -> Node:
    """The one match. A name means a field only if it fits nothing else."""
    text = text.encode("utf-8", "replace").decode()
    found = matches(view, text)
    found = [node for node in found if node.kind is not NodeKind.FIELD] or found
    if len(found) == 1:
        return found[0]
    if found:
        message = f"{len(found)} definitions match {text!r}."
        raise IndexerError("ambiguous", message, "Name one of the candidates.", [node.id for node in found])
    similar = _similar(view, text)
    hint = "Did you mean one of the candidates?" if similar else "Give an id, a name or file:line."
    hint += " If it is new, run `lsp-indexer index` first."
    raise IndexerError("not_found", f"The index has no symbol or file {text!r}.", hint, similar)


def _as_path(text: str) -> str:
    return text.replace("\\", "/").removeprefix("./")


def _files(view: View, text: str) -> list[Node]:
    path = _as_path(text)
    named = view.nodes("name = ? AND kind = 'file'", path.rpartition("/")[2])
    return [n for n in named if n.id == path] or [n for n in named if n.id.endswith("/" + path)]


def _at_line(view: View, text: str) -> list[Node]:
    if not (place := _PLACE.fullmatch(text)):
        return []
    line = int(place[2])
    found: list[Node] = []
    for file in _files(view, place[1]):
        around = view.nodes("file = ? AND kind != 'entry' AND ? BETWEEN start_line AND end_line", file.id, line)
        inner = max(
            (n for n in around if n.kind is not NodeKind.FIELD), key=lambda n: (n.start_line, -n.end_line), default=file
        )
        if inner.kind in FUNCTIONS:  # a field that a method assigns does not stand for the line
            around = [node for node in around if node.kind is not NodeKind.FIELD]
        starting = [node for node in around if node.start_line == line and node.kind != NodeKind.FILE]
        if starting:  # the outermost of those that start here, with any that share the line as its equals
            ids = {node.id for node in starting}
            found += [n for n in starting if not any(e.source in ids for e in view.into(n.id, EdgeKind.CONTAINS))]
        elif around:
            found.append(max(around, key=lambda n: (n.kind != NodeKind.FILE, n.start_line, -n.end_line, len(n.id))))
    return found


def _named(view: View, text: str, *, fields: bool = False) -> list[Node]:
    path, _, name = text.rpartition("::")
    nodes = view.nodes("name IN (?, ?) AND kind NOT IN ('file', 'entry')", name.rpartition(".")[2], name)
    nodes = [node for node in nodes if (node.kind is NodeKind.FIELD) == fields]
    if path:
        files = {file.id for file in _files(view, path)}
        nodes = [node for node in nodes if node.file in files]
    own = [node for node in nodes if node.file]
    external = [node for node in nodes if not node.file]
    return (
        [node for node in own if _ends_with(node.qualname, name)]
        or [node for node in external if node.qualname == name]
        or [node for node in own if any(_ends_with(full, name) for full in _dotted(node))]
        or [node for node in external if _ends_with(node.qualname.replace("/", "."), name.replace("/", "."))]
    )


def _ends_with(dotted: str, name: str) -> bool:
    return dotted == name or dotted.endswith("." + name)


def _dotted(node: Node) -> list[str]:
    """The symbol's name behind its module, and behind its package."""
    module = node.file.rpartition(".")[0].replace("/", ".")
    return [f"{module}.{node.qualname}", f"{module.rpartition('.')[0]}.{node.qualname}"]


def _similar(view: View, text: str) -> list[str]:
    from difflib import SequenceMatcher, get_close_matches

    bare = text.rpartition("::")[2].rpartition("/")[2]
    spellings: dict[str, list[str]] = {}
    for (name,) in view.db.execute("SELECT DISTINCT name FROM nodes"):
        spellings.setdefault(name.lower(), []).append(name)
    words = {bare.lower()[:200], bare.rpartition(".")[2].lower()[:200]}
    close = {match for word in words for match in get_close_matches(word, spellings, n=5, cutoff=0.7)}
    nodes = [node for match in close for name in spellings[match] for node in view.nodes("name = ?", name)]

    def distance(node: Node) -> tuple[bool, float, str]:
        forms = (node.name, node.qualname, node.id)
        return not node.file, -max(SequenceMatcher(None, text[:200], form).ratio() for form in forms), node.id

    return [node.id for node in sorted(nodes, key=distance)[:5]]
