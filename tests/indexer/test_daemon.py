"""The daemon, as its commands and a kill see it."""

import os
import signal
import stat

import pytest

import lsp_indexer
from support import faults, projects
from support.builds import STALE, assert_equals_full_build
from support.projects import ask, ids


@pytest.fixture
def indexed(root):
    projects.commit(projects.write(root, STALE))
    lsp_indexer.index(root, precise=True, servers=["ty"])
    yield root
    lsp_indexer.daemon("stop", root)


@pytest.mark.long
def test_update_and_review_use_it_and_a_kill_leaves_nothing(indexed):
    root = indexed
    assert (
        ask(root, "daemon", "status")["result"]
        == ask(root, "daemon", "stop")["result"]
        == {"running": False, "pid": None}
    )
    pid = ask(root, "daemon", "start")["result"]["pid"]
    assert ask(root, "daemon", "start")["result"] == {"running": True, "pid": pid}
    assert stat.S_IMODE((root / ".lsp-indexer" / "daemon").stat().st_mode) == 0o700
    lsp_indexer.update(root)
    servers = faults.wait_until(lambda: faults.descendants(pid))

    projects.write(root, {"a.py": STALE["a.py"].replace("return A", "return B")})
    assert lsp_indexer.update(root).stale == 0 and faults.alive(servers)
    assert ids(ask(root, "callers", "B.go")["result"]["callers"]) == ["c.py::run"]
    projects.write(root, {"x.ts": "export function g() {}\n"})
    assert [one["file"] for one in ask(root, "review", "--update")["result"]["broken_callers"]][:1] == ["z.ts"]
    assert_equals_full_build(root, ["ty"])

    servers = faults.descendants(pid)
    os.kill(pid, signal.SIGKILL)
    faults.wait_until(lambda: not faults.alive(servers) and not lsp_indexer.daemon("status", root).result["running"])
    assert lsp_indexer.update(projects.write(root, {"far.py": ""})).stale == 0
    assert ask(root, "daemon", "start")["result"]["pid"] not in (pid, None)
    assert not ask(root, "daemon", "stop")["result"]["running"] and not (root / ".lsp-indexer" / "daemon").exists()


def test_it_ends_when_it_is_not_used(indexed):
    assert lsp_indexer.daemon("start", indexed, idle=1).result["running"]
    faults.wait_until(lambda: not lsp_indexer.daemon("status", indexed).result["running"])


def test_wrong_settings_are_refused_at_the_start(root):
    projects.write(root, {"lsp-indexer.toml": "includ = []"})
    assert ask(root, "daemon", "start", code=2)["error"]["code"] == "config"
