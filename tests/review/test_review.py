import shutil

import pytest

import lsp_indexer
from lsp_indexer import Change
from support import projects
from support.projects import ask, ids, run

GONE = "def gone(x):\n    return x + 1\n\n\n"


def changes(result):
    return {entry["id"]: entry["change"] for entry in result["changed"]}


def broken(result):
    return [(entry["id"], entry["target"], entry["cause"], entry["lines"]) for entry in result["broken_callers"]]


def test_a_modified_body(project, edit):
    edit("lib.py", "a * 2", "lonely() * a")
    index, status = projects.graph_path(project).read_bytes(), projects.git(project, "status", "--porcelain")

    answer = ask(project, "review")

    result = answer["result"]
    assert changes(result) == {"lib.py::kept": "modified"} and answer["complete"] and result["risk"] == "low"
    assert result["affected"][-1]["chain"] == ["test_app.py::test_kept", "app.py::uses_kept", "lib.py::kept"]
    assert ids(result["tests"]) == ids(result["likely"]) == ["test_app.py::test_kept"] and result["untested"] == []
    assert result["calls_added"] == [{"source": "lib.py::kept", "target": "lib.py::lonely", "lines": [6]}]
    assert (index, status) == (
        projects.graph_path(project).read_bytes(),
        projects.git(project, "status", "--porcelain"),
    )
    assert ask(project, "diff-impact") == answer
    assert "pytest test_app.py::test_kept" in run(project, "review").stdout


@pytest.mark.parametrize("whole_file", [False, True])
def test_what_is_deleted_and_still_called_before_and_after_reindexing(project, files, whole_file):
    projects.write(project, {"lib.py": None if whole_file else files["lib.py"].replace(GONE, "")})

    for stale in (1, 0):
        answer = Change(project).review()
        assert changes(answer.result)["lib.py::gone"] == "removed"
        assert ("app.py::uses_gone", "lib.py::gone", "removed", [5]) in broken(answer.result)
        assert "test_app.py::test_gone" in ids(answer.result["affected"])
        assert {"test_app.py::test_gone", "test_app.py"} & set(ids(answer.result["tests"]))
        assert (answer.stale, answer.result["risk"] == "unknown") == (stale, bool(stale))
        assert ask(project, "review", "--fail-on-broken-callers", code=6)["result"]["gates"][0]["passed"] is False
        lsp_indexer.update(project)


def test_a_caller_that_was_mended_is_not_broken(project, edit):
    edit("lib.py", GONE, "")
    edit("app.py", "lib.gone(1)", "2")
    assert ask(project, "review", "--fail-on-broken-callers")["result"]["broken_callers"] == []


def test_an_import_of_what_is_gone_is_broken(project, files, edit):
    projects.commit(projects.write(project, {"other.py": "from lib import lonely\n"}))
    projects.write(project, {"other.py": "import os\nfrom lib import lonely\n"})
    edit("lib.py", "def lonely():\n    return 0\n", "")
    assert broken(Change(project).review().result) == [("other.py", "lib.py::lonely", "removed", [2])]


@pytest.mark.parametrize(("signature", "code"), [("kept(a, b)", 6), ("kept(a, b=(1, 2))", 0)])
def test_a_changed_signature_names_the_calls_that_no_longer_fit(project, edit, signature, code):
    edit("lib.py", "kept(a)", signature)
    result = ask(project, "review", "--fail-on-broken-callers", code=code)["result"]
    assert broken(result) == [("app.py::uses_kept", "lib.py::kept", "signature", [9])] * bool(code)
    assert (result["changed"][0]["old_signature"], result["changed"][0]["signature"]) == (
        "def kept(a)",
        f"def {signature}",
    )


