"""Rank symbols for a query: BM25 over their words, then what the graph says of their importance."""

from __future__ import annotations

import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from ..model import NodeKind
from ..view import Node, View
from . import words
from .scope import Filters, first_sentence, users

_KIND_WEIGHTS = {
    NodeKind.CLASS: 0.95,
    NodeKind.FIELD: 0.65,
    NodeKind.ENTRY: 0.8,
    NodeKind.FILE: 0.8,
    NodeKind.VARIABLE: 0.9,
    NodeKind.TYPE: 0.88,
    NodeKind.INTERFACE: 0.88,
}
# The columns of a symbol's text, and the weight of a match in each.
FIELDS = {
    "name": 6.0,
    "container": 2.0,
    "signature": 1.0,
    "summary": 3.5,
    "doc": 0.8,
    "path": 1.2,
    "calls": 0.4,
    "body": 3.0,
}
_SHOWN_AS = {"container": "name", "summary": "doc"}
_SATURATION = 2.0
_MOST_WORDS = 3000  # of a body
_USUAL_WORDS = 600  # in a longer body, a match says less
_QUOTED = 2.5  # for a name, or else a body, that holds the whole query, word for word


class Ranked(NamedTuple):
    node: Node
    score: float
    matched_in: list[str]
    coverage: float  # the share of the query's weight that it matched


def _bodies(nodes: list[Node], lines: list[str]) -> dict[str, list[str]]:
    """The words of one file, each under the innermost symbol that holds its line. A field holds none."""
    owners = [nodes[0].file] * len(lines)
    for node in sorted(nodes, key=lambda node: (node.start_line, -node.end_line)):
        if node.kind not in (NodeKind.FIELD, NodeKind.ENTRY, NodeKind.FILE):
            owners[node.start_line - 1 : node.end_line] = [node.id] * (node.end_line - node.start_line + 1)
    found: dict[str, list[str]] = defaultdict(list)
    for owner, line in zip(owners, lines, strict=False):
        found[owner] += words.split(line[:500]) if len(found[owner]) < _MOST_WORDS else ()
    return found


def fill(lines_of: Callable[[str], list[str]], db: sqlite3.Connection, view: View) -> None:
    """The full-text index. Each row is a symbol or a file."""
    db.execute(
        f"CREATE VIRTUAL TABLE text USING fts5({', '.join(FIELDS)}, id UNINDEXED, users UNINDEXED, length UNINDEXED, "
        "tokenize='porter unicode61')"
    )
    called: dict[str, list[str]] = defaultdict(list)
    for source, name in view.db.execute(
        "SELECT source, name FROM edges JOIN nodes ON id = target WHERE edges.kind = 'calls'"
    ):
        called[source].append(name)
    counts = users(view)

    def row(node: Node, body: list[str]) -> tuple[object, ...]:
        name = node.name.rpartition(".")[0] if node.kind == NodeKind.FILE else node.name
        container = "" if node.kind == NodeKind.FILE else node.qualname.removesuffix(node.name)
        texts = (
            container,
            node.signature,
            first_sentence(node.doc),
            node.doc,
            node.file.rpartition(".")[0],
            " ".join(called[node.id][:40]),
        )
        pieces = words.split(name)
        whole = ["".join(pieces)] if len(pieces) > 1 else []
        split = (" ".join(words.split(text)) for text in texts)
        return " ".join(pieces + whole), *split, " ".join(body), node.id, counts[node.id], len(body)

    for path, inside in groupby(view.nodes("file != ''"), attrgetter("file")):
        bodies = _bodies(nodes := list(inside), lines_of(path))
        rows = (row(node, bodies.get(node.id, [])) for node in nodes)
        db.executemany(f"INSERT INTO text VALUES ({', '.join('?' * (len(FIELDS) + 3))})", rows)
    db.commit()


def _matching(db: sqlite3.Connection, field: str, forms: list[str]) -> set[int]:
    """Each form is letters and digits, or those and `*`, so quoting it leaves nothing of the query's own syntax."""
    phrase = " OR ".join(f'"{form[:-1]}"*' if form.endswith("*") else f'"{form}"' for form in forms)
    return (
        {row[0] for row in db.execute("SELECT rowid FROM text WHERE text MATCH ?", (f"{field} : ({phrase})",))}
        if forms
        else set()
    )


