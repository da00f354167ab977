"""Call hierarchy finds what `definition` finds, and a call that only the server sees still reaches the graph."""

import json
import sys
from pathlib import Path

import pytest

import lsp_indexer
from support import faults, projects

GO = """
-- go.mod --
module example.com/m

go 1.22
-- m.go --
package m

type Shape interface{ Area() int }
type Box struct{ grow func() }
type Crate struct{ Box }
type Size int

func (b Box) Area() int { return leaf() }
func leaf() int         { return 1 }
func First[T any](all []T) T { return all[0] }

var early = leaf()

func method(c Crate) int  { return c.Area() }
func dynamic(s Shape) int { return s.Area() }
func literal() int        { return func() int { return leaf() }() }
func generic() int        { return First[int](nil) }
func others(b Box, err error) Size {
	b.grow()
	f := leaf
	return Size(len(err.Error()) + f())
}
"""
GO_CALLS = {("Box.Area", "leaf"), ("method", "Box.Area"), ("dynamic", "Shape.Area")}
GO_CALLS |= {("literal", "leaf"), ("generic", "First")}

TYPESCRIPT = """
-- tsconfig.json --
{"compilerOptions": {"allowJs": true, "target": "es2022", "module": "commonjs"}}
-- m.ts --
export function leaf() {}
export interface Shape { area(): void }
export class Box {
  constructor() { leaf(); }
  area() { leaf(); }
  get size() { return () => leaf(); }
  set size(to) {}
  grow = () => this.area();
  static { leaf(); }
}
export class Crate extends Box { constructor() { super(); } }
export class Ball { area() {} }
export function over(a: string): void;
export function over(a: number): void;
export function over(a: unknown) {}
export const arrow = () => { over(1); };
export function outer() {
  function inner() { arrow(); }
  inner();
}
export function dynamic(s: Shape) { s.area(); }
export function make() { return new Box(); }
export function others(u: Box | Ball, b: Box) {
  u.area(); b.grow(); b.size(); b["area"](); (leaf)(); leaf?.(); [1].map(b.area);
  let f = leaf; f = arrow; f();
}
[1].forEach(() => outer());
-- old.js --
function helper() {}
function Old() {}
Old.prototype.run = function () { helper(); };
module.exports = function () { new Old().run(); };
module.exports.helper = helper;
exports.again = () => module.exports();
"""
TYPESCRIPT_CALLS = {("Box.constructor", "leaf"), ("Box.area", "leaf"), ("arrow", "over"), ("outer.inner", "arrow")}
TYPESCRIPT_CALLS |= {("outer", "outer.inner"), ("dynamic", "Shape.area"), ("make", "Box"), ("m.ts", "outer")}

PYTHON = """
-- m.py --
import sys
def leaf(): ...
class Box:
    def __init__(self): leaf()
    def __call__(self): ...
    def area(self): leaf()
class Crate:
    kind = Box
    def others(self, box: Box):
        self.kind(), box(), twice()
if sys.argv:
    twice = print
else:
    def twice(): ...
def outer(box: Box):
    def inner(): box.area()
    inner()
outer(Box())
def overloaded(table: dict, either: dict | Box): table.get(1), "".join([]), either.pop(1)
"""
PYTHON_CALLS = {("Box.__init__", "leaf"), ("Box.area", "leaf"), ("outer.inner", "Box.area"), ("outer", "outer.inner")}


def index(root, server, **options):
    answer = lsp_indexer.index(root, precise=True, servers=[server], **options)
    assert answer.result["failures"] == []
    return answer.result


def by_hierarchy(root):
    edges = projects.graph(root).edges(data=True)
    return {(a.split("::")[-1], b.split("::")[-1]) for a, b, edge in edges if edge["via"] == "hierarchy"}


def apart_from_via(root):
    graph = projects.graph(root)
    edges = graph.edges(data=True)
    lines = {(a, b, e["kind"], e["confidence"], n) for a, b, e in edges for n in e.get("lines", "").split()}
    return lines, dict(graph.nodes(data="open_sites"))


def test_the_overloads_of_a_librarys_method_need_no_second_question(root):
    index(projects.write(root, "-- m.py --\ndef look(table: dict): return table.get(1)\n"), "pyright")
    assert by_hierarchy(root) == {("look", "builtins.dict.get")}


