"""The filters that the exploring queries share, and the gaps of a scope."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..drift import Drift
from ..errors import IndexerError
from ..model import NodeKind, language_group
from ..paths import scope, within
from ..queries.gaps import GapFinder
from ..reports import Gap, ref
from ..view import Node, View
from .reports import Described

KINDS = tuple(kind for kind in NodeKind if kind != NodeKind.EXTERNAL)


class Filters(NamedTuple):
    """`path` is a folder, a file or a glob."""

    path: str = ""
    language: str = ""
    kind: str = ""
    public_only: bool = False

    def checked(self, view: View) -> Filters:
        if self.kind and self.kind not in KINDS:
            raise IndexerError("usage", f"There is no kind {self.kind!r}.", f"The kinds are {', '.join(KINDS)}.")
        filters = self._replace(path=scope(self.path))
        if (filters.path or filters.language) and not any(filters.holds(p, r.language) for p, r in view.files.items()):
            present = ", ".join(sorted({record.language for record in view.files.values()}))
            hint = f"Give a path from the root. The index has {present or 'no language'}."
            raise IndexerError("not_found", "No indexed file fits --path and --language.", hint)
        return filters

    def holds(self, file: str, language: str | None = None) -> bool:
        fits = within(file, self.path) or fnmatchcase(file, self.path)
        return fits and (not self.language or language is None or self.language in (language, language_group(language)))

    def lists(self, node: Node, *, fields: bool) -> bool:
        """For overviews, which hold fields only when asked: with `fields`, or by their kind."""
        return self.allows(node) and (node.kind is not NodeKind.FIELD or fields or self.kind == NodeKind.FIELD)

    def allows(self, node: Node) -> bool:
        wanted = self.kind in ("", node.kind) and (node.public or not self.public_only)
        return bool(wanted and node.file and self.holds(node.file, node.language))


def unread(view: View, drift: Drift | None, filters: Filters, files: Iterable[str] | None = None) -> Iterator[Gap]:
    records = [
        r
        for r in (view.files.values() if files is None else map(view.file, files))
        if filters.holds(r.path, r.language)
    ]
    named = {record.path for record in records}
    stale = [p for p in (drift.paths if drift else ()) if (filters.holds(p) if files is None else p in named)]
    finder = GapFinder(view, drift)
    yield from finder.unread(records, stale)
    yield from finder.unknown_languages(filters.holds) if files is None else ()


def described(node: Node, *, whole_doc: bool = False) -> Described:
    doc = node.doc if whole_doc else first_sentence(node.doc)
    return Described(
        **ref(node),
        end_line=node.end_line or None,
        language=node.language,
        signature=node.signature,
        doc=doc,
        public=bool(node.public),
    )


def first_sentence(doc: str) -> str:
    text = " ".join(doc.partition("\n\n")[0].split())
    sentence = text.partition(". ")[0]
    return (sentence + "." * (sentence != text))[:160]


def users(view: View) -> Counter[str]:
    """For each symbol, how many others outside tests use it, counting each test file once."""
    query = """SELECT target, count(DISTINCT CASE WHEN f.test THEN f.path ELSE source END) FROM edges
        JOIN nodes n ON n.id = source JOIN files f ON f.path = n.file
        WHERE edges.kind IN ('calls', 'references', 'extends', 'imports') AND via != 'callback' GROUP BY target"""
    return Counter(dict(view.db.execute(query)))
