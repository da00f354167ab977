"""However a graph is reached, it has the bytes of a full build."""

import json
import os
import shutil
import subprocess

import pytest

import lsp_indexer
from lsp_indexer.harvest import jobs
from lsp_indexer.pipeline import indexer, language_run
from lsp_indexer.pipeline.request import make_request
from lsp_indexer.project.state import State
from support import edits, faults, projects, samples
from support.builds import STALE, assert_equals_full_build
from support.projects import ask, ids

EDITS = int(os.environ.get("LSP_INDEXER_EDITS", "5"))  # for each of the four runs below


@pytest.mark.long
@pytest.mark.parametrize(
    ("seed", "servers"), [(1, ["ty"]), (2, ["pyright"]), (3, ["ty"]), (4, ["pyright", "tsserver"])]
)
def test_random_edits(root, seed, servers):
    editor = edits.Editor(root, seed)
    lsp_indexer.index(root, precise=True, servers=servers)
    for number in range(EDITS):
        done = editor.edit()
        if number % 5 == 4:
            lsp_indexer.index(root)
        assert lsp_indexer.index(root, precise=True, servers=servers).result["failures"] == []
        assert_equals_full_build(root, servers, f"edit {number}: {done}")


RELATIVE = """
-- email/__init__.py --
-- email/a.py --
def f(): ...
-- email/deep/b.py --
from ..a import f
f()
-- web/index.ts --
export * from "./a";
-- web/a.ts --
export function g() {}
-- web/deep/b.ts --
import { g } from "..";
g();
"""


@pytest.mark.parametrize("path", ["email/__init__.py", "web/index.ts"])
def test_a_folders_own_module_counts_for_relative_imports_that_do_not_spell_it(root, path):
    lsp_indexer.index(projects.write(root, RELATIVE), precise=True, servers=["ty"])
    for text in (None, (root / path).read_text()):
        lsp_indexer.update(projects.write(root, {path: text}))
        assert_equals_full_build(root, ["ty"])


@pytest.mark.parametrize(
    ("change", "edge"),
    [
        ({"a.py": STALE["a.py"].replace("return A", "return B")}, ("c.py::run", "a.py::B.go", "3")),
        ({"b.py": "from a import B as create\n"}, ("c.py::run", "a.py::B.go", "3")),
        (
            {"a.py": None, "b.py": "from d import make as create\n", "d.py": STALE["a.py"]},
            ("c.py::run", "d.py::A.go", "3"),
        ),
        ({"tsconfig.json": STALE["tsconfig.json"].replace("x.ts", "y.ts")}, ("z.ts", "y.ts::f", "2")),
    ],
    ids=["callee", "re-export", "rename", "tsconfig"],
)
def test_an_edit_and_its_undoing_reach_untouched_files(root, change, edge):
    lsp_indexer.index(projects.write(root, STALE), precise=True)
    first = projects.graph_path(root).read_bytes()

    lsp_indexer.update(projects.write(root, change))
    assert edge in projects.edges(root)
    assert_equals_full_build(root)

    lsp_indexer.update(projects.write(root, dict.fromkeys(change.keys() - STALE.keys()) | STALE))
    assert projects.graph_path(root).read_bytes() == first


def test_only_what_can_have_changed_is_asked_again(root):
    lsp_indexer.index(projects.write(root, STALE), precise=True, servers=["ty"])
    assert lsp_indexer.update(root).result["asked"] == {}

    projects.write(root, {"a.py": STALE["a.py"].replace("    return", "    B().go()\n    return")})
    assert lsp_indexer.update(root).result["asked"] == {"ty": 1}

    projects.write(root, {"a.py": STALE["a.py"].replace("return A", "return B")})
    assert lsp_indexer.update(root).result["asked"] == {"ty": 3}  # all but far.py
    assert lsp_indexer.index(root, precise=True, servers=["ty"], full=True).result["asked"] == {
        "ty": 4,
        "typescript": 3,
    }


def test_a_new_dependency_is_noticed(root):
    lsp_indexer.index(
        projects.write(root, {"a.py": "import dep\ndep.go()\n", ".venv/pyvenv.cfg": ""}), precise=True, servers=["ty"]
    )
    assert projects.states(root) == {"a.py": "partial"}

    lsp_indexer.update(projects.write(root, {".venv/lib/python3.11/site-packages/dep.py": "def go(): ...\n"}))

    assert projects.states(root) == {"a.py": "precise"}


def test_a_stored_graph_alone_is_a_warm_start(root, tmp_path):
    lsp_indexer.index(projects.write(tmp_path / "elsewhere", STALE), precise=True, servers=["ty"])
    seed = shutil.copy(projects.graph_path(tmp_path / "elsewhere"), tmp_path / "seed.graphml")
    projects.write(root, STALE | {"far.py": "def far():\n    far()\n    far()\n"})

    assert ask(root, "update", "--from", seed)["result"]["asked"] == {"ty": 1}
    assert_equals_full_build(root, ["ty"])


