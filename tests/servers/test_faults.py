"""A server that misbehaves costs time or gives `failed` files. It never gives wrong ones."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

import lsp_indexer
from support import faults, projects, samples

CHAIN_EDGES = {(f"m{n}.py::f{n}", f"m{n - 1}.py::f{n - 1}", "5") for n in range(1, 12)}


def index(root, **options):
    return lsp_indexer.index(projects.write(root, samples.CHAIN), precise=True, servers=["ty"], **options).result


@pytest.mark.parametrize("fault", ["die", "empty", "hang", "garble", "malformed", "bloat"])
def test_a_passing_fault_is_noticed_and_the_work_redone(root, fault):
    starts = faults.misbehave(f"{fault}-once", 5)

    result = index(root, timeout=3 if fault == "hang" else 60, max_memory="300M")

    assert result["failures"] == [] and projects.extracted(root) == CHAIN_EDGES
    assert len(starts.read_text().split()) == 2


@pytest.mark.parametrize("fault", ["poison", "poison-hang"])
def test_only_the_file_that_kills_the_server_fails(root, fault):
    faults.misbehave(fault, "m6.py")

    (failure,) = index(root, timeout=3)["failures"]

    assert {name for name, state in projects.states(root).items() if state != "precise"} == {"m6.py"}
    assert projects.edges(root) == CHAIN_EDGES
    assert fault != "poison" or "the last words" in Path(failure["log"]).read_text()


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("silent", "timed out"), ("junk", "not LSP"), ("empty", "empty answers"), ("die", "exited with code 3")],
)
def test_a_lasting_fault_is_named_and_other_languages_finish(root, fault, reason):
    starts = faults.misbehave(fault)
    projects.write(root, samples.CHAIN | {"a.ts": "export function a() { a(); }\n"})

    answer = projects.ask(root, "index", "--precise", "--server", "ty", "--timeout", 3, code=5)

    states = projects.states(root)
    assert states.pop("a.ts") == "precise"
    assert {state for name, state in states.items() if name != "m0.py"} == {"failed"}
    assert reason in answer["result"]["failures"][0]["reason"]
    assert len(starts.read_text().split()) <= 8
    assert not projects.ask(root, "callers", "f3")["complete"]


@pytest.mark.parametrize(("fault", "starts"), [("busy", 1), ("cancel-once", 2)])
def test_a_cancelled_question_is_asked_again_while_the_server_is_busy(root, fault, starts):
    log = faults.misbehave(fault)

    assert index(root)["failures"] == [] and projects.extracted(root) == CHAIN_EDGES
    assert len(log.read_text().split()) == starts


def test_failed_files_are_asked_again(root):
    faults.misbehave("die")
    assert index(root)["failures"]

    faults.configure("ty", "")

    assert lsp_indexer.update(root).result["failures"] == [] and projects.extracted(root) == CHAIN_EDGES


def test_a_flood_on_stderr_neither_blocks_nor_fills_the_disk(root):
    faults.misbehave("flood")

    assert index(root)["failures"] == []
    assert 0 < next(root.glob(".lsp-indexer/servers/*/stderr.log")).stat().st_size < 2 << 20


def test_tsserver_dying_behind_its_wrapper_is_noticed(root):
    files = {
        f"m{n}.js": f'const m = require("./m{n + 1}");\nexports.f = function () {{ m.f(); }};\n' for n in range(150)
    }
    projects.write(root, files)

    class Killer(lsp_indexer.Progress):
        killed = 0

        def step(self, language, stage, done, total):
            for child in faults.descendants(os.getpid()) if stage == "tsserver" and done == 20 else ():
                if any(word.endswith("tsserver.js") for word in child.cmdline()[:3]):
                    child.kill()
                    self.killed += 1

    killer = Killer()
    assert lsp_indexer.index(root, precise=True, progress=killer).result["failures"] == []
    assert killer.killed == 1 and len(projects.extracted(root)) == 149


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_descendant_survives_the_indexer(root, number):
    projects.ask(projects.write(root, samples.CHAIN), "index")
    before = projects.graph_path(root).read_bytes()
    starts = faults.misbehave("daemon")
    command = [*projects.COMMAND, "index", "--precise", "--server", "ty"]
    with subprocess.Popen(
        command,
        cwd=root,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as indexer:
        faults.wait_until(lambda: starts.exists() and len(starts.read_text().split()) == 2)
        children = faults.descendants(indexer.pid)

        indexer.send_signal(number)

        assert "Traceback" not in indexer.communicate(timeout=30)[1] and indexer.returncode
    assert len(children) >= 3
    faults.wait_until(lambda: not faults.alive(children), 5)
    assert projects.graph_path(root).read_bytes() == before
    assert "Waiting" not in projects.spawn(root, "index").stderr


def test_children_never_read_our_stdin(root):
    projects.commit(projects.write(root, samples.MIXED))
    reading, writing = os.pipe()
    os.write(writing, b"meant for us")
    os.close(writing)

    assert projects.spawn(root, "index", "--precise", stdin=reading).returncode == 0
    assert os.read(reading, 100) == b"meant for us"


def test_a_misspelt_key_in_a_server_file_is_named(root):
    faults.configure("ty", 'comand = ["ty"]')
    assert re.search("Did you mean `command`", projects.ask(root, "index", code=2)["error"]["hint"])
