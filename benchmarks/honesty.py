"""Does `callers` admit what it misses? honesty.py TRUTH.json ROOT [-v]

honest    Of the calls that happened at run time and that `callers` lacks, the share whose answer is not `complete`.
complete  Of the functions outside tests, the share whose `callers` answer is `complete`.
"""

from __future__ import annotations

import json
import re
import sys
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

from lsp_indexer.project.state import State
from lsp_indexer_graph.queries.calls import callers


def measure(truth: dict[str, Any], root: Path) -> tuple[dict[str, Any], list[str]]:
    def unit(file: str, line: int) -> str:
        """The outermost function around a line, as in score.py."""
        around = [d for d in truth["defs"].get(file, ()) if d["start"] <= line <= d["end"] and d["kind"] != "class"]
        return min(around, key=lambda d: (d["start"], -d["end"]))["id"] if around else file

    listed: dict[str, set[str]] = defaultdict(set)
    complete: dict[str, bool] = defaultdict(bool)  # the truth has one id for all definitions of a name
    outside_tests: list[bool] = []
    kinds: Counter[str] = Counter()
    with closing(State(root).storage.view()) as view:
        for node in view.nodes("kind IN ('function', 'method', 'class')"):
            answer = callers(view, None, node, 0)
            name = re.sub(r"#\d+$", "", node.id)
            listed[name] |= {unit(c["file"] or "", line) for c in answer.result["callers"] for line in c["lines"]}
            complete[name] |= answer.complete
            if node.kind != "class" and node.language == "python" and not view.files[node.file].test:
                outside_tests.append(answer.complete)
                kinds.update({gap["kind"] for gap in answer.gaps})
    ran = {(unit(call["file"], call["line"]), call["id"]) for call in truth["executed"]}
    # A class's body runs as a function of its name, which is no call of the class.
    classes = {d["id"] for defs in truth["defs"].values() for d in defs if d["kind"] == "class"}
    lacking = sorted(
        (caller, callee) for caller, callee in ran if caller not in listed[callee] and callee not in classes
    )
    hidden = [f"hidden {caller} -> {callee}" for caller, callee in lacking if complete[callee]]
    figures = {
        "lacking": len(lacking),
        "honest": round(1 - len(hidden) / max(1, len(lacking)), 4),
        "complete": round(sum(outside_tests) / len(outside_tests), 4),
    }
    return figures, [*hidden, f"answers with each kind of gap, of {len(outside_tests)}: {dict(kinds)}"]


if __name__ == "__main__":
    figures, details = measure(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]).resolve())
    print("\n".join([*(details if "-v" in sys.argv else ()), json.dumps(figures)]))
