"""Generate programs that pass functions around, run them, and check `callers` against the calls that ran.

A lie is a call that a complete answer lacks. An unstable edge is one that changes when the files are renamed to sort
in reverse. Either makes the exit status 1. A program depends only on its language, its seed and --only, so

    generated.py --language go --seed 1234 --programs 1 --keep DIR

writes that one to DIR/go-1234. `complete` and `found` (every call is listed) are shares of the functions that ran,
and of the targets: those at the end of a chain. generator/templates.py shows how to add a carrier.
"""

from __future__ import annotations

import argparse
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import common
from generator import running
from generator.dialects import DIALECTS
from generator.judging import Verdict, judge
from generator.programs import FAMILY, Program, generate
from generator.templates import load

SHARES = ("called complete", "called found", "target complete", "target found")
COLUMNS = ("programs", "broken", "lies", "lies per 1,000", "unstable edges", *SHARES, "no symbol", "programs a minute")


def batches(language: str, options: argparse.Namespace) -> Iterator[list[Program]]:
    seeds = range(options.seed, options.seed + options.programs)
    for _, group in groupby(seeds, lambda seed: seed // options.batch):
        yield [generate(language, seed, options.only) for seed in group]


def keep(folder: Path, language: str, program: Program) -> None:
    home = folder / f"{language}-{program.seed}"
    shutil.rmtree(home, ignore_errors=True)
    running.write(home, running.project(language, [program]))


def run(language: str, programs: list[Program], work: Path) -> None:
    with TemporaryDirectory() as folder:
        running.write(Path(folder), running.project(language, programs))
        running.trace(language, Path(folder), programs, work)


def runs(language: str, program: Program, work: Path) -> bool:
    try:
        run(language, [program], work)
    except running.BrokenProgram:
        return False
    return True


def judged(language: str, batch: list[Program], options: argparse.Namespace) -> Verdict:
    """A few chains join steps that do not fit. Such a program fails as it runs, and is named and left out."""
    server = options.server if language == "python" else None
    try:
        return judge(language, batch, options.work, server, rename=not options.no_rename)
    except running.BrokenProgram:
        broken = [program for program in batch if not runs(language, program, options.work)]
        if not broken or broken == batch:
            raise
    print("broken", language, *(f"seed {program.seed}" for program in broken), flush=True)
    verdict = judged(language, [program for program in batch if program not in broken], options)
    verdict.counts["broken"] += len(broken)
    return verdict


def measure(language: str, options: argparse.Namespace) -> Counter[str]:
    counts, started = Counter(), time.monotonic()
    for batch in batches(language, options):
        counts["programs"] += len(batch)
        if options.keep and options.programs == 1:
            keep(options.keep, language, batch[0])
        if options.no_index:
            run(language, batch, options.work)
            continue
        verdict = judged(language, batch, options)
        counts.update(verdict.counts + Counter({"lies": len(verdict.lies), "unstable edges": len(verdict.unstable)}))
        doubts = verdict.doubts if options.verbose else []
        for kind, findings in ("lie", verdict.lies), ("unstable", verdict.unstable), ("doubt", doubts):
            for finding in findings:
                print(kind, language, finding, flush=True)
                if options.keep:
                    keep(options.keep, language, finding.program)
    counts["lies per 1,000"] = round(1000 * counts["lies"] / counts["programs"])
    counts["programs a minute"] = round(60 * counts["programs"] / (time.monotonic() - started))
    return counts


def cell(counts: Counter[str], column: str) -> object:
    return f"{counts[column] / max(counts[column.split()[0]], 1):.3f}" if column in SHARES else counts[column]


def arguments() -> argparse.Namespace:
    parser = common.arguments(__doc__)
    add = parser.add_argument
    add("--programs", type=int, default=100, metavar="N", help="how many, in each language")
    add("--seed", type=int, default=0, metavar="S", help="the first program's; the others count up from it")
    add("--language", choices=list(DIALECTS), action="append", help="by default all")
    add("--batch", type=int, default=FAMILY, metavar="B", help="programs in one project")
    add("--keep", type=Path, metavar="DIR", help="write each program that is listed, or the only one, to this folder")
    add("--server", choices=["ty", "pyright"], default="ty", help="for Python")
    add("--only", default="", metavar="NAME,...", help="use only these carriers, or tables of them")
    add("--no-rename", action="store_true", help="skip the second index, which finds unstable edges")
    add("--no-index", action="store_true", help="only check that the programs run")
    add("-v", "--verbose", action="store_true", help="also list each target whose answer is not complete")
    options = parser.parse_args()
    options.language = options.language or list(DIALECTS)
    options.only = frozenset(filter(None, options.only.split(",")))
    if options.programs < 1 or options.batch < 1 or options.seed < 0:
        parser.error("--programs and --batch must be positive, and --seed not negative")
    known = {word for language in options.language for t in load(language).carriers for word in (t.name, *t.tags)}
    if unknown := options.only - known:
        parser.error(f"no such carrier: {', '.join(sorted(unknown))}")
    return options


def main() -> int:
    options = arguments()
    results = {language: measure(language, options) for language in options.language}
    common.row("Language", *COLUMNS)
    common.row(*["---"] * (len(COLUMNS) + 1))
    for language, counts in results.items():
        common.row(language, *(cell(counts, column) for column in COLUMNS))
    return int(any(counts["lies"] or counts["unstable edges"] for counts in results.values()))


if __name__ == "__main__":
    sys.exit(main())
