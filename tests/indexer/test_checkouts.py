"""Checkouts as CI has them: sparse, another user's, read-only, or with settings that do not parse."""

import json
import os
import re
import subprocess

import pytest

from support import projects
from support.projects import ask, run, write

SHOP = {
    "lib/prices.py": "def price(): ...\n",
    "app/cart.py": "from lib.prices import price\ndef show(): price()\n",
    "app/deep/test_cart.py": "def test_show(): ...\n",
}
PRECISE = ("index", "--precise", "--server", "ty")


def test_what_a_sparse_checkout_leaves_out_is_a_gap_and_no_removal(root):
    projects.commit(write(root, SHOP))
    projects.git(root, "sparse-checkout", "set", "lib")
    ask(root, *PRECISE)
    gap = {
        "kind": "unread",
        "file": "app",
        "line": None,
        "reason": "the sparse checkout leaves out 2 python files here",
    }
    for words in (["callers", "price"], ["impact", "price"], ["tests", "price"], ["status"], ["orphans"]):
        assert gap in ask(root, *words)["gaps"], words
    assert not ask(root, "plan", "delete", "price")["result"]["safe"]

    write(root, {"lib/prices.py": "def price(tax): ...\n"})
    review = ask(root, "review", "--update", "--fail-on-broken-callers", code=6)
    assert [one["id"] for one in review["result"]["changed"]] == ["lib/prices.py::price"]
    assert review["result"]["verdict"] == "unknown" and gap in review["gaps"]

    projects.git(root, "sparse-checkout", "disable")
    assert ask(root, "review", "--update")["result"]["verdict"] == "broken"


def test_gits_reason_for_refusing_is_passed_on_with_its_cure(root):
    projects.commit(write(root, SHOP))
    foreign = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    assert "dubious ownership" in run(root, "index", env=foreign).stderr and len(projects.states(root)) == 3
    for words in (["review"], ["snapshot", "save"]):
        error = ask(root, *words, code=1, env=foreign)["error"]
        assert "dubious ownership" in error["message"] and f"safe.directory {root}" in error["hint"]


@pytest.mark.parametrize("base", ["", "0" * 40])
def test_a_base_that_names_nothing_passes_no_gate(root, base):
    projects.commit(write(root, SHOP))
    ask(root, "index")
    assert "names no commit" in ask(root, "review", f"--base={base}", code=2)["error"]["message"]


@pytest.mark.long
@pytest.mark.parametrize("had_index", [False, True])
def test_a_read_only_checkout_and_home(root, tmp_path, had_index):
    from lsp_indexer_servers.places import cache_dir

    go = {
        "go.mod": "module a\ngo 1.21\n",
        "a.go": "package a\nfunc f() { f() }\n",
        "a.ts": "export function t() { t() }\n",
    }
    projects.commit(write(root, SHOP | go))
    ask(root, "index") if had_index else None
    write(root, {"lib/prices.py": "def price(tax): ...\n"})
    (tmp_path / "home").mkdir(), (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "servers").symlink_to(cache_dir() / "servers")
    env = {key: value for key, value in os.environ.items() if not re.match("XDG_|GO", key)}
    env |= {"HOME": str(tmp_path / "home"), "LSP_INDEXER_CACHE": str(tmp_path / "cache")}
    # Permissions do not hold for root, so the folders are mounted read-only.
    script = 'for f in "$PWD" "$HOME"; do mount -o bind,ro "$f" "$f" || exit; done; cd "$PWD" && exec "$@"'

    def read_only(*words):
        command = [
            "unshare",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            script,
            "-",
            *projects.COMMAND,
            *words,
            "--json",
        ]
        done = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)["result"]

    result = read_only(*PRECISE)
    assert result["total"]["states"]["precise"] == 5 and result["graph"].startswith(str(tmp_path / "cache"))
    assert read_only("review")["verdict"] == "broken"


@pytest.mark.parametrize(("name", "text"), [("pyproject.toml", "[project\n"), ("web/tsconfig.json", '{"paths": [}')])
def test_settings_that_do_not_parse_are_named(root, name, text):
    done = run(write(root, SHOP | {"web/a.ts": "", "web/jsconfig.json": "// mine\n{}", name: text}), "index")
    assert f"Warning: {name} does not parse" in done.stdout
    assert [one["file"] for one in ask(root, "status")["result"]["warnings"]] == [name]


def test_a_need_for_a_newer_go_names_both_versions(root, tmp_path, monkeypatch):
    monkeypatch.setenv("GOMODCACHE", str(write(tmp_path, {"example.com/dep@v1.0.0/go.mod": "module dep\ngo 1.99.1\n"})))
    modules = {"a/go.mod": "module a\ngo 1.98\n", "b/go.mod": "module b\ngo 1.21\nrequire example.com/dep v1.0.0\n"}
    write(root, modules | {f"{name}/a.go": "package a\nfunc f() { f() }\n" for name in "ab"})

    result = ask(root, "index", "--precise")["result"]

    first, second = (one["message"] for one in result["warnings"])
    assert re.match(r"needs Go 1\.98, but the Go on PATH is 1\.\d+", first)
    assert second.startswith("requires example.com/dep v1.0.0, which needs Go 1.99.1")
    assert result["total"]["states"]["precise"] == 2


def test_a_full_disk_on_stdout_is_called_so(root):
    ask(write(root, SHOP), "index")
    for words in (["export", "--format", "json"], ["status", "--json"], ["callers", "absent", "--json"]):
        with open("/dev/full", "w") as full:
            done = subprocess.run([*projects.COMMAND, *words], cwd=root, stdout=full, stderr=subprocess.PIPE, text=True)
        assert done.returncode == 1 and "No space left on device" in done.stderr and "bug" not in done.stderr
