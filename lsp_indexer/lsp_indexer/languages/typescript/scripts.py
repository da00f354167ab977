"""The test runners that a package's `scripts` start."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from lsp_indexer_graph.suites import Runner

_PROGRAMS = {
    **{
        runner.value: runner for runner in (Runner.VITEST, Runner.JEST, Runner.MOCHA, Runner.PLAYWRIGHT, Runner.CYPRESS)
    },
    **dict.fromkeys(("_mocha", "ts-mocha"), Runner.MOCHA),
    **dict.fromkeys(("react-scripts", "craco"), Runner.JEST),
}
_SUBCOMMANDS = {
    "node": "--test",
    "tsx": "--test",
    "vitest": "run",
    "playwright": "test",
    "cypress": "run",
    "react-scripts": "test",
    "craco": "test",
}
# The options without which tests would not run as they should, and those whose values are no paths of tests.
_KEPT_WITH_VALUE = (
    "-c --config --config-file -r --require --import --loader --env --ui -u --timeout --file --rootDir -p"
)
_KEPT = re.compile(r"-i|--(runInBand|exit|forceExit|globals|component|(experimental|no-experimental)-(?!test-cov).*)")
_WITH_VALUE = (*_KEPT_WITH_VALUE.split(), "-R", "--reporter", "--test-reporter", "--project", "-t", "--extension")


class Invocation(NamedTuple):
    runner: Runner
    words: tuple[str, ...]  # the program, and its subcommand
    environment: tuple[str, ...] = ()  # as NAME=value
    flags: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()

    @classmethod
    def usual(cls, runner: Runner) -> Invocation:
        return cls(runner, (runner.value, *_SUBCOMMANDS.get(runner, "").split()))

    @property
    def settings(self) -> list[str]:
        return [value for flag, value in pairwise(self.flags) if flag in ("-c", "--config", "--config-file")]


def invocations(line: str) -> Iterator[Invocation]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars="&|;")
    lexer.whitespace_split = True
    with suppress(ValueError):
        for is_sign, words in groupby(list(lexer), lambda word: not word.strip("&|;")):
            yield from () if is_sign else filter(None, [_invocation(list(words))])


def _invocation(words: list[str]) -> Invocation | None:
    names = [re.sub(r".*/|\.[cm]?js$", "", word) for word in words]
    at = next((number for number, name in enumerate(names) if name in _PROGRAMS), None)
    if at is None and "--test" in words:
        at = next((number for number, name in enumerate(names) if name in ("node", "tsx")), None)
    if at is None:
        return None
    name, rest = names[at], words[at + 1 :]
    if name in _SUBCOMMANDS and name not in ("vitest", "node", "tsx") and rest[:1] != [_SUBCOMMANDS[name]]:
        return None  # such as `playwright install`
    environment = [word for word in words[:at] if re.fullmatch(r"\w+=[^$`]*", word)]
    if for_node := [word for word in words[:at] if word.startswith("--experimental-")]:
        environment.append(f"NODE_OPTIONS={' '.join(for_node)}")
    flags, paths = list[str](), list[str]()
    pending = (part for word in takewhile(lambda w: w[:1] not in "<>", rest) for part in _parted(word))
    for word in pending:
        if word in _WITH_VALUE:
            value = next(pending, "")
            flags += [word, value] * (word in _KEPT_WITH_VALUE.split())
        elif word.startswith("-"):
            flags += [word] * bool(_KEPT.fullmatch(word))
        elif word not in ("run", "test", "watch") or name not in _SUBCOMMANDS:
            paths.append(word)
    flags += ["--watchAll=false"] * (name in ("react-scripts", "craco"))
    program = name.lstrip("_"), *_SUBCOMMANDS.get(name, "").split()
    return Invocation(_PROGRAMS.get(name, Runner.NODE), program, tuple(environment), tuple(flags), tuple(paths))


def _parted(word: str) -> list[str]:
    return word.split("=", 1) if word.partition("=")[0] in _WITH_VALUE else [word]
