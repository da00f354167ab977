"""Make seeded edits to a project, and compare the gate's verdict on each with a judge's.

    gate_edits.py LANGUAGE CHECKOUT JUDGE

JUDGE is a shell command, such as `go vet ./...`, that passes in the clean checkout and fails if an edit breaks it.
It finds the edited files in $EDITED. The checkout is edited in place, and put back after each edit.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import common
from gate_history import git, require_clean, reviews, said
from seeded_edits import SUFFIXES, Edit, edits

_TOGETHER = 6


@contextmanager
def applied(code: Path, some: list[Edit]) -> Iterator[None]:
    try:
        for path, text in (pair for edit in some for pair in edit.files.items()):
            (code / path).unlink() if text is None else (code / path).write_text(text)
        yield
    finally:
        git(code, "checkout", "-q", ".")


def key(edit: Edit) -> str:
    return hashlib.sha256(json.dumps(edit.files).encode()).hexdigest()[:16]


def judge(code: Path, command: str, some: list[Edit]) -> dict[str, bool]:
    """Whether each passes. Edits to different files that pass together are taken to pass alone."""
    with applied(code, some):
        env = os.environ | {"EDITED": " ".join(path for edit in some for path in edit.files)}
        passes = subprocess.run(command, shell=True, cwd=code, env=env, capture_output=True).returncode == 0
    if passes or len(some) < 2:
        return {key(edit): passes for edit in some} if some else {"": passes}
    return judge(code, command, some[: len(some) // 2]) | judge(code, command, some[len(some) // 2 :])


def batches(wanted: list[Edit], harmless: list[Edit]) -> list[list[Edit]]:
    found: list[list[Edit]] = []
    for edit in (one for one in wanted if one in harmless):
        has_room = (b for b in found if len(b) < _TOGETHER and all(e.files.keys().isdisjoint(edit.files) for e in b))
        batch.append(edit) if (batch := next(has_room, None)) else found.append([edit])
    return found + [[edit] for edit in wanted if edit not in harmless]


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("language", choices=list(SUFFIXES))
    parser.add_argument("checkout", type=Path)
    parser.add_argument("judge")
    parser.add_argument("--edits", type=int, default=100, metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--server", help="in place of the language's default")
    parser.add_argument("--judge-only", action="store_true", help="only fill the cache of the judge's verdicts")
    options = parser.parse_args()
    code = options.checkout.resolve()
    require_clean(code)
    made = edits(code, options.language, options.edits, options.seed)
    options.work.mkdir(parents=True, exist_ok=True)
    cache = options.work / f"verdicts-{git(code, 'rev-parse', 'HEAD')}.json"
    passes: dict[str, bool] = json.loads(cache.read_text()) if cache.exists() else judge(code, options.judge, [])
    if not passes[""]:
        parser.error("the judge fails on the clean checkout")
    for batch in batches([edit for edit in made if key(edit) not in passes], made[1::2]):
        passes |= judge(code, options.judge, batch)
        cache.write_text(json.dumps(passes))
    if not options.judge_only:
        servers = [f"--server={options.server}"] if options.server else []
        common.indexer(code, "index", "--precise", f"--language={options.language}", *servers)
        base = shutil.copyfile(code / ".lsp-indexer" / "graph.graphml", options.work / f"{options.language}.graphml")
        score(code, base, made, passes)


def score(code: Path, base: Path, made: list[Edit], passes: dict[str, bool]) -> None:
    counts: dict[str, Counter[str]] = {}
    for edit in made:
        with applied(code, [edit]):
            results = reviews(code, base)
        truth = "harmless" if passes[key(edit)] else "breaks"
        for mode, result in results.items():
            fails = result["verdict"] in ("broken", "unknown")
            is_right = fails == (truth == "breaks")
            doubted = [f"{truth}, possibly"] * (result["verdict"] == "possibly broken")
            counts.setdefault(mode, Counter()).update([truth, *[f"{truth}, right"] * is_right, *doubted])
            if not is_right:
                print(
                    f"{truth}, {mode} {result['verdict']}: {edit.kind} {edit.place}",
                    *said(result),
                    sep="\n    ",
                    flush=True,
                )
    columns = [f"{truth}{more}" for truth in ("breaks", "harmless") for more in ("", ", right", ", possibly")]
    common.row("Mode", "kinds", *columns)
    common.row(*["---"] * (len(columns) + 2))
    for mode, found in counts.items():
        common.row(mode, len({edit.kind for edit in made}), *(found[column] for column in columns))


if __name__ == "__main__":
    main()
