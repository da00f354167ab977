"""Calls as a drawing, in DOT or Mermaid."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from ..model import Confidence, EdgeKind, NodeKind
from ..queries.hops import Hop, incoming
from ..view import Node
from .part import Part

MERMAID_EDGES = 500  # Mermaid's default `maxEdges`
_LEGEND = (
    "Solid arrows are extracted; others are inferred or ambiguous. An amber box may have callers that are not drawn."
)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_MARKUP = re.compile(r"[^\w .,/-]|(?<![^\W_])_|_(?![^\W_])")  # Markdown ignores `_` only inside a word
_DASHES = {Confidence.EXTRACTED: "solid", Confidence.INFERRED: "dashed", Confidence.AMBIGUOUS: "dotted"}


class Picture(NamedTuple):
    nodes: list[Node]
    hops: list[Hop]
    focus: str
    incomplete: set[str]  # the nodes that have, or may have, callers that are not drawn
    cut: str
    caps: list[str]

    @property
    def caption(self) -> list[str]:
        return [*(f"{note[0].upper()}{note[1:]}." for note in (self.cut, *self.caps) if note), _LEGEND]


def picture(part: Part, limit: int, most_edges: int = 0) -> Picture:
    """At most `limit` nodes: those nearest to the focus, then the best connected. A limit of 0 draws all."""
    focus = part.focus.id if part.focus else ""
    shown = part.distances or part.nodes
    hops = [hop for node_id in sorted(shown) for hop in part.calls(node_id) if hop.target in shown]
    degree = Counter(end for hop in hops for end in hop[:2])
    ranked = sorted({*degree, focus} - {""}, key=lambda i: (i != focus, part.distances.get(i, 0), -degree[i], i))
    caps: list[str] = []
    if 0 < limit < len(ranked):
        caps.append(f"only {limit} of {len(ranked)} nodes are drawn; a limit of 0 draws all")
    rank = {node_id: number for number, node_id in enumerate(ranked[: limit or None])}
    hops = [hop for hop in hops if hop.source in rank and hop.target in rank]
    hops.sort(key=lambda hop: sorted((rank[hop.source], rank[hop.target])))
    if limit and 0 < most_edges < len(hops):
        caps.append(f"only {most_edges} of the {len(hops)} calls among them are drawn; a limit of 0 draws all")
        del hops[most_edges:]
    drawn = Counter(hop.target for hop in hops)
    nodes = [part.nodes[node_id] for node_id in rank]
    incomplete = {
        node.id
        for node in nodes
        if drawn[node.id] < len(incoming(part.view, node.id, EdgeKind.CALLS)) or any(part.finder.hiding_callers(node))
    }
    return Picture(nodes, hops, focus, incomplete, part.cut, caps)


def _label(node: Node) -> list[str]:
    return (
        [node.id]
        if node.kind == NodeKind.FILE
        else [node.qualname, f"{node.file}:{node.start_line}" if node.file else "library"]
    )


def _dot_text(lines: list[str]) -> str:
    plain = (_CONTROL.sub("\ufffd", line) for line in lines)
    return '"' + "\\n".join(t.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for t in plain) + '"'


def as_dot(drawing: Picture) -> str:
    names = {node.id: f"n{number}" for number, node in enumerate(drawing.nodes)}
    lines = [
        "digraph calls {",
        f"  graph [rankdir=LR, fontname=Helvetica, fontsize=10, label={_dot_text(drawing.caption)}];",
        '  node [shape=box, style="rounded,filled", fillcolor="#f4f6fa", fontname=Helvetica, fontsize=11];',
        '  edge [color="#667085", fontname=Helvetica, fontsize=9];',
    ]
    for node in drawing.nodes:
        style = ', color="#b45309", fillcolor="#fef3c7"' * (node.id in drawing.incomplete)
        style += ", penwidth=3" * (node.id == drawing.focus)
        lines.append(f"  {names[node.id]} [label={_dot_text(_label(node))}{style}];")
    for hop in drawing.hops:
        style = (
            ""
            if hop.confidence == Confidence.EXTRACTED
            else f" [style={_DASHES[hop.confidence]}, label={hop.confidence}]"
        )
        lines.append(f"  {names[hop.source]} -> {names[hop.target]}{style};")
    return "\n".join([*lines, "}\n"])


def _mermaid_text(lines: list[str]) -> str:
    plain = (_CONTROL.sub("\ufffd", line) for line in lines)
    return '"' + "<br/>".join(_MARKUP.sub(lambda match: f"#{ord(match[0])};", t) for t in plain) + '"'


def as_mermaid(drawing: Picture) -> str:
    names = {node.id: f"n{number}" for number, node in enumerate(drawing.nodes)}
    lines = ["flowchart LR", f"  caption[{_mermaid_text(drawing.caption)}]", "  style caption fill:none,stroke:none"]
    for node in drawing.nodes:
        lines.append(f"  {names[node.id]}[{_mermaid_text(_label(node))}]" + ":::open" * (node.id in drawing.incomplete))
    for hop in drawing.hops:
        arrow = "-->" if hop.confidence == Confidence.EXTRACTED else f"-.->|{hop.confidence}|"
        lines.append(f"  {names[hop.source]} {arrow} {names[hop.target]}")
    if drawing.focus:
        lines.append(f"  style {names[drawing.focus]} stroke-width:3px")
    return "\n".join([*lines, "  classDef open fill:#fef3c7,stroke:#b45309,color:#000\n"])
