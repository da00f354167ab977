"""Build constraints: under which platform and tags a file is compiled."""

from __future__ import annotations

import platform
import re
import sys
from collections.abc import Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

_PLATFORMS = {
    "linux": "amd64 arm64 386 arm ppc64le ppc64 s390x riscv64 loong64 mips mipsle mips64 mips64le",
    "windows": "amd64 arm64 386",
    "darwin": "arm64 amd64",
    "freebsd": "amd64 arm64 386 arm riscv64",
    "openbsd": "amd64 arm64 386 arm ppc64 riscv64",
    "netbsd": "amd64 arm64 386 arm",
    **dict.fromkeys(("dragonfly", "solaris", "illumos"), "amd64"),
    "plan9": "amd64 386 arm",
    "aix": "ppc64",
    "android": "arm64",
    "ios": "arm64",
    "js": "wasm",
    "wasip1": "wasm",
}
_SYSTEMS = {*_PLATFORMS, "hurd", "zos", "nacl"}
_ARCHITECTURES = {arch for listed in _PLATFORMS.values() for arch in listed.split()} | {"sparc64", "ppc", "s390"}
_IMPLIED = {"android": "linux", "ios": "darwin", "illumos": "solaris"}
_NOT_TAGS = re.compile(r"go1\.\d+|goexperiment\..*|cgo|gc|gccgo|unix|ignore")
_MAX_TAGS = 6


class Build(NamedTuple):
    goos: str
    goarch: str
    tags: tuple[str, ...] = ()


def host(tags: tuple[str, ...]) -> Build:
    goos = {"win32": "windows", "darwin": "darwin"}.get(sys.platform, "linux")
    return Build(goos, "arm64" if platform.machine().lower() in ("arm64", "aarch64") else "amd64", tags)


def constraint(path: str, written: str) -> str:
    """A file's `//go:build` expression, together with what its name implies."""
    words = path.rpartition("/")[2].partition(".")[0].removesuffix("_test").split("_")[1:]
    implied = [words.pop()] if words and words[-1] in _ARCHITECTURES else []
    implied += [words.pop()] if words and words[-1] in _SYSTEMS else []
    return " && ".join([*implied, *([f"({written})"] if written else [])])


def _holds(tag: str, build: Build, version: int) -> bool:
    if release := re.fullmatch(r"go1\.(\d+)", tag):
        return int(release[1]) <= version
    if tag == "unix":
        return build.goos not in ("windows", "plan9", "js", "wasip1")
    return tag in ("gc", build.goos, build.goarch, _IMPLIED.get(build.goos), *build.tags)


def allows(expression: str, build: Build, version: int = 999) -> bool:
    tokens = re.findall(r"&&|\|\||[!()]|[\w.]+", expression)[:500][::-1]

    def either() -> bool:
        result = both()
        while tokens and tokens[-1] == "||" and tokens.pop():
            result |= both()
        return result

    def both() -> bool:
        result = single()
        while tokens and tokens[-1] == "&&" and tokens.pop():
            result &= single()
        return result

    def single() -> bool:
        token = tokens.pop() if tokens else ""
        if token == "(":
            result = either()
            del tokens[-1:]
            return result
        return not single() if token == "!" else _holds(token, build, version)

    return not expression or either()


def _builds(expression: str, base: Build) -> Iterator[Build]:
    words = set(re.findall(r"[\w.]+", expression)) - _SYSTEMS - _ARCHITECTURES
    custom = sorted(word for word in words if not _NOT_TAGS.fullmatch(word))[:_MAX_TAGS]
    platforms = [base[:2], *((goos, arch) for goos, listed in _PLATFORMS.items() for arch in listed.split())]
    for goos, goarch in platforms:
        for size in range(len(custom) + 1):
            for tags in combinations(custom, size):
                yield Build(goos, goarch, tuple(sorted({*base.tags, *tags})))
        yield Build(goos, goarch)


@cache
def first_build(expression: str, base: Build, version: int = 999) -> Build | None:
    """The build nearest to `base` that includes the file."""
    return next((build for build in _builds(expression, base) if allows(expression, build, version)), None)