def test_a_file_that_changes_under_the_server_is_asked_again(root):
    class Meddler(lsp_indexer.Progress):
        def step(self, language, stage, done, total):
            if stage == "ty" and done == 1:
                projects.write(root, {"m5.py": "\n\n" + samples.CHAIN["m5.py"]})

    lsp_indexer.index(projects.write(root, samples.CHAIN), precise=True, servers=["ty"], progress=Meddler())
    assert_equals_full_build(root, ["ty"])


@pytest.fixture
def shards(root, tmp_path):
    edits.Editor(root, 0)
    for number in (1, 2, 3):
        runner = shutil.copytree(root, tmp_path / f"runner{number}")
        assert (
            sum(
                ask(runner, "index", "--precise", "--server", "ty", "--shard", f"{number}/3")["result"][
                    "asked"
                ].values()
            )
            < 12
        )
    return [projects.graph_path(tmp_path / f"runner{number}") for number in (1, 2, 3)]


def test_merged_shards_equal_one_run_and_wrong_ones_are_refused(root, shards):
    assert "Missing shards: 2/3" in ask(root, "merge", shards[0], shards[2], code=1)["error"]["message"]
    assert "not one split" in ask(root, "merge", *shards, shards[0], code=1)["error"]["message"]

    assert ask(root, "merge", *reversed(shards))["result"]["asked"] == {}
    assert_equals_full_build(root, ["ty"])

    ask(
        projects.write(shards[1].parents[1], {"py/late.py": ""}),
        "index",
        "--precise",
        "--server",
        "ty",
        "--shard",
        "2/3",
    )
    assert "py/late.py differs" in ask(root, "merge", *shards, code=1)["error"]["message"]


def test_on_demand_resolves_only_the_files_that_matter(root):
    ask(projects.write(root, STALE), "index")

    answer = ask(root, "callers", "A.go", "--precise")

    assert [(c["id"], c["confidence"]) for c in answer["result"]["callers"]] == [("c.py::run", "extracted")] and answer[
        "complete"
    ]
    assert {name for name, state in projects.states(root).items() if state == "precise"} == {"a.py", "c.py"}
    assert ask(root, "callees", "far", "--precise")["complete"] and ask(root, "callers", "A.go")["complete"]


def test_snapshots(root):
    first = projects.commit(projects.write(root, samples.PYTHON))
    ask(root, "index")
    before = projects.graph_path(root).read_bytes()
    ask(root, "snapshot", "save")
    projects.commit(projects.write(root, {"new.py": ""}))
    assert ask(root, "snapshot", "save", code=1)["error"]["code"] == "stale"
    ask(root, "update")

    assert [s["commit"] for s in ask(root, "snapshot", "list")["result"]["snapshots"]] == [first]
    assert ask(root, "snapshot", "restore", "HEAD~1")["stale"] == 1 and projects.graph_path(root).read_bytes() == before
    ask(root, "snapshot", "drop", first[:8])
    assert ask(root, "snapshot", "restore", first, code=1)["error"]["code"] == "no_snapshot"


@pytest.mark.long
@pytest.mark.parametrize("servers", [["ty"], ["pyright", "tsserver"]])
def test_warm_servers_follow_random_edits(root, servers, monkeypatch):
    monkeypatch.setattr(indexer, "_SLOW_LINK_SECONDS", 0)
    editor, state = edits.Editor(root, 5), State(root)
    request = make_request(state, {"servers": servers, "languages": []}, {}, precise=True)
    warm = indexer.Indexer(state, lsp_indexer.Progress(), warm=True)
    try:
        warm.run(request)
        for number in range(EDITS):
            done = editor.edit()
            if warm.run(request, hurry=True).provisional:
                assert lsp_indexer.Index(root).status().stale == 0
                assert not warm.run(request).provisional
            warm.prime(request)
            assert_equals_full_build(root, servers, f"edit {number}: {done}")
    finally:
        warm.close()


def test_a_warm_server_forgets_what_it_inferred_from_a_file_that_it_read_from_disk(root):
    state = State(projects.write(root, STALE | {"c.py": "from a import make\ndef run():\n    make().go()\n"}))
    lsp_indexer.index(root, precise=True, servers=["pyright"])
    request = make_request(state, {"servers": ["pyright"], "languages": []}, {}, precise=True)
    warm = indexer.Indexer(state, lsp_indexer.Progress(), warm=True)
    try:
        projects.write(root, {"c.py": "from a import make\ndef run():\n    make().go(); run()\n"})
        warm.run(request)
        projects.write(root, {"a.py": STALE["a.py"].replace("return A", "return B")})
        warm.run(request)
    finally:
        warm.close()
    assert ("c.py::run", "a.py::B.go", "3") in projects.edges(root)
    assert_equals_full_build(root, ["pyright"])


