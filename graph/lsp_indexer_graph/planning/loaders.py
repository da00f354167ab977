"""The symbols that whatever loads their file may look for by name: a framework's settings, a tool's hooks."""

from __future__ import annotations

import re

from ..model import EdgeKind, NodeKind, Via, language_group
from ..takers import takers_in
from ..view import Node, View

_FOR_TOOLS = re.compile(r"pytest.*|collect_ignore.*|load_tests|__\w+__")
_USES = (EdgeKind.CALLS, EdgeKind.REFERENCES, EdgeKind.EXTENDS)


def may_be_sought(view: View, node: Node) -> bool:
    """A function that the project uses is taken to be there for that use. A variable may be read by both."""
    if language_group(node.language) not in ("python", "typescript") or node.kind is NodeKind.FIELD:
        return False
    is_top = (owner := view.parent(node.id)) is not None and owner.kind is NodeKind.FILE
    if node.language == "python" and is_top and _FOR_TOOLS.fullmatch(node.name):
        return True
    is_variable = is_top and node.kind is NodeKind.VARIABLE
    is_used = not is_variable and any(edge.via is not Via.EXPORT for edge in view.into(node.id, *_USES))
    return node.public and not is_used and _is_loaded_unseen(view, node.file, taken=is_variable)


def _is_loaded_unseen(view: View, path: str, *, taken: bool) -> bool:
    """With `taken`, also if it is named in a string or handed on, itself or through `import *`."""
    takers = (takers_in(view.meta) or {}) if taken else {}
    for file in (files := [path]):
        importers = [edge.source for edge in view.into(file, EdgeKind.IMPORTS)]
        is_program = view.count("nodes", "file = ? AND entry IN ('main', 'command')", file)
        if file in takers or not (importers or is_program or view.files[file].test):
            return True
        files += [one for one in importers if taken and one not in files and _may_take_all(view, one, file)]
    return False


def _may_take_all(view: View, importer: str, path: str) -> bool:
    """As by `import *`, which names nothing."""
    uses = (edge for edge in view.out_of(importer, EdgeKind.REFERENCES) if edge.via in (Via.IMPORT, Via.QUALIFIER))
    return importer.endswith(".py") and all(view.node(edge.target).file != path for edge in uses)
