import json

import pytest

import lsp_indexer
from support import answers, projects
from support.projects import ask, run

SHOP = """
-- shop/__init__.py --
-- shop/shell.py --
import subprocess
def run():
    subprocess.run(["true"])
-- shop/tools.py --
from shop import shell
def convert():
    shell.run()
def each(f):
    f()
-- shop/jobs.py --
from shop import shell, tools
def enqueue():
    tools.each(shell.run)
-- shop/views.py --
import flask
from shop import jobs, tools
app = flask.Flask(__name__)
@app.get("/api/show")
def show():
    tools.convert()
@app.get("/later")
def later():
    jobs.enqueue()
    tools.each(print)
"""
RULE = 'servers = ["ty"]\n[[rules]]\nname = "No shell"\nfrom = {}\nto = {}\nunless-through = "shop/jobs.py"\n'


@pytest.fixture
def shop(root):
    rule = RULE.format('"shop/views.py"', '"shop/shell.py"')
    projects.commit(projects.write(projects.write(root, SHOP), {"lsp-indexer.toml": rule}))
    lsp_indexer.index(root, precise=True)
    return root


def chains(answer):
    return [[symbol["name"] for symbol in one["chain"]] for one in answer["result"]["violations"]]


@pytest.mark.parametrize(
    ("start", "end", "chain"),
    [
        ('"show"', '"shop/shell.py"', ["show", "convert", "run"]),
        ('["GET /api/*", "later"]', '"subprocess.*"', ["GET /api/show", "show", "convert", "run", "run"]),
        ('"shop/**/views.py::s*"', '"shop.shell.run"', ["show", "convert", "run"]),
    ],
)
def test_the_shortest_chain_is_the_evidence(shop, start, end, chain):
    projects.write(shop, {"lsp-indexer.toml": RULE.format(start, end)})

    answer = ask(shop, "check", code=6)

    answers.validate(answer, "check")
    assert chains(answer) == [chain]
    (found, *_) = json.loads(run(shop, "check", "--format", "sarif").stdout)["runs"][0]["results"]
    assert found["ruleId"] == "forbidden-call" and "No shell" in found["message"]["text"]


def test_with_a_base_only_new_violations_count_and_a_rename_is_none(shop):
    views = (shop / "shop/views.py").read_text()
    projects.write(shop, {"shop/views.py": views.replace("def show", "def display")})
    renamed = ask(shop, "check", "--base", "HEAD", "--update")
    projects.write(shop, {"shop/views.py": views + "def export():\n    tools.convert()\n"})

    assert renamed["result"]["already_in_base"] == 2
    assert chains(ask(shop, "check", "--base", "HEAD", "--update", code=6)) == [["export", "convert", "run"]]


def test_a_gap_that_could_hide_a_violation_is_named(shop):
    tools = "import plugins\nfrom shop import shell\ndef convert():\n    plugins.call(shell.run)\ndef each(f): ...\n"
    projects.write(shop, {"shop/tools.py": tools})

    answer = ask(shop, "check", "--update")

    assert not answer["complete"] and (answer["gaps"][0]["file"], answer["gaps"][0]["line"]) == ("shop/tools.py", 4)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("", "no rules"),
        (RULE.format('"shop/veiws.py"', '"run"'), "which the index lacks"),
        (RULE.format("[]", '"run"'), "needs `from`"),
        (RULE.format('"show"', '"run"') + 'unless = "x"', "unknown key `unless`"),
        ('[[waivers]]\ntarget = "run"', "needs `reason`"),
    ],
)
def test_a_rule_that_could_never_fail_is_an_error(shop, settings, cause):
    projects.write(shop, {"lsp-indexer.toml": settings})

    assert cause in ask(shop, "check", code=2)["error"]["message"]
