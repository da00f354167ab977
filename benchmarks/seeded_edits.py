"""Edits to real code, chosen by its text alone, so that they owe nothing to what the index can see."""

from __future__ import annotations

import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gate_history import git

SUFFIXES = {"python": ".py", "go": ".go", "typescript": ".ts"}
_NOT_EDITED = re.compile(r"test|spec|migrations/|settings/|\.d\.ts$|(^|/)\.|example|docs/")
_ARGS = r"(?P<args>[^()]*)"
_PY = rf"^(?P<in> *)def (?P<name>[a-z_][a-z_]\w*[a-z])\((?P<self>self,? ?)?{_ARGS}\)"
_GO = rf"^func (?P<self>\([^()]*\) )?(?P<name>\w+)\({_ARGS}\)(?P<result>[^{{\n]*)\{{"
_TS = (
    r"^(?P<in>  (?:private )?|export (?:default )?function |export const )(?P<async>async )?"
    r"(?P<name>(?!if|for|while|switch|constructor|super)[a-z]\w+)(?: = )?"
    rf"\({_ARGS}\)(?P<result>: [^{{;\n]+)?(?: =>)? ?[{{;]"
)


class Kind(NamedTuple):
    """Where `find` matches, `old` is replaced by `new`: in the match, in its block, or in every file."""

    name: str
    find: str
    old: str
    new: str
    reach: str = "match"


def _rename(name: str, find: str, new: str = "{name}Renamed", reach: str = "match") -> Kind:
    return Kind(name, find, r"\b{name}\b", new, reach)


