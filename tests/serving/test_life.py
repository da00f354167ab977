import json
import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from filelock import FileLock

import lsp_indexer
from lsp_indexer.live import tree_cache
from lsp_indexer.project.state import State
from support import faults, mcp, projects

BACKGROUND = "lsp_indexer.live.background"


def callers(agent, symbol="price"):
    reply = agent("callers", symbol=symbol)
    return projects.ids(reply["result"]["callers"]), reply["stale"]


def test_a_slow_server_delays_neither_the_handshake_nor_the_answers(unindexed):
    starts = faults.misbehave("silent-once")  # it says nothing for 120 s
    with mcp.serving(unindexed) as agent:
        assert len(agent.tools()) == 12
        reply = agent("callers", symbol="price")
        assert projects.ids(reply["result"]["callers"]) == ["shop.py::total"] and not reply["complete"]
        assert "precise index is being built" in reply["indexing"]
        faults.wait_until(lambda: "python: ty 0/2 files" in agent("status")["indexing"] and starts.exists())
        projects.write(unindexed, {"new.py": "import shop\nshop.price(2)\n"})
        assert callers(agent) == (["shop.py::total"], 1)
    with mcp.serving(unindexed, "--no-watch") as agent:  # the next server finishes what the first began
        assert agent.settled()["result"]["mode"] == "precise"
        assert callers(agent) == (["new.py", "shop.py::total"], 0)


def test_an_edit_is_followed_by_the_new_truth(project):
    with mcp.serving(project) as agent:
        assert callers(agent) == (["shop.py::total"], 0)
        for number in range(3):
            projects.write(project, {"more/new.py": f"import shop\ndef f{number}(): shop.price(2)\n"})
            truth = [f"more/new.py::f{number}", "shop.py::total"], 0
            assert (first := callers(agent)) == truth or first[1] > 0
            faults.wait_until(lambda truth=truth: callers(agent) == truth)
        assert agent("callers", symbol="price")["complete"]

        projects.write(project, {"lsp-indexer.toml": "servers = ["})
        assert agent("callers", symbol="price")["error"]["code"] == "config"
        projects.git(project, "checkout", "lsp-indexer.toml")
        shutil.rmtree(project / ".lsp-indexer")
        assert agent.settled()["result"]["mode"] == "precise"


@pytest.mark.parametrize("with_git", [True, False])
def test_the_tree_cache_misses_no_change_though_it_lists_nothing(unindexed, monkeypatch, with_git):
    monkeypatch.setattr(tree_cache, "SETTLED_NS", 0)
    if not with_git:
        shutil.rmtree(unindexed / ".git")
    projects.write(unindexed, {".gitignore": "hidden.py\nbuild/\n", "hidden.py": "", "docs/a/b.txt": "", "build/x": ""})
    (unindexed / "empty" / "too").mkdir(parents=True)
    watch = tree_cache.TreeCache(State(unindexed))

    def same_size_and_time():
        status = (path := unindexed / "shop.py").stat()
        path.write_text(path.read_text().replace("price(1)", "price(2)"))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    edits = [{"empty/too/a.py": ""}, {"docs/a/c.py": ""}, {".gitignore": ""}, {"docs/a/c.py": None}, None]
    for edit in [*edits, {"lsp-indexer.toml": 'exclude = ["empty"]'}]:
        time.sleep(0.05)  # past the file system's tick
        before = watch.look()
        assert watch.look() is before
        projects.write(unindexed, edit) if edit else same_size_and_time()
        assert watch.look().hashes != before.hashes, edit


def test_without_watching_an_edit_is_stale_until_the_command_line_updates(project):
    with mcp.serving(project, "--no-watch") as agent:
        assert callers(agent) == (["shop.py::total"], 0)
        projects.write(project, {"new.py": "import shop\ndef fresh(): shop.price(2)\n"})
        reply = agent("callers", symbol="price")
        assert (reply["stale"], reply["complete"], reply["gaps"][0]["file"]) == (1, False, "new.py")
        assert agent("callers", symbol="fresh")["stale"] == 1 and not mcp.running(BACKGROUND)
        lsp_indexer.update(project)
        assert callers(agent) == (["new.py::fresh", "shop.py::total"], 0)


