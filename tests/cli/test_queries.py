import shutil

import pytest

import lsp_indexer
from support import projects, samples
from support.projects import ask, ids, run


@pytest.fixture
def project(root):
    lsp_indexer.index(projects.write(root, samples.PYTHON), precise=True, servers=["ty"])
    return root


def test_callers_as_text_and_json(project):
    assert "app/core.py\n  6 return leaf()  [middle]" in run(project, "callers", "leaf").stdout
    answer = ask(project, "callers", "leaf")
    assert answer.items() >= {"schema": 1, "ok": True, "complete": True, "gaps": [], "stale": 0}.items()
    assert [(c["id"], c["lines"], c["confidence"]) for c in answer["result"]["callers"]] == [
        ("app/core.py::middle", [6], "extracted")
    ]
    assert answer == lsp_indexer.Index(project).callers("leaf").to_json()


@pytest.mark.parametrize(
    "symbol", ["app/core.py::top", "core.py::top", "app.core.top", "core.top", "app/core.py:10", "./app/core.py:9"]
)
def test_every_way_to_name_a_symbol(project, symbol):
    assert lsp_indexer.Index(project).callees(symbol).result["symbol"]["id"] == "app/core.py::top"


def test_the_root_and_paths_are_found_from_a_subfolder(project):
    assert ask(project / "app", "callees", "core.py:6")["result"]["symbol"]["id"] == "app/core.py::middle"


def test_an_ambiguous_name_lists_candidates(project):
    error = ask(project, "callers", "top", code=3)["error"]
    assert (error["code"], error["candidates"]) == ("ambiguous", ["app/core.py::top", "app/other.py::top"])


def test_a_misspelt_name_gets_suggestions(project):
    assert ask(project, "callers", "midle", code=3)["error"]["candidates"] == ["app/core.py::middle"]


def test_no_index_is_its_own_exit_code(root):
    assert "index --precise" in ask(root, "callers", "x", code=4)["error"]["hint"]


def test_impact_gives_each_step_and_the_tests(project):
    answer = ask(project, "impact", "leaf")
    steps = [(s["id"], s["depth"], s["step"]["target"]) for s in answer["result"]["symbols"]]
    assert steps == [
        ("app/core.py::middle", 1, "app/core.py::leaf"),
        ("app/core.py::top", 2, "app/core.py::middle"),
        ("tests/test_core.py::test_top", 3, "app/core.py::top"),
    ]
    assert ids(answer["result"]["tests"]) == ["tests/test_core.py::test_top"] and answer["complete"]
    assert "1 test among them" in run(project, "impact", "leaf").stdout


def test_impact_of_a_file(project):
    assert set(ids(ask(project, "impact", "app/core.py")["result"]["symbols"])) == {
        "tests/test_core.py",
        "tests/test_core.py::test_top",
    }


@pytest.mark.parametrize("flag", ["--depth", "--limit"])
def test_a_cut_is_a_gap(project, flag):
    answer = ask(project, "impact", "leaf", flag, 1)
    assert ids(answer["result"]["symbols"]) == ["app/core.py::middle"]
    assert [gap["kind"] for gap in answer["gaps"]] == ["truncated"] and not answer["complete"]


def test_path(project):
    assert [s["name"] for s in ask(project, "path", "test_top", "leaf")["result"]["path"]] == [
        "test_top",
        "top",
        "middle",
        "leaf",
    ]
    none = ask(project, "path", "leaf", "middle")
    assert not none["result"]["found"] and none["complete"]
    assert "3 steps" in run(project, "path", "test_top", "leaf").stdout


def test_refs_lists_imports_too(project):
    found = {(r["id"], r["edge"]) for r in ask(project, "refs", "app/core.py::top")["result"]["refs"]}
    assert found == {("tests/test_core.py", "references"), ("tests/test_core.py::test_top", "calls")}


def test_a_changed_file_is_a_gap_for_the_names_that_it_mentions(project):
    projects.write(project, {"new.py": "from app.core import unused\nunused()\n"})

    mentioned, other = ask(project, "callers", "unused"), ask(project, "callers", "leaf")

    assert [(gap["kind"], gap["file"]) for gap in mentioned["gaps"]] == [("unread", "new.py")]
    assert other["complete"] and other["stale"] == 1
    assert ask(project, "coverage")["result"]["drift"]["added"] == ["new.py"]
    assert "1 added: new.py" in run(project, "status").stdout


def test_coverage_rolls_up_by_folder_and_language(project):
    result = ask(project, "coverage")["result"]
    assert [(f["name"], f["files"], f["sites"]) for f in result["folders"]] == [("app", 3, 2), ("tests", 1, 1)]
    assert [(entry["name"], entry["coverage"]) for entry in result["languages"]] == [("python", 1)]
    assert ask(project, "coverage", "tests")["result"]["files_total"] == 1
    assert "100.0% of 3 call sites" in run(project, "coverage").stdout


def test_a_graph_answers_without_its_source(project, tmp_path):
    copy = shutil.copy(projects.graph_path(project), tmp_path / "copy.graphml")
    shutil.rmtree(project)

    answer = ask(tmp_path, "callers", "leaf", "--graph", copy, env={"LSP_INDEXER_CACHE": str(tmp_path / "cache")})

    assert ids(answer["result"]["callers"]) == ["app/core.py::middle"] and answer["stale"] is None


def test_the_api_gives_a_networkx_graph(project):
    ours, read = lsp_indexer.Index(project).to_networkx(), projects.graph(project)
    assert set(ours.nodes) == set(read.nodes) and sorted(ours.edges()) == sorted(read.edges())
