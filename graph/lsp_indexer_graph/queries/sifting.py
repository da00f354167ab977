"""Narrow a list of users to some files or to the surer edges, and put the likeliest gaps first."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..errors import IndexerError
from ..model import Confidence, EdgeKind
from ..paths import scope, within
from ..reports import Gap, GapKind, gap
from ..view import Node, View

TESTS = ("all", "only", "none")
_LEVELS = [level.value for level in Confidence]
_OF_ONE_PLACE = (GapKind.UNRESOLVED, GapKind.REFLECTION)  # what they hide is a call on that very line


class Sieve(NamedTuple):
    path: str = ""
    tests: str = ""
    confidence: str = ""  # the least

    def checked(self) -> Sieve:
        for name, value, choices in (("tests", self.tests, TESTS), ("confidence", self.confidence, _LEVELS)):
            if value and value not in choices:
                raise IndexerError("usage", f"`{name}` cannot be {value!r}.", f"Use one of {', '.join(choices)}.")
        return self._replace(path=scope(self.path))

    def holds(self, view: View, file: str | None) -> bool:
        if not file or not (self.path or self.tests):
            return True
        is_test = file in view.files and view.files[file].test
        return (within(file, self.path) or fnmatchcase(file, self.path)) and self.tests != ("only", "none")[is_test]

    def trusts(self, confidence: str) -> bool:
        return not self.confidence or _LEVELS.index(confidence) <= _LEVELS.index(self.confidence)

    def left_out(self, number: int) -> list[Gap]:
        """A less sure edge may well be a real call."""
        return [gap(GapKind.TRUNCATED, None, None, f"{number:,} less than {self.confidence} are left out")] * bool(
            number
        )

    def sifted(self, view: View, gaps: Iterable[Gap]) -> list[Gap]:
        return [one for one in gaps if one["kind"] not in _OF_ONE_PLACE or self.holds(view, one["file"])]


ALL = Sieve()


def likeliest_first(view: View, node: Node, gaps: Iterable[Gap]) -> list[Gap]:
    """A place is likelier to mean a symbol if its file holds that, imports it, or lies beside it."""
    importers = {edge.source for edge in view.into(node.file, EdgeKind.IMPORTS)}
    folder = node.file.rpartition("/")[0]

    def distance(one: Gap) -> tuple[bool, ...]:
        file = one["file"] or node.file
        is_far = file != node.file and file not in importers
        return is_far, file.rpartition("/")[0] != folder and is_far, one["reason"].startswith("a use")

    return sorted(gaps, key=distance)
