"""Put the faulty server in ty's place, through the user's own configuration."""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from ty import find_ty_bin


def configure(name, text):
    path = Path(os.environ["LSP_INDEXER_CONFIG"], "servers", f"{name}.toml")
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def misbehave(fault, argument=0):
    """Returns the file that lists the process ids of its starts."""
    starts = Path(os.environ["LSP_INDEXER_CONFIG"], "starts")
    script = Path(__file__).with_name("faulty_server.py")
    command = [sys.executable, str(script), fault, str(argument), str(starts), find_ty_bin(), "server"]
    configure("ty", f"command = {json.dumps(command)}")
    return starts


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.Error):
            found += [process] if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else []
    return found


def descendants(pid):
    with suppress(psutil.Error):
        return psutil.Process(pid).children(recursive=True)
    return []


def terminate(child):
    """A child that outlives SIGTERM fails the test, and does not hang the run."""
    child.terminate()
    try:
        child.wait(60)
    finally:
        child.kill()
