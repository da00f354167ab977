"""Run a command, and end it with all its descendants as soon as the process that started us is gone.

Usage: python -I -S guard.py LIFELINE COMMAND...

On POSIX, LIFELINE is the read end of a pipe that only the indexer can write to: it closes however the
indexer ends. On Windows it is the indexer's process id. This file is a script and imports nothing of ours.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import threading

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36

if sys.platform == "win32":

    def _watch(lifeline: int) -> None:
        """Join a job that Windows kills when our handle to it closes, and leave when the indexer does."""
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = (ctypes.c_uint32 * (36 if ctypes.sizeof(ctypes.c_void_p) == 8 else 28))()
        limits[4] = 0x2000  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION.LimitFlags = KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))
        indexer = ctypes.c_void_p(kernel.OpenProcess(0x100000, False, lifeline))  # SYNCHRONIZE
        threading.Thread(target=lambda: (kernel.WaitForSingleObject(indexer, -1), os._exit(1)), daemon=True).start()

    def _run(lifeline: int, command: list[str]) -> int:
        _watch(lifeline)
        return subprocess.call(command)

else:

    def _prctl(option: int, value: int) -> None:
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(option, value, 0, 0, 0)

    def _children() -> list[int]:
        found: list[int] = []
        for name in os.listdir("/proc") if sys.platform == "linux" else ():
            with contextlib.suppress(OSError, ValueError, IndexError), open(f"/proc/{int(name)}/stat", "rb") as stat:
                if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(name))
        return found

    def _reap() -> None:
        """As a subreaper we inherit each orphan, so this also finds those that left the process group."""
        while children := _children():
            for pid in children:
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)

    def _end(*_: object) -> None:
        _reap()
        os.killpg(os.getpid(), signal.SIGKILL)

    def _run(lifeline: int, command: list[str]) -> int:
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)
        signal.signal(signal.SIGTERM, _end)
        child = subprocess.Popen(command, preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL))
        threading.Thread(target=lambda: (os.read(lifeline, 1), _end()), daemon=True).start()
        null = os.open(os.devnull, os.O_RDWR)  # so that the indexer sees the child close its own streams
        os.dup2(null, 0)
        os.dup2(null, 1)
        code = child.wait()
        _reap()
        return code if code >= 0 else 128 - code


if __name__ == "__main__":
    try:
        os._exit(_run(int(sys.argv[1]), sys.argv[2:]))
    except OSError as error:
        print(f"cannot run {sys.argv[2]}: {error.strerror}", file=sys.stderr)
        sys.exit(127)
