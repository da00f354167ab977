"""What linking concluded for one language, kept so that an edit in another language need not repeat it."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from lsp_indexer_graph.model import FileRecord, language_group
from lsp_indexer_graph.takers import Takers

from ..frameworks.records import Surface
from ..project.unindexed import Digests
from ..scan.text import digest
from .sealed import Sealed
from .survey import Survey


class Solved(NamedTuple):
    records: list[FileRecord]  # before the languages are joined
    surface: Surface
    takers: Takers


class Shelf(NamedTuple):
    path: Path
    inputs: str  # a digest of all but the servers' answers that decides what is concluded
    is_trusted: bool

    def through(self, answers: str, solve: Callable[[], Solved]) -> Solved:
        file = Sealed(self.path, self.inputs + answers)
        with suppress(msgspec.MsgspecError):
            if self.is_trusted and (data := file.read()):
                return msgspec.msgpack.decode(data, type=Solved)
        solved = solve()
        with suppress(UnicodeEncodeError):
            file.write(msgspec.msgpack.encode(solved))
        return solved


def shelf_for(path: Path, survey: Survey, group: str, unindexed: Digests, *, full: bool) -> Shelf | None:
    """None where every edit is in this language."""
    tree = survey.tree
    others = {file for file, language in tree.sources.items() if language_group(language) != group}
    hashes = survey.hashes | dict.fromkeys(others.difference(tree.manifests), "")
    inputs = digest(json.dumps([survey.setup, hashes, unindexed]).encode())
    return Shelf(path, inputs, not full) if others else None
