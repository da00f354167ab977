"""Set-up, its repetition and its undoing, on whole projects."""

import json
import os
import tomllib

import json5
import pytest
import yaml

from lsp_indexer_cli import playbook
from lsp_indexer_cli.agents import harnesses
from lsp_indexer_cli.main import run
from support.projects import write

NAMES = [harness.name for harness in harnesses.every()]
ENTRY = {"command": "lsp-indexer", "args": ["serve", "--format", "text"]}
START, END = "<!-- lsp-indexer:start for codex -->", "<!-- lsp-indexer:end -->"


def actions(result):
    return {file["path"]: file["action"] for file in result["files"]}


@pytest.mark.parametrize("flags", [(), ("--global",)])
@pytest.mark.parametrize("names", [*([name] for name in NAMES), NAMES], ids=lambda names: "+".join(names)[:20])
def test_twice_is_once_and_remove_leaves_nothing(cli, everything, names, flags):
    before = everything()
    planned = cli("agent", "setup", *names, *flags, "--dry-run")
    assert everything() == before
    assert actions(cli("agent", "setup", *names, *flags)) == actions(planned)
    once = everything()
    assert flags or not any(path.startswith("home/") for path in once)
    assert set(actions(cli("agent", "setup", *names, *flags)).values()) <= {"unchanged", "skipped"}
    assert everything() == once
    cli("agent", "remove", *names, *flags)
    assert everything() == before


JSON = [
    "",
    "\n",
    "{}",
    "{ }\n",
    "// nothing yet",
    "/* nothing\n yet */\n",
    '{"mcpServers":{}}',
    '{\n  "mcpServers": {}\n}\n',
    '{\n  "mcpServers": {\n    // none\n  }\n}\n',
    '{"mcpServers":{"a":{"command":"x"}}}',
    '{\n\t"mcpServers": {\n\t\t"a": {"url": "http://x/*y*/"}, // mine\n\t},\n}',
    '\ufeff{\r\n    "theme": "dunkel ü" // mine\r\n    // more\r\n}\r\n',
]
TOML = [
    "",
    "# nothing yet",
    'model = "x"\r\n\r\n[mcp_servers.a] # mine\r\ncommand = "x"\r\n',
    "\ufeff[mcp_servers]\n\n# next\n[tui]\nx = nan\n\n\n",
    'mcp_servers.a.command = "x"\n',
    'mcp_servers = { a = { command = "x" } } # mine\n',
    "mcp_servers = {}\n",
]
YAML = [
    "",
    "# nothing yet",
    "---\nmodel: x\n",
    "read:\nmodel: x\n",
    "read: null\n",
    "read: []\n",
    "read: My, notes.md  # mine\r\nmodel: x\r\n",
    "'read': \"a #1.md\"",
    "read:\n  a.md\n",
    "%YAML 1.1\n---\nmodel: 😀\nread: [é.md] # mine\n",
    "read: [a.md, 'b].md'] # mine\n",
    "read: [\n  a.md, # mine\n  b.md,\n]\nmodel: x\n",
    "read:\n- a.md\n# mine\n- b.md # too\n\n# next\nmodel: x\n",
    "\ufeffalias:\n  - x\nread:\n    - a.md",
]
PROSE = ["", "\ufeff", "\n", "# Mine", "# Mine\r\n\r\ntext\r\n\r\n", f"```\n{START}\n```\n", "```\nnever closed\n"]


def servers_in_json(text):
    document = json5.loads(text + "\n") if "{" in text else {}
    return document.pop("mcpServers", {}), document


def servers_in_toml(text):
    document = tomllib.loads(text, parse_float=str)
    return document.pop("mcp_servers", {}), document


