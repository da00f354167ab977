"""Each file in runners/ is a small project, and the tests that must run for some of its symbols and files.

A line of its header is `TARGET: RUNNER TEST...`. Each test writes its name to the file `ran`, so the printed commands
are run, and what they ran is compared. `edit PATH` in place of a target asks about a change to that file.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import lsp_indexer
from support import projects, tools

FILES = sorted(Path(__file__).with_name("runners").glob("*.txt"))


def run(root, commands):
    log = root.parent / "ran"
    log.write_text("")
    folders = [os.path.dirname(sys.executable), str(tools.node_modules() / ".bin"), os.environ["PATH"]]
    env = {"CI": "1", "RAN": str(log), "PYTHONPATH": str(tools.django()), "PATH": os.pathsep.join(folders)}
    for command in commands:
        done = subprocess.run(
            command["command"], shell=True, cwd=root, capture_output=True, text=True, env=os.environ | env
        )
        assert done.returncode == 0, f"{command['command']}\n{done.stdout}{done.stderr}"
    return sorted(log.read_text().split())


@pytest.mark.long
@pytest.mark.parametrize("file", FILES, ids=[file.stem for file in FILES])
def test_the_printed_commands_run_the_right_tests(root, file):
    header, files = projects.split(file.read_text())
    projects.commit(projects.write(root, files | {".gitignore": "node_modules\n__pycache__\ntest-results\ntarget\n"}))
    lsp_indexer.index(root, precise=not file.stem.startswith("cargo"), servers=["ty"])
    asked = [line.split(": ") for line in header.splitlines() if line and not line.startswith("#")]
    results = []
    for target, _ in asked:
        if (path := target.removeprefix("edit ")) != target:
            projects.write(root, {path: files[path] + "\n"})
            results.append(lsp_indexer.Change(root, update=True).tests().result)
            projects.write(root, {path: files[path]})
            lsp_indexer.update(root)
        else:
            results.append(lsp_indexer.Index(root).tests(target).result)
    (root / "node_modules").symlink_to(tools.node_modules())

    for (target, wanted), result in zip(asked, results, strict=True):
        runners, *tests = wanted.split()
        assert "+".join(dict.fromkeys(c["runner"] for c in result["commands"])) == runners.strip("-"), target
        assert run(root, result["commands"]) == sorted(tests), (target, result["commands"])


@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({"uv.lock": ""}, "uv run pytest"),
        ({"poetry.lock": ""}, "poetry run pytest"),
        ({"lsp-indexer.toml": "tests.commands.pytest = \"tox -e 'py 3' --\""}, "tox -e 'py 3' --"),
    ],
)
def test_a_command_starts_as_the_project_would_start_it(root, files, start):
    lsp_indexer.index(projects.write(root, {"test_a.py": "def test_a(): ...\n", **files}))
    (command,) = lsp_indexer.Index(root).tests("test_a.py::test_a").result["commands"]
    assert command["command"].startswith(start)


@pytest.mark.parametrize("table", ["always = 1", "commands.pytset = 'x'", "rules = [{paths = 'a'}]", "comands = {}"])
def test_wrong_settings_for_tests_are_refused_with_the_cure(root, table):
    projects.write(root, {"a.py": "", "lsp-indexer.toml": f"[tests]\n{table}"})
    with pytest.raises(lsp_indexer.IndexerError, match=r"`tests` in .* is wrong") as caught:
        lsp_indexer.index(root)
    assert "`always`, `rules` and `commands`" in caught.value.hint


def test_new_settings_of_pytest_reach_files_that_did_not_change(root):
    projects.write(root, {"lib.py": "def f(): ...\n", "check_a.py": "import lib\ndef should_work(): lib.f()\n"})
    lsp_indexer.index(root)
    assert lsp_indexer.Index(root).tests("f").result["tests"] == []
    projects.write(root, {"pytest.ini": "[pytest]\npython_files = check_*.py\npython_functions = should\n"})
    lsp_indexer.update(root)
    assert [test["file"] for test in lsp_indexer.Index(root).tests("f").result["tests"]] == ["check_a.py"]
