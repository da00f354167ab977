"""Start child processes that cannot outlive us, wait forever or read our stdin."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from .errors import SetupError

_lifeline: list[int] = []
_lifeline_lock = threading.Lock()


def guarded(command: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """The command behind guard.py, and the `Popen` options that go with it."""
    guard = [sys.executable, "-I", "-S", str(Path(__file__).with_name("guard.py"))]
    if sys.platform == "win32":
        return [*guard, str(os.getpid()), *command], {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    with _lifeline_lock:
        if not _lifeline:
            _lifeline.extend(os.pipe())
    return [*guard, str(_lifeline[0]), *command], {"start_new_session": True, "pass_fds": _lifeline[:1]}


def ask_to_end(pid: int) -> None:
    """Make a guard kill everything under it."""
    with suppress(OSError):
        os.kill(pid, signal.SIGTERM)


def kill_group(pid: int) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def programs(name: str) -> Iterator[str]:
    """Search PATH, but never the current folder, which may be the untrusted project."""
    suffixes = [""]
    if sys.platform == "win32":  # a file with no such ending is a script for another shell
        suffixes = os.environ.get("PATHEXT", ".EXE").lower().split(";")
        suffixes = [""] if name.lower().endswith(tuple(filter(None, suffixes))) else suffixes
    paths = (os.path.join(folder, name + suffix) for folder in os.get_exec_path() for suffix in suffixes)
    return (p for p in paths if os.path.isabs(p) and os.path.isfile(p) and os.access(p, os.X_OK))


def which(name: str) -> str | None:
    return next(programs(name), None)


def run(
    command: Sequence[str], *, cwd: Path, timeout: float, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    arguments, options = guarded(command)
    options |= {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, cwd=cwd, env=env, **options) as child:
        try:
            out, err = child.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise SetupError(f"`{Path(command[0]).name} {command[1]}` did not end within {timeout:g} s.") from None
        finally:
            if child.poll() is None:
                ask_to_end(child.pid)
                with suppress(subprocess.TimeoutExpired):
                    child.wait(1)
            kill_group(child.pid)
    return subprocess.CompletedProcess(command, child.returncode, os.fsdecode(out), os.fsdecode(err))