def test_a_provisional_graph_shows_an_edit_to_a_body(root, monkeypatch):
    monkeypatch.setattr(indexer, "_SLOW_LINK_SECONDS", 0)
    state = State(projects.write(root, STALE))
    request = make_request(state, {"servers": ["ty"], "languages": []}, {}, precise=True)
    warm = indexer.Indexer(state, lsp_indexer.Progress(), warm=True)
    try:
        warm.run(request)
        projects.write(root, {"a.py": STALE["a.py"].replace("    return", "    B().go()\n    return")})
        assert warm.run(request, hurry=True).provisional
    finally:
        warm.close()
    assert ids(lsp_indexer.Index(root).callers("B.go").result["callers"]) == ["a.py::make"]


def test_watch_follows_an_edit_and_a_branch_switch(root):
    projects.commit(projects.write(root, samples.CHAIN))
    projects.git(root, "checkout", "-qb", "other")
    projects.commit(projects.write(root, {"m4.py": None, "sub/new.py": "from m3 import f3\nf3()\n"}))
    projects.git(root, "checkout", "-q", "main")

    def shows(*expected):
        answer = lsp_indexer.Index(root).callers("f3")
        return answer.stale == 0 and answer.complete and ids(answer.result["callers"]) == list(expected)

    command = [*projects.COMMAND, "watch", "--precise", "--server", "ty"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.DEVNULL) as watcher:
        try:
            faults.wait_until(lambda: projects.graph_path(root).exists() and shows("m4.py::f4"))
            servers = faults.wait_until(lambda: faults.descendants(watcher.pid))
            projects.write(root, {"m0.py": "from m3 import f3\ndef f0():\n    f3()\n"})
            faults.wait_until(lambda: shows("m0.py::f0", "m4.py::f4"))
            assert faults.alive(servers)
            projects.git(root, "checkout", "-qf", "other")
            faults.wait_until(lambda: shows("sub/new.py"))
            servers = faults.descendants(watcher.pid)
        finally:
            faults.terminate(watcher)
    faults.wait_until(lambda: not faults.alive(servers), 5)
    assert_equals_full_build(root, ["ty"])


def test_a_member_that_changes_spares_the_calls_of_a_librarys_namesake(root):
    ours = "class Cart:\n    def add(self, item): ...\n"
    files = {"cart.py": ours, "a.py": "def f(s: set[int]):\n    s.add(1)\n", "b.py": "def g(cart):\n    cart.add(1)\n"}
    lsp_indexer.index(projects.write(root, files), precise=True, servers=["ty"])
    assert lsp_indexer.update(projects.write(root, {"cart.py": ours.replace("item", "one")})).result["asked"] == {
        "ty": 2
    }
    assert_equals_full_build(root, ["ty"])


def test_a_method_that_changes_spares_the_calls_of_its_namesake_in_another_file(root):
    ours = "class Cart:\n    def add(self, item): ...\n"
    files = {
        "cart.py": ours,
        "bag.py": "class Bag:\n    def add(self, item): ...\n",
        "a.py": "import bag\ndef f():\n    bag.Bag().add(1)\n",
    }
    lsp_indexer.index(projects.write(root, files), precise=True, servers=["ty"])
    done = lsp_indexer.update(projects.write(root, {"cart.py": ours.replace("item", "one")}))
    assert done.result["asked"] == {"ty": 2}  # the two that declare it
    assert_equals_full_build(root, ["ty"])


def test_a_method_that_moves_to_another_class_hides_a_librarys(root):
    classes = "class Plain:\n    {}\nclass Table(dict):\n    {}\n"
    files = {
        "a.py": classes.format("def pop(self): ...", "pass"),
        "b.py": "import a\ndef f(t: a.Table):\n    t.pop()\n",
    }
    lsp_indexer.index(projects.write(root, files), precise=True, servers=["ty"])
    lsp_indexer.update(projects.write(root, {"a.py": classes.format("pass", "def pop(self): ...")}))
    assert ("b.py::f", "a.py::Table.pop", "3") in projects.edges(root)
    assert_equals_full_build(root, ["ty"])


STRANGERS = """
-- tsconfig.json --
{"compilerOptions": {"module": "preserve"}}
-- pets.ts --
export class Cat { speak() {} }
export class Dog { speak() {} }
export function make() { return new Cat(); }
-- barrel.ts --
export * from "./pets";
-- user.ts --
import { make } from "./barrel";
make().speak();
-- stranger.ts --
export function make() { return { speak() {} }; }
make().speak();
"""


