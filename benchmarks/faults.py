"""Kill a real server, the indexer or the daemon at random moments, and check what is left.

After each kill: no process survives, the graph opens, and every `precise` or `partial` file has exactly the
edges of a clean run. The project is small parts of three corpora, so that all three languages are at work.
"""

from __future__ import annotations

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import common
import networkx as nx
import psutil

TAG = "LSP_INDEXER_FAULT_RUN"
SERVERS = [("ty", "typescript"), ("ty", "typescript"), ("ty", "tsserver"), ("pyright", "typescript")]


def lay_out(work: Path) -> Path:
    project = work / "faults"
    shutil.rmtree(project, ignore_errors=True)
    shutil.copytree(common.corpus(work, "sqlparse") / "sqlparse/engine", project / "engine")
    shutil.copytree(common.corpus(work, "rxjs") / "src/internal/scheduler", project / "web")
    shutil.copytree(common.corpus(work, "golib") / "compress/bzip2", project / "bzip2")
    (project / "go.mod").write_text("module example.com/faults\n\ngo 1.22\n")
    (project / "web/tsconfig.json").write_text("{}")
    return project.resolve()


def answered_edges(project: Path) -> dict[str, list[str]]:
    graph = nx.read_graphml(project / ".lsp-indexer/graph.graphml", force_multigraph=True)
    edges: dict[str, list[str]] = defaultdict(list)
    for source, target, data in graph.edges(data=True):
        edges[graph.nodes[source]["file"]].append(repr((source, target, sorted(data.items()))))
    return {
        name: sorted(edges[name])
        for name, node in graph.nodes(data=True)
        if node.get("coverage") in ("precise", "partial")
    }


def ours(tag: str) -> list[psutil.Process]:
    """Every live process that descends from this run's indexer, wherever it was reparented."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(TAG) == tag and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def servers_of(indexer: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        guards = [child for child in psutil.Process(indexer).children() if "servers" in child.cwd()]
        return [process for guard in guards for process in guard.children(recursive=True)]
    return []


def kill_run(project: Path, env: dict[str, str], delay: float, words: list[str], chance: random.Random) -> list[str]:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([common.INDEXER, *words], cwd=project, env=env, **quiet) as run:
        time.sleep(delay)
        servers = servers_of(run.pid)
        with suppress(psutil.Error):
            if servers and chance.random() < 0.65:
                chance.choice(servers).kill()
                return ["server killed", f"then exit {run.wait(300)}"]
            if run.poll() is None:
                run.send_signal(chance.choice((signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT)))
                return ["indexer killed"]
    return []


def kill_daemon(project: Path, env: dict[str, str], delay: float) -> list[str]:
    """That it starts at all shows that the last one left no lock."""
    words = [common.INDEXER, "daemon", "start", "--json"]
    started = subprocess.run(words, cwd=project, env=env, check=True, capture_output=True)
    time.sleep(delay / 2)
    os.kill(json.loads(started.stdout)["result"]["pid"], signal.SIGKILL)
    return ["daemon killed"]


def main() -> int:
    parser = common.arguments(__doc__)
    parser.add_argument("--kills", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    project, chance, tag = lay_out(options.work), random.Random(options.seed), str(os.getpid())
    commands = {pair: ["index", "--precise", "--full", "--server", pair[0], "--server", pair[1]] for pair in SERVERS}
    clean, seconds, stored = {}, {}, {}
    for pair, words in commands.items():
        started = time.monotonic()
        common.indexer(project, *words)
        seconds[pair], clean[pair] = time.monotonic() - started, answered_edges(project)
        stored[pair] = (project / ".lsp-indexer/graph.graphml").read_bytes()

    tally: Counter[str] = Counter(dict.fromkeys(("orphans", "damaged graphs", "files with other edges"), 0))
    while sum(number for name, number in tally.items() if name.endswith("killed")) < options.kills:
        pair = chance.choice(SERVERS)
        (project / ".lsp-indexer/graph.graphml").write_bytes(stored[pair])
        env, delay = common.environment(project) | {TAG: tag}, chance.uniform(0, seconds[pair])
        if chance.random() < 1 / 3:
            tally.update(kill_daemon(project, env, delay))
        else:
            tally.update(kill_run(project, env, delay, commands[pair], chance))
        tally["orphans"] += _survivors(tag)
        try:
            found = answered_edges(project)
        except (SyntaxError, nx.NetworkXError, OSError):
            tally["damaged graphs"] += 1
        else:
            tally["files with other edges"] += sum(edges != clean[pair].get(name) for name, edges in found.items())
            tally["files not answered"] += len(clean[pair]) - len(found)
    for name, number in tally.items():
        print(f"{name}: {number}")
    return int(any(tally[name] for name in ("orphans", "damaged graphs", "files with other edges")))


def _survivors(tag: str) -> int:
    deadline = time.monotonic() + 5
    while (left := ours(tag)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return len(left)


if __name__ == "__main__":
    sys.exit(main())