def files_in_yaml(text):
    document = yaml.safe_load(text) or {}
    read = document.pop("read", None) or []
    return [read] if isinstance(read, str) else read, document


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        *(("gemini", ".gemini/settings.json", text) for text in JSON),
        *(("codex", ".codex/config.toml", text) for text in TOML),
        *(("aider", ".aider.conf.yml", text) for text in YAML),
        *(("agents-md", "AGENTS.md", text) for text in PROSE),
        ("claude-code", ".claude/settings.json", '{"😀": "a, ]", /* mine é */ "b": [1,],}'),
        ("claude-code", ".claude/settings.json", '{"hooks": {"PreToolUse": []}}'),
        ("claude-code", ".claude/settings.json", '{"hooks": {"PreToolUse": [\n  {"hooks": [{"command": "x"}]}\n]}}'),
    ],
)
def test_a_file_keeps_all_that_it_had(cli, root, everything, name, path, text):
    write(root, {path: text})
    (root / path).chmod(0o640)
    before = everything()
    cli("agent", "setup", name)
    merged = (root / path).read_bytes().decode()
    assert merged.startswith("\ufeff") == text.startswith("\ufeff")
    assert "\r\n" not in text or "\n" not in merged.replace("\r\n", "")
    assert all(merged.count(word) >= text.count(word) for word in ("mine", "yet", "next", "\t"))
    assert (root / path).stat().st_mode & 0o777 == 0o640
    if read := {"gemini": servers_in_json, "codex": servers_in_toml, "aider": files_in_yaml}.get(name):
        (old, rest), new = read(text.lstrip("\ufeff")), read(merged.lstrip("\ufeff"))
        assert new == ([*old, ".lsp-indexer.md"] if name == "aider" else {**old, "lsp-indexer": ENTRY}, rest)
    assert set(actions(cli("agent", "setup", name)).values()) == {"unchanged"}
    cli("agent", "remove", name)
    assert everything() == before


@pytest.mark.parametrize(
    ("name", "path", "content", "cause"),
    [
        ("gemini", ".gemini/settings.json", '{\n"a": 1\n"b": 2}', "line 3"),
        ("gemini", ".gemini/settings.json", "{} /* open", "not valid JSON"),
        ("gemini", ".gemini/settings.json", "[" * 5000, "nesting"),
        ("gemini", ".gemini/settings.json", '{"a": [,]}', "line 1"),
        ("gemini", ".gemini/settings.json", "{\n// mine\na: 1}", "line 3"),
        ("gemini", ".gemini/settings.json", "{},", "not valid JSON"),
        ("gemini", ".gemini/settings.json", "[]", "top level"),
        ("gemini", ".gemini/settings.json", '{"mcpServers": null}', "`mcpServers`"),
        ("gemini", ".gemini/settings.json", '{"mcpServers": {}, "mcpServers": {}}', "twice"),
        ("gemini", ".gemini/settings.json", '{"mcpServers": {"lsp-indexer": 1}}', "not an object"),
        ("gemini", ".gemini/settings.json", '{"mcpServers": {"lsp-indexer": {"url": "x"}}}', "not a command"),
        ("gemini", ".gemini/settings.json", "{}".encode("utf-16-le"), "UTF-8"),
        ("claude-code", ".claude/settings.json", '{"hooks": {"PreToolUse": {}}}', "not a list"),
        ("codex", ".codex/config.toml", "a = ", "not valid TOML"),
        ("codex", ".codex/config.toml", "[[mcp_servers]]\n", "not a table"),
        ("codex", "AGENTS.md", b"caf\xe9\n", "UTF-8"),
        ("codex", "AGENTS.md", "説明".encode("utf-16"), "UTF-8"),
        ("codex", "AGENTS.md", b"mine\0\n", "UTF-8"),
        ("codex", "AGENTS.md", f"{START}\nmine\n", "markers"),
        ("codex", "AGENTS.md", f"{END}\nmine\n{START}\n", "markers"),
        ("codex", "AGENTS.md", f"{START}\n{END}\n" * 2, "markers"),
        ("aider", ".aider.conf.yml", "read:\n  a: b\n", "neither"),
        ("aider", ".aider.conf.yml", "read: *files\n", "undefined alias"),
        ("aider", ".aider.conf.yml", "file: &files [a.md]\nread: *files\n", "neither"),
        ("aider", ".aider.conf.yml", "read: a.md\n'read': b.md\n", "second time"),
        ("aider", ".aider.conf.yml", "model: x\n...\n", "not a YAML setting"),
        ("aider", ".aider.conf.yml", "file: [a\n", "expected ',' or ']'"),
        ("aider", ".aider.conf.yml", "model:\xa0x\n", "not a YAML setting"),
        ("aider", ".aider.conf.yml", "- a\n", "not a YAML setting"),
    ],
)
def test_an_unfit_file_is_left_alone_and_the_rest_is_done(cli, root, name, path, content, cause):
    before = (write(root, {path: content}) / path).read_bytes()
    result = cli("agent", "setup", name, code=1)
    [failed] = [file for file in result["files"] if file["action"] == "failed"]
    assert failed["path"] == path and cause in failed["message"]
    assert (root / path).read_bytes() == before
    assert "created" in actions(result).values()