@pytest.mark.parametrize(("path", "old", "new"), [("pets.ts", "new Cat", "new Dog"), ("barrel.ts", "*", "{ make }")])
def test_a_module_that_does_not_import_the_change_is_not_asked_again(root, path, old, new):
    lsp_indexer.index(projects.write(root, STRANGERS), precise=True)
    done = lsp_indexer.update(projects.write(root, {path: (root / path).read_text().replace(old, new)}))
    assert done.result["asked"] == {"typescript": 2}  # the edited file and user.ts
    assert_equals_full_build(root)


@pytest.mark.parametrize(
    "bridge",
    [
        {"bridge.ts": 'import { make } from "./pets";\ndeclare global { var pet: ReturnType<typeof make> }\n'},
        {"bridge.d.ts": 'declare const pet: ReturnType<typeof import("./pets").make>;\n'},
        {
            "bridge.ts": 'export declare const pet: ReturnType<typeof import("./pets").make>;\n',
            "far.ts": 'import { pet } from "./bridge";\npet.speak();\n',
        },
    ],
    ids=["global", "script", "import type"],
)
def test_a_change_reaches_a_module_that_has_no_plain_import_of_it(root, bridge):
    projects.write(projects.write(root, STRANGERS), {"far.ts": "export {};\npet.speak();\n"} | bridge)
    lsp_indexer.index(root, precise=True)
    lsp_indexer.update(projects.write(root, {"pets.ts": (root / "pets.ts").read_text().replace("new Cat", "new Dog")}))
    assert ("far.ts", "pets.ts::Dog.speak", "2") in projects.edges(root)
    assert_equals_full_build(root)


WITH_GLOBALS = """
-- .gitignore --
node_modules
-- node_modules/loud/package.json --
{"name": "loud", "version": "1.0.0", "types": "index.d.ts"}
-- node_modules/loud/index.d.ts --
export {};
declare global { function shout(): void }
-- src/a.ts --
export {};
-- tools/setup.ts --
import "loud";
-- tools/run.ts --
export {};
shout();
"""


@pytest.mark.parametrize("include", ["src", "."])
def test_a_librarys_globals_follow_the_import_in_another_file(root, include):
    config = json.dumps({"compilerOptions": {"module": "preserve"}, "include": [include]})
    lsp_indexer.index(projects.write(projects.write(root, WITH_GLOBALS), {"tsconfig.json": config}), precise=True)
    for change, state in [
        ({"tools/run.ts": "export {};\nshout(); shout();\n"}, "precise"),
        ({"tools/setup.ts": "export {};\n"}, "partial"),
        ({"tools/setup.ts": 'import "loud";\n'}, "precise"),
    ]:
        lsp_indexer.update(projects.write(root, change))
        assert projects.states(root)["tools/run.ts"] == state
        assert_equals_full_build(root)


def test_a_script_that_becomes_a_module_takes_its_globals_away(root):
    script = "function shout() {}\n"
    projects.write(projects.write(root, STRANGERS), {"script.ts": script, "far.ts": "export {};\nshout();\n"})
    lsp_indexer.index(root, precise=True)
    lsp_indexer.update(projects.write(root, {"script.ts": 'import { make } from "./pets";\n' + script}))
    assert_equals_full_build(root)


def test_many_small_go_modules_share_a_server(root):
    main = "package main\n\ntype T struct{}\n\nfunc (T) M() {}\nfunc main() { T{}.M() }\n"
    for number in range(6):
        projects.write(root, {f"m{number}/go.mod": f"module m{number}\n\ngo 1.22\n", f"m{number}/main.go": main})
    lsp_indexer.index(root, precise=True)
    assert len(projects.extracted(root)) == 6 and len(list(root.glob(".lsp-indexer/servers/gopls-*"))) == 1


def test_a_language_that_was_not_edited_is_not_solved_again(root, monkeypatch):
    lsp_indexer.index(projects.write(root, STALE), precise=True, servers=["ty"])
    solved, solve = [], language_run.solve

    def noting(program, *rest, **named):
        solved.extend(program.units)
        return solve(program, *rest, **named)

    monkeypatch.setattr(language_run, "solve", noting)
    lsp_indexer.update(projects.write(root, {"z.ts": STALE["z.ts"] + "f();\n"}))
    assert sorted(solved) == ["x.ts", "y.ts", "z.ts"]
    assert_equals_full_build(root, ["ty"])


def test_a_large_job_is_shared_among_copies_of_pyright(root, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(jobs, "_PROCESSES", ((0, 2),))
        lsp_indexer.index(projects.write(root, samples.CHAIN), precise=True)
    assert len(list(root.glob(".lsp-indexer/servers/pyright-*"))) == 2
    assert_equals_full_build(root)
