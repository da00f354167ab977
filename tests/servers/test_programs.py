"""Finding the right program: on PATH, for the user's Go, and as Windows would."""

import os
import sys

import pytest

from lsp_indexer.project.file_types import known_servers
from lsp_indexer_graph import files
from lsp_indexer_servers import install, launch, process
from lsp_indexer_servers.errors import SetupError
from support import projects


def put_on_path(monkeypatch, folder, scripts):
    for name, text in scripts.items():
        (projects.write(folder, {name: f"#!/bin/sh\n{text}\n"}) / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def test_a_stand_in_hides_no_working_server(monkeypatch, tmp_path):
    put_on_path(monkeypatch, tmp_path / "rustup", {"rust-analyzer": "exit 1"})
    server = known_servers()["rust-analyzer"]

    found = launch.prepare(server, install.locate(server), root=tmp_path, scratch=tmp_path, values={}, env={})

    assert process.run([found.command[0], "--version"], cwd=tmp_path, timeout=60).stdout.startswith("rust-analyzer")


@pytest.mark.parametrize(
    ("go", "version", "hierarchy"),
    [("1.27rc1", "0.23.0", True), ("1.25.4", "0.21.1", True), ("1.24.1", "0.18.1", False), ("1.22.0", "0.16.2", False)],
)
def test_gopls_fits_the_users_go(monkeypatch, tmp_path, go, version, hierarchy):
    put_on_path(monkeypatch, tmp_path, {"go": f"echo go version go{go} linux/amd64", "gopls": "exit 1"})
    monkeypatch.setenv("LSP_INDEXER_CACHE", str(tmp_path))
    server = install.fitted(known_servers()["gopls"])
    assert (server.version, server.hierarchy) == (version, hierarchy)


def test_a_go_too_old_for_any_gopls_is_named(monkeypatch, tmp_path):
    put_on_path(monkeypatch, tmp_path, {"go": "echo go version go1.18.3 linux/amd64", "gopls": "exit 1"})
    monkeypatch.setenv("LSP_INDEXER_CACHE", str(tmp_path))
    with pytest.raises(SetupError, match=r"needs Go 1\.21 or later, and the one on PATH is 1\.18\.3"):
        install.ensure(install.fitted(known_servers()["gopls"]), offline=True, notify=print)


def test_on_windows_a_script_for_another_shell_is_no_program(monkeypatch, tmp_path):
    put_on_path(monkeypatch, tmp_path, {"jdtls": "", "jdtls.cmd": ""})
    monkeypatch.setenv("PATHEXT", ".EXE;.CMD")
    monkeypatch.setattr(sys, "platform", "win32")
    assert process.which("jdtls") == process.which("jdtls.cmd") == str(tmp_path / "jdtls.cmd")


def test_on_windows_a_file_is_replaced_once_its_reader_lets_go(monkeypatch, tmp_path):
    refusals, replace = [PermissionError(), PermissionError()], os.replace

    def while_read(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(os, "replace", while_read)
    files.write_bytes(tmp_path / "graph", b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("graph", b"new")]
