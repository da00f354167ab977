"""Judge an index of generated programs by what they called, and by an index of the same files under other names."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import score_trace

import lsp_indexer

from . import running
from .programs import Program, mirrored

Edge = tuple[str, ...]


@dataclass(frozen=True)
class Finding:
    program: Program
    text: str

    def __str__(self) -> str:
        return f"seed {self.program.seed}: {' > '.join(self.program.chain)}\n    {self.text}"


@dataclass
class Verdict:
    """A program's target is the function at the end of its chain. Most of the others are called by name."""

    counts: Counter[str] = field(default_factory=Counter)
    lies: list[Finding] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)  # targets whose answer is not complete
    unstable: list[Finding] = field(default_factory=list)  # edges that depend on the files' names


def indexed(root: Path, server: str | None) -> lsp_indexer.Index:
    report = lsp_indexer.index(root, precise=True, full=True, servers=[server] if server else [])
    if report.result["failures"]:  # no answer would be complete, and so none a lie
        raise RuntimeError(f"A server failed: {report.result['failures']}")
    return lsp_indexer.Index(root)


def lists(callers: list[dict[str, Any]], call: dict[str, Any], symbols: score_trace.Symbols) -> bool:
    owners = score_trace.owners(symbols, call["file"], call["line"])
    return any(c["id"] in owners or (c["file"] == call["file"] and call["line"] in c["lines"]) for c in callers)


def check_calls(
    index: lsp_indexer.Index, truth: dict[str, Any], files: dict[str, str], programs: dict[str, Program]
) -> Verdict:
    """A function that a scheduler entered has no caller on its stack. Its answer lies if it lists none at all."""
    verdict, symbols = Verdict(), score_trace.read_symbols(index)
    matched = score_trace.match(symbols, truth["functions"])
    lines = {path: text.splitlines() for path, text in files.items()}
    calls = defaultdict(list)
    for call in truth["calls"]:
        calls[call["callee"]].append(call)
    for number in sorted({*calls, *truth["scheduled"]}):
        function = truth["functions"][number]
        program = programs.get(function["file"].partition("/")[0])
        if not program or not function["name"]:
            continue
        if number not in matched:
            verdict.counts["no symbol"] += 1
            continue
        id = matched[number]["id"]
        answer = index.callers(id, limit=0)
        callers = answer.result["callers"]
        missed = sorted({(c["file"], c["line"]) for c in calls[number] if not lists(callers, c, symbols)})
        places = [f"{file}:{line} `{lines[file][line - 1].strip()}`" for file, line in missed]
        if not callers and not places:
            places = ["a scheduler"]
        is_target = f'"hit {program.suffix}"' in "".join(lines[function["file"]][function["start"] :][:1])
        for kind in ("called", "target") if is_target else ("called",):
            verdict.counts.update({kind: 1, f"{kind} complete": int(answer.complete), f"{kind} found": int(not places)})
        if answer.complete:
            verdict.lies += [Finding(program, f"{id} was called by {place}") for place in places]
        elif is_target:
            verdict.doubts.append(Finding(program, f"{id} has the gap {answer.gaps[0]}"))
    return verdict


def edges(index: lsp_indexer.Index) -> set[Edge]:
    return {
        (source, target, *(f"{key}={value}" for key, value in sorted(data.items()) if key != "id"))
        for source, target, data in index.to_networkx().edges(data=True)
    }


def check_order(before: set[Edge], renamed: set[Edge], programs: dict[str, Program]) -> list[Finding]:
    after = {tuple(map(mirrored, edge)) for edge in renamed}
    findings = []
    for edge in sorted(before ^ after):
        program = programs.get(edge[0].partition("/")[0]) or programs[edge[1].partition("/")[0]]
        findings.append(Finding(program, f"renaming {'loses' if edge in before else 'adds'} {' '.join(edge)}"))
    return findings


def judge(language: str, batch: list[Program], work: Path, server: str | None = None, rename: bool = True) -> Verdict:
    files, by_folder = running.project(language, batch), {program.folder: program for program in batch}
    with TemporaryDirectory() as folder:
        root, other = Path(folder, "first").resolve(), Path(folder, "second").resolve()
        running.write(root, files)
        truth = running.trace(language, root, batch, work)
        index = indexed(root, server)
        verdict = check_calls(index, truth, files, by_folder)
        if rename:
            running.write(other, {mirrored(path): mirrored(text) for path, text in files.items()})
            verdict.unstable = check_order(edges(index), edges(indexed(other, server)), by_folder)
    return verdict