# fmt: off
BREAKING = {
    "python": [
        _rename("rename a function", _PY),
        _rename("rename a class", r"^class (?P<name>\w+)"),
        _rename("rename a constant", r"^(?P<name>[a-zA-Z]\w+) = "),
        _rename("rename a field", r"^    (?P<name>[a-z]\w+)(: \w+$| = models\.)"),
        _rename("rename an attribute", r"^        self\.(?P<name>[a-z]\w+) = "),
        Kind("delete a function", _PY, r"(?s).+", "", "block"),
        Kind("add a required parameter", _PY, r"\)$", "{comma}*, extra)"),
        Kind("remove a parameter", _PY, r",[^,]+,?\s*\)$", ")"),
        Kind("make a parameter keyword-only", _PY, r", (?=[^,]+\)$)", ", *, "),
        Kind("turn async", _PY, r"def ", "async def "),
        Kind("turn a method into a property", _PY, r"^    (def \w+\(self\))", r"    @property\n    \1"),
        Kind("turn a property into a method", r"^    @property\n    def (?P<name>\w+)", r"    @property\n", ""),
        Kind("drop an import", r"^from [\w.]+ import (?P<name>\w+)\n", r"(?s).+", ""),
        Kind("delete a module", _PY, "", "", "file"),
    ],
    "go": [
        _rename("rename a function", _GO),
        _rename("rename a type", r"^type (?P<name>\w+) "),
        _rename("rename a constant", r"^(?:var|const) (?P<name>\w+) "),
        _rename("rename a field", r"^\t(?P<name>[A-Z]\w+) +[\w*.\[\]]+( +`.*)?$"),
        Kind("delete a function", _GO, r"(?s).+", "", "block"),
        Kind("add a required parameter", _GO, r"({name}\([^()]*)\)", r"\1{comma}extra int)"),
        Kind("remove a parameter", _GO, r", \w+ [^,()]+\)(?=[^)]*\{{|\s\()", ")"),
        Kind("change a parameter's type", _GO, r"({name}\(\w+) (?:string|uint|int|bool)\b", r"\1 complex64"),
        Kind("change a field's type", r"^\t(?P<name>[A-Z]\w+) +(string|uint|int|bool)\b", r" \w+$", " complex64"),
        Kind("add a result", _GO, r"\) (\w+) \{{$", r") (int, \1) {{"),
        Kind("add a method to an interface", r"^type (?P<name>\w+) interface \{", r"$", "\n\tExtra()"),
        Kind("delete a file", _GO, "", "", "file"),
    ],
    "typescript": [
        _rename("rename a function", _TS),
        _rename("rename a type", r"^export (?:class|type|enum|interface) (?P<name>\w+)"),
        _rename("rename a field", r"^  (?P<name>[a-z]\w+)\??: [\w |]+;"),
        _rename("rename an enum's member", r"^  '?(?P<name>\w+)'? = [\w']+,"),
        Kind("drop an export", r"^export (?:class|type|enum|interface|const|function) (?P<name>\w+)", "export ", ""),
        Kind("add a required parameter", _TS, r"\(", "(extra: symbol, "),
        Kind("remove a parameter", _TS, r"\(\w+: [^,()]+\)", "()"),
        Kind("change a parameter's type", _TS, r"(\(\s*\w+): [^,()<{{]+(?=[,)])", r"\1: symbol"),
        Kind("change a field's type", r"^  (?P<name>[a-z]\w+)\??: (string|number|boolean);", r"\w+;", "symbol;"),
        Kind("change a result's type", _TS, r"\): Promise<[^;{{]+>", "): Promise<symbol>"),
        Kind("add a required field", r"^export (?:type|interface) (?P<name>\w+)(?: =)? \{", r"$", "\n  extra: symbol;"),
        Kind("add an abstract method", r"^export abstract class (?P<name>\w+) \{", r"$", "\n  abstract extra(): void;"),
        Kind("delete a file", r"^export (?:class|type|enum|const) (?P<name>\w+)", "", "", "file"),
    ],
}
HARMLESS = {
    "python": [
        _rename("rename a function everywhere", _PY.replace("[a-z_][a-z_]", "[a-z_]+_"),
                "{name}_renamed", "everywhere"),
        _rename("rename a class everywhere", r"^class (?P<name>[A-Z]\w+[a-z](?:Error|Context|Form|Item))\b",
                reach="everywhere"),
        Kind("rename a parameter", _PY, r"(?<![.\w\"']){first}\b(?![=\"'])", "renamed", "block"),
        Kind("add an optional parameter", _PY, r"\)$", "{comma}extra=None)"),
        Kind("add hints", _PY, r"\b{first}(?=[,)])", "{first}: object"),
        Kind("change a hint", _PY, r": (str|int|bool)\b", ": bytes"),
        Kind("add a statement", _PY + ".*:$", r"$", "\n{in}    assert True"),
        Kind("add a function", r"^class (?P<name>\w+)", r"^", "def extra(a):\n    return a\n\n\n"),
        Kind("add a comment", _PY, r"^", "{in}# Seeded.\n"),
    ],
    "go": [
        _rename("rename a function everywhere", _GO, reach="everywhere"),
        _rename("rename a type everywhere", r"^type (?P<name>\w+) ", reach="everywhere"),
        Kind("rename a parameter", _GO, r"(?<![.\w]){first}\b(?!:)", "renamed", "block"),
        Kind("add an optional parameter", _GO.replace(r"(?P<self>\([^()]*\) )?", ""),
             r"\)(?=[^)]*\{{|\s\()", "{comma}extra ...int)"),
        Kind("name a result", _GO, r"\) (error|bool|string) \{{", r") (result \1) {{"),
        Kind("add a field", r"^type (?P<name>\w+) struct \{", r"$", "\n\tExtra int"),
        Kind("add a statement", _GO + "$", r"$", "\n\t_ = 1"),
        Kind("add a function", r"^type (?P<name>\w+) struct", r"^", "func (*{name}) Extra() {{}}\n\n"),
        Kind("add a comment", _GO, r"^", "// Seeded.\n"),
    ],
    "typescript": [
        _rename("rename a function everywhere", _TS.replace("[a-z]\\w+)", "[a-z]+[A-Z]\\w+)"), reach="everywhere"),
        _rename("rename a type everywhere", r"^export (?:class|type|enum|interface) (?P<name>\w+)", reach="everywhere"),
        Kind("rename a parameter", _TS, r"(?<![.\w]){first}\b(?!: [a-z]+[,\n])", "renamed", "block"),
        Kind("add an optional parameter", _TS, r",?\s*\)(?=:| ?[{{;]| =>)", "{comma}extra?: number)"),
        Kind("add an optional field", r"^export (?:type|interface|class) (?P<name>\w+)(?: =)? \{",
             r"$", "\n  extra?: number;"),
        Kind("change a result's type", _TS, r"\): Promise<[^;{{]+>", "): Promise<any>"),
        Kind("add a statement", _TS, r"\{{$", "{{ void 0;"),
        Kind("add a function", r"^export (?:type|enum) (?P<name>\w+)", r"^", "export function extra() {{}}\n"),
        Kind("add a comment", _TS, r"^", "// Seeded.\n"),
    ],
}
# fmt: on


