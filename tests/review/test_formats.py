import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from markdown_it import MarkdownIt

import lsp_indexer
from lsp_indexer.api import schemas
from support import answers, projects, tools
from support.projects import run

CHECKOUT = Path(__file__).parents[2]
ODD = "=a|b \"q\" 'r' `t` <b>@me [l](u) {0}.py"


@pytest.mark.long
def test_sarif_validates_and_markdown_keeps_text_as_text(project, files):
    title = "</script><img src=x> | `` **b**"
    more = {ODD: "import lib\nlib.gone(1)\n", "a.test.ts": f'it("{title}", () => {{ 1; }});\n'}
    projects.commit(projects.write(project, more))
    projects.write(
        project,
        {"lib.py": "def kept(a, b):\n    pass\ndef fresh(): ...\n", "a.test.ts": more["a.test.ts"].replace("1", "2")},
    )
    lsp_indexer.update(project)

    sarif = json.loads(run(project, "review", "--format", "sarif").stdout)
    page = MarkdownIt().enable("table").render(run(project, "review", "--format", "markdown").stdout)

    schema = next((tools.node_modules() / "@microsoft/jest-sarif").rglob("sarif-2.1.0*.json"))
    jsonschema.validate(sarif, json.loads(schema.read_text("utf-8-sig")))
    found = {
        (r["ruleId"], r["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])
        for r in sarif["runs"][0]["results"]
    }
    assert found >= {("removed-callee", "app.py"), ("changed-signature", "app.py"), ("untested-change", "lib.py")}
    assert any(uri.startswith("%3Da%7Cb%20") for _, uri in found)
    assert set(re.findall(r"<(\w+)", page)) <= set(
        "h2 p ul li code details summary table thead tbody tr th td pre strong".split()
    )
    assert (
        "=a|b &quot;q&quot; 'r' `t` &lt;b&gt;@me [l](u) {0}.py:2" in page
        and "&lt;/script&gt;&lt;img src=x&gt; | `` **b**" in page
    )


def test_markdown_fits_a_comment(project, files):
    projects.write(project, {"lib.py": files["lib.py"] + "".join(f"def {'n_' * 90}{n}(): ...\n" for n in range(2000))})
    text = run(project, "review", "--update", "--format", "markdown").stdout
    assert len(text) < 65_000 and "Changed (2,000)" in text and "more." in text


def test_ci_reports_have_the_fields_that_are_read_and_lasting_fingerprints(project, edit):
    def reports():
        done = (run(project, "review", "--format", name) for name in ("sarif", "codequality"))
        return [json.loads(one.stdout) for one in done]

    edit("lib.py", "def gone", "def went")
    sarif, issues = reports()
    rules, results = sarif["runs"][0]["tool"]["driver"]["rules"], sarif["runs"][0]["results"]
    assert all(rule["fullDescription"]["text"] and rule["help"]["text"] for rule in rules)
    prints = [result["partialFingerprints"]["primaryLocationLineHash"] for result in results]
    assert prints == [issue["fingerprint"] for issue in issues] and len({*prints}) == len(prints)
    broken = issues[0]
    assert (broken["check_name"], broken["severity"], broken["location"]["path"]) == (
        "removed-callee",
        "critical",
        "app.py",
    )

    edit("app.py", "import lib", "\nimport lib")
    moved = reports()[1][0]
    assert moved["fingerprint"] == broken["fingerprint"]
    assert moved["location"]["lines"]["begin"] == broken["location"]["lines"]["begin"] + 1

    edit("app.py", "import lib", "\nimport lib", update=False)
    assert "There is no verdict: the index is stale" in reports()[1][0]["description"]


def test_every_answer_fits_the_published_schema(project, edit):
    published = json.loads((CHECKOUT / "docs/output.schema.json").read_text())
    assert published == schemas.document(), "run `lsp-indexer schema > docs/output.schema.json`"
    edit("lib.py", "def gone(x)", "def went(x, y)")
    lines = "index --precise|callers kept|callees uses_gone|refs kept|impact kept|path test_kept kept|coverage|"
    lines += "status|review"
    for line in f"{lines}|diff|tests kept|risk kept|snapshot list|servers list|doctor|callers absent".split("|"):
        words = line.split()
        answers.validate(json.loads(run(project, *words, "--json").stdout), words[0])


def examples(kind):
    blocks = (
        block
        for page in sorted(CHECKOUT.glob("docs/*.md"))
        for block in re.findall(r"(?s)```yaml\n(.*?)```", page.read_text())
    )
    return [block for block in blocks if block.startswith(f"# {kind}")]


@pytest.mark.long
def test_actionlint_accepts_the_action_and_the_examples(root):
    action = yaml.safe_load((CHECKOUT / "action.yml").read_text())
    # actionlint checks an action's metadata but not its steps, so they are also given to it as a workflow.
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    steps = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}},
    }
    workflows = [yaml.safe_dump(steps), *(re.sub(r"\S+/lsp-indexer@\S+", "./", block) for block in examples("GitHub"))]
    files = {f".github/workflows/{number}.yml": text for number, text in enumerate(workflows)}
    projects.commit(projects.write(root, files | {"action.yml": (CHECKOUT / "action.yml").read_text()}))

    done = subprocess.run([tools.actionlint()], cwd=root, capture_output=True, text=True)

    assert (done.returncode, done.stdout, len(workflows)) == (0, "", 3)
    assert [bool(yaml.safe_load(block)) for block in examples("GitLab")] == [True, True]