def test_servers_share_a_checkout_and_idle_language_servers_stop(project):
    starts = faults.misbehave("none")
    with mcp.serving(project, "--idle", 1) as second:
        with mcp.serving(project, "--idle", 1) as first:
            projects.write(project, {"a.py": "import shop\nshop.price(2)\n"})
            assert projects.ask(project, "update")["stale"] == 0
            assert callers(first) == callers(second) == (["a.py", "shop.py::total"], 0)
            older = min(mcp.running(BACKGROUND), key=psutil.Process.create_time)
        faults.wait_until(lambda: not mcp.running(str(starts)))
        older.kill()
        projects.write(project, {"a.py": None})
        faults.wait_until(lambda: callers(second) == (["shop.py::total"], 0))


def test_the_home_folder_is_not_indexed_unasked(unindexed):
    with mcp.serving(unindexed, env={"HOME": str(unindexed)}) as agent:
        assert "--root" in agent("callers", symbol="price")["error"]["hint"]
    assert not (unindexed / ".lsp-indexer").exists()


def test_no_child_reads_the_servers_stdin(unindexed, tmp_path):
    spy = projects.write(tmp_path / "bin", {"git": '#!/bin/sh\nreadlink /proc/self/fd/0 >>"$SEEN"\nexec "$GIT" "$@"\n'})
    (spy / "git").chmod(0o755)
    env = {"PATH": f"{spy}:{os.environ['PATH']}", "GIT": shutil.which("git"), "SEEN": str(tmp_path / "seen")}
    with mcp.serving(unindexed, env=env) as agent:
        agent.settled()
        assert agent("review")["ok"]
        (server,) = mcp.running("serve")
        links = {fd: os.readlink(fd) for fd in os.scandir(f"/proc/{server.pid}/fd")}
        ours = {os.readlink(fd) for fd in os.scandir("/proc/self/fd") if os.path.exists(fd)}
        wires = {link for link in links.values() if link.startswith("pipe") and link in ours}
        children = {os.readlink(f"/proc/{child.pid}/fd/0") for child in faults.alive(server.children(recursive=True))}
    seen = set((tmp_path / "seen").read_text().split())
    assert wires and seen and len(children) > 1 and wires.isdisjoint(seen | children)


HOST = """
import json, subprocess, sys, time
server = subprocess.Popen(json.loads(sys.argv[1]), stdin=subprocess.PIPE, start_new_session=True)
if sys.argv[2] == "shared":  # another child of the host keeps the server's stdin open
    print(subprocess.Popen(["sleep", "60"], stdout=server.stdin, start_new_session=True).pid, flush=True)
time.sleep(120)
"""


def test_a_host_that_died_before_the_server_began_leaves_nothing(unindexed):
    reading, writing = os.pipe()
    script = 'exec 3<&0; (sleep 0.3; exec "$@" <&3 >/dev/null 2>&1) >/dev/null & echo $!'
    host = ["sh", "-c", script, "-", *projects.COMMAND, "serve"]
    said = subprocess.run(host, cwd=unindexed, stdin=reading, stdout=subprocess.PIPE, start_new_session=True).stdout
    server = psutil.Process(int(said))
    try:
        faults.wait_until(lambda: not faults.alive([server]))
    finally:
        os.close(reading), os.close(writing)


@pytest.mark.parametrize(
    ("victim", "number"),
    [("host", signal.SIGKILL), ("shared", signal.SIGTERM), ("server", signal.SIGINT), ("server", signal.SIGKILL)],
)
def test_killing_the_host_leaves_nothing(unindexed, victim, number):
    starts = faults.misbehave("daemon")
    command = [sys.executable, "-c", HOST, json.dumps([*projects.COMMAND, "serve"]), victim]
    with subprocess.Popen(command, cwd=unindexed, stdout=subprocess.PIPE) as host:
        holder = psutil.Process(int(host.stdout.readline())) if victim == "shared" else None
        try:
            faults.wait_until(lambda: starts.exists() and len(starts.read_text().split()) == 2)
            children = [process for process in faults.descendants(host.pid) if process != holder]
            assert len(children) >= 6
            (mcp.running("serve")[0] if victim == "server" else host).send_signal(number)
            faults.wait_until(lambda: not faults.alive(children), seconds=5)
        finally:
            for process in filter(None, (host, holder)):
                process.kill()
    for name in ("lock", "keeper.lock"):
        with FileLock(unindexed / ".lsp-indexer" / name, timeout=0):
            pass
