"""Templates as files of the graph: what renders each, and what the names in it may be."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from lsp_indexer_graph import shapes
from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.model import (
    TEMPLATES,
    Confidence,
    Coverage,
    EdgeKind,
    EntryKind,
    FileRecord,
    NodeKind,
    Role,
    Symbol,
    Via,
    language_group,
)
from lsp_indexer_graph.shapes import Sought

from ..flow.names import matching
from ..link.findings import Target
from ..project.discovery import Tree
from ..project.file_types import may_be_template
from ..project.source_text import MAX_FILE_BYTES, decode
from ..scan import comments
from ..scan.facts import Scan
from ..scan.text import digest
from . import template_syntax
from .holes import LABEL, LABEL_END
from .paths import ANY
from .records import Ask, Certainty, Entry, Quoted, Request, Source, Surface
from .template_syntax import Spelt, Word

_LANGUAGES = {group: language for language, group in TEMPLATES.items()}


class Template(NamedTuple):
    record: FileRecord
    words: tuple[Word, ...] = ()


def read(tree: Tree, hashes: Mapping[str, str]) -> list[Template]:
    groups, found = set(tree.sources.values()), list[Template]()
    for path in sorted(tree.templates.intersection(hashes)):
        try:
            text = decode(tree.read(path), "").replace("\r\n", "\n")
        except OSError:
            text, flaw = "", Cause.UNREADABLE
        else:
            flaw = Cause.TOO_LARGE if tree.status[path].st_size > MAX_FILE_BYTES else None
        is_go = "go" in groups and ("python" not in groups or template_syntax.is_go(text))
        record = FileRecord(path, _LANGUAGES["go" if is_go else "python"], Coverage.PRECISE, sha256=hashes[path])
        if flaw:
            found.append(Template(record._replace(coverage=Coverage.SKIPPED, reason=flaw, mentions="*")))
        else:
            lines, body = text.removesuffix("\n").count("\n") + 1, digest(" ".join(text.split()).encode())
            own = shapes.encode(path, shapes.Shapes(waivers=comments.waivers(text)))
            record = record._replace(line_count=lines, body_hash=body, shapes=own)
            found.append(Template(record, tuple(template_syntax.words(text))))
    return found


def members_asked(group: str, templates: Iterable[Template], scans: Iterable[Scan]) -> set[str]:
    """What the templates of a language, in files or in strings, may ask an object for."""
    words = [word for one in templates if language_group(one.record.language) == group for word in one.words]
    words += [word for scan in scans for q in scan.quotes if not q.is_name for word in template_syntax.words(q.text)]
    return {word.text for word in words if word.kind in (Spelt.MEMBER, Spelt.STRING)}


class TemplateLinker:
    def __init__(
        self, templates: list[Template], records: Mapping[str, FileRecord], entries: Iterable[Entry], into: Surface
    ) -> None:
        self._templates = templates
        self._records = records
        self._into = into
        self._members: dict[tuple[str, str], list[Symbol]] = defaultdict(list)
        self._tags: dict[str, list[str]] = defaultdict(list)
        self._by_end: dict[str, list[str]] = defaultdict(list)  # by each end of their paths, and the names they define
        for record in records.values():
            for symbol in record.symbols:
                if symbol.held and not symbol.test and symbol.role is not Role.CONSTRUCTOR:
                    self._members[language_group(record.language), symbol.name].append(symbol)
        for entry in entries:
            self._tags[entry.symbol.name] += [entry.symbol.id] * (entry.symbol.entry is EntryKind.TAG)
        for record, words in templates:
            parts = record.path.split("/")
            ends = {"/".join(parts[start:]) for start in range(len(parts))}
            for name in ends.union(word.text for word in words if word.kind is Spelt.DEFINED):
                self._by_end[name].append(record.path)

    def link(self, quotes: Iterable[Quoted]) -> None:
        for record, words in self._templates:
            for word in words:
                self._word(Source(record.path, record.path, word.line), language_group(record.language), word)
        for source, text, is_name in quotes:
            group = language_group(self._records[source.file].language)
            if is_name:
                self._render(source, text)
            for word in () if is_name else template_syntax.words(text):
                self._word(source._replace(line=source.line + word.line - 1), group, word)

    def _render(self, source: Source, name: str) -> None:
        name = name.lstrip("./")
        names = [name] if "*" not in name else matching(self._by_end, name) if name.strip("*/") else []
        paths = {path for one in names for path in self._by_end.get(one, ())}
        sure = Confidence.INFERRED if len(paths) == 1 else Confidence.AMBIGUOUS
        if not paths and "*" not in name and may_be_template(f"templates/{name}"):
            self._into.lose(source, name, Sought.AS_FILE)
        for path in paths:
            self._into.link(source, Target(path, EdgeKind.CALLS, sure, Via.TEMPLATE, True))

    def _word(self, source: Source, group: str, word: Word) -> None:
        match word.kind:
            case Spelt.MEMBER | Spelt.STRING:
                members = self._members.get((group, word.text), ())
                is_sure = len(members) == 1 and word.kind is Spelt.MEMBER
                sure = Confidence.INFERRED if is_sure else Confidence.AMBIGUOUS
                if not members and word.kind is Spelt.MEMBER:
                    self._into.lose(source, word.text, Sought.ON_UNKNOWN)
                for member in members:
                    is_field = member.kind is NodeKind.FIELD
                    kind, via = (EdgeKind.REFERENCES, Via.READ) if is_field else (EdgeKind.CALLS, Via.TEMPLATE)
                    self._into.link(source, Target(member.id, kind, sure, via, True))
            case Spelt.TAG:
                entries = self._tags.get(word.text, ())
                sure = Confidence.INFERRED if len(entries) == 1 else Confidence.AMBIGUOUS
                if not entries:
                    self._into.lose(source, word.text, Sought.IN_SCOPE)
                for entry in entries:
                    self._into.link(source, Target(entry, EdgeKind.CALLS, sure, Via.TRIGGER, True))
            case Spelt.TEMPLATE:
                self._render(source, word.text)
            case Spelt.ROUTE:
                ask = Ask(source, LABEL + word.text + LABEL_END, ANY)
                self._into.requests.append(Request(EntryKind.ROUTE, (ask,), certainty=Certainty.LINK))
