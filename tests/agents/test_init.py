"""Detection, the index and INDEX.md."""

import json

from lsp_indexer_cli import playbook
from lsp_indexer_cli.main import run
from support import answers
from support.projects import write


def test_it_sets_up_what_it_detects_and_twice_is_once(cli, root, home, everything):
    write(root, {".cursorrules": "Mine\n"})
    (home / ".codex").mkdir()
    assert cli("init", "--no-index")["harnesses"] == ["cursor", "codex"]
    once = everything()
    cli("init", "--no-index")
    assert everything() == once and not (root / ".lsp-indexer").exists() and not list((home / ".codex").iterdir())
    listed = {harness["name"]: harness["files"] for harness in cli("agent", "list")["harnesses"] if harness["files"]}
    assert listed == {
        "cursor": [".cursor/mcp.json", ".cursor/rules/lsp-indexer.mdc"],
        "codex": [".codex/config.toml", "AGENTS.md"],
    }


def test_it_builds_the_index_and_keeps_its_own_map_current(cli, root):
    write(root, {"app.py": "def first():\n    pass\n"})
    result = cli("init", "--offline")
    assert result["harnesses"] == ["agents-md"] and result["index"]["total"]["states"]["precise"] == 1
    write(root, {"app.py": "def second():\n    pass\n", "INDEX.md": "Mine\n" + (root / "INDEX.md").read_text()})
    cli("init", "--offline")
    text = (root / "INDEX.md").read_text()
    assert text.startswith("Mine\n") and "second" in text and "first" not in text


def test_the_users_own_index_page_stays(cli, root):
    write(root, {"INDEX.md": "# Code map\n\nMine\n"})
    assert cli("init", "--offline")["files"][-1]["action"] == "skipped"
    assert (root / "INDEX.md").read_text() == "# Code map\n\nMine\n"


def test_a_dry_run_builds_nothing(cli, root):
    assert cli("init", "--dry-run")["index"] is None and not list(root.iterdir())


def test_every_answer_fits_the_schema(root, capsys):
    for line in ("init --offline", "agent list", "agent setup cline --dry-run", "agent remove", "agent playbook"):
        assert run([*line.split(), "--root", str(root), "--json"]) == 0
        answer = json.loads(capsys.readouterr().out)
        answers.validate(answer, line.split()[0])
    trust = {"complete": True, "stale": None, "gaps": [], "gaps_total": 0}
    assert answer == {"schema": 1, "ok": True, "result": {"text": playbook.text()}, **trust}