def test_the_actions_steps_and_the_hook_run(project, edit, tmp_path):
    base = projects.git(project, "rev-parse", "HEAD").strip()
    edit("lib.py", "def gone", "def went", update=False)
    edit("app.py", "lib.kept(1)", "lib.lonely()", update=False)
    edit("lsp-indexer.toml", "\n", '\nrules = [{ name = "Leave it", from = "app.py", to = "lonely" }]\n', update=False)
    projects.git(project, "add", "-A")
    for hook in yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text()):
        assert projects.spawn(project, *hook["entry"].split()[1:], *hook["args"]).returncode == 6
    projects.commit(project)
    stand_in = projects.write(
        tmp_path, {"scripts/lsp-indexer": f'#!/bin/sh\nexec "{sys.executable}" -m lsp_indexer_cli "$@"\n'}
    )
    (stand_in / "scripts/lsp-indexer").chmod(0o755)
    given = {
        "ROOT": ".",
        "SERVERS": "ty",
        "MIN_COVERAGE": "50",
        "BASE": base,
        "FAIL_ON": "broken-callers rules risk=high",
    }
    places = {"GITHUB_ACTION_PATH": "", "RUNNER_TEMP": "", "GITHUB_STEP_SUMMARY": "summary", "GITHUB_OUTPUT": "output"}
    env = {**os.environ, **given, **{name: str(tmp_path / path) for name, path in places.items()}}
    steps = {
        step["name"]: step.get("run") for step in yaml.safe_load((CHECKOUT / "action.yml").read_text())["runs"]["steps"]
    }

    codes = [
        subprocess.run(["bash", "-eo", "pipefail", "-c", steps[name]], cwd=project, env=env).returncode
        for name in ("Index", "Index", "Review", "Check the rules")
    ]

    summary = (tmp_path / "summary").read_text()
    assert codes == [0, 0, 6, 6] and "Callers left behind" in summary and "\n    Leave it\n" in summary
    assert json.loads((tmp_path / "lsp-indexer.sarif").read_text())["runs"][0]["results"]


@pytest.mark.parametrize(
    ("given", "forced", "branch", "wanted"),
    [
        ("v1", "", "topic", "v1"),
        ("", "", "topic", "origin/main"),
        ("0" * 40, "", "topic", "origin/main"),
        ("abc", "true", "main", "first"),
    ],
)
def test_the_action_finds_a_base_where_the_event_has_none(root, tmp_path, given, forced, branch, wanted):
    first = projects.commit(projects.write(root, {"a": "1"}))
    projects.git(root, "update-ref", "refs/remotes/origin/main", projects.commit(projects.write(root, {"a": "2"})))
    projects.commit(projects.write(root, {"a": "3"})) if branch == "topic" else None
    steps = yaml.safe_load((CHECKOUT / "action.yml").read_text())["runs"]["steps"]
    env = {
        "ROOT": ".",
        "BASE": given,
        "WAS_FORCED": forced,
        "DEFAULT_BRANCH": "main",
        "GITHUB_OUTPUT": tmp_path / "out",
    }

    script = next(step["run"] for step in steps if step.get("id") == "base")
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=root, env=os.environ | env, check=True)

    assert (tmp_path / "out").read_text() == f"ref={wanted.replace('first', first)}\n"