def test_renames_are_moves(project, edit):
    projects.git(project, "mv", "app.py", "main.py")
    edit("test_app.py", "import app", "import main as app")
    edit("lib.py", "def gone", "def went")

    result = Change(project).diff().result

    moves = {entry["id"]: entry.get("moved_from") for entry in result["changed"] if entry["change"] != "modified"}
    assert moves == {
        "main.py": "app.py",
        "main.py::uses_gone": "app.py::uses_gone",
        "main.py::uses_kept": "app.py::uses_kept",
        "lib.py::went": "lib.py::gone",
    }
    assert broken(result) == [("main.py::uses_gone", "lib.py::gone", "removed", [5])]


def test_a_shifted_number_is_not_a_change(root):
    go = 'package m\n\nfunc init() { println("a") }\n\nfunc init() { println("b") }\n'
    projects.commit(projects.write(root, {"a.go": go, "b.ts": "export const b = () => 1;\n"}))
    projects.write(
        root,
        {
            "a.go": go.replace("m\n", "m\n\n// First.\nfunc init() {}\n"),
            "b.ts": "export const a = () => 2;\nexport const b = () => 1;\n",
        },
    )
    lsp_indexer.index(root)
    assert changes(Change(root).diff().result) == {"a.go::init": "added", "b.ts::a": "added"}


def test_staged_and_base_take_their_own_sides(project, edit):
    projects.git(project, "checkout", "-qb", "feature")
    edit("lib.py", "x + 1", "x + 2")
    projects.commit(project)
    projects.git(project, "checkout", "-q", "main")
    projects.commit(projects.write(project, {"later.py": "def later(): ...\n"}))
    projects.git(project, "checkout", "-q", "feature")
    edit("lib.py", "a * 2", "a * 3")
    projects.git(project, "add", "lib.py")
    edit("lib.py", "return 0", "return 1")

    assert set(changes(ask(project, "review", "--staged")["result"])) == {"lib.py::kept"}
    assert set(changes(ask(project, "review", "--base", "main")["result"])) == {
        "lib.py::gone",
        "lib.py::kept",
        "lib.py::lonely",
    }
    assert changes(ask(project, "diff", "--since", "main")["result"])["later.py::later"] == "removed"


def test_a_shallow_clone_names_the_missing_history(project, tmp_path):
    projects.commit(projects.write(project, {"new.py": ""}))
    projects.git(tmp_path, "clone", "-q", "--depth", "1", project.as_uri(), "clone")
    ask(tmp_path / "clone", "index")
    error = ask(tmp_path / "clone", "review", "--base", "HEAD~1", "--fail-on-untested", code=1)["error"]
    assert error["code"] == "missing_history" and "shallow" in error["message"] and "--unshallow" in error["hint"]


def test_below_the_git_root_with_odd_git_settings(tmp_path, files):
    root = projects.write(tmp_path / "repository/services/one", files | {".gitattributes": "* filter=trap\n"})
    projects.commit(projects.write(tmp_path / "repository", {"outside.py": "def outside(): ...\n"}))
    for key, value in (
        ("diff.noprefix", "true"),
        ("diff.relative", "false"),
        ("filter.trap.clean", f"touch {tmp_path}/marker"),
    ):
        projects.git(root, "config", key, value)
    projects.write(root, {"lib.py": files["lib.py"].replace("a * 2", "a * 3"), "../../outside.py": ""})
    ask(root, "index", "--precise")

    assert changes(ask(root, "review")["result"]) == {"lib.py::kept": "modified"}
    assert not (tmp_path / "marker").exists()


def test_two_graphs_need_no_git_source_or_server(project, edit, tmp_path):
    base = shutil.copy(projects.graph_path(project), tmp_path / "a.graphml")
    edit("lib.py", GONE, "")
    head = shutil.copy(projects.graph_path(project), tmp_path / "b.graphml")
    shutil.rmtree(project)

    answer = ask(tmp_path, "review", "--base-graph", base, "--graph", head, env={"PATH": ""})

    assert ids(answer["result"]["broken_callers"]) == ["app.py::uses_gone"] and answer["stale"] is None


