"""Reviews, diffs, tests and risk as text."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from .calls import entry_row, heading, name, notes, short
from .layout import count, place, table
from .summary import gates, percent

_SHOWN = 25
_LINES = 5


def _section(title: str, result: dict[str, Any], key: str, row: Callable[[Any], Sequence[str]]) -> Iterator[str]:
    if total := result[f"{key}_total"]:
        yield ""
        yield f"{title} ({total:,})"
        yield from table(map(row, result[key][:_SHOWN]))
        if total > len(result[key][:_SHOWN]):
            yield f"  ... and {total - len(result[key][:_SHOWN]):,} more (--json lists all)"


def at(entry: dict[str, Any]) -> str:
    return place(entry["file"], next(iter(entry.get("lines", ())), entry["line"]))


def detail(change: dict[str, Any]) -> str:
    notes = [f"from {change['moved_from']}"] if "moved_from" in change else ["behaves as before"] * ("inert" in change)
    return "; ".join(
        [*notes, f"{change['old_signature']} -> {change['signature']}"] if "signature" in change else notes
    )


def chain(entry: dict[str, Any]) -> str:
    names = [short(node_id) for node_id in entry["chain"][1:]]
    return " -> ".join(["", *(names if len(names) < 5 else [*names[:2], "...", names[-1]])]).strip()


def why(entry: dict[str, Any]) -> str:
    return entry["why"] + (f" (waived: {entry['reason']})" if "reason" in entry else "")


def _uses(title: str, result: dict[str, Any], key: str) -> Iterator[str]:
    if total := result[f"{key}_total"]:
        yield from ("", f"{title} ({total:,})")
        for entry in result[key][:_SHOWN]:
            yield f"  {at(entry)}  {name(entry)}: {why(entry)}"
            yield from (
                f"    {line} | {text}"
                for line, text in list(zip(entry["lines"], entry["texts"], strict=False))[:_LINES]
            )
            yield from [f"    ... and {len(entry['lines']) - _LINES} more lines"] * (len(entry["lines"]) > _LINES)
        if total > len(result[key][:_SHOWN]):
            yield f"  ... and {total - len(result[key][:_SHOWN]):,} more (--json lists all)"


def _judged(result: dict[str, Any]) -> Iterator[str]:
    yield from _uses("Callers left behind", result, "broken_callers")
    yield from _uses("Possibly broken", result, "possibly_broken")


def _changes(result: dict[str, Any]) -> Iterator[str]:
    yield from _uses("Waived", result, "waived")
    yield from _section("Waivers that are no longer needed", result, "unused_waivers", waiver_row)
    yield from _section("Changed", result, "changed", lambda c: (c["change"], at(c), name(c), detail(c)))


def waiver_row(waiver: dict[str, Any]) -> Sequence[str]:
    return place(waiver["file"], waiver["line"]), waiver["reason"]


def verdict(result: dict[str, Any]) -> str:
    broken, possibly = (count(result[f"{key}_total"], "caller") for key in ("broken_callers", "possibly_broken"))
    return {
        "broken": f"Broken: {broken} left behind",
        "possibly broken": f"Possibly broken: {possibly} to look at",
        "fine": "Nothing is known to be broken",
        "unknown": "Unknown: the change could not be judged",
    }[result["verdict"]]


def diff(result: dict[str, Any]) -> Iterator[str]:
    yield f"{count(result['changed_total'], 'symbol')} changed since {base(result)}"
    yield from _judged(result)
    yield from _changes(result)
    for key in ("added", "removed"):
        yield from _section(f"Calls {key}", result, f"calls_{key}", lambda c: (c["source"], f"-> {short(c['target'])}"))


def base(result: dict[str, Any]) -> str:
    return result["base"][:12] if result["base"].isalnum() else result["base"]


def selection(result: dict[str, Any]) -> str:
    if not result["tests_total"]:
        return "No test can reach this."
    return "Run the whole suite." if result["whole_suite"] else f"Run {result['share']:.0%} of the suite."


def tests(result: dict[str, Any]) -> Iterator[str]:
    yield selection(result)
    yield from (f"  {command['command']}" for command in result["commands"])
    yield from (f"  Widened by {why}" for why in result["widened"])
    yield from _section("Likely to run it, nearest first", result, "likely", lambda t: (at(t), name(t), chain(t)))
    if result["likely_commands"] and result["likely_commands"] != result["commands"]:
        yield "To run the nearest first:"
        yield from (f"  {command['command']}" for command in result["likely_commands"])


def _factors(result: dict[str, Any]) -> Iterator[str]:
    yield from table((f"{f['points']}/{f['most']}", f["name"], f["detail"]) for f in result["risk_factors"])


def risk(result: dict[str, Any]) -> Iterator[str]:
    yield f"The risk of changing {heading(result['symbol'])} is {result['risk']}"
    yield from (f"  Unknown because {why}" for why in result["risk_unknown_because"])
    yield from _factors(result)


def route(violation: dict[str, Any]) -> str:
    return " -> ".join(map(name, violation["chain"]))


def violations(result: dict[str, Any]) -> Iterator[str]:
    news = f" new since {base(result)}; {result['already_in_base']:,} were there before" if result["base"] else ""
    yield f"{count(result['violations_total'], 'violation')} of {count(result['rules'], 'rule')}{news}"
    for rule, some in groupby(result["violations"][: 4 * _SHOWN], lambda one: one["rule"]):
        yield from ("", rule)
        yield from table((place(v["chain"][0]["file"], v["steps"][0]["lines"][0]), route(v)) for v in some)
    if (hidden := result["violations_total"] - len(result["violations"][: 4 * _SHOWN])) > 0:
        yield f"  ... and {hidden:,} more (--json lists all)"
    yield from (f"A rule names {text}, which the index lacks" for text in result["unmatched"])
    yield from gates(result)


def review(result: dict[str, Any]) -> Iterator[str]:
    calls = f"calls: {result['calls_added_total']:,} added, {result['calls_removed_total']:,} removed"
    yield f"{verdict(result)}. Risk: {result['risk']}."
    yield from (f"  Unknown because {why}" for why in result["risk_unknown_because"])
    yield from _judged(result)
    yield from _section("Entry points reached", result, "entries", entry_row)
    yield from ("", f"{count(result['changed_total'], 'symbol')} changed since {base(result)}; {calls}")
    yield from _factors(result)
    yield from _changes(result)
    yield from _section("Affected", result, "affected", lambda a: (at(a), name(a), chain(a)))
    yield from _section("Changed, and no test is known to reach it", result, "untested", lambda u: (at(u), name(u)))
    yield ""
    yield from tests(result) if result["changed_total"] or result["tests_total"] else ()
    if result["base_coverage"] is not None and percent(result["base_coverage"]) != percent(result["coverage"]):
        yield f"Coverage went from {percent(result['base_coverage'])} to {percent(result['coverage'])}."
    yield from notes(result)
    yield from gates(result)