def assert_equals_full_build(root, server):
    updated = projects.graph_path(root).read_bytes()
    index(root, server, full=True)
    assert projects.graph_path(root).read_bytes() == updated


@pytest.mark.parametrize(
    ("server", "files", "calls"),
    [
        pytest.param("gopls", GO, GO_CALLS, id="gopls"),
        *(pytest.param(name, TYPESCRIPT, TYPESCRIPT_CALLS, id=name) for name in ("tsserver", "typescript")),
        *(pytest.param(name, PYTHON, PYTHON_CALLS, id=name) for name in ("pyright", "ty")),
    ],
)
def test_hierarchy_changes_only_the_evidence(root, server, files, calls):
    index(projects.write(root, files), server)
    assert by_hierarchy(root) >= calls
    with_hierarchy = apart_from_via(root)

    faults.configure(server, "hierarchy = false")
    index(root, server)

    assert not by_hierarchy(root) and apart_from_via(root) == with_hierarchy


@pytest.mark.parametrize("server", ["tsserver", "typescript"])
def test_a_long_chain_leaves_its_file_to_definition(root, server):
    short = "class Q { and() { return this; } }\nfunction leaf() {}\nfunction other(): void { leaf(); }\n"
    short += "function chain(q: Q): void { q.and(); }\n"
    index(projects.write(root, {"a.ts": short}), server)
    assert ("other", "leaf") in by_hierarchy(root)
    first = projects.graph_path(root).read_bytes()

    index(projects.write(root, {"a.ts": short.replace(".and()", ".and()" * 40)}), server, timeout=30)
    assert not by_hierarchy(root) and ("a.ts::chain", "a.ts::Q.and", "4") in projects.extracted(root)

    index(projects.write(root, {"a.ts": short}), server)
    assert projects.graph_path(root).read_bytes() == first


HIDDEN = {
    "lib.ts": "export function sure() {}\nexport class Box { doubted() {} }\nexport function apart() {}\n",
    "use.ts": """import { Box, sure } from "./lib";
export function caller(box: Box): void {
  //~ sure();
  //~ const held = box.doubted;
}
export function neighbour(): void {}
""",
    "far.ts": "export function far() {}\n",
}


@pytest.fixture
def hidden(root):
    script = Path(faults.__file__).with_name("inventing_server.py")
    command = [sys.executable, str(script), "{node}", "{executable}", "--stdio"]
    faults.configure("tsserver", f"command = {json.dumps(command)}")
    index(projects.write(root, HIDDEN), "tsserver")
    return root


def callers(root, name):
    answer = lsp_indexer.Index(root).callers(name)
    return [(c["id"], c["confidence"], c["via"], c["lines"]) for c in answer.result["callers"]], answer.complete


def test_a_call_at_no_site_is_an_edge_if_sure_and_else_a_gap(hidden):
    assert callers(hidden, "sure") == ([("use.ts::caller", "extracted", "hierarchy", [3])], True)
    assert callers(hidden, "doubted") == ([], False)
    assert callers(hidden, "apart") == ([], True)


def test_a_call_at_no_site_outlasts_a_run_that_does_not_ask_about_it(hidden):
    projects.write(hidden, {"far.ts": "export function far() { far(); }\n"})

    assert lsp_indexer.update(hidden).result["asked"] == {"tsserver": 1}

    assert callers(hidden, "sure")[0] and not callers(hidden, "doubted")[1]
    assert_equals_full_build(hidden, "tsserver")


@pytest.mark.parametrize(
    ("path", "old", "new", "lines"),
    [
        ("use.ts", "export function caller", "\n\nexport function caller", [[5]]),
        ("use.ts", "void {}", "void {\n  //~ sure();\n}", [[3], [7]]),
        ("use.ts", "//~ sure();", "", []),
        ("lib.ts", "export function sure() {}", "function sure() {}", []),
    ],
    ids=["moved", "added", "removed", "unexported"],
)
def test_a_call_at_no_site_follows_edits(hidden, path, old, new, lines):
    lsp_indexer.update(projects.write(hidden, {path: HIDDEN[path].replace(old, new)}))

    assert [caller[3] for caller in callers(hidden, "lib.ts::sure")[0]] == lines
    assert_equals_full_build(hidden, "tsserver")
