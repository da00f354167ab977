"""Write the functions that each Go test enters, by Go's own coverage, for selection.py.

    truth_go_tests.py CHECKOUT TRUTH.json

Each test runs in a process of its own. The checkout must be indexed, which gives the functions' ids.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from lsp_indexer.project.state import State
from lsp_indexer_graph.view import View


def go(folder: Path, *words: str) -> str:
    return subprocess.run(["go", *words], cwd=folder, check=True, capture_output=True, text=True).stdout


def entered(view: View, module: str, profile: str) -> Iterator[str]:
    for file, line in re.findall(rf"(?m)^{re.escape(module)}/(.*):(\d+)\.\d+,\S+ \d+ [1-9]", profile):
        around = "file = ? AND kind IN ('function', 'method') AND ? BETWEEN start_line AND end_line"
        yield from (node.id for node in view.nodes(around, file, int(line)))


def main(code: Path, output: Path) -> None:
    module, tests = go(code, "list", "-m").strip(), {}
    with closing(State(code).storage.view()) as view, TemporaryDirectory() as scratch:
        program, profile = Path(scratch, "tests"), Path(scratch, "profile")
        for folder in map(Path, go(code, "list", "-f", "{{if .TestGoFiles}}{{.Dir}}{{end}}", "./...").split()):
            go(folder, "test", "-c", f"-coverpkg={module}/...", "-o", str(program))
            for test in view.nodes("test AND name GLOB 'Test*' AND kind = 'function'"):
                if (code / test.file).parent == folder:
                    words = [program, f"-test.run=^{test.name}$", f"-test.coverprofile={profile}"]
                    subprocess.run(words, cwd=folder, capture_output=True)
                    tests[test.id] = sorted(set(entered(view, module, profile.read_text())))
    output.write_text(json.dumps({"tests": tests}))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
