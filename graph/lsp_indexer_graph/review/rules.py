"""Rules on calls: nothing in one part of a project may reach another part, except through a third."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from ..drift import Drift, stale_count
from ..errors import IndexerError
from ..model import Confidence, EdgeKind
from ..queries.callbacks import is_passed
from ..queries.hops import Hop, incoming, outgoing, value_uses
from ..queries.impact import Walk, walk_gaps
from ..queries.patterns import nodes_like
from ..reports import Answer, Gap, GapKind, GateResult, answer, capped, cuts, gap, ref
from ..view import View
from .analysis import doubts
from .diff import Comparison
from .policy import Rule
from .reports import Violation, Violations
from .sides import Sides


class _Search:
    """One rule in one graph."""

    def __init__(self, view: View, rule: Rule) -> None:
        self._view, self._rule = view, rule
        named = {text: nodes_like(view, text) for text in (*rule.start, *rule.end, *rule.through)}
        self.unmatched = [text for text, nodes in named.items() if not nodes]
        start, end, through = ({n.id for text in texts for n in named[text]} for texts in rule[1:])
        self._through, self._start, self._end = through, start - through - end, end - through
        self._guesses: list[Hop] = []
        self._behind: dict[str, None] = {}  # all that reaches the end

    def violations(self) -> Iterator[Violation]:
        """The shortest chain from each symbol at the start to each at the end."""
        for end in sorted(self._end):
            onward = self._back_from(end)
            for start in sorted(self._start.intersection(onward)):
                hops = [onward[start]]
                while hops[-1].target != end:
                    hops.append(onward[hops[-1].target])
                chain = [ref(self._view.node(one)) for one in (start, *(hop.target for hop in hops))]
                yield Violation(rule=self._rule.name, chain=chain, steps=[hop.step() for hop in hops])

    def _callers(self, node_id: str) -> Iterator[Hop]:
        """A function that calls a callback does so for the code that passed it, and not for its other callers."""
        for hop in incoming(self._view, node_id, EdgeKind.CALLS):
            if hop.confidence is Confidence.AMBIGUOUS:
                self._guesses.append(hop)
            elif not is_passed(self._view, hop):
                yield hop
            elif hop.source not in self._through:
                passers = {edge.source for edge in value_uses(self._view, node_id)}
                yield from (one for one in incoming(self._view, node_id, EdgeKind.REFERENCES) if one.source in passers)
                yield from [hop] * (hop.source in self._start)

    def _back_from(self, end: str) -> dict[str, Hop]:
        onward, order = dict[str, Hop](), [end]
        for current in order:
            self._behind[current] = None
            for hop in self._callers(current):
                if hop.source not in onward and hop.source not in self._through and hop.source not in self._end:
                    onward[hop.source] = hop
                    order.append(hop.source)
        return onward

    def gaps(self, drift: Drift | None) -> list[Gap]:
        """After `violations`. Those in code that the start is known to reach come first."""
        view, ahead = self._view, set(self._start)
        for current in (order := sorted(ahead)):
            fresh = {hop.target for hop in outgoing(view, current, EdgeKind.CALLS)} - ahead - self._through
            ahead |= fresh
            order += sorted(fresh)
        found = list(walk_gaps(view, drift, Walk({}, [one for one in self._behind if one not in self._start], [])))
        for hop in (hop for hop in self._guesses if hop.source not in self._behind):
            reason = f"this may call {view.node(hop.target).qualname}"
            found.append(gap(GapKind.UNRESOLVED, view.node(hop.source).file, hop.lines[0], reason))
        has_tests = any(view.files[file].test for one in self._start if (file := view.node(one).file))
        ranked: list[tuple[bool, Gap]] = []
        for one in found:
            owner = view.owner_at(one["file"], one["line"]) if one["file"] and one["line"] else None
            is_a_call = owner is not None and one["kind"] in (GapKind.UNRESOLVED, GapKind.REFLECTION)
            is_allowed = (
                owner
                and is_a_call
                and (
                    owner.id in self._through
                    or owner.id in self._end
                    or (view.files[owner.file].test and not has_tests)
                )
            )
            if not is_allowed:
                reason = f"{one['reason']}; that could break the rule `{self._rule.name}`"
                ranked.append(
                    (
                        owner is None or owner.id not in ahead,
                        gap(GapKind(one["kind"]), one["file"], one["line"], reason),
                    )
                )
        return [one for _, one in sorted(ranked, key=lambda pair: pair[0])]


def _news(earlier: list[Violation], found: list[Violation], comparison: Comparison) -> list[Violation]:
    """A start that was renamed and edited at once looks removed, so a new symbol in its file takes over its chain."""
    now = comparison.now
    known = {(one["rule"], now(one["chain"][0]["id"]), now(one["chain"][-1]["id"])) for one in earlier}
    lost = (one for one in earlier if now(one["chain"][0]["id"]) is None)
    spare = Counter((one["rule"], one["chain"][0]["file"], now(one["chain"][-1]["id"])) for one in lost)
    fresh: list[Violation] = []
    for one in found:
        rule, start, end = one["rule"], one["chain"][0], one["chain"][-1]["id"]
        if (rule, start["id"], end) not in known:
            is_heir = comparison.was(start["id"]) is None and spare[rule, start["file"], end] > 0
            spare[rule, start["file"], end] -= is_heir
            fresh += [one] * (not is_heir)
    return fresh


def check(
    view: View, drift: Drift | None, rules: Sequence[Rule], limit: int, sides: Sides | None
) -> Answer[Violations]:
    """With `sides`, whose head is `view`, only what their base did not have counts."""
    searches = [_Search(view, rule) for rule in rules]
    for rule, search in zip(rules, searches, strict=True):
        if missing := [text for text in rule.start if text in search.unmatched]:
            message = f"The rule `{rule.name}` starts from {missing[0]!r}, which the index lacks."
            raise IndexerError("config", message, "Mend its `from`: give a SYMBOL, a path or a glob.")
    found = [violation for search in searches for violation in search.violations()]
    fresh, stale = found, sides.stale if sides else stale_count(drift)
    if sides:
        earlier = [violation for rule in rules for violation in _Search(sides.base, rule).violations()]
        fresh = _news(earlier, found, Comparison(sides.base, view))
    unfit = [*(sides.problems if sides else ()), *doubts(view, stale)]
    detail = unfit[0] if unfit and not fresh else f"{len(fresh)} {'new ' * bool(sides)}in violation"
    result = Violations(
        rules=len(rules),
        base=sides.label if sides else None,
        violations=capped(fresh, limit),
        violations_total=len(fresh),
        already_in_base=len(found) - len(fresh),
        unmatched=sorted({text for search in searches for text in search.unmatched}),
        gates=[GateResult(name="rules", passed=not (fresh or unfit), detail=detail)],
    )
    gaps = [*cuts(result, limit), *(gap(GapKind.UNREAD, None, None, why) for why in unfit)]
    return answer(result, [*gaps, *(one for search in searches for one in search.gaps(drift))], stale, limit)
