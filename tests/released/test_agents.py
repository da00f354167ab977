"""What `init` of 17aae80 wrote for coding agents still runs, and can still be updated and removed."""

import json
import os
import subprocess
import sys
import sysconfig
import tomllib

import json5
import pytest
from mcp import StdioServerParameters

import lsp_indexer
from released.surface import recorded
from support import mcp, projects

BIN = sysconfig.get_path("scripts")
INIT = recorded("init")
FORMS = {"name": INIT["after"], **recorded("init-off-path")}


@pytest.fixture
def env(tmp_path):
    (tmp_path / "home").mkdir()
    folders = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "CODEX_HOME"), str(tmp_path / "home"))
    return folders | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def lay_out(root, form):
    def filled(text):
        return text.replace("<python>", sys.executable).replace("<bin>", BIN).replace("<root>", str(root))

    return projects.write(root.parent, {path: filled(text) for path, text in FORMS[form].items()})


def files(root):
    """All but the index and its map, which `remove` leaves."""
    found = (path for path in root.rglob("*") if path.is_file() and not {"INDEX.md", ".lsp-indexer"} & {*path.parts})
    return {path.relative_to(root).as_posix(): path.read_bytes().decode() for path in found}


def server_commands(folder):
    for path in filter(lambda path: path.suffix in (".json", ".toml"), folder.rglob("*")):
        settings = (tomllib if path.suffix == ".toml" else json5).loads(path.read_text())
        for table in settings.keys() & {"mcpServers", "mcp_servers", "servers", "mcp"}:
            entry = settings[table]["lsp-indexer"]
            yield (entry["command"], *entry["args"]) if "args" in entry else tuple(entry["command"])


@pytest.mark.parametrize("form", FORMS)
def test_the_hook_command_gives_advice(root, env, form):
    lay_out(root, form)
    lsp_indexer.index(projects.write(root, {"long.py": "".join(f"def f{n}():\n    pass\n\n" for n in range(120))}))
    [group] = json.loads((root / ".claude/settings.json").read_text())["hooks"]["PreToolUse"]
    for tool, given, advice in (
        ("Read", {"file_path": "long.py"}, "context"),
        ("Bash", {"command": "git diff"}, "review"),
    ):
        event = json.dumps({"cwd": str(root), "tool_name": tool, "tool_input": given}).encode()
        line = group["hooks"][0]["command"]
        printed = subprocess.check_output(line, shell=True, input=event, cwd=root, env=os.environ | env)
        assert f"lsp-indexer {advice}" in json.loads(printed)["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize(("form", "count"), [("name", 2), ("script", 2), ("module", 1)])
def test_the_server_commands_answer(root, env, form, count):
    commands = set(server_commands(lay_out(root, form)))
    assert len(commands) == count
    lsp_indexer.index(projects.write(root, {"app.py": "def main():\n    work()\n\ndef work():\n    pass\n"}))
    for program, *words in commands:
        arguments = [word.replace("${workspaceFolder}", str(root)) for word in words]
        folder = root.parent if "--root" in words else root
        server = StdioServerParameters(command=program, args=arguments, cwd=folder, env=os.environ | env)
        with mcp.connected(server) as agent:
            assert "app.py::main" in agent.text("callers", symbol="work")


def test_remove_gives_back_the_users_files(root, env):
    lay_out(root, "name")
    projects.ask(root, "agent", "remove", env=env)
    assert files(root) == INIT["before"]
    assert [path.name for path in root.iterdir() if path.is_dir() and not any(path.iterdir())] == INIT["folders"]


@pytest.mark.parametrize("form", ["script", "module"])
def test_remove_knows_each_form_of_the_command(root, env, form):
    lay_out(root, form)
    projects.ask(root, "agent", "remove", "--global", env=env)
    assert files(root.parent) == {}


def test_init_updates_in_place_and_can_then_be_undone(root, env):
    lay_out(root, "name")
    for name in ("CLAUDE.md", "INDEX.md"):
        projects.write(root, {name: (root / name).read_text().replace("-->\n", "-->\nOut of date.\n", 1)})
    result = projects.ask(root, "init", "--offline", env=env)["result"]
    actions = {file["path"]: file["action"] for file in result["files"]}
    assert {actions[name] for name in (".mcp.json", ".codex/config.toml", ".aider.conf.yml")} == {"unchanged"}
    assert (root / ".claude/settings.json").read_text().count("agent hook") == 1
    for name in ("CLAUDE.md", "INDEX.md"):
        text = (root / name).read_text()
        assert text.count("lsp-indexer:start") == 1 and "Out of date" not in text
    projects.ask(root, "agent", "remove", env=env)
    assert files(root) == INIT["before"]
