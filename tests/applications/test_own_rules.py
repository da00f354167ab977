import re
from pathlib import Path

import pytest

import lsp_indexer
from support import projects
from support.projects import ask, ids

MANUAL = (Path(__file__).parents[2] / "docs/frameworks.md").read_text()
CODE, RULES = (re.search(rf"(?s)```{language}\n(.*?)```", MANUAL)[1] for language in ("python", "toml"))


def test_the_manuals_rule_closes_the_gap_that_coverage_blames(root):
    lsp_indexer.index(projects.write(root, {"jobs.py": CODE}), precise=True, servers=["ty"])
    before, blamed = ask(root, "callers", "send_receipt"), ask(root, "coverage")["result"]["gap_causes"]

    lsp_indexer.update(projects.write(root, {"lsp-indexer.toml": RULES}))
    impact = ask(root, "impact", "send_receipt")

    assert not before["complete"] and blamed[0]["library"] == "acme_jobs"
    assert impact["complete"] and ids(impact["result"]["symbols"]) == ["jobs.py::task receipt", "jobs.py::checkout"]
    assert ask(root, "status")["result"]["frameworks"] == ["Acme jobs"]


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("libraries = 1", "a table"),
        ("[libraries.cobol]", "no group of languages"),
        ("[libraries.python.rules.a]\nb = { dose = 'keep(x)' }", "unknown field `dose`"),
        ("[libraries.python.rules.a]\nb = { does = 'keep(x)' }", "cannot say `x`"),
        ("[libraries.python.rules.a]\nb = { takes = 'x', does = 'keep(' }", "never closed"),
        ("[libraries.python.rules.a]\nb = { takes = 'x', does = \"entry('job', runs=x)\" }", "no kind of entry point"),
        ("[libraries.python.rules.a]\nb = { takes = 'x', does = \"entry('task', run=x)\" }", "wrong argument"),
        ("[[libraries.python.files]]\nmatch = '('", "no regular expression"),
    ],
)
def test_a_wrong_rule_is_refused_with_its_cause(root, rules, cause):
    projects.write(root, {"a.py": "", "lsp-indexer.toml": rules})

    error = ask(root, "index", code=2)["error"]

    assert cause in error["message"] and error["hint"]
    assert not projects.graph_path(root).exists()


def test_coverage_blames_the_library_that_made_an_object(root):
    files = {"app.py": "import acme\nqueue = acme.connect()\n", "a.py": "from app import queue\n"}
    files["a.py"] += "@queue.job\ndef one(): ...\ndef two(): ...\nqueue.every().day.do(two)\n"
    lsp_indexer.index(projects.write(root, files))

    causes = ask(root, "coverage")["result"]["gap_causes"]

    assert [(cause["library"], cause["symbols"]) for cause in causes] == [("acme", 2)]
