"""Compare `tests` with the tests that really enter each function, and print the table of docs/tests.md.

Name a corpus, or give the path of a checkout that has `truth.json` beside it, from truth_python.py or
truth_go_tests.py.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import mean

import common

from lsp_indexer.project.state import State
from lsp_indexer_graph.review.selection import Selector
from lsp_indexer_graph.review.tests import tests_for


def measure(code: Path) -> tuple[list[str], list[str]]:
    truth = json.loads((code.parent / "truth.json").read_text())["tests"]
    suite = {test: f"{file}::{name.replace('::', '.')}" for test in truth for file, _, name in [test.partition("::")]}
    entering: dict[str, set[str]] = defaultdict(set)
    for test, functions in truth.items():
        for function in functions:
            entering[function].add(test)

    def named(entries: list) -> set[str]:
        ids = {re.sub(r"#\d+$", "", entry["id"]) for entry in entries}
        holders = (
            (test, (symbol, symbol.rpartition(".")[0], test.partition("::")[0])) for test, symbol in suite.items()
        )
        return {test for test, names in holders if not ids.isdisjoint(names)}

    rows, misses = [], []
    with closing(State(code).storage.view()) as view:
        selector = Selector(view, None)
        by_name: dict[str, list[str]] = defaultdict(list)  # the truth has one id for all definitions of a name
        for node in view.nodes("kind IN ('function', 'method')"):
            if not view.files[node.file].test:
                by_name[re.sub(r"#\d+$", "", node.id)].append(node.id)
        for function in sorted(by_name.keys() & entering.keys()):
            real, result = entering[function], tests_for(selector, by_name[function], 0)
            safe, likely = named(result["tests"]), named(result["likely"])
            rows.append(
                (real <= safe, len(safe), real <= likely, len(real & likely) / len(real), len(likely), len(real))
            )
            misses += [f"{function} misses {len(real - safe)}, such as {min(real - safe)}"] if real - safe else []
    safe_all, safe_size, likely_all, likely_held, likely_size, real_size = map(mean, zip(*rows, strict=True))
    shares = (
        real_size / len(suite),
        safe_all,
        safe_size / len(suite),
        likely_all,
        likely_held,
        likely_size / len(suite),
    )
    return [str(len(rows)), *(f"{share:.1%}" for share in shares)], misses


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("corpora", nargs="*", default=["click", "werkzeug", "sqlparse", "mako"])
    parser.add_argument("--server", default="ty")
    parser.add_argument("-v", "--verbose", action="store_true", help="list the functions for which a test is missed")
    options = parser.parse_args()
    heads = (
        "Really enter",
        "`tests` misses none",
        "`tests` runs",
        "`likely` misses none",
        "`likely` holds",
        "`likely` runs",
    )
    common.row("Corpus", "Functions", *heads)
    common.row(*["---"] * 8)
    for name in options.corpora:
        code = common.corpus(options.work, name) if name in common.CORPORA else Path(name).resolve()
        common.indexer(code, "index", "--precise", "--server", options.server)
        figures, misses = measure(code)
        common.row(code.parent.name, *figures)
        if options.verbose:
            print("\n".join(misses))


if __name__ == "__main__":
    main()
