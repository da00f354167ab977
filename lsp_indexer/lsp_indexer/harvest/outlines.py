"""For a language with no grammar: only its server reads it, so it is asked about as a whole."""

from __future__ import annotations

import json
from collections.abc import Mapping

from lsp_indexer_graph.model import FileRecord
from lsp_indexer_servers.questions import Document, Outline

from ..languages.base import Project
from ..scan.facts import Scan
from ..scan.text import digest
from .memory import Asked


class OutlineHarvest:
    is_followed = False

    def __init__(self, name: str, project: Project, scans: dict[str, Scan]) -> None:
        self.name = name
        self.project = project
        self.scans = scans
        self.units = {path: scan for path, scan in scans.items() if not scan.skipped}
        self.asked: dict[str, Asked] = {}
        self.failures: dict[str, str] = {}
        self.excuses: dict[str, str] = dict(project.unasked)
        self.outlines: dict[str, Outline] = {}
        self.earlier: Mapping[str, FileRecord] = {}
        self._sources = digest(json.dumps({path: scan.sha256 for path, scan in scans.items()}).encode())

    def recall(
        self, earlier: Mapping[str, FileRecord], expected: Mapping[str, Asked] | None, *, sees_all: bool
    ) -> None:
        """The last answers hold only if no file of the language has changed."""
        self.earlier = earlier
        asked = {path: self._who_answered(earlier.get(path)) for path in self.units}
        if all(who and (expected is None or who == expected.get(path)) for path, who in asked.items()):
            self.asked = {path: who for path, who in asked.items() if who}

    def _who_answered(self, record: FileRecord | None) -> Asked | None:
        try:
            sources, *who = json.loads(record.facts if record else "")
            return Asked(*who) if sources == self._sources else None
        except (ValueError, TypeError):
            return None

    def memory(self, path: str) -> str:
        return json.dumps([self._sources, *self.asked[path]])

    def is_settled(self, path: str) -> bool:
        return path in self.asked

    def document(self, path: str, language_id: str) -> Document:
        scan = self.scans[path]
        return Document(self.project.tree.absolute(path), language_id, scan.text.decode, scan.altered)

    def fail(self, path: str, reason: str, asked: Asked) -> None:
        self.asked[path], self.failures[path] = asked, reason