def test_tabs_in_yaml_stay(cli, root):
    write(root, {".aider.conf.yml": "\t# mine\nread:\t[a.md]\t# too\n\t\n"})
    cli("agent", "setup", "aider")
    assert (root / ".aider.conf.yml").read_text() == "\t# mine\nread:\t[a.md, .lsp-indexer.md]\t# too\n\t\n"


def test_remove_reports_a_damaged_file(cli, root):
    write(root, {"AGENTS.md": f"{START}\nmine\n"})
    assert actions(cli("agent", "remove", "codex", code=1)) == {"AGENTS.md": "failed"}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_remove_reports_only_our_files_in_another_encoding(cli, root, encoding):
    write(root, {"AGENTS.md": f"é\n{START}\n{END}\n".encode(encoding), ".codex/config.toml": "# é".encode(encoding)})
    assert actions(cli("agent", "remove", "codex", code=1)) == {"AGENTS.md": "failed"}


def test_remove_keeps_later_edits(cli, root):
    cli("agent", "setup", "codex", "roo")
    for path, more in {"AGENTS.md": "\nMine.\n", ".codex/config.toml": "\n# Mine\n[tui]\n"}.items():
        write(root, {path: "# Top\n\n" + (root / path).read_text() + more})
    servers = json.loads((root / ".roo/mcp.json").read_text())["mcpServers"]
    write(root, {".roo/mcp.json": json.dumps({"mcpServers": {**servers, "mine": {}}}, indent=1)})
    cli("agent", "remove")
    assert (root / "AGENTS.md").read_text() == "# Top\n\nMine.\n"
    assert (root / ".codex/config.toml").read_text() == "# Top\n\n# Mine\n[tui]\n"
    assert (root / ".roo/mcp.json").read_text() == json.dumps({"mcpServers": {"mine": {}}}, indent=1)


def test_folders_that_were_there_stay(cli, root, home, everything):
    for folder in (root / ".cursor", root / ".claude/skills", home / ".codeium/windsurf"):
        folder.mkdir(parents=True)
    before = everything()
    cli("agent", "setup", "cursor", "claude-code")
    cli("agent", "setup", "windsurf", "--global")
    cli("agent", "remove", "--global")
    assert everything() == before


def test_a_shared_block_goes_with_its_last_harness(cli, root):
    write(root, {"AGENTS.md": "Mine"})
    (root / "CLAUDE.md").symlink_to("AGENTS.md")
    sharing = ["codex", "claude-code", "agents-md", "opencode"]
    cli("agent", "setup", *sharing)
    for name in sharing:
        assert (root / "AGENTS.md").read_text().count(playbook.brief().strip()) == 1
        cli("agent", "remove", name)
    assert (root / "AGENTS.md").read_text() == "Mine" and (root / "CLAUDE.md").is_symlink()


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("claude-code", "AGENTS.md"),
        ("zed", "AGENTS.md"),
        ("vscode", "AGENTS.md"),
        ("zed", ".cursorrules"),
        ("cline", ".clinerules"),
        ("roo", ".roorules"),
    ],
)
def test_no_new_file_hides_the_one_in_use(cli, root, name, path):
    write(root, {path: "Mine\n"})
    cli("agent", "setup", name)
    assert [file for file in root.rglob("*") if file.is_file() and "agent playbook" in file.read_text()] == [
        root / path
    ]


def test_a_file_for_one_harness_hides_no_rules_from_another(cli, root):
    write(root, {"CLAUDE.md": "Mine\n"})
    cli("agent", "setup", "codex")
    assert "rules are in `CLAUDE.md`" in (root / "AGENTS.md").read_text()
    assert {file["action"] for file in cli("agent", "setup", "codex")["files"]} == {"unchanged"}
    cli("agent", "remove", "codex")

    files = cli("agent", "setup", "codex", "vscode", "zed", "opencode")["files"]

    skipped = {file["path"]: file["message"] for file in files if file["action"] == "skipped"}
    assert "hide CLAUDE.md from" in skipped["AGENTS.md"] and "from Zed" in skipped[".github/copilot-instructions.md"]
    assert not any((root / name).exists() for name in skipped) and "opencode, zed" in (root / "CLAUDE.md").read_text()