def rank(db: sqlite3.Connection, view: View, query: str, filters: Filters, fields: tuple[str, ...]) -> list[Ranked]:
    terms = words.terms(query)
    size = db.execute("SELECT count(*) FROM text").fetchone()[0]
    found: dict[int, dict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))  # row, term, field
    rarity: dict[str, float] = {}
    for number, term in enumerate(terms):
        # Names abbreviate (`env`, `config`) extend (`slugify`) and run words together (`getchar`).
        joined = [term + after for after in terms[number + 1 : number + 2]] + [
            before + term for before in terms[:number][-1:]
        ]
        partial = [term[:length] for length in range(3, len(term) - 2)] + [term[1:], term + "*"] * (len(term) > 3)
        rows: set[int] = set()
        for field in fields:
            exact = _matching(db, field, [term, *joined] if field == "name" else [term])
            if not term.isascii():  # scripts without spaces
                exact |= {row[0] for row in db.execute(f"SELECT rowid FROM text WHERE instr({field}, ?)", (term,))}
            rows |= exact if field != "calls" else set()
            for row in _matching(db, field, partial) - exact if field == "name" else ():
                found[row][term][field] = FIELDS[field] * 0.5
            for row in exact:
                found[row][term][field] = FIELDS[field]
        rarity[term] = math.log(1 + (size - len(rows) + 0.5) / (len(rows) + 0.5))
    # Words that follow each other as they do in the query, the small ones too.
    spoken = words.split(query[:2000])[:40]
    in_order: Counter[int] = Counter()
    for pair in set(pairwise(spoken)) if "name" in fields else ():
        if not set(pair).isdisjoint(terms):
            in_order.update(
                {
                    row
                    for field in ("name", "summary", "body")
                    if field in fields
                    for row in _matching(db, field, [" ".join(pair)])
                }
            )
    whole = [" ".join(spoken)] * ("body" in fields and len(spoken) > 1)
    quoting = _matching(db, "name", whole) or _matching(db, "body", whole)  # or its callers would outrank a symbol
    possible = sum(rarity[term] for term in {term for matches in found.values() for term in matches}) or 1
    ranked: list[Ranked] = []
    for row, node_id, name, used, length in (
        db.execute("SELECT rowid, id, name, users, length FROM text") if found else ()
    ):
        if row in found and filters.allows(node := view.node(node_id)):
            matches = found[row]
            thinned = 1 - min(1, _USUAL_WORDS / max(1, length)) ** 0.5
            weights = {term: sum(by.values()) - thinned * by.get("body", 0) for term, by in matches.items()}
            score = sum(rarity[term] * weight / (weight + _SATURATION) for term, weight in weights.items()) / possible
            in_name = sum("name" in by_field for by_field in matches.values())
            score *= 1 + 0.35 * min(1, in_name / max(1, name.count(" "))) - 0.02 * min(8, name.count(" "))
            score *= 1 + 0.12 * min(3, in_order[row])
            score *= _QUOTED if row in quoting else 1
            score *= prior(view, node, used) * (3 if is_named(node, query) else 1)
            places = dict.fromkeys(
                _SHOWN_AS.get(f, f) for f in FIELDS if any(f in by_field for by_field in matches.values())
            )
            ranked.append(
                Ranked(node, score, list(places), sum(rarity[term] for term in matches) / sum(rarity.values()))
            )
    return sorted(ranked, key=lambda entry: (-entry.score, entry.node.id))


def is_named(node: Node, query: str) -> bool:
    text = query.strip().removesuffix("()")
    return text in (node.name, node.id) or ("." + node.qualname).endswith("." + text)


def prior(view: View, node: Node, used: int) -> float:
    """Public and much-used symbols come first; tests, variables, whole files and fields last."""
    weight = (1.15 if node.public else 1) * (1 + 0.035 * math.log1p(used)) * (0.55 if view.files[node.file].test else 1)
    return weight * _KIND_WEIGHTS.get(node.kind, 1)
