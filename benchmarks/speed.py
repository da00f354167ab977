"""Time lsp-indexer against its peers in one run, and print the table of docs/performance.md."""

from __future__ import annotations

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import common
import psutil

import lsp_indexer

EDITED = "django/utils/text.py"
SIGNATURE = "add(method: string, path: string, handler: T"
EMPTY_COMMAND = "import typer\napp = typer.Typer()\n@app.command()\ndef main(): pass\napp()"
CALLERS = ("callers", "django/utils/text.py::capfirst")


class Cost(NamedTuple):
    seconds: float
    peak: int  # MB, with all descendants
    own: int  # MB, of the first process alone


def cost(folder: Path, *command: object, env: dict[str, str] | None = None) -> Cost:
    started, peak, own = time.monotonic(), 0, 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        list(map(str, command)), cwd=folder, env=common.environment(folder) | (env or {}), **quiet
    ) as child:
        while child.returncode is None:
            with suppress(psutil.Error):
                first = psutil.Process(child.pid)
                sizes = [process.memory_info().rss >> 20 for process in (first, *first.children(recursive=True))]
                peak, own = max(peak, sum(sizes)), max(own, sizes[0])
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.5)
    if child.returncode and command[:2] != ("go", "vet"):  # vet's findings are no failure to run
        raise SystemExit(f"{command} exited with {child.returncode}")
    return Cost(time.monotonic() - started, peak, own)


def cold(code: Path, *flags: str) -> Cost:
    shutil.rmtree(code / ".lsp-indexer", ignore_errors=True)
    return cost(code, common.INDEXER, "index", "--precise", *flags)


def one_shot(folder: Path, *command: str) -> float:
    def once() -> float:
        started = time.monotonic()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return time.monotonic() - started

    return statistics.median(once() for _ in range(11))


def report(measure: str, ours: float, theirs: float, unit: str, target: str) -> None:
    digits = 0 if unit == "MB" else 2 if ours < 5 else 1
    common.row(measure, f"{ours:,.{digits}f} {unit}", f"{theirs:,.{digits}f} {unit}", f"{ours / theirs:.3f}", target)


@contextmanager
def edited(code: Path, callee: str) -> Iterator[None]:
    """Add a call to the body of `slugify`."""
    original = (code / EDITED).read_text()
    line = "    value = str(value)\n    if allow_unicode:"
    assert line in original
    (code / EDITED).write_text(original.replace(line, f'    {callee}("x")\n{line}'))
    try:
        yield
    finally:
        (code / EDITED).write_text(original)


def until(is_done: Callable[[], object]) -> float:
    started = time.monotonic()
    while not is_done():
        time.sleep(0.05)
    return time.monotonic() - started


def with_daemon(code: Path, edits: int = 3) -> tuple[float, float]:
    """The median time until a query shows an edit, and until `update` has the exact index, with the daemon at rest."""
    pid = json.loads(common.indexer(code, "daemon", "start", "--json"))["result"]["pid"]
    shown, exact = [], []

    def rest() -> None:
        common.indexer(code, "update")
        until(lambda: psutil.Process(pid).cpu_percent(2) < 10)

    try:
        for callee in ("capfirst", "phone2numeric", "camel_case_to_spaces")[:edits]:
            rest()
            with edited(code, callee):
                ask = partial(lsp_indexer.Index(code).callers, f"{EDITED}::{callee}")
                shown.append(until(lambda ask=ask: any(one["name"] == "slugify" for one in ask().result["callers"])))
                rest()
            exact.append(until(lambda: common.indexer(code, "update")))
    finally:
        common.indexer(code, "daemon", "stop")
    return statistics.median(shown), statistics.median(exact)


def hono(code: Path) -> None:
    whole, router = cold(code), code / "src/router.ts"
    original = router.read_text()
    assert SIGNATURE in original
    router.write_text(original.replace(SIGNATURE, f"{SIGNATURE}, priority?: number"))
    try:
        update = cost(code, common.INDEXER, "update")
    finally:
        router.write_text(original)
    report(
        "A changed signature of hono's `Router.add`, against its cold run", update.seconds, whole.seconds, "s", "0.25"
    )


