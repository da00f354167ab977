import json
import re
import subprocess
from xml.etree import ElementTree

import networkx as nx
import pytest

from support.exported import decoded, loaded_by_jgrapht, table
from support.projects import ask, commit, graph, graph_path, run, write

ENCODE, CHECKOUT = "lib/store.py::encode", "app/cart.py::checkout"


def export(root, *arguments):
    done = run(root, "export", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def drawn(dot):
    """The texts that Graphviz draws."""
    svg = subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True).stdout
    return [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_whole_graphml_is_the_index(shop):
    export(shop, "-o", "out.graphml")
    assert (shop / "out.graphml").read_bytes() == graph_path(shop).read_bytes()


def test_json_holds_every_node_and_edge(shop):
    document, whole = json.loads(export(shop, "--format", "json")), graph(shop)
    assert document["cut"] is None
    assert sorted(node["id"] for node in document["nodes"]) == sorted(whole.nodes)
    assert sorted((edge["source"], edge["target"]) for edge in document["edges"]) == sorted(whole.edges())


def test_jsonl_hashes_change_with_the_symbol_alone(shop):
    def hashes():
        return {r["id"]: r["body_hash"] for r in map(json.loads, export(shop, "--format", "jsonl").splitlines())}

    before = hashes()
    write(shop, {"app/cart.py": (shop / "app/cart.py").read_text().replace('"b"', '"c"')})
    ask(shop, "index")
    assert [name for name, value in hashes().items() if before[name] != value] == [CHECKOUT]


def test_csv_is_two_files_that_agree(shop):
    result = ask(shop, "export", "-o", "out.csv")["result"]
    nodes, edges = (table(shop / name) for name in result["files"])
    assert result["files"] == ["out.nodes.csv", "out.relationships.csv"]
    assert (len(nodes), len(edges)) == (result["nodes"], result["edges"])
    labels = {row["id:ID"]: row[":LABEL"] for row in nodes}
    assert labels[ENCODE] == "Function"
    assert {row[end] for row in edges for end in (":START_ID", ":END_ID")} <= set(labels)
    call = next(row for row in edges if (row[":START_ID"], row[":END_ID"]) == (CHECKOUT, ENCODE))
    assert (call[":TYPE"], call["lines:int[]"]) == ("CALLS", "6")


def test_scip_decodes(shop):
    export(shop, "-o", "index.scip")
    index = decoded(shop / "index.scip")
    documents = {document["relative_path"]: document for document in index["documents"]}
    encode = "lsp-indexer python . . lib/`store.py`/encode()."

    def places(path):
        return [(o["range"], o["symbol_roles"]) for o in documents[path]["occurrences"] if o["symbol"] == encode]

    assert ([10, 4, 10], 1) in places("lib/store.py")
    assert ([5, 11, 17], 0) in places("app/cart.py")
    override = next(s for s in documents["lib/store.py"]["symbols"] if s["symbol"].endswith("Disk#save()."))
    assert [(r["symbol"].rpartition("/")[2], r["is_implementation"]) for r in override["relationships"]] == [
        ("Store#save().", True)
    ]
    defined = [s["symbol"] for d in documents.values() for s in d["symbols"]]
    defined += [s["symbol"] for s in index["external_symbols"]]
    assert len(set(defined)) == len(defined) == len(graph(shop))
    assert {o["symbol"] for d in documents.values() for o in d["occurrences"]} <= set(defined)
    export(shop, "-o", "index.scip", "--path", "lib")
    assert "cut down" in decoded(shop / "index.scip")["metadata"]["tool_info"]["arguments"][0]


def test_scip_ranges_tell_namesakes_on_one_line_apart(root):
    line = 'print("🙂é", A().run(), B().run(), "run")'
    text = f"class A:\n    @staticmethod\n    def run(): ...\nclass B:\n    def run(self): ...\n{line}\n"
    ask(write(root, {"a.py": text}), "index", "--precise", "--server", "ty")
    export(root, "-o", "index.scip")
    occurrences = decoded(root / "index.scip")["documents"][0]["occurrences"]
    runs = [(one["symbol"].rpartition("/")[2], one["range"]) for one in occurrences if "run" in one["symbol"]]
    first, second = line.index("run") + 1, line.index("B().run") + 5  # the emoji is two units of UTF-16
    assert runs == [
        ("A#run().", [2, 8, 11]),
        ("B#run().", [4, 8, 11]),
        ("A#run().", [5, first, first + 3]),
        ("B#run().", [5, second, second + 3]),
    ]

    without_source = ask(root, "export", "--graph", graph_path(root), "-o", "index.scip")["result"]
    assert "every range is empty" in without_source["caps"][0]


def test_strict_graphml_loads_in_a_validating_reader(root, hostile):
    source, path, name = hostile
    export(root, "--graph", source, "--format", "graphml-strict", "-o", "strict.graphml")
    assert loaded_by_jgrapht(root / "strict.graphml") == ({path, f"{path}::{name}", f"{path}::plain"}, 3)
    with pytest.raises(AssertionError, match="NMTOKEN"):
        loaded_by_jgrapht(source)


@pytest.mark.parametrize(
    "words",
    [["export", "-o"], ["graph", "encode", "--format", "dot", "-o"], ["review", "--html"], ["review", "--sarif"]],
)
def test_no_output_flag_overwrites_the_index(shop, words):
    commit(shop)
    before = graph_path(shop).read_bytes()
    (shop / "link.html").symlink_to(graph_path(shop))
    for name in (".lsp-indexer/graph.graphml", "link.html"):
        assert "is the index itself" in ask(shop, *words, name, code=2)["error"]["message"]
    assert graph_path(shop).read_bytes() == before


def test_dot_follows_depth_and_dispatch(shop):
    near, far = (drawn(run(shop, "graph", "Disk.save", "--depth", depth).stdout) for depth in (1, 2))
    assert {"Disk.save", "checkout", "json.dumps", "inferred"} <= set(near)
    assert "main" not in near
    assert "main" in far


def test_mermaid_marks_a_node_with_undrawn_callers(shop):
    text = export(shop, "--format", "mermaid", "--symbol", "encode")
    boxes = {label: (name, mark) for name, label, mark in re.findall(r'(n\d+)\["(.+?)<br/>.*"\](.*)', text)}
    assert f"{boxes['checkout'][0]} -.->|inferred| {boxes['encode'][0]}" in text
    assert boxes["checkout"][1] == ":::open"


@pytest.mark.parametrize("name", ["out.dot", "out.mmd", "out.svg"])
def test_a_cap_is_stated(shop, name):
    answer = ask(shop, "graph", "encode", "-o", name, "--limit", 2)
    assert answer["result"]["nodes"] == 2
    assert "only 2 of 4 nodes" in answer["result"]["caps"][0]
    assert "Only 2 of 4 nodes are drawn" in (shop / name).read_text()


def test_png_needs_graphviz(shop):
    error = ask(shop, "graph", "encode", "-o", "out.png", code=1, env={"PATH": str(shop)})["error"]
    assert "Install Graphviz" in error["hint"]
    assert not list(shop.glob("out.png*"))
    ask(shop, "graph", "encode", "-o", "out.png")
    assert (shop / "out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("extension", ["graphml", "json", "jsonl", "csv", "dot", "mmd", "scip", "html"])
def test_a_cut_down_export_says_so(shop, extension):
    answer = ask(shop, "export", "--path", "lib", "-o", f"out.{extension}")
    assert not answer["complete"]
    assert b"cut down to the symbols under lib" in (shop / answer["result"]["files"][0]).read_bytes().lower()


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["-o", "out.txt"], 2, "No format"),
        (["--format", "xml", "-o", "out"], 2, "not a format"),
        (["--format", "json"], 2, "standard output"),
        (["--depth", "2", "-o", "out.json"], 2, "--depth"),
        (["--format", "json", "-o", "lib"], 2, "folder"),
        (["--path", "lib", "-o", ".lsp-indexer/graph.graphml"], 2, "index itself"),
        (["--path", "li", "-o", "out.json"], 3, "no file under"),
        (["--symbol", "absent", "-o", "out.json"], 3, "no symbol"),
        (["-o", "absent/out.json"], 1, "Cannot write"),
    ],
)
def test_bad_input_has_a_cause_and_a_cure(shop, arguments, code, words):
    error = ask(shop, "export", *arguments, code=code)["error"]
    assert words in error["message"]
    assert error["hint"]
    assert not list(shop.glob("out*"))


