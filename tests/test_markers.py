"""Each file in markers/ is a small project, with expectations as comments on the lines concerned.

Its first line names the servers to run it against; `none` is a plain index. A marker is `@@word names`,
or `@@word(server) names` for one server alone. A name is the end of an id.

    @@calls A B      the calls on this line go to exactly these symbols of the project
    @@refs A         the same for uses as a value
    @@library A      a call on this line goes to this external name
    @@via V          an edge from this line has this `via`
    @@in A           the edges from this line start at A
    @@open KIND      this line has an open site of that kind, or `none`
    @@entries A, B   this line declares exactly these entry points, such as `GET /orders` or `command sync`
    @@asks A, ~B     this line sets off exactly these entry points; `~` marks an ambiguous edge

On the line where a symbol starts:

    @@callers A ~B   `callers` gives exactly these; `~` marks one reached by dispatch
    @@gaps K L       that answer has exactly these kinds of gap; with none, it is complete
    @@impact A       `impact` includes these
    @@reached A, B   and exactly these entry points
    @@dead, @@alive  whether `orphans` lists it
    @@overrides A    exactly these `overrides` edges; likewise `@@extends`
    @@is KIND|test   the symbol's kind, or that it is a test

Anywhere: `@@state S`, the file's coverage, and `@@imports A B`, exactly the files that it imports.
"""

import json
import re
from pathlib import Path

import pytest

import lsp_indexer
from support import projects

MARKER = re.compile(r"@@(\w+)(?:\(([\w -]+)\))?((?: +(?!@@|\*/|-->)\S+)*)")
CASES = [
    pytest.param(path, server, id=f"{path.stem}-{server}")
    for path in sorted(Path(__file__).with_name("markers").rglob("*.txt"))
    for server in path.read_text("utf-8").partition("\n")[0].removeprefix("servers:").split()
]


def is_named(node_id, name):
    return node_id == name or any(node_id.endswith(joint + name) for joint in ("::", ".", "/"))


def mismatch(found, names):
    matched = all(any(is_named(i, n) for i in found) for n in names) and len(found) == len(names)
    return None if matched else sorted(found)


def other_than(words, found):
    found = sorted(set(found))
    return None if found == sorted(filter(None, " ".join(words).split(", "))) else found