def django(work: Path, scratch: Path, scale: bool) -> None:
    code = common.corpus(work, "django")
    peer = common.npm_peer(work, "@sourcegraph/scip-python@0.6.6", "scip-python")
    (scratch / "none.json").write_text("[]")
    names = ("--project-name", "django", "--project-version", "1", "--environment", scratch / "none.json")
    scip = cost(code, peer, "index", ".", *names, "--output", scratch / "index.scip", "--quiet")
    ty, pyright = cold(code, "--server", "ty"), cold(code)
    report("Django cold, ty, against scip-python 0.6.6", ty.seconds, scip.seconds, "s", "0.17")
    report("Django cold, pyright, against the same", pyright.seconds, scip.seconds, "s", "0.8")
    report("Peak memory with ty, servers included, against the same", ty.peak, scip.peak, "MB", "1.0")
    report("Peak memory with pyright, the same", pyright.peak, scip.peak, "MB", "1.0")
    query, empty = one_shot(code, common.INDEXER, *CALLERS), one_shot(code, sys.executable, "-c", EMPTY_COMMAND)
    report("One-shot `callers` on Django, against an empty typer command", query, empty, "s", "2")
    with edited(code, "capfirst"):
        update = cost(code, common.INDEXER, "update")
    report("`update` after editing a body, against the cold pyright run", update.seconds, pyright.seconds, "s", "0.04")
    shown, exact = with_daemon(code)
    report("The same with the daemon, until a query shows the edit", shown, pyright.seconds, "s", "")
    report("The same, until the index is exact", exact, pyright.seconds, "s", "0.007")
    if scale:
        large = tenfold(code, scratch / "tenfold")
        ten = cold(large, "--server", "ty")
        report("Ten times Django cold, ty, against Django", ten.seconds, ty.seconds, "s", "12")
        report("Our own process there, against 1.5 GB", ten.own, 1536, "MB", "1.0")
        report("One-shot `callers` there, against Django's", one_shot(large, common.INDEXER, *CALLERS), query, "s", "2")
        report(
            "The edit there with the daemon, until exact, against Django's", with_daemon(large, 1)[1], exact, "s", "2"
        )


def tenfold(code: Path, target: Path) -> Path:
    for name in ("django", *(f"django{number}" for number in range(1, 10))):
        for path in (code / "django").rglob("*.py"):
            copy = target / name / path.relative_to(code / "django")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(re.sub(r"\bdjango\b", name, path.read_text()))
    for words in (("init", "-q"), ("add", "-A")):
        subprocess.run(["git", *words], cwd=target, check=True)
    return target


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("parts", nargs="*", default=["zod", "golib", "django", "tenfold"])
    parser.add_argument("--hono", type=Path, metavar="CHECKOUT", help="with its dependencies installed")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    common.row("Measure", "Ours", "Against", "Ratio", "Target")
    common.row(*["---"] * 5)
    with TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        if "zod" in options.parts:
            code = common.corpus(options.work, "zod")
            peer = common.npm_peer(options.work, "@sourcegraph/scip-typescript@0.4.0", "scip-typescript")
            scip = cost(code, peer, "index", "--output", scratch / "index.scip")
            report("zod cold, against scip-typescript 0.4.0", cold(code).seconds, scip.seconds, "s", "0.4")
        if "golib" in options.parts:
            code = common.corpus(options.work, "golib")
            # The copied packages that import the standard library's `internal` ones stop `go vet ./...` at once.
            loadable = ["go", "list", "-e", "-f", "{{if not (or .Error .DepsErrors)}}{{.ImportPath}}{{end}}", "./..."]
            packages = subprocess.run(loadable, cwd=code, check=True, capture_output=True, text=True).stdout.split()
            vet = cost(code, "go", "vet", *packages, env={"GOCACHE": str(scratch / "vet"), "CGO_ENABLED": "0"})
            shutil.rmtree(code / ".lsp-indexer", ignore_errors=True)
            empty = {"GOCACHE": str(scratch / "go"), "GOPLSCACHE": str(scratch / "gopls")}
            ours = cost(code, common.INDEXER, "index", "--precise", env=empty)
            report(
                f"golib cold, against `go vet` on the {len(packages)} packages that it loads; empty caches",
                ours.seconds,
                vet.seconds,
                "s",
                "",
            )
        if options.hono:
            hono(options.hono.resolve())
        if "django" in options.parts:
            django(options.work, scratch, "tenfold" in options.parts)


if __name__ == "__main__":
    main()
