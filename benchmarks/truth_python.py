"""Pytest plugin: write the calls that a Python project's test suite really makes.

Run in the project's root, on Python 3.11+, with the project installed editable:

    TRUTH_OUT=truth.json PYTHONPATH=<this folder> python -m pytest -p truth_python -q

docs/accuracy.md describes the output.
"""

from __future__ import annotations

import ast
import json
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import pytest

ROOT = Path.cwd().resolve()
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
CONSTRUCTORS = ("__init__", "__new__")

# Code objects compare by value, ignoring their file, so every table is keyed by id().
codes: dict[int, CodeType] = {}
calls: set[tuple[int, int, int | str]] = set()  # caller, instruction, callee or C function name
entered: set[int] = set()
entered_by_test: dict[str, set[int]] = {}


@cache
def relative(filename: str) -> str | None:
    path = Path(filename).resolve()
    if path.suffix != ".py" or not path.is_relative_to(ROOT) or "site-packages" in path.parts:
        return None
    return path.relative_to(ROOT).as_posix() if path.is_file() else None


def record(frame: FrameType, event: str, arg: Any) -> None:
    if event == "call":
        code, caller = frame.f_code, frame.f_back
        codes[id(code)] = code
        entered.add(id(code))
        if caller is not None:
            codes[id(caller.f_code)] = caller.f_code
            calls.add((id(caller.f_code), caller.f_lasti, id(code)))
    elif event == "c_call":
        codes[id(frame.f_code)] = frame.f_code
        calls.add((id(frame.f_code), frame.f_lasti, arg.__name__))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    entered.clear()
    threading.setprofile(record)
    sys.setprofile(record)
    try:
        return (yield)
    finally:
        sys.setprofile(None)
        entered_by_test.setdefault(item.nodeid.split("[")[0], set()).update(entered)


class Source:
    """One file's definitions and call sites."""

    def __init__(self, file: str) -> None:
        self.defs: list[dict[str, Any]] = []
        self.sites: dict[tuple[int | None, int | None], dict[str, Any]] = {}
        self.file = file
        self.visit(ast.parse((ROOT / file).read_bytes()), "", False)

    def visit(self, parent: ast.AST, scope: str, in_protocol: bool) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
                is_class = isinstance(node, ast.ClassDef)
                self.defs.append(
                    {
                        "id": f"{self.file}::{scope}{node.name}",
                        "name": node.name,
                        "start": min(n.lineno for n in (node, *node.decorator_list)),
                        "end": node.end_lineno,
                        "kind": "class" if is_class else "protocol" if in_protocol else "function",
                    }
                )
                protocol = is_class and any("Protocol" in ast.unparse(b) for b in node.bases)
                self.visit(node, f"{scope}{node.name}.", protocol)
                continue
            if isinstance(node, ast.Call) and isinstance(node.func, (ast.Name, ast.Attribute)):
                name = node.func.id if isinstance(node.func, ast.Name) else node.func.attr
                self.sites[node.end_lineno, node.end_col_offset] = {
                    "file": self.file,
                    "line": node.func.end_lineno,
                    "name": name,
                    "known": False,
                    "targets": [],
                }
            self.visit(node, scope, in_protocol)


source = cache(Source)


def def_id(code: CodeType) -> str | None:
    file = relative(code.co_filename)
    if file is None or code.co_name.startswith("<"):
        return None
    return f"{file}::{code.co_qualname.replace('<locals>.', '')}"


def class_id(cls: type) -> str | None:
    module = sys.modules.get(str(vars(cls).get("__module__")))
    file = relative(getattr(module, "__file__", None) or "")
    return file and f"{file}::{cls.__qualname__.replace('<locals>.', '')}"


def declarations() -> dict[str, set[str]]:
    """For each method, what a static answer may name instead: what it overrides, or its class."""
    found: dict[str, set[str]] = defaultdict(set)
    pending, seen = [object], set()
    while pending:
        cls = pending.pop()
        if id(cls) in seen:
            continue
        seen.add(id(cls))
        pending += type.__subclasses__(cls)
        if not (own := class_id(cls)):
            continue
        owners = [(name, vars(base)) for base in cls.__mro__ if (name := class_id(base))]
        for member in {m for _, members in owners for m in members}:
            chain = [f"{name}.{member}" for name, members in owners if member in members]
            for position, method in enumerate(chain):
                found[method].update(chain[position + 1 :])
            if member in CONSTRUCTORS:
                found[chain[0]].add(own)
    return found


def pytest_sessionfinish() -> None:
    declared = declarations()
    executed = set()
    for caller_id, instruction, callee in list(calls):
        caller = codes[caller_id]
        if (file := relative(caller.co_filename)) is None or instruction < 0:
            continue
        line, end_line, _, end_column = list(caller.co_positions())[instruction // 2]
        name = callee if isinstance(callee, str) else codes[callee].co_name
        target = None if isinstance(callee, str) else def_id(codes[callee])
        accept = sorted({target, *declared.get(target, ())}) if target else []
        if target and name in CONSTRUCTORS:
            accept = sorted({*accept, target.rpartition(".")[0]})
        if target and line:
            executed.add((file, line, target, tuple(accept)))
        site = source(file).sites.get((end_line, end_column))
        names = {name, *(a.rpartition("::")[2].rpartition(".")[2] for a in accept)}
        if site and site["name"] in names:
            site["known"] = True
            if target:
                site["targets"].append({"id": target, "accept": accept})
    files = sorted({f for code in codes.values() if (f := relative(code.co_filename))})
    truth = {
        "defs": {f: source(f).defs for f in files},
        "sites": [site for f in files for site in source(f).sites.values()],
        "executed": [{"file": f, "line": n, "id": t, "accept": a} for f, n, t, a in sorted(executed)],
        "tests": {test: sorted({d for c in ids if (d := def_id(codes[c]))}) for test, ids in entered_by_test.items()},
    }
    Path(os.environ["TRUTH_OUT"]).write_text(json.dumps(truth))
