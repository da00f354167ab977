"""How much of the project is accounted for, and why the rest is not."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from ..causes import Cause
from ..drift import Drift, stale_count
from ..errors import IndexerError
from ..model import FORMAT, Coverage, FileRecord, plain
from ..paths import scope, within
from ..reports import (
    Answer,
    CauseReport,
    CoverageReport,
    DriftReport,
    Environment,
    FileCoverage,
    NamedTally,
    Status,
    Tally,
    answer,
    capped,
)
from ..view import View
from .gap_causes import gap_causes
from .gaps import GapFinder

Remedy = Callable[[str, Cause | None], str]  # from a language and a cause to the command or change that mends it


def tally(records: Iterable[FileRecord]) -> Tally:
    records = list(records)
    states = Counter(record.coverage for record in records)
    sites, unresolved = sum(r.sites for r in records), sum(r.sites_unresolved for r in records)
    return Tally(
        files=len(records),
        states={state.value: states[state] for state in Coverage},
        sites=sites,
        sites_internal=sum(r.sites_internal for r in records),
        sites_external=sum(r.sites_external for r in records),
        sites_dynamic=sum(r.sites_dynamic for r in records),
        sites_unresolved=unresolved,
        coverage=1 - unresolved / sites if sites else 1.0,
    )


def _grouped(records: Iterable[FileRecord], keys: Callable[[FileRecord], Iterable[str]]) -> list[NamedTally]:
    groups: dict[str, list[FileRecord]] = defaultdict(list)
    for record in records:
        for key in keys(record):
            groups[key].append(record)
    return [NamedTally(name=name, **tally(group)) for name, group in sorted(groups.items())]


def _folders(record: FileRecord) -> list[str]:
    parts = record.path.split("/")[:-1]
    return ["/".join(parts[: end + 1]) for end in range(len(parts))] or ["."]


def _causes(view: View, records: list[FileRecord], remedy: Remedy) -> list[CauseReport]:
    """Group by the part of each reason before its colon; what follows the colon is an example."""
    sites: Counter[tuple[str, str]] = Counter()
    files: dict[tuple[str, str], set[str]] = defaultdict(set)
    examples: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)

    def count(record: FileRecord, reason: str, number: int) -> None:
        head, _, detail = reason.partition(": ")
        key = record.language, head
        sites[key] += number
        files[key].add(record.path)
        examples[key][detail or record.path] += number or 1

    asked = {record.path: record for record in records if record.coverage == Coverage.PARTIAL}
    explained: set[str] = set()
    query = "SELECT file, reason, count(*) FROM open_sites WHERE kind = 'unresolved' GROUP BY file, reason"
    for path, reason, number in view.db.execute(query):
        if path in asked:
            count(asked[path], reason, number)
            explained.add(path)
    for record in records:
        if record.coverage != Coverage.PRECISE and record.path not in explained:
            is_guessed = Cause.of(record.reason) is Cause.UNRESOLVED_SITES  # it has many guesses
            count(record, Cause.UNTYPED_RECEIVER if is_guessed else record.reason, record.sites_unresolved)
    return [
        CauseReport(
            reason=key[1],
            language=key[0],
            sites=sites[key],
            files=len(files[key]),
            examples=[example for example, _ in examples[key].most_common(3)],
            remedy=remedy(key[0], Cause.of(key[1])),
        )
        for key in sorted(sites, key=lambda key: (-sites[key], key))
    ]


def unread_languages(view: View, records: list[FileRecord], folder: str) -> dict[str, int]:
    """Files in languages that are not read, and those that only a server can read and none has."""
    counts = Counter(
        {name: sum(n for f, n in found.items() if within(f, folder)) for name, found in view.unread.items()}
    )
    blank = {row[0] for row in view.db.execute("SELECT file FROM mentions WHERE name = '*'")}
    counts.update(r.language for r in records if r.coverage == Coverage.SKIPPED or r.path in blank)
    return dict(sorted((+counts).items()))


def _drift(drift: Drift | None, folder: str, limit: int) -> DriftReport | None:
    if drift is None:
        return None
    modified, added, removed = ([path for path in paths if within(path, folder)] for paths in drift[:3])
    return DriftReport(
        modified=capped(modified, limit),
        modified_total=len(modified),
        added=capped(added, limit),
        added_total=len(added),
        removed=capped(removed, limit),
        removed_total=len(removed),
    )


def is_counted(view: View, language: str) -> bool:
    """The project's figure covers only the languages that it asked for."""
    return language in (view.meta.get("languages", "").split() or [language])


