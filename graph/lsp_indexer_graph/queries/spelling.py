"""The places that spell a name, and that no edge accounts for."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import cache

from ..drift import Drift
from ..model import HELD, NodeKind, Openness, language_group
from ..reports import Gap, GapKind, gap
from ..view import Opening, View
from .common import STALE, Common, state_of

_USES = (Openness.USE, Openness.FIELD)


class Sites(Common):
    def __init__(self, sites: list[Opening]) -> None:
        super().__init__(map(_site_gap, sites))
        self._sites = sites

    def outside(self, callers: Container[str]) -> list[Gap]:
        """Without the calls that these make. A use stays, since it can hand the value to any code."""
        pairs = zip(self._sites, self.gaps, strict=True)
        return (
            [found for site, found in pairs if site.kind in _USES or site.owner not in callers] if self._sites else []
        )


class Mentions(Common):
    """The files that were not wholly read, and hold a name."""

    def __init__(self, view: View, name: str, paths: list[str]) -> None:
        self._view, self._name, self.paths = view, name, paths
        super().__init__(map(self.gap_of, paths))

    def gap_of(self, path: str) -> Gap:
        return gap(GapKind.UNREAD, path, None, f"may mention `{self._name}`, and is {state_of(self._view.files[path])}")


class Spelling:
    """Each answer is made once, so that a walk can tell which it has taken."""

    def __init__(self, view: View, drift: Drift | None) -> None:
        self._view, self._drift = view, drift
        self.sites, self.unread = cache(self._sites), cache(self._unread)

    def _sites(self, name: str, languages: str, kind: NodeKind, is_in_sight: bool) -> Sites:
        where = "name = ? AND language_group = ? AND kind NOT IN ('reflection', 'trigger')"
        sites = (site for site in self._view.openings(where, name, languages) if _may_mean(site, kind))
        return Sites([site for site in sites if not (is_in_sight and site.within == HELD)])

    def _unread(self, name: str, languages: str) -> tuple[Mentions, Common]:
        name, view = name.rstrip("?!=") or name, self._view  # Ruby's and Rust's endings are in no word
        paths = [path for path in view.mentioning(name) if language_group(view.files[path].language) == languages]
        return Mentions(view, name, paths), Common(self._stale(name))

    def _stale(self, name: str) -> Iterator[Gap]:
        drift = self._drift
        for path in sorted(set(drift.paths)) if drift else ():
            if (names := drift.names_in(path) if drift else None) is None or name in names:
                yield gap(GapKind.UNREAD, path, None, STALE)


def _may_mean(site: Opening, kind: NodeKind) -> bool:
    """A bare name is never a method, and a called variable holds only functions that escape.

    Only in Go can a method never take the place of a field.
    """
    if kind is NodeKind.FIELD:
        return site.member
    if site.kind is Openness.FIELD:
        return False
    is_variable = site.kind is Openness.DYNAMIC
    if kind is NodeKind.METHOD:
        return site.member and not (is_variable and site.language_group == "go")
    return not is_variable


def _site_gap(site: Opening) -> Gap:
    verb = "use" if site.kind in _USES else "call"
    return gap(GapKind.UNRESOLVED, site.file, site.line, f"a {verb} of `{site.name}`: {site.reason}")
