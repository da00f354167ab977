"""Which files we read. Each language's folder holds its scanner, its projects and its resolver."""

from __future__ import annotations

import re
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .base import Language

EXTENSIONS = {
    **dict.fromkeys(("py", "pyi", "pyw"), "python"),
    "go": "go",
    **dict.fromkeys(("ts", "tsx", "mts", "cts"), "typescript"),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), "javascript"),
}
NAMES = tuple(dict.fromkeys(EXTENSIONS.values()))

# The files that describe a project, and so can change what a name means.
_MANIFESTS = {
    "python": re.compile(r"pyproject\.toml|setup\.cfg|pyrightconfig\.json|pytest\.ini|tox\.ini"),
    "go": re.compile(r"go\.(mod|sum|work)"),
    "typescript": re.compile(r"package\.json|[tj]sconfig[^/]*\.json|pnpm-workspace\.yaml"),
}


def language_of(path: str) -> str | None:
    stem, _, extension = path.rpartition(".")
    return EXTENSIONS.get(extension) if stem else None


def manifest_of(path: str) -> str | None:
    """The family of languages whose project this file describes."""
    name = path.rpartition("/")[2]
    return next((family for family, pattern in _MANIFESTS.items() if pattern.fullmatch(name)), None)


@cache
def load(family: str) -> Language:
    """Imported late: a query needs no grammar."""
    return import_module(f"{__name__}.{family}").LANGUAGE