def test_a_snapshot_saves_building_the_base(project, edit):
    ask(project, "snapshot", "save")
    edit("lib.py", "a * 2", "a * 3")
    assert changes(Change(project).review().result) == {"lib.py::kept": "modified"}
    assert not (project / ".lsp-indexer/base.graphml").exists()


@pytest.mark.parametrize("flags", [["--depth", "1"], ["--limit", "1"]])
def test_a_capped_review_has_no_verdict(project, edit, flags):
    edit("lib.py", "a * 2", "a * 3")
    answer = ask(project, "review", *flags, "--fail-on-risk", "high", code=6)
    assert answer["result"]["risk"] == "unknown" and not answer["complete"]


def test_gates(project, edit):
    every = ["--fail-on-untested", "--fail-on-risk", "medium", "--fail-on-broken-callers", "--fail-on-coverage-drop"]
    ask(project, "review", *every)
    edit("lib.py", "def lonely():\n    return 0", "def lonely(x=None):\n    return x.unknown()", update=False)
    assert not any(gate["passed"] for gate in ask(project, "review", *every, code=6)["result"]["gates"])

    gates = ask(project, "review", "--update", *every, code=6)["result"]["gates"]

    assert {gate["name"] for gate in gates if not gate["passed"]} == {"untested", "risk", "coverage-drop"}
    assert "FAILED" in run(project, "index", "--precise", "--min-coverage", 90).stdout
    ask(project, "update", "--min-coverage", 90, code=6), ask(project, "update", "--min-coverage", 80)
    shutil.rmtree(project / ".lsp-indexer")
    ask(project, "review", *every, code=4), ask(project, "index", "--min-coverage", 0, code=6)


def test_no_single_factor_decides_the_risk(root):
    many = "".join(f"def f{n}():\n    _hub()\n    hub()\n" for n in range(120))
    files = {
        "a.py": f"def _hub(): ...\ndef hub(): ...\ndef _quiet(): ...\n{many}",
        "test_a.py": "import a\ndef test_a():\n    a._hub()\n",
    }
    lsp_indexer.index(projects.write(root, files), precise=True, servers=["ty"])

    levels = {name: ask(root, "risk", name)["result"]["risk"] for name in ("_hub", "_quiet", "hub")}

    assert levels == {"_hub": "low", "_quiet": "low", "hub": "medium"}
    assert "3/3  blast radius" in run(root, "risk", "hub").stdout


def test_the_base_of_a_linked_workspace_package_is_the_bases_own(root):
    files = {
        ".gitignore": "node_modules\n",
        "package.json": "{}",
        "tsconfig.json": '{"compilerOptions": {"module": "preserve"}}',
        "lib/package.json": '{"name": "@acme/lib", "main": "index.ts"}',
        "lib/index.ts": "export function make() { return { go() {} }; }\n",
        "app.ts": 'import { make } from "@acme/lib";\nexport function run() { make().go(); }\n',
    }
    projects.commit(projects.write(root, files))
    (root / "node_modules/@acme").mkdir(parents=True)
    (root / "node_modules/@acme/lib").symlink_to("../../lib")
    lsp_indexer.index(projects.write(root, {"lib/index.ts": "export function make() { return {}; }\n"}), precise=True)

    result = Change(root).diff().result

    assert result["calls_added"] == [] and broken(result) == [("app.ts::run", "lib/index.ts::make.go", "removed", [2])]


def test_an_override_may_be_left_behind_by_its_bases_new_signature(project, edit):
    projects.write(project, {"kin.py": "class A:\n    def run(self): ...\n\nclass B(A):\n    def run(self): pass\n"})
    projects.commit(project)
    edit("kin.py", "def run(self): ...", "def run(self, fast=False): ...")
    (broken,) = lsp_indexer.Change(project).review().result["possibly_broken"]
    assert (broken["id"], broken["cause"], broken["compatible"]) == ("kin.py::B.run", "override", False)
    base, override = lsp_indexer.Index(project).context("A.run", "B.run").result["targets"]
    assert (base["derived"], override["bases"]) == (["kin.py::B.run"], ["kin.py::A.run"])