class Checker:
    """Each method returns None if its marker holds, and otherwise what it found."""

    def __init__(self, root):
        self.index = lsp_indexer.Index(root)
        self.graph = projects.graph(root)

    def edges_at(self, file, line, *kinds):
        return [
            (source, target, edge)
            for source, target, edge in self.graph.edges(data=True)
            if edge["via"] != "handler"
            and edge["kind"] in kinds
            and self.graph.nodes[source]["file"] == file
            and str(line) in edge["lines"].split()
        ]

    def own_targets(self, file, line, kind):
        found = self.edges_at(file, line, kind)
        sure = [(t, e) for _, t, e in found if e["confidence"] != "ambiguous" and not t.startswith("external::")]
        return {target for target, edge in sure if edge["via"] not in ("type", "qualifier")}

    def symbol(self, file, line):
        return self.index.callers(f"{file}:{line}").result["symbol"]["id"]

    def leaving(self, node_id, kind):
        return {target for _, target, edge in self.graph.out_edges(node_id, data=True) if edge["kind"] == kind}

    def check_calls(self, file, line, names):
        return mismatch(self.own_targets(file, line, "calls"), names)

    def check_refs(self, file, line, names):
        return mismatch(self.own_targets(file, line, "references"), names)

    def check_library(self, file, line, names):
        found = {target.split("::")[-1] for _, target, _ in self.edges_at(file, line, "calls")}
        return None if found >= set(names) else found

    def check_via(self, file, line, names):
        found = {edge["via"] for *_, edge in self.edges_at(file, line, "calls", "references")}
        return None if found >= set(names) else found

    def check_in(self, file, line, names):
        return mismatch({source for source, *_ in self.edges_at(file, line, "calls")}, names)

    def check_open(self, file, line, names):
        found = {site[3] for site in json.loads(self.graph.nodes[file].get("open_sites", "[]")) if site[2] == line}
        return None if (found or {"none"}) == set(names) else found

    def check_callers(self, file, line, names):
        callers = self.index.callers(f"{file}:{line}").result["callers"]
        direct = mismatch({c["id"] for c in callers if "dispatch" not in c}, [n for n in names if n[0] != "~"])
        labelled = mismatch({c["id"] for c in callers if "dispatch" in c}, [n[1:] for n in names if n[0] == "~"])
        return None if direct is None and labelled is None else [(c["id"], c["via"]) for c in callers]

    def check_gaps(self, file, line, names):
        answer = self.index.callers(f"{file}:{line}")
        holds = {gap["kind"] for gap in answer.gaps} == set(names) and answer.complete == (not names)
        return None if holds else answer.gaps

    def check_impact(self, file, line, names):
        found = projects.ids(self.index.impact(f"{file}:{line}").result["symbols"])
        return None if all(any(is_named(i, name) for i in found) for name in names) else found

    def check_entries(self, file, line, names):
        nodes = (node for _, node in self.graph.nodes(data=True) if node["kind"] == "entry")
        return other_than(names, (n["qualname"] for n in nodes if (n["file"], n["start_line"]) == (file, line)))

    def check_asks(self, file, line, names):
        found = ((self.graph.nodes[t], edge["confidence"]) for _, t, edge in self.edges_at(file, line, "calls"))
        return other_than(names, ("~" * (c == "ambiguous") + n["qualname"] for n, c in found if n["kind"] == "entry"))

    def check_reached(self, file, line, names):
        entries = self.index.impact(f"{file}:{line}").result["entries"]
        return other_than(names, (self.graph.nodes[entry["id"]]["qualname"] for entry in entries))

    def check_dead(self, file, line, names):
        dead = projects.ids(self.index.orphans().result["orphans"])
        return None if self.symbol(file, line) in dead else dead

    def check_alive(self, file, line, names):
        return None if self.check_dead(file, line, names) is not None else "it is listed"

    def check_overrides(self, file, line, names):
        return mismatch(self.leaving(self.symbol(file, line), "overrides"), names)

    def check_extends(self, file, line, names):
        return mismatch(self.leaving(self.symbol(file, line), "extends"), names)

    def check_imports(self, file, line, names):
        return mismatch(self.leaving(file, "imports"), names)

    def check_is(self, file, line, names):
        node = self.graph.nodes[self.symbol(file, line)]
        return None if {node["kind"], "test" * node["test"]} >= set(names) else node

    def check_state(self, file, line, names):
        node = self.graph.nodes[file]
        return None if [node["coverage"]] == names else (node["coverage"], node.get("reason"), node.get("open_sites"))


@pytest.mark.parametrize(("path", "server"), CASES)
def test_markers(path, server, root):
    _, files = projects.split(path.read_text("utf-8"))
    projects.write(
        root, {name: re.sub(r" *(#|//|<!--|--) @@.*|\{?/\* @@.*\*/\}?", "", text) for name, text in files.items()}
    )
    before = set(root.rglob("*"))

    answer = lsp_indexer.index(
        root, precise=server != "none", servers=[] if server in ("none", "default") else [server]
    )

    assert answer.result["failures"] == []
    assert {p for p in root.rglob("*") if ".lsp-indexer" not in p.parts} == before
    checker, wrong, checked = Checker(root), [], 0
    for file, text in files.items():
        for line, content in enumerate(text.split("\n"), 1):
            for word, only, names in MARKER.findall(content):
                if not only or server in only.split():
                    checked += 1
                    if (found := getattr(checker, f"check_{word}")(file, line, names.split())) is not None:
                        wrong.append(f"{file}:{line}: @@{word}{names}: found {found}")
    assert checked
    assert not wrong, "\n".join(wrong)
