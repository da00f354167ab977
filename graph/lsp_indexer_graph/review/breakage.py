"""Judge every use of what a change touches, and set aside what is waived."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from ..model import NodeKind
from ..queries.gaps import GapFinder
from ..queries.patterns import nodes_like
from ..reports import Gap, GapKind, gap, ref
from ..shapes import Waiver
from . import members, routes, unseen, unshaped
from .calls import Calls, redefined
from .diagnosed import Diagnosed
from .diff import Comparison
from .findings import Basis, Cause, Finding, Verdict
from .inert import inert_changes
from .policy import Excuse
from .removed import Removed
from .reports import BrokenCaller, Judged, SpareWaiver, Waived
from .sides import Sides

_SETTINGS = "lsp-indexer.toml"
_TEXT_CHARS = 200


class Breakage:
    """`gaps` are where uses that were not judged may be. `inert` has the changed symbols that behave as before."""

    def __init__(self, sides: Sides, comparison: Comparison) -> None:
        self._sides, self._comparison = sides, comparison
        self._text = cache(lambda path: (sides.source(path) or "").split("\n"))
        self._like = cache(lambda view, text: {node.id for node in nodes_like(view, text)})
        self.inert = inert_changes(sides, comparison)
        removed, changes = Removed(comparison), list(redefined(comparison))
        found = [*removed.findings(), *routes.unanswered(comparison), *unshaped.findings(comparison)]
        if sides.base.has_shapes:
            found += routes.misfitted(comparison, {change.node.id for change in changes})
            found += (*members.findings(comparison, changes), *unseen.findings(comparison, changes))
        else:
            signed = {change["id"] for change in comparison.changed if "signature" in change}
            changes = [change for change in changes if change.node.id in signed]
        found += Calls(comparison).findings(changes)
        if sides.checker:
            diagnosed = Diagnosed(sides, comparison, changes, self.inert)
            errors = diagnosed.findings(sides.checker, found)
            found = [*errors, *self._upheld(found, errors, diagnosed.checked)]
        self._used: set[tuple[str, Waiver] | Excuse] = set()
        pairs = {(one.user.id, one.target) for one in found}
        self.judged = self._sorted_out([one for one in found if not self._is_implied(one, pairs)])
        self.gaps = [*removed.gaps(), *self._other_gaps()]

    def _upheld(self, found: list[Finding], errors: list[Finding], checked: set[str]) -> Iterator[Finding]:
        """Where a compiler has spoken, it has the last word on whatever it can see."""
        said = {(error.user.file, line) for error in errors for line in error.lines}
        for one in found:
            lines = [line for line in one.lines if (one.user.file, line) not in said]
            is_sure = one.verdict is Verdict.BROKEN and one.user.file not in checked
            if not (one.basis is Basis.TYPES and one.user.file in checked) and (lines or is_sure):
                yield one if is_sure else one._replace(lines=lines)

    def _is_implied(self, one: Finding, pairs: set[tuple[str, str]]) -> bool:
        """Code that still uses a class which is gone is not listed again for each of its members."""
        owner = self._comparison.base.parent(one.target) if one.cause is Cause.REMOVED else None
        if owner is None or owner.kind is NodeKind.FILE or self._comparison.now(owner.id) is not None:
            return False
        return (one.user.id, owner.id) in pairs

    def _other_gaps(self) -> Iterator[Gap]:
        comparison, finder = self._comparison, GapFinder(self._sides.head, None)
        for change in comparison.changed:
            if "signature" in change and change["id"] not in self.inert:
                yield from finder.hiding_callers(comparison.new[change["id"]])
        for entry in self.judged["possibly_broken"]:
            yield from (gap(GapKind.UNRESOLVED, entry["file"], line, entry["why"]) for line in entry["lines"][:1])
        if not comparison.is_like_with_like and any(change["change"] != "added" for change in comparison.changed):
            side = "head" if comparison.base.has_fields else "base"
            reason = f"the {side} is from an earlier release and has no fields, so none were compared; index it again"
            yield gap(GapKind.UNREAD, None, None, reason)

    def _waiver(self, one: Finding, line: int) -> str:
        """The reason, if there is one."""
        sides, file = self._sides, one.user.file
        for waiver in sides.head.shapes(file).waivers:
            if waiver.line == line and waiver.reason:
                self._used.add((file, waiver))
                return waiver.reason
        for excuse in sides.excuses:
            is_target = any(one.target in self._like(view, excuse.target) for view in (sides.base, sides.head))
            if is_target and (not excuse.caller or one.user.id in self._like(sides.head, excuse.caller)):
                self._used.add(excuse)
                return excuse.reason
        return ""

    def _sorted_out(self, found: list[Finding]) -> Judged:
        """One entry for each user, target and verdict. A line that is surely broken is not also possibly so."""
        sure = {(one.user.id, line) for one in found if one.verdict is Verdict.BROKEN for line in one.lines}
        groups: dict[tuple[str, str, Verdict, str], list[Finding]] = defaultdict(list)
        for one in found:
            for line in one.lines:
                if one.verdict is Verdict.BROKEN or (one.user.id, line) not in sure:
                    groups[one.user.id, one.target, one.verdict, self._waiver(one, line)].append(
                        one._replace(lines=[line])
                    )
        lists: dict[Verdict, list[BrokenCaller]] = {verdict: [] for verdict in Verdict}
        waived: list[Waived] = []
        for (_, _, verdict, reason), some in sorted(
            groups.items(), key=lambda pair: (pair[1][0].user.file, pair[1][0].lines, pair[0])
        ):
            waived.append(Waived(**self._entry(some), reason=reason)) if reason else lists[verdict].append(
                self._entry(some)
            )
        spare = list(self._spare())
        return Judged(
            broken_callers=lists[Verdict.BROKEN],
            broken_callers_total=len(lists[Verdict.BROKEN]),
            possibly_broken=lists[Verdict.POSSIBLY],
            possibly_broken_total=len(lists[Verdict.POSSIBLY]),
            waived=waived,
            waived_total=len(waived),
            unused_waivers=spare,
            unused_waivers_total=len(spare),
        )

    def _entry(self, some: list[Finding]) -> BrokenCaller:
        first = some[0]
        lines, text = sorted({one.lines[0] for one in some}), self._text(first.user.file)
        return BrokenCaller(
            **ref(first.user),
            target=first.target,
            cause=first.cause.value,
            lines=lines,
            compatible=False,
            why=first.why,
            texts=[text[line - 1].strip()[:_TEXT_CHARS] for line in lines]
            if any(text) and lines[-1] <= len(text)
            else [],
        )

    def _spare(self) -> Iterator[SpareWaiver]:
        head = self._sides.head
        for (path,) in head.db.execute("""SELECT path FROM facts WHERE instr(shapes, '"waivers":') ORDER BY path"""):
            for waiver in (one for one in head.shapes(path).waivers if (path, one) not in self._used):
                yield SpareWaiver(
                    file=path, line=waiver.line, reason=waiver.reason or "it gives no reason, so it waives nothing"
                )
        for excuse in (one for one in self._sides.excuses if one not in self._used):
            yield SpareWaiver(file=_SETTINGS, line=None, reason=f"{excuse.target}: {excuse.reason}")
