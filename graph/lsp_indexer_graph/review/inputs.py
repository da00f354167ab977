"""The tests that a change needs for reasons which no edge shows: data, prose, lock files and the project's rules."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import filterfalse
from typing import NamedTuple

from ..model import TEMPLATES, language_group
from ..queries.impact import members
from ..queries.patterns import nodes_like
from ..suites import PathRule, Suite, rules_in
from .selection import Selector
from .sides import Sides

_PROSE = re.compile(r"(?i)(^|/)(licen[sc]e|authors|codeowners|notice)$|\.(md|rst|adoc)$|^docs?/")
# The files that only one language's tools read.
_OF_LANGUAGE = {
    "typescript": r"package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml|bun\.lockb?"
    r"|[tj]sconfig.*\.json|jest.*\.json|\.(mocharc|babelrc|eslintrc|prettierrc|nvmrc|npmrc).*",
    "python": r"(uv|poetry|pdm|Pipfile)\.lock|Pipfile|requirements.*\.(txt|in)|\.?pytest\.(ini|toml)|\.python-version",
    "go": r"go\.(mod|sum|work|work\.sum)",
}


class Forced(NamedTuple):
    why: str
    cases: Iterable[str] | None = None  # None for all
    suites: Iterable[Suite] = ()  # those that run whole


class Needs(NamedTuple):
    seeds: list[str]  # the code that may read a changed file
    forced: list[Forced]


def needs_of_change(sides: Sides, selector: Selector) -> Needs:
    base, head = sides.base, sides.head
    sources = sorted({path for path, _ in base.hashes().items() ^ head.hashes().items()})
    read = {path for view in (base, head) for path, record in view.files.items() if record.language in TEMPLATES}
    others = sorted({*sides.other_files, *(p for p, _ in base.manifests().items() ^ head.manifests().items())} - read)
    needs = Needs([], [*map(Forced, sides.problems), *standing(selector, [*sources, *others])])
    rules, sought = rules_in(head.meta), list[str]()
    for path in (path for path in others if not any(_applies(rule, path) for rule in rules)):
        why, name = f"a change to {path}, which is not indexed source", posixpath.basename(path)
        language = next((key for key, names in _OF_LANGUAGE.items() if re.fullmatch(names, name)), None)
        if language is None and not _PROSE.search(path):
            needs.forced.append(Forced(why))
            continue
        sought += [re.escape(name)] if language else _spellings(path)
        if language:
            needs.forced.append(_of_language(selector, language, why))
            needs.seeds.extend(selector.leads.outsiders.of_any_language)
    needs.seeds.extend(_spelling(sides, selector, sought) if sought else ())
    # These are often an extension or a script of a program in another language, and no edge crosses to that.
    tested = {language_group(head.files[path].language) for path in selector.cases.by_file}
    for path in sources:
        language = (head.files.get(path) or base.files[path]).language
        if language in ("rust", "lua") and tested - {language}:
            needs.forced.append(Forced(f"a change to {path}, which tests in another language may load"))
    return needs


def standing(selector: Selector, changed: list[str]) -> Iterator[Forced]:
    """What the project's settings, and its runners', ask for."""
    view, cases = selector.view, selector.cases
    for rule in rules_in(view.meta) if changed else ():
        if path := next((path for path in changed if _applies(rule, path) or not rule.paths), None):
            why = f"the settings' rule for {path}" if rule.paths else "the settings' list of tests that always run"
            for text in rule.run:
                named = [member for node in nodes_like(view, text) for member in members(view, node)]
                yield Forced(why, named) if named else Forced(f"{why}, whose `{text}` matches nothing")
    if any(path.endswith((".py", ".txt")) or _PROSE.search(path) for path in changed):
        why = "doctests, which are not listed"
        yield Forced(why, _cases_in(selector, selector.leads.outsiders.doctest_runners))
        for suite in (suite for suite in dict.fromkeys(cases.suites.values()) if suite.has_unlisted):
            yield Forced(why, _cases_in(selector, cases.files_of(suite)), [suite])


def _applies(rule: PathRule, path: str) -> bool:
    globs = (glob.removeprefix("./") for glob in rule.paths)
    return any(path == glob or fnmatchcase(path, glob) or path.startswith(glob.rstrip("/") + "/") for glob in globs)


def _cases_in(selector: Selector, files: Iterable[str]) -> list[str]:
    return [case for path in files for case in selector.cases.by_file[path]]


def _of_language(selector: Selector, language: str, why: str) -> Forced:
    cases = selector.cases
    files = [path for path in cases.by_file if language_group(selector.view.files[path].language) == language]
    return Forced(why, _cases_in(selector, files), {cases.suites[path] for path in files if path in cases.suites})


def _spellings(path: str) -> list[str]:
    """How code can come by a file: by its name, by its ending after a computed name, or by its folder."""
    folder, name = posixpath.split(path)
    found = [rf"\b{re.escape(name)}\b"]
    found += [rf"""[*}}"'`s]{re.escape(ending)}["'`]"""] if (ending := posixpath.splitext(name)[1]) else []
    return found + [
        rf"""(["'`/]|embed ){re.escape(part)}(/?(["'`]|$)|/[*{{$%])""" for part in folder.split("/") if part
    ]


def _spelling(sides: Sides, selector: Selector, spellings: list[str]) -> Iterator[str]:
    pattern = re.compile("|".join(dict.fromkeys(spellings)), re.MULTILINE)
    for path in filterfalse(selector.leads.loading.is_another_tools, sides.head.files):
        lines = text.split("\n") if pattern.search(text := sides.source(path) or "") else ()
        for number, line in enumerate(lines, 1):
            if pattern.search(line) and not re.match(r"\s*(#|//(?!go:embed)|/?\*)", line):
                yield selector.leads.loading.user_at(path, number + line.startswith("//go:embed"))
