"""Score an index of a Java project against the class files that javac wrote for it. See docs/languages.md.

    truth_java.py CHECKOUT CLASSES...

Index and compile the project first, with line numbers. A call is a file, a line, and the file and name of the method
that is declared for it. Only calls within the project count, from the files that were compiled.
"""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import common

import lsp_indexer

_CLASS = re.compile(r"(?m)^(?:\w+ )*(?:class|interface) ([\w.$]+)(.*)\{$")
_METHOD = re.compile(r"(?m)^  \S.*?([\w.$]+)?(?:\(.*\).*|\{\});\n +descriptor: (\S+)\n((?:    .*\n)*)")
_INVOKE = re.compile(r"(?m)^ +(\d+): invoke\w+ .*// (?:Interface)?Method (?:([\w/$]+)\.)?\"?([\w$<>]+)\"?:(\S+)")


class Call(NamedTuple):
    file: str
    line: int
    home: str
    name: str


class Compiled(NamedTuple):
    file: str
    bases: list[str]
    methods: dict[tuple[str, str], str]  # the code, by name and descriptor


def read(code: Path, folders: list[Path]) -> dict[str, Compiled]:
    files = sorted(path for folder in folders for path in folder.rglob("*.class"))
    text = subprocess.run(["javap", "-c", "-l", "-p", "-s", *files], capture_output=True, text=True, check=True).stdout
    sources = [path.relative_to(code).as_posix() for path in code.rglob("*.java")]
    found: dict[str, Compiled] = {}
    for source, body in re.findall(r'(?ms)^Compiled from "(.*?)"\n(.*?^\}$)', text):
        if head := _CLASS.search(body):
            ending = "/".join([*head[1].split(".")[:-1], source])
            methods = {("<init>" if n == head[1] else n, shape): ops for n, shape, ops in _METHOD.findall(body)}
            found[head[1]] = Compiled(
                next(path for path in sources if path.endswith(ending)),
                re.findall(r"[\w$]+(?:\.[\w$]+)+", re.sub(r"<[^<>]*(<.*?>)?[^<>]*>", "", head[2])),
                methods,
            )
    return found


def truth(code: Path, classes: dict[str, Compiled]) -> set[Call]:
    """Without what the compiler adds, such as bridges and accessors: the line must spell the call."""

    def declaring(name: str, method: tuple[str, str]) -> str | None:
        if name not in classes or method in classes[name].methods:
            return name if name in classes else None
        return next(filter(None, (declaring(base, method) for base in classes[name].bases)), None)

    found: set[Call] = set()
    for own, compiled in classes.items():
        lines = (code / compiled.file).read_text("utf-8", "replace").split("\n")
        for ops in compiled.methods.values():
            table = sorted((int(offset), int(line)) for line, offset in re.findall(r"line (\d+): (\d+)", ops))
            for offset, owner, name, shape in _INVOKE.findall(ops):
                line = [line for start, line in table if start <= int(offset)][-1]
                if home := declaring(owner.replace("/", ".") or own, (name, shape)):
                    spelt = re.split(r"[.$]", home)[-1] if name == "<init>" else name
                    words = f"new [\\w.]*{spelt}|this|super" if name == "<init>" else re.escape(name)
                    if re.search(rf"\b({words})(<.*>)?\(", lines[line - 1]):
                        found.add(Call(compiled.file, line, classes[home].file, spelt))
    return found


def indexed(code: Path) -> set[Call]:
    graph = lsp_indexer.Index(code).to_networkx()
    return {
        Call(graph.nodes[source]["file"], int(line), graph.nodes[target]["file"], graph.nodes[target]["name"])
        for source, target, edge in graph.edges(data=True)
        if edge["kind"] == "calls" and not target.startswith("external::")
        for line in edge["lines"].split()
    }


def main() -> None:
    code, *folders = (Path(word).resolve() for word in sys.argv[1:])
    classes = read(code, folders)
    files = {compiled.file for compiled in classes.values()}
    real, ours = truth(code, classes), {call for call in indexed(code) if call.file in files}
    for title, calls in (("missed", real - ours), ("not in the class files", ours - real)):
        for call in sorted(calls):
            print(title, *call, file=sys.stderr)
    common.row("Files", "Calls", "Recall", "Precision")
    common.row(len(files), len(real), f"{len(real & ours) / len(real):.1%}", f"{len(real & ours) / len(ours):.1%}")


if __name__ == "__main__":
    main()
