"""A printed command runs just the chosen tests, however odd their names and paths."""

import os
import subprocess

import pytest

import lsp_indexer
from support import projects, tools
from support.projects import ids

PROJECTS = {
    "pytest": {
        "lib.py": "def target(): ...\n",
        "-odd dir/test_it's.py": "import lib\ndef note(x): print(x, file=open('ran', 'a'))\nclass TestA:\n"
        "    def test_yes(self): lib.target(), note('yes')\n    def test_no(self): note('no')\n",
        "conftest.py": "",
    },
    "go": {
        "mod/go.mod": "module example.com/m\n\ngo 1.22\n",
        "mod/p/lib.go": "package p\n\nfunc target() {}\n",
        "mod/p/lib_test.go": '//go:build slow\n\npackage p\n\nimport ("os"; "testing")\n\n'
        'func note(x string) { f, _ := os.OpenFile("../../ran", os.O_APPEND|'
        'os.O_CREATE|os.O_WRONLY, 0o644); f.WriteString(x + "\\n") }\n'
        'func TestYes(t *testing.T) { target(); note("yes") }\nfunc TestYesNot(t *testing.T) { note("no") }\n',
    },
    **{
        runner: {
            "package.json": f'{{"devDependencies": {{"{runner}": "*"}}}}',
            "lib.js": "exports.target = () => {};\n",
            "[id] (a)/it's.test.js": head + 'const { target } = require("../lib.js");\n'
            'const note = (x) => require("fs").appendFileSync("ran", x + "\\n");\n'
            'describe("group", () => {\n  it("costs $1 | (it\'s) [x]", () => { target(); note("yes"); });\n'
            '  it("other", () => { note("no"); });\n});\n',
        }
        for runner, head in (("vitest", 'import { describe, it } from "vitest";\n'), ("jest", ""))
    },
}


@pytest.mark.parametrize("runner", PROJECTS)
def test_the_printed_commands_run_just_those_tests(root, runner):
    lsp_indexer.index(projects.write(root, PROJECTS[runner]), precise=True)
    result = lsp_indexer.Index(root).tests("target").result
    (command,) = result["commands"]
    if runner in ("vitest", "jest"):
        (root / "node_modules").symlink_to(tools.node_modules())

    done = subprocess.run(
        command["command"], shell=True, cwd=root, capture_output=True, text=True, env={**os.environ, "CI": "1"}
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert command["runner"] == runner and (root / "ran").read_text() == "yes\n" and len(ids(result["likely"])) == 1
