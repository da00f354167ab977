"""The index survives whatever happens to its writers, its caches and its disk."""

import errno
import os
import resource
import subprocess
from pathlib import Path

import pytest

import lsp_indexer
from support import projects, samples
from support.projects import ask, ids


@pytest.fixture
def project(root):
    lsp_indexer.index(projects.write(root, samples.CHAIN))
    return root


@pytest.mark.parametrize("name", ["queries.sqlite", "scans.bin", "hashes.json", "solved-python.bin"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: None,
        lambda data: b"junk",
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192] + b"\xff" * len(data[8192:]),
    ],
    ids=["deleted", "junk", "cut", "overwritten"],
)
def test_a_damaged_cache_is_rebuilt_silently(project, name, damage, capsys):
    lsp_indexer.index(projects.write(project, {"page.js": "run();\n"}))
    before = projects.graph_path(project).read_bytes()
    projects.write(project / ".lsp-indexer", {name: damage((project / ".lsp-indexer" / name).read_bytes())})

    assert ids(lsp_indexer.Index(project).callers("f3").result["callers"]) == ["m4.py::f4"]
    lsp_indexer.index(projects.write(project, {"page.js": ""}))
    lsp_indexer.index(projects.write(project, {"page.js": "run();\n"}))
    assert projects.graph_path(project).read_bytes() == before and capsys.readouterr() == ("", "")


def test_a_cache_of_another_graph_is_not_believed(project):
    cache = project / ".lsp-indexer/queries.sqlite"
    old = cache.read_bytes()
    lsp_indexer.index(projects.write(project, {"m4.py": None}))
    cache.write_bytes(old)

    assert lsp_indexer.Index(project).callers("f3").result["callers"] == []


def test_a_truncated_graph_is_an_error_until_it_is_rebuilt(project):
    path = projects.graph_path(project)
    whole = path.read_bytes()
    path.write_bytes(whole[:-200])

    assert ask(project, "callers", "f3", code=1)["error"]["code"] == "damaged_graph"
    ask(project, "index")
    assert path.read_bytes() == whole


def test_a_graph_of_a_newer_format_is_never_overwritten_unasked(project):
    path = projects.graph_path(project)
    path.write_bytes(newer := path.read_bytes().replace(b'"g_format">1', b'"g_format">2'))

    assert ask(project, "index", code=1)["error"]["code"] == "newer_format" and path.read_bytes() == newer
    ask(project, "index", "--full")


def test_a_full_disk_loses_nothing(project):
    before = projects.graph_path(project).read_bytes()
    projects.write(project, {"more.py": "def more(): ...\n"})

    done = projects.run(
        project,
        "index",
        env={"PYTHONDONTWRITEBYTECODE": "1"},  # or Python would leave a truncated .pyc for every later run
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )

    assert done.returncode == 1 and "Free some space" in done.stderr
    assert projects.graph_path(project).read_bytes() == before and not list(project.glob(".lsp-indexer/*.tmp"))


def test_a_read_only_disk_still_answers(project, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.EROFS, "Read-only file system")

    Path(project, ".lsp-indexer/queries.sqlite").unlink()
    monkeypatch.setattr(os, "replace", refuse)

    assert ids(lsp_indexer.Index(project).callers("f3").result["callers"]) == ["m4.py::f4"]
    with pytest.raises(lsp_indexer.IndexerError, match="Read-only"):
        lsp_indexer.index(projects.write(project, {"more.py": ""}))


def test_readers_see_whole_graphs_among_many_writers(project):
    projects.write(project, {f"new{n}.py": "from m3 import f3\nf3()\n" for n in range(40)})
    quiet = {"cwd": project, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    writers = [subprocess.Popen([*projects.COMMAND, "index", "--full"], **quiet) for _ in range(5)]
    writers[0].kill()
    seen = set()

    while any(writer.poll() is None for writer in writers):
        seen.add(lsp_indexer.Index(project).callers("f3").result["callers_total"])
        assert len(projects.states(project)) in (12, 52)

    assert [writer.returncode for writer in writers[1:]] == [0] * 4
    assert seen <= {1, 41} and lsp_indexer.Index(project).callers("f3").result["callers_total"] == 41
