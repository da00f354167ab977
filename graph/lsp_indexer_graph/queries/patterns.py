"""The nodes that a name in the settings stands for."""

from __future__ import annotations

from fnmatch import fnmatchcase

from ..view import Node, View
from .impact import members
from .lookup import matches


def nodes_like(view: View, text: str) -> set[Node]:
    """With all that they hold. A glob is matched to ids, and to the names of entry points and of libraries' symbols."""
    path = text.removeprefix("./").rstrip("/")
    found = matches(view, text) + view.nodes("kind = 'file' AND substr(id, 1, ?) = ?", len(path) + 1, f"{path}/")
    if not found and ("*" in text or "?" in text):
        globs = {path.replace("[", "[[]"), path.replace("[", "[[]").replace("**/", "")}
        for node in view.nodes():
            is_named = node.entry or not node.file
            found += [node] * any(
                fnmatchcase(name, one) for one in globs for name in (node.id, *[node.qualname] * bool(is_named))
            )
    whole = (
        view.nodes("file = ?", node.id) if node.id == node.file else map(view.node, members(view, node))
        for node in found
    )
    return {node for nodes in whole for node in nodes}
