"""A stand-in for go.mod, kept outside the project, with which `go list` works offline.

With one dependency missing, gopls resolves nothing at all. The stand-in also points requirements on the
tree's other modules at their source.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lsp_indexer_servers.go_tools import numbers


def directives(text: str, keyword: str) -> list[list[str]]:
    """The words of each `keyword` line, and of each line of its blocks."""
    text = re.sub(r"(?m)(^|\s)//.*", "", text)
    blocks = re.findall(rf"(?ms)^\s*{keyword}\s*\((.*?)^\s*\)", text)
    lines = re.findall(rf"(?m)^\s*{keyword}[ \t]+([^(\s].*)", text) + "\n".join(blocks).splitlines()
    return [[word.strip('"') for word in re.findall(r'"[^"]*"|\S+', line)] for line in lines if line.strip()]


def cache_folder(modcache: Path, module: str, version: str) -> Path:
    return modcache / re.sub(r"[A-Z]", lambda match: "!" + match[0].lower(), f"{module}@{version}")


def cached(modcache: Path, module: str, version: str) -> bool:
    return cache_folder(modcache, module, version).is_dir()


def go_line(text: str) -> str:
    """The oldest Go that will do."""
    return next((words[0] for words in directives(text, "go")), "")


def needed_by(modcache: Path, module: str, version: str) -> str:
    with suppress(OSError):
        return go_line((cache_folder(modcache, module, version) / "go.mod").read_text("utf-8", "replace"))
    return ""


def stand_ins(text: str, folder: Path, siblings: dict[str, Path], modcache: Path, newest: int) -> Iterator[str]:
    """From the most faithful to the most likely to load."""
    name = next((words[0] for words in directives(text, "module")), "main")
    asked = re.search(r"(?m)^go 1\.(\d+)", text)
    head = f"module {json.dumps(name)}\ngo 1.{min(int(asked[1]) if asked else 16, newest)}\n"
    required = {words[0]: words[1] for words in directives(text, "require") if len(words) > 1}
    local: dict[str, Path] = {}
    remote: dict[str, list[str]] = {}
    for words in directives(text, "replace"):
        target = words[words.index("=>") + 1 :] if "=>" in words else []
        if len(target) == 1 and (folder / target[0] / "go.mod").is_file():
            local[words[0]] = (folder / target[0]).resolve()
        elif len(target) == 2:
            remote[words[0]] = target
    local |= {module: path for module, path in siblings.items() if module in required and module not in local}

    def render(modules: list[str]) -> str:
        lines = [f"require {json.dumps(module)} {required[module]}" for module in modules]
        lines += [
            f"replace {json.dumps(module)} => {json.dumps(str(path), ensure_ascii=False)}"
            for module, path in local.items()
        ]
        lines += [
            f"replace {json.dumps(module)} => {' '.join(t)}" for module, t in remote.items() if module not in local
        ]
        return head + "\n".join(lines) + "\n"

    present = [m for m, version in required.items() if m in local or cached(modcache, *remote.get(m, (m, version)))]
    fitting = [m for m in present if numbers(needed_by(modcache, *remote.get(m, (m, required[m]))))[1] <= newest]
    yield from dict.fromkeys(map(render, (fitting, [module for module in present if module in local], [])))