class Edit(NamedTuple):
    kind: str
    place: str
    files: dict[str, str | None]  # None deletes one


def edits(code: Path, language: str, count: int, seed: int) -> list[Edit]:
    """The kinds take turns, and every other edit is meant to be harmless. Only a judge can say whether it is."""
    texts = {p: (code / p).read_text() for p in git(code, "ls-files", f"*{SUFFIXES[language]}").splitlines()}
    words = Counter(word for text in texts.values() for word in re.findall(r"\w+", text))
    pools = [_in_turn(kinds[language], texts, words, random.Random(seed)) for kinds in (BREAKING, HARMLESS)]
    return [next(pools[number % 2]) for number in range(count)]


def _in_turn(kinds: list[Kind], texts: dict[str, str], words: Counter[str], chance: random.Random) -> Iterator[Edit]:
    def of_kind(kind: Kind) -> Iterator[Edit]:
        own = (path for path in texts if not _NOT_EDITED.search(path))
        places = [(p, m) for p in own for m in re.finditer(kind.find, texts[p], re.MULTILINE) if words[m["name"]] > 1]
        for path, match in chance.sample(places, len(places)):
            if (files := _applied(kind, texts, path, match)) and files != {path: texts[path]}:
                yield Edit(
                    kind.name, f"{path}:{texts[path].count(chr(10), 0, match.start()) + 1} {match['name']}", files
                )

    sources = list(map(of_kind, kinds))
    while found := [edit for source in sources if (edit := next(source, None))]:
        yield from found


def _applied(kind: Kind, texts: dict[str, str], path: str, match: re.Match[str]) -> dict[str, str | None]:
    text, groups = texts[path], {key: value or "" for key, value in match.groupdict().items()}
    arguments, first = (
        (groups.get("self", "") * path.endswith(".py") + groups.get("args", "")).strip(),
        re.match(r"\s*(\w+)", groups.get("args", "")),
    )
    if ("{first}" in kind.old and not first) or (
        "{comma}" in kind.new and re.search(r"\*\w+(?:, |$)|\.\.\.", arguments) and not path.endswith(".go")
    ):
        return {}
    has_comma = not arguments or (arguments.endswith(",") and not path.endswith(".ts"))
    values = groups | {"first": first[1] if first else "", "comma": "" if has_comma else ", "}
    old, new = kind.old.format_map(values), kind.new.format_map(values)
    if kind.reach == "file":
        return {path: None}
    if kind.reach == "everywhere":
        return {p: changed for p, one in texts.items() if (changed := re.sub(old, new, one)) != one}
    start, end = match.span()
    if kind.reach == "block":  # up to the next line that is indented no further, with it if it closes the block
        margin = re.match(r"[ \t]*", match[0])
        after = re.compile(rf"(?m)^[ \t]{{0,{len(margin[0]) if margin else 0}}}(?:\}};?$|(?=[^\s)]))|\Z").search(
            text, end + 1
        )
        end = after.end() if after and "}" in after[0] else after.start() if after else len(text)
    return {path: text[:start] + re.sub(old, new, text[start:end], count=kind.reach == "match") + text[end:]}