def counted(view: View, records: list[FileRecord]) -> Tally:
    return tally(record for record in records if is_counted(view, record.language))


def by_language(records: list[FileRecord]) -> list[NamedTally]:
    return _grouped(records, lambda record: [record.language])


def coverage(view: View, drift: Drift | None, folder: str, remedy: Remedy, limit: int) -> Answer[CoverageReport]:
    folder = scope(folder)
    records = [record for record in view.files.values() if within(record.path, folder)]
    stale = dict.fromkeys(path for path in (drift.paths if drift else ()) if within(path, folder))
    if folder and not records and not stale and not unread_languages(view, [], folder):
        raise IndexerError("not_found", f"The index has no file under {folder!r}.", "Give a path from the root.")
    files = [
        FileCoverage(
            id=r.path,
            file=r.path,
            language=r.language,
            coverage=plain(r.coverage),
            reason=r.reason,
            server=r.server,
            sites=r.sites,
            sites_internal=r.sites_internal,
            sites_external=r.sites_external,
            sites_dynamic=r.sites_dynamic,
            sites_unresolved=r.sites_unresolved,
            stale=r.path in stale,
        )
        for r in sorted(records, key=lambda r: (r.coverage == Coverage.PRECISE, -r.sites_unresolved, r.path))
    ]
    folders = sorted(_grouped(records, _folders), key=lambda entry: (entry["name"].count("/"), entry["name"]))
    result = CoverageReport(
        total=counted(view, records),
        languages=by_language(records),
        folders=sorted(capped(folders, limit), key=lambda entry: entry["name"].split("/")),
        folders_total=len(folders),
        files=capped(files, limit),
        files_total=len(files),
        unread=unread_languages(view, records, folder),
        causes=_causes(view, records, remedy),
        gap_causes=capped(causes := gap_causes(view, folder), limit),
        gap_causes_total=len(causes),
        drift=_drift(drift, folder, limit),
    )
    finder = GapFinder(view, drift)
    gaps = [*finder.unread(records, stale), *finder.unknown_languages(lambda inner, _: within(inner, folder))]
    return answer(result, gaps, stale_count(drift), limit)


def status(
    view: View, drift: Drift | None, remedy: Remedy, environments: Iterable[Environment], limit: int
) -> Answer[Status]:
    records = list(view.files.values())
    result = Status(
        format=FORMAT,
        mode=view.meta.get("mode", ""),
        servers=json.loads(view.meta.get("servers") or "{}"),
        frameworks=view.frameworks,
        symbols=view.count("nodes", "kind NOT IN ('file', 'external', 'field', 'entry')"),
        entries=view.count("nodes", "kind = 'entry' AND file IN (SELECT path FROM files WHERE NOT test)"),
        fields=view.count("nodes", "kind = 'field'"),
        edges=view.count("edges"),
        total=counted(view, records),
        languages=by_language(records),
        unread=unread_languages(view, records, ""),
        causes=_causes(view, records, remedy),
        left_out=json.loads(view.meta.get("left_out") or "{}"),
        warnings=json.loads(view.meta.get("warnings") or "[]"),
        environments=list(environments),
        drift=_drift(drift, "", limit),
    )
    finder = GapFinder(view, drift)
    gaps = [*finder.unread(records, drift.paths if drift else ()), *finder.unknown_languages(lambda *_: True)]
    return answer(result, gaps, stale_count(drift), limit)
