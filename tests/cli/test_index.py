import os
import pty
import subprocess

import pytest

from support import faults, projects, samples
from support.projects import ask, spawn


def test_three_languages_are_indexed_and_git_stays_clean(root):
    projects.commit(projects.write(root, samples.MIXED))

    result = ask(root, "index", "--precise")["result"]

    assert result["total"]["coverage"] == 1
    assert set(result["servers"]) == {"pyright", "gopls", "typescript"}
    assert set(projects.states(root).values()) == {"precise"}
    assert projects.edges(root) >= {("main.go::main", "main.go::work", "3"), ("web/a.ts::a", "web/b.ts::b", "2")}
    assert projects.git(root, "status", "--porcelain") == ""


def test_the_graph_keeps_the_contract(root):
    ask(projects.write(root, samples.PYTHON), "index", "--precise")
    graph = projects.graph(root)

    assert graph.graph["format"] == 1
    file, symbol = graph.nodes["app/core.py"], graph.nodes["app/core.py::middle"]
    assert (file["kind"], file["server"], file["sites"], file["sites_internal"]) == ("file", "pyright", 2, 2)
    expected = {"kind": "function", "name": "middle", "start_line": 5, "end_line": 6, "signature": "def middle()"}
    assert symbol.items() >= (expected | {"public": True, "test": False, "language": "python"}).items()
    (edge,) = graph["app/core.py::middle"]["app/core.py::leaf"].values()
    assert edge.items() >= {"kind": "calls", "confidence": "extracted", "via": "hierarchy", "lines": "6"}.items()


def test_two_folders_give_the_same_bytes(tmp_path):
    first, second = projects.write(tmp_path / "a", samples.MIXED), projects.write(tmp_path / "b/deeper", samples.MIXED)
    ask(first, "index", "--precise", env={"PYTHONHASHSEED": "1"})
    ask(tmp_path, "index", second, "--precise", env={"PYTHONHASHSEED": "2"})

    assert projects.graph_path(first).read_bytes() == projects.graph_path(second).read_bytes()
    assert str(tmp_path).encode() not in projects.graph_path(first).read_bytes()


def test_a_plain_index_is_syntactic_and_says_so(root):
    result = ask(projects.write(root, samples.MIXED), "index")["result"]

    assert set(projects.states(root).values()) == {"syntactic"}
    assert result["total"]["sites_unresolved"] == result["total"]["sites"] > 0
    answer = ask(root, "callers", "leaf")
    assert [(c["id"], c["confidence"]) for c in answer["result"]["callers"]] == [("app/core.py::middle", "inferred")]
    assert {gap["kind"] for gap in answer["gaps"]} == {"unread"}


def test_a_plain_index_keeps_the_precise_results_that_hold(root):
    ask(projects.write(root, samples.MIXED), "index", "--precise", "--server", "ty")
    projects.write(root, {"app/other.py": "def top():\n    top()\n"})

    ask(root, "index")

    assert {name for name, state in projects.states(root).items() if state != "precise"} == {"app/other.py"}


def test_a_missing_server_fails_only_its_language(root, tmp_path):
    projects.write(root, samples.MIXED)

    done = spawn(root, "index", "--precise", "--offline", env={"LSP_INDEXER_CACHE": str(tmp_path / "empty")})

    assert done.returncode == 5
    assert "servers install typescript" in done.stdout and "--language python" in done.stdout
    states = projects.states(root)
    assert (states["web/a.ts"], states["app/core.py"]) == ("failed", "precise")
    assert ("web/a.ts::a", "web/b.ts::b", "2") in projects.edges(root)
    assert "not installed" in projects.graph(root).nodes["web/a.ts"]["reason"]
    only = ask(
        root,
        "index",
        "--precise",
        "--offline",
        "--language",
        "python",
        env={"LSP_INDEXER_CACHE": str(tmp_path / "empty")},
    )
    assert only["result"]["total"]["coverage"] == 1


def test_a_server_is_installed_on_first_need(root, tmp_path):
    projects.write(root, {"a.ts": "export function a() { a(); }\n"})
    env = {"LSP_INDEXER_CACHE": str(tmp_path / "cache")}

    done = spawn(root, "index", "--precise", env=env)

    assert done.returncode == 0 and "Installing typescript" in done.stderr
    listed = {
        server["name"]: server["installed"] for server in ask(root, "servers", "list", env=env)["result"]["servers"]
    }
    assert listed.items() >= {"typescript": True, "tsserver": False, "pyright": True}.items()


def test_the_summary_names_the_cure_for_a_missing_dependency(root):
    projects.write(root, {"a.py": "import absent\n\nabsent.make().go()\n"})

    done = spawn(root, "index", "--precise", "--server", "ty")

    assert "missing import, 2 sites in 1 file (absent)" in done.stdout and "uv sync" in done.stdout
    assert "python: ty 1/1 files" in done.stderr and "\x1b" not in done.stderr


def test_a_terminal_gets_a_progress_bar(root):
    projects.write(root, samples.PYTHON)
    ours, theirs = pty.openpty()
    env = {key: value for key, value in os.environ.items() if key != "CI"} | {"TERM": "xterm", "LANG": "C.UTF-8"}
    with subprocess.Popen([*projects.COMMAND, "index"], cwd=root, stderr=theirs, stdout=subprocess.DEVNULL, env=env):
        shown = bytearray()
        faults.wait_until(lambda: shown.extend(os.read(ours, 4096)) or "━".encode() in shown)
    os.close(ours), os.close(theirs)
    assert b"python" in shown


def test_doctor_finds_a_server_that_starts_but_answers_nothing(root):
    projects.write(root, samples.PYTHON | {"lsp-indexer.toml": 'servers = ["ty"]'})
    assert ask(root, "doctor")["result"]["healthy"]

    faults.misbehave("empty")

    (broken,) = [check for check in ask(root, "doctor", code=1)["result"]["checks"] if not check["ok"]]
    assert broken["name"] == "ty" and "empty answers" in broken["detail"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--server", "pyrigth"], "`pyright`"),
        (["--server", "ty", "--server", "pyright"], "one server for each language"),
        (["--language", "golang"], "`go`"),
        (["--max-memory", "lots"], "800M"),
        (["--nonsense"], "--help"),
        (["nowhere"], "root folder"),
    ],
)
def test_wrong_usage_names_the_cure(root, arguments, words):
    assert words in ask(root, "index", *arguments, code=2)["error"]["hint"]
    assert not projects.graph_path(root).exists()
