"""Write the calls that importing some modules makes, for score_trace.py: trace_python.py ROOT TRUTH.json FILE...

A generator or coroutine is called where it first runs. What an event loop or a new thread starts is `scheduled`.
"""

from __future__ import annotations

import ast
import asyncio
import dis
import importlib
import json
import sys
import threading
from pathlib import Path
from types import FrameType
from typing import Any

EVENT_LOOP = asyncio.Handle._run.__code__


def read_functions(root: Path) -> list[dict[str, Any]]:
    return [
        {
            "file": file.relative_to(root).as_posix(),
            "name": node.name,
            "start": node.lineno,
            "end": node.end_lineno,
            "decorated": min(part.lineno for part in [node, *node.decorator_list]),
        }
        for file in sorted(root.rglob("*.py"))
        for node in ast.walk(ast.parse(file.read_text(), file))
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    ]


def is_starting(frame: FrameType) -> bool:
    operation, argument = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
    return operation == dis.opmap["RESUME"] and argument & 3 == 0


def main(root: Path, output: Path, files: list[str]) -> None:
    functions, prefix = read_functions(root), f"{root}/"
    numbers = {(prefix + f["file"], f["decorated"], f["name"]): number for number, f in enumerate(functions)}
    calls, scheduled = set(), set()

    def record(frame: FrameType, event: str, _: object) -> None:
        code = frame.f_code
        callee = numbers.get((code.co_filename, code.co_firstlineno, code.co_name))
        if event != "call" or callee is None or not is_starting(frame):
            return
        caller = frame.f_back
        while caller and caller.f_code is not EVENT_LOOP:
            if caller.f_code.co_filename.startswith(prefix):
                file = caller.f_code.co_filename.removeprefix(prefix)
                calls.add((file, caller.f_lineno, callee, caller is frame.f_back))
                return
            caller = caller.f_back
        scheduled.add(callee)

    sys.path.insert(0, str(root))
    threading.setprofile(record)
    sys.setprofile(record)
    for file in files:
        importlib.import_module(file.removesuffix(".py").replace("/", "."))
    sys.setprofile(None)
    rows = [dict(zip(("file", "line", "callee", "direct"), call, strict=True)) for call in sorted(calls)]
    output.write_text(json.dumps({"functions": functions, "calls": rows, "scheduled": sorted(scheduled)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), sys.argv[3:])
