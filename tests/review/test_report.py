"""Waivers, risk, and the order of a report."""

import json

import pytest

import lsp_indexer
from support import answers, projects
from support.projects import ask, ids, run

GATE = "review", "--fail-on-broken-callers"


def test_the_report_opens_with_the_verdict_and_the_broken_line(project, edit):
    edit("lib.py", "kept(a)", "kept(a, b)")

    lines = run(project, "review").stdout.splitlines()

    assert lines[0].startswith("Broken: 1 caller left behind. Risk: ") and "low" not in lines[0]
    assert lines[3].startswith("  app.py:9  uses_kept: No argument") and lines[4] == "    9 | return lib.kept(1)"


def test_what_is_possibly_broken_fails_only_the_stricter_gate(project, edit):
    projects.commit(projects.write(project, {"spread.py": "import lib\ndef go(*args):\n    lib.lonely(*args)\n"}))
    edit("lib.py", "lonely()", "lonely(n)")

    result = ask(project, *GATE)["result"]

    assert (result["verdict"], result["risk"], ids(result["possibly_broken"])) == (
        "possibly broken",
        "medium",
        ["spread.py::go"],
    )
    ask(project, "review", "--fail-on-possibly-broken", code=6)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("app.py", "lib.gone(1)", "lib.gone(1)  # lsp-indexer: waive a plug-in adds it"),
        ("app.py", "    return lib.gone", "    # lsp-indexer: waive a plug-in adds it\n    return lib.gone"),
        ("lsp-indexer.toml", "\n", '\n[[waivers]]\ntarget = "gone"\ncaller = "app.py"\nreason = "a plug-in adds it"\n'),
    ],
)
def test_a_waiver_is_listed_while_it_is_needed_and_after(project, edit, name, old, new):
    edit("lib.py", "def gone", "def went")
    edit(name, old, new)

    needed = ask(project, *GATE)
    results = json.loads(run(project, "review", "--format", "sarif").stdout)["runs"][0]["results"]
    projects.commit(project)
    after = ask(project, *GATE)["result"]

    answers.validate(needed, "review")
    assert [(one["id"], one["reason"]) for one in needed["result"]["waived"]] == [
        ("app.py::uses_gone", "a plug-in adds it")
    ]
    assert results[0]["suppressions"][0]["justification"] == "a plug-in adds it"
    assert (needed["result"]["unused_waivers"], [one["file"] for one in after["unused_waivers"]]) == ([], [name])


def test_a_waiver_without_a_reason_waives_nothing(project, edit):
    edit("lib.py", "def gone", "def went")
    edit("app.py", "lib.gone(1)", "lib.gone(1)  # lsp-indexer: waive")

    assert "no reason" in ask(project, *GATE, code=6)["result"]["unused_waivers"][0]["reason"]


@pytest.mark.parametrize(
    ("old", "new", "is_inert"),
    [
        ("def kept(a):", 'from typing import Any\ndef kept(\n    a: Any,\n) -> "int":\n    """Twice."""  # so', True),
        ("def gone(x):\n    return x + 1", "def gone(x):\n    return x + 2", False),
        ("def kept(a):", "import patches\ndef kept(a):", False),
    ],
)
def test_risk_follows_what_can_change_behaviour(project, edit, old, new, is_inert):
    edit("lib.py", old, new)

    result = ask(project, "review")["result"]

    assert result["changed"] and all(one.get("inert", False) == is_inert for one in result["changed"])
    assert (result["affected"] == [] and result["risk_score"] == 0) == is_inert


def test_typescripts_types_do_nothing_at_run_time(root):
    files = {
        "a.ts": "export function f(n) { return n }\nexport function g() { return f('a') }\n",
        "tsconfig.json": "{}",
    }
    projects.commit(projects.write(root, files))
    lsp_indexer.index(root, precise=True)
    typed = (
        'type Id = string;\nexport function f(n: Id): Id { return n as Id; }\nexport function g() { return f("a") }\n'
    )

    result = ask(projects.write(root, {"a.ts": typed}), "review", "--update")["result"]

    assert (result["verdict"], result["risk_score"], result["affected"]) == ("fine", 0, [])


@pytest.mark.parametrize("server", ["pyright", "ty"])
@pytest.mark.parametrize("is_submodule", [False, True])
def test_the_base_sees_code_that_no_commit_holds(root, server, is_submodule):
    made = {"made/__init__.py": "from store import Store\ndef connect() -> Store: ...\n"}
    files = {"store.py": "class Store:\n    def save(self): ...\nclass Other:\n    def save(self): ...\n"}
    files |= {
        "a.py": "import made\ndef run():\n    made.connect().save()\n",
        ".gitignore": "made/\n" * (not is_submodule),
    }
    projects.write(root, files | made)
    projects.commit(root / "made") if is_submodule else None
    projects.commit(root)
    projects.write(root, {"store.py": files["store.py"].replace("save", "persist", 1)})
    lsp_indexer.index(root, precise=True, servers=[server])

    assert ids(ask(root, *GATE, code=6)["result"]["broken_callers"]) == ["a.py::run"]