def test_the_block_follows_the_harness_to_another_file(cli, root):
    write(root, {"AGENTS.md": "Mine\n"})
    cli("agent", "setup", "claude-code")
    write(root, {"CLAUDE.md": b"\xff"})
    cli("agent", "setup", "claude-code", code=1)
    assert END in (root / "AGENTS.md").read_text()
    write(root, {"CLAUDE.md": "Mine too\n"})
    cli("agent", "setup", "claude-code")
    assert (root / "AGENTS.md").read_text() == "Mine\n" and END in (root / "CLAUDE.md").read_text()


@pytest.mark.parametrize(
    ("link", "target"),
    [("GEMINI.md", "../home/new"), (".gemini", "../home"), ("GEMINI.md", ".git/config"), ("GEMINI.md", "GEMINI.md")],
)
def test_a_symlink_cannot_lead_a_write_astray(cli, root, home, link, target):
    write(root, {".git/config": ""})
    (root / link).symlink_to(target)
    cli("agent", "setup", "gemini", code=1)
    assert not list(home.iterdir()) and (root / ".git/config").read_text() == ""


def test_the_users_additions_to_our_entry_stay(cli, root):
    mine = {"command": "/gone/lsp-indexer", "args": ["serve", "--profile", "full"], "env": {"A": "1"}}
    wrapped = {"command": "uv", "args": ["run", "lsp-indexer", "serve"]}
    table = '[mcp_servers.lsp-indexer]\ncommand = "/gone/lsp-indexer" # mine\nargs = ["serve", "-q"]\n'
    write(root, {".mcp.json": json.dumps({"mcpServers": {"lsp-indexer": mine}}), ".codex/config.toml": table})
    write(root, {".roo/mcp.json": json.dumps({"mcpServers": {"lsp-indexer": wrapped}})})
    assert actions(cli("agent", "setup", "claude-code", "codex", "roo"))[".roo/mcp.json"] == "unchanged"
    assert json.loads((root / ".mcp.json").read_text())["mcpServers"]["lsp-indexer"] == mine | {
        "command": "lsp-indexer"
    }
    assert (root / ".codex/config.toml").read_text() == table.replace("/gone/", "")


@pytest.mark.parametrize(("text", "keys"), [("{}", ["mcp"]), ('{"mcp": {"servers": {}}}', ["mcp", "servers"])])
def test_opencode_gets_the_layout_that_it_has(cli, root, text, keys):
    write(root, {"opencode.jsonc": text})
    cli("agent", "setup", "opencode")
    table = json.loads((root / "opencode.jsonc").read_text())
    for key in keys:
        table = table[key]
    assert table == {"lsp-indexer": {"type": "local", "command": ["lsp-indexer", *ENTRY["args"]]}}


def test_a_global_file_needs_the_flag(cli, root, home):
    [skipped] = cli("agent", "setup", "claude-desktop")["files"]
    entry = json.loads(skipped["snippet"])["mcpServers"]["lsp-indexer"]
    assert os.path.isabs(entry["command"]) and entry["args"] == ["serve", "--root", str(root), "--format", "text"]
    cli("agent", "setup", "claude-desktop", "--global")
    assert actions(cli("agent", "remove", "claude-desktop")) == {skipped["path"]: "skipped"}
    assert (home / skipped["path"]).read_text() == skipped["snippet"]


def test_the_home_folder_is_no_project(cli, root, monkeypatch):
    monkeypatch.setenv("HOME", str(root))
    assert "--global" in cli("agent", "setup", "cursor", code=2)["hint"]


def test_off_the_path_the_command_is_absolute(cli, root, monkeypatch):
    monkeypatch.setenv("PATH", "")
    cli("agent", "setup", "claude-code", "--no-hooks")
    command = json.loads((root / ".mcp.json").read_text())["mcpServers"]["lsp-indexer"]["command"]
    assert os.path.isabs(command) and os.access(command, os.X_OK)
    assert not (root / ".claude/settings.json").exists()


def test_a_dry_run_prints_the_diff(root, capsys):
    write(root, {"AGENTS.md": "Mine\n"})
    assert run(["agent", "setup", "codex", "--dry-run", "--root", str(root)]) == 0
    assert f" Mine\n+\n+{START}\n" in (capsys.readouterr().out)


def test_the_diff_has_the_byte_order_mark(cli, root):
    write(root, {"AGENTS.md": "\ufeffMine\n"})
    [file] = cli("agent", "setup", "agents-md", "--dry-run")["files"]
    assert "\n \ufeffMine\n" in file["diff"]


def test_a_misspelt_harness_changes_nothing(cli, root):
    assert "claude-code" in cli("agent", "setup", "codex", "claude", code=2)["candidates"]
    assert not list(root.iterdir())