def test_markup_stays_text(root, hostile):
    source, path, name = hostile
    odd = f"{path}::{name}"
    for extension in ("graphml", "json", "jsonl", "csv", "dot", "mmd", "scip"):
        export(root, "--graph", source, "--symbol", odd, "-o", f"out.{extension}")

    def text(extension):
        return (root / f"out.{extension}").read_text("utf-8")

    assert nx.read_graphml(root / "out.graphml").nodes[odd]["name"] == name
    assert odd in [node["id"] for node in json.loads(text("json"))["nodes"]]
    assert [json.loads(line)["name"] for line in text("jsonl").splitlines()] == [name, "plain"]
    cells = [
        cell for part in ("nodes", "relationships") for r in table(root / f"out.{part}.csv") for cell in r.values()
    ]
    assert f"'{odd}" in cells
    assert not [cell for cell in cells if cell.startswith("=")]
    assert {name, f"{path}:1"} <= set(drawn(text("dot")))
    labels = [label.split("<br/>") for label in re.findall(r'(?m)^  \w+\["(.*)"\]', text("mmd"))]
    assert not [line for label in labels for line in label if re.search(r'["<>|`&\]]|__', line)]
    assert re.sub(r"#(\d+);", lambda match: chr(int(match[1])), labels[1][0]) == name
    (document,) = decoded(root / "out.scip")["documents"]
    assert document["relative_path"] == path
    assert document["symbols"][1]["display_name"] == name
    assert document["symbols"][1]["symbol"].endswith(f"`{name.replace('`', '``')}`().")
