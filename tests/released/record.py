"""Write `data/` from the code that is installed. The data is that of 17aae80, so run this on no other commit.

Usage, from `tests/`: ../.venv/bin/python -m released.record
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

from released import surface
from support import projects

BIN = sysconfig.get_path("scripts")
# Files that set-up has to note in its record, since they are empty or get reshaped, and some that it need not.
USERS_FILES = {
    "CLAUDE.md": "# Mine\n",
    ".mcp.json": '{\n  "mcpServers": {}\n}\n',
    ".vscode/mcp.json": '{\r\n\t// mine\r\n\t"servers": {"other": {"command": "x"},},\r\n}\r\n',
    ".codex/config.toml": 'model = "x" # mine\n',
    ".aider.conf.yml": "read: NOTES.md # mine\n",
    "opencode.json": "",
    "app.py": "def main():\n    pass\n",
}
USERS_FOLDERS = [".cursor"]


def save(name, table):
    rows = (f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}" for key, value in table.items())
    (surface.DATA / f"{name}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")


def stored_files(root):
    projects.commit(projects.write(root, surface.sources(at_snapshot=True)))
    projects.ask(root, "index", "--precise")
    [snapshot] = projects.ask(root, "snapshot", "save")["result"]["snapshots"]
    projects.ask(projects.write(root, surface.sources()), "update")
    details = ["--data", '{"n": 1}', "--source", "audit", "--external-id", "A1"]
    projects.ask(root, "notes", "add", "total", "--note", "Rounds down: 50 ¢", *details)
    projects.ask(root, "notes", "add", "Empty", "--to", "Shelf.Count", "--note", "Reads without a lock")
    shutil.copyfile(snapshot["graph"], surface.DATA / "snapshot.graphml")
    shutil.copyfile(projects.graph_path(root), surface.DATA / "graph.graphml")
    shutil.copyfile(root / "lsp-indexer.notes.jsonl", surface.DATA / "notes.jsonl")


def init(folder, python, path, files, folders, *flags):
    """What `init` changes in a project and a home folder, with placeholders for this machine's paths."""
    root = projects.write(folder / "project", files)
    for made in (folder / "home", *(root / name for name in folders)):
        made.mkdir(parents=True)
    env = {"HOME": str(folder / "home"), "PATH": path}
    subprocess.run([python, "-m", "lsp_indexer_cli", "init", *flags], cwd=root, env=env, check=True)
    written = {}
    for file in sorted(filter(Path.is_file, folder.rglob("*"))):
        if ".lsp-indexer" not in file.parts or file.name in ("agents.json", ".gitignore"):
            text = file.read_bytes().decode()
            for real, placeholder in ((python, "<python>"), (BIN, "<bin>"), (root, "<root>")):
                text = text.replace(str(real), placeholder)
            written[file.relative_to(folder).as_posix()] = text
    return written


def agents_files(folder):
    venv.create(folder / "venv")  # it has the package but not its script, so the command is `python -m`
    [packages] = (folder / "venv").glob("lib/*/site-packages")
    (packages / "ours.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n")
    on_path = init(folder / "a", sys.executable, f"{BIN}{os.pathsep}{os.defpath}", USERS_FILES, USERS_FOLDERS)
    save("init", {"before": USERS_FILES, "folders": USERS_FOLDERS, "after": on_path})
    claude, folders = {"CLAUDE.md": ""}, ["../home/.cline"]
    forms = {
        "script": init(folder / "b", sys.executable, "", claude, folders, "--no-index", "--global"),
        "module": init(folder / "c", folder / "venv/bin/python", "", claude, [], "--no-index"),
    }
    settings = {form: {k: v for k, v in files.items() if k.endswith(".json")} for form, files in forms.items()}
    save("init-off-path", settings)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        save("commands", surface.commands())
        save("schema", surface.schema(scratch))
        save("python", surface.python())
        for profile in surface.PROFILES:
            save(f"tools-{profile}", surface.tools(scratch / profile, profile))
        stored_files(scratch / "stored")
        agents_files(scratch)
