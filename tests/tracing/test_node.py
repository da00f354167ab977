"""Real runs of JavaScript's test runners, and what their record does to `tests`."""

import pytest

import lsp_indexer
from support import projects, tools
from support.tracing import trace

LIBRARY = """
const path = require("node:path"), { spawnSync } = require("node:child_process");
function add() {
  return 1;
}
const drop = async () => {
  return 2;
};
function inChild() {
  return 3;
}
function unseen() {
  return 4;
}
const words = { add, drop, inChild, unseen };
function handle(word) {
  return words[path.basename(word)]();
}
function start(options) {
  spawnSync(process.execPath, ["-e", "require('./lib.cjs').handle('inChild')"], options);
}
module.exports = { handle, start };
"""
BODIES = {
    "add": "handle('add');",
    "drop": "await handle('drop');",
    "child": "start();",
    "hidden": "handle('add'); start({ env: {} });",
    "failing": "handle('add'); throw new Error();",
}
RUNNERS = {
    "jest": "node_modules/.bin/jest -i",
    "jest-workers": "node_modules/.bin/jest -w 2",
    "jest-coverage": "node_modules/.bin/jest -i --coverage --coverageProvider=v8 --coverageReporters=text",
    "vitest": "node_modules/.bin/vitest run --globals",
    "vitest-threads": "node_modules/.bin/vitest run --globals --pool=threads",
    "mocha": "node_modules/.bin/mocha test",
    "node": "node --test",
}


def files_after(root, path, old):
    text = (root / path).read_text()
    projects.write(root, {path: text.replace(old, "return 0")})
    found = lsp_indexer.Change(root, update=True).tests().result["tests"]
    projects.write(root, {path: text})
    return {test["file"].removeprefix("test/").partition(".")[0] for test in found}


def project(root, runner, files):
    manifest = f'{{"scripts": {{"test": "{runner}"}}}}'
    projects.commit(projects.write(root, files | {"package.json": manifest, ".gitignore": "node_modules\n"}))
    (root / "node_modules").symlink_to(tools.node_modules())
    lsp_indexer.index(root)


@pytest.mark.long
@pytest.mark.parametrize("name", RUNNERS)
def test_each_file_is_recorded(root, name):
    head = 'const { it } = require("node:test");\n' * (name == "node")
    head += 'const { handle, start } = require("../lib.cjs");\n'
    tests = {f"test/{key}.test.js": f'{head}it("{key}", async () => {{\n{body}\n}});\n' for key, body in BODIES.items()}
    project(root, RUNNERS[name].rpartition("/")[2], tests | {"lib.cjs": LIBRARY})
    assert files_after(root, "lib.cjs", "return 2") >= BODIES.keys() - {"child"}

    done = trace(root, *RUNNERS[name].split())

    assert done.returncode == 1 and "Recorded 5 tests; 3 ran whole" in done.stderr, done.stdout + done.stderr
    assert "coverage" not in name or ("8-9" not in done.stdout and "lib.cjs" in done.stdout)
    assert files_after(root, "lib.cjs", "return 2") == {"drop", "hidden", "failing"}
    assert files_after(root, "lib.cjs", "return 3") == {"child", "hidden", "failing"}
    assert files_after(root, "lib.cjs", "return 4") == {"hidden", "failing"}


TYPED = """
-- lib.ts --
import path from "node:path";
interface Erased {
  a: 1;
  b: 2;
}
export class Shop {
  add(): number {
    return 1;
  }
  async drop(): Promise<number> {
    return 2;
  }
}
export function handle(word: string) {
  const shop = new Shop();
  return path.basename(word) === "add" ? shop.add() : shop.drop();
}
-- test/add.test.ts --
import { it } from "vitest";
import { handle } from "../lib";
it("adds", () => { handle("add"); });
it("adds again", () => { handle("add"); });
-- test/drop.test.ts --
import { it } from "vitest";
import { handle } from "../lib";
it("drops", async () => { await handle("drop"); });
"""


@pytest.mark.long
def test_typescript_by_its_source_map_and_a_filtered_run(root):
    project(root, "vitest", projects.split(TYPED)[1])
    assert "0 ran whole" in trace(root, "node_modules/.bin/vitest", "run", "-t", "again").stderr
    assert files_after(root, "lib.ts", "return 2") == {"add", "drop"}
    assert "3 ran whole" in trace(root, "npm", "test", "--", "run").stderr
    assert files_after(root, "lib.ts", "return 2") == {"drop"}
    assert files_after(root, "lib.ts", "return 1") == {"add"}
