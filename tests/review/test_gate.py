"""Each file in gate/ is a small project, and edits to it with what a review must say of each.

An edit is a line `VERDICT FILE: OLD => NEW`, with ` && ` between further replacements and `\\n` for a line's end. A
verdict such as `broken/possibly` gives the one from the two graphs alone after the slash. `@NAME` after the verdict
is the code that must be blamed.
"""

import re
import shutil
from pathlib import Path

import pytest

import lsp_indexer
from lsp_indexer import Change
from support import projects

FILES = sorted(Path(__file__).with_name("gate").glob("*.txt"))
RUNS = [(file, server) for file in FILES for server in file.read_text().partition("\n")[0].split()[1:]]
EDIT = re.compile(r"(?P<sure>\w+)(/(?P<offline>\w+))?( @(?P<user>\S+))? (?P<edits>.+)")


def apply(root, edits):
    for edit in edits.split(" && "):
        name, _, change = edit.partition(": ")
        old, new = (text.replace("\\n", "\n") for text in f"{change} ".split(" => ", 1))
        text = (root / name).read_text()
        assert old in text, edit
        projects.write(root, {name: None if new.strip() == "DELETE" else text.replace(old, new.rstrip(" "), 1)})


@pytest.mark.long
@pytest.mark.parametrize(("file", "server"), RUNS, ids=[f"{file.stem}-{server}" for file, server in RUNS])
def test_gate(root, file, server):
    header, files = projects.split(file.read_text())
    projects.commit(projects.write(root, files))
    lsp_indexer.index(root, precise=True, servers=[server])
    base, wrong = shutil.copyfile(projects.graph_path(root), root.parent / "base.graphml"), []

    for edit in (EDIT.fullmatch(line) for line in header.splitlines()[1:] if line and not line.startswith("#")):
        apply(root, edit["edits"])
        with_source = Change(root, update=True).review().result
        offline = Change(base_graph=base, graph=projects.graph_path(root)).review().result
        for wanted, result in ((edit["sure"], with_source), (edit["offline"] or edit["sure"], offline)):
            found = [*result["broken_callers"], *result["possibly_broken"]]
            is_blamed = not (edit["user"] and found) or any(one["id"].endswith(edit["user"]) for one in found)
            if result["verdict"].split()[0] != wanted or not is_blamed:
                said = [(one["id"], one["why"]) for one in found] + result["risk_unknown_because"]
                wrong.append(f"{edit[0]}\n    {result['verdict']}{' offline' * (result is offline)}: {said}")
        projects.git(root, "checkout", "-q", ".")

    assert not wrong, "\n".join(wrong)
