"""Copies of the Go files that report each function's start. The compiler reads them in place of the real ones."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from string import Template

from tree_sitter import Node, Parser

from .. import languages
from ..project.discovery import Tree

_TEST = re.compile(rb"Test(?![a-z])\w*")
_IMPORTS = '; import (_lspOs "os"; _lspText "strconv"; _lspAtomic "sync/atomic"; _lspSystem "syscall")'
# Each file has its own, so no package gains a file or an import of ours. They share the span through the environment,
# which also hands it to the programs that a test starts.
_HELPERS = Template("""

var _lspSpans$n [$count]_lspAtomic.Value

func _lspSay$n(line string) {
	name := $folder + "/go-" + _lspText.Itoa(_lspOs.Getpid()) + ".log"
	if log, err := _lspOs.OpenFile(name, _lspOs.O_WRONLY|_lspOs.O_CREATE|_lspOs.O_APPEND, 0600); err == nil {
		log.WriteString("[" + line + "]\\n")
		log.Close()
	}
}

func _lspEnter$n(number, line int) {
	span, _ := _lspSystem.Getenv("LSP_INDEXER_SPAN")
	if last, seen := _lspSpans$n[number].Load().(string); !seen || last != span {
		_lspSpans$n[number].Store(span)
		_lspSay$n(`{"span":"` + span + `","entered":[` + $path + `,` + _lspText.Itoa(line) + `,""]}`)
	}
}

// A parallel test goes on while later ones begin, so it has their spans too.
func _lspTest$n(name string, t interface{ Cleanup(func()); Failed() bool; Skipped() bool }) {
	process := _lspText.Itoa(_lspOs.Getpid())
	serial := func() (number int, isOurs bool) {
		span, _ := _lspSystem.Getenv("LSP_INDEXER_SPAN")
		if len(span) > len(process) && span[:len(process)+1] == process+":" {
			number, _ = _lspText.Atoi(span[len(process)+1:])
		}
		return number, number > 0 || span == ""
	}
	first, isOurs := serial()
	if first++; !isOurs {
		return
	}
	_lspSystem.Setenv("LSP_INDEXER_SPAN", process+":"+_lspText.Itoa(first))
	t.Cleanup(func() {
		last, _ := serial()
		spans, outcome := `"`+process+":"+_lspText.Itoa(first)+`"`, "passed"
		for number := first + 1; number <= last; number++ {
			spans += `,"` + process + ":" + _lspText.Itoa(number) + `"`
		}
		for _, word := range _lspOs.Args {
			for _, letter := range word {
				if letter == '/' && len(word) > 10 && (word[:10] == "-test.run=" || word[:10] == "-test.skip") {
					outcome = "skipped"
				}
			}
		}
		if t.Skipped() {
			outcome = "skipped"
		}
		if t.Failed() || last < first {
			outcome = "failed"
		}
		_lspSay$n(`{"test":[` + $path + `,"` + name + `",""],"spans":[` + spans + `],"outcome":"` + outcome +
			`","process":"` + process + `"}`)
	})
}
""")


def environment(tree: Tree, folder: Path) -> dict[str, str]:
    paths = [path for path, language in tree.sources.items() if language == "go" and "testdata/" not in path]
    if not paths or (go := shutil.which("go")) is None:
        return {}
    replaced: dict[str, str] = {}
    for number, path in enumerate(paths):
        if text := _reporting(tree.read(path, 1 << 30), path, number, folder):
            (copy := folder / f"{number}.go").write_bytes(text)
            replaced[tree.absolute(path)] = str(copy)
    (overlay := folder / "overlay.json").write_text(json.dumps({"Replace": replaced}))
    local = os.environ | {"GOTOOLCHAIN": "local"}
    flags = subprocess.run([go, "env", "GOFLAGS"], cwd=folder, env=local, capture_output=True, text=True).stdout.strip()
    flag = f'"-overlay={overlay}"' if " " in str(overlay) else f"-overlay={overlay}"
    return {"GOFLAGS": f"{flags} {flag}".strip()}


def _reporting(text: bytes, path: str, number: int, folder: Path) -> bytes | None:
    """No line moves, so messages keep their places."""
    root = Parser(languages.load("go").grammar(path)).parse(text).root_node
    package = next((node for node in root.named_children if node.type == "package_clause"), None)
    functions = [(node, body) for node in root.named_children if (body := node.child_by_field_name("body"))]
    if package is None or not functions:
        return None
    added = [(package.end_byte, _IMPORTS)]
    for index, (function, body) in enumerate(functions):
        begin = _beginning(function, number) if path.endswith("_test.go") else ""
        added.append((body.start_byte + 1, f"{begin}_lspEnter{number}({index}, {function.start_point.row + 1});"))
    starts = [0, *(offset for offset, _ in added)]
    pieces = [text[start:offset] + code.encode() for start, (offset, code) in zip(starts, added, strict=False)]
    quoted = {"folder": json.dumps(str(folder), ensure_ascii=False), "path": json.dumps(json.dumps(path))}
    return b"".join([*pieces, text[starts[-1] :], _HELPERS.substitute(quoted, n=number, count=len(functions)).encode()])


def _beginning(function: Node, number: int) -> str:
    name, parameters = (
        (node and node.text) or b"" for node in map(function.child_by_field_name, ("name", "parameters"))
    )
    given = re.fullmatch(rb"\(\s*([A-Za-z]\w*) +\*\w+\.T\s*\)", parameters)
    is_test = function.type == "function_declaration" and _TEST.fullmatch(name)
    return f'_lspTest{number}("{name.decode()}", {given[1].decode()});' if is_test and given else ""
