"""The shape of a project: its subsystems and its hotspots."""

from __future__ import annotations

import math
import posixpath
from collections import Counter, defaultdict

from .. import reasons
from ..drift import Drift, stale_count
from ..model import NodeKind
from ..reports import Answer, answer, capped, cuts, ref
from ..view import View
from .reports import Architecture, Hotspot, Hotspots, Link, Reasoned, Subsystem
from .scope import Filters, unread, users

_SEED = 1
_READING = 12


def architecture(view: View, drift: Drift | None, filters: Filters, limit: int) -> Answer[Architecture]:
    """Subsystems are the communities of the graph of files, tests left out."""
    import networkx as nx

    files = nx.DiGraph()
    files.add_nodes_from(p for p, r in view.files.items() if filters.holds(p, r.language) and not r.test)
    query = """SELECT a.file, b.file, count(*) FROM edges JOIN nodes a ON a.id = source JOIN nodes b ON b.id = target
        WHERE a.file != b.file AND b.kind != 'field' AND via NOT IN ('callback', 'argument', 'flow', 'structure')
        GROUP BY 1, 2 ORDER BY 1, 2"""
    files.add_weighted_edges_from(row for row in view.db.execute(query) if row[0] in files and row[1] in files)
    numbered = nx.convert_node_labels_to_integers(
        files.to_undirected(), label_attribute="path"
    )  # sets of text have no fixed order
    for *_, edge in numbered.edges(data=True):
        edge["weight"] = math.log1p(edge["weight"])
    found = (
        nx.community.louvain_communities(numbered, seed=_SEED)
        if numbered.number_of_edges()
        else [{n} for n in numbered]
    )
    groups = [sorted(numbered.nodes[n]["path"] for n in group) for group in found]
    groups = [group for group in groups if len(group) > 1] + [[g[0] for g in groups if len(g) == 1]]
    groups = sorted(filter(None, groups), key=lambda group: (-len(group), group))

    used, home = users(view), dict[str, str]()
    symbols = sorted(
        (n for n in view.nodes("kind NOT IN ('file', 'external', 'field', 'entry')") if n.file in files),
        key=lambda n: (-used[n.id], n.id),
    )
    subsystems: list[Subsystem] = []
    for group in groups:
        group.sort(key=lambda path: (-files.in_degree(path, weight="weight"), path))
        folder = Counter(map(posixpath.dirname, group)).most_common(1)[0][0] or "."
        name = folder if folder not in home.values() else f"{folder} ({posixpath.basename(group[0])})"
        home |= dict.fromkeys(group, name)
        hubs = [n.id for n in symbols if home.get(n.file) == name and used[n.id]][:3]
        subsystems.append(Subsystem(name=name, files=capped(group, limit), files_total=len(group), hubs=hubs))
    weights: Counter[tuple[str, str]] = Counter()
    for source, target, weight in files.edges(data="weight"):
        weights[home[source], home[target]] += weight
    links = [Link(source=a, target=b, edges=n) for (a, b), n in weights.most_common() if a != b]
    between = nx.DiGraph((link["source"], link["target"]) for link in links)
    handlers = {entry.handler for entry in view.nodes("entry IN ('main', 'command') AND name != 'init'")}
    starts = [
        n
        for n in symbols
        if n.id in handlers
        or reasons.code(n.implicit) == reasons.ENTRY
        or (n.name == "main" and n.kind == NodeKind.FUNCTION)
    ]
    order = [Reasoned(**ref(n), reason="an entry point") for n in starts[:4]]
    for rank in range(3):
        hubs = [(view.node(s["hubs"][rank]), s["name"]) for s in subsystems if s["hubs"][rank:]]
        order += [
            Reasoned(**ref(n), reason=f"a hub of {name}, with {used[n.id]} users")
            for n, name in hubs
            if n not in starts
        ]
    result = Architecture(
        subsystems=capped(subsystems, limit),
        subsystems_total=len(subsystems),
        links=capped(links, limit),
        links_total=len(links),
        cycles=sorted(sorted(group) for group in nx.strongly_connected_components(between) if len(group) > 1),
        reading_order=order[:_READING],
    )
    return answer(result, [*cuts(result, limit), *unread(view, drift, filters)], stale_count(drift), limit)


def hotspots(view: View, drift: Drift | None, filters: Filters, limit: int, *, fields: bool) -> Answer[Hotspots]:
    """Code that much depends on, from many files, and that itself does much. A field's users count as its callers."""
    callers: dict[str, set[tuple[str, str]]] = defaultdict(set)
    callees: Counter[str] = Counter()
    query = """SELECT DISTINCT source, file, target, edges.kind = 'calls' FROM edges JOIN nodes ON id = source
        WHERE (edges.kind = 'calls' AND via != 'callback') OR via IN ('read', 'write')"""
    for source, file, target, is_call in view.db.execute(query):
        callees[source] += is_call
        if not view.files[file].test:
            callers[target].add((source, file))
    found: list[Hotspot] = []
    for node in view.nodes("kind IN ('function', 'method', 'class', 'field')"):
        if filters.lists(node, fields=fields) and node.id in callers:
            inward, size = callers[node.id], node.end_line - node.start_line + 1
            spread = len({file for _, file in inward})
            score = math.sqrt(len(inward) * spread) * math.log2(2 + callees[node.id])
            found.append(
                Hotspot(
                    **ref(node),
                    callers=len(inward),
                    files=spread,
                    callees=callees[node.id],
                    size=size,
                    score=round(score, 1),
                )
            )
    found.sort(key=lambda entry: (-entry["score"], entry["id"]))
    result = Hotspots(hotspots=capped(found, limit), hotspots_total=len(found))
    return answer(result, [*cuts(result, limit), *unread(view, drift, Filters())], stale_count(drift), limit)
