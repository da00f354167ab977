"""What a graph says of itself: how it was made, and what it lacks."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterator

from lsp_indexer_graph import suites
from lsp_indexer_graph.suites import Suite
from lsp_indexer_graph.takers import Takers

from ..harvest.asking import Harvest
from ..project.unindexed import Digests
from ..scan.text import digest
from .language_run import LanguageRun
from .request import Request
from .survey import Survey


def describe(
    request: Request, survey: Survey, runs: Collection[LanguageRun], unindexed: dict[str, Digests], *, is_final: bool
) -> dict[str, str]:
    tree, harvests = survey.tree, [run.harvest for run in runs]
    asked = sorted({who[:3] for harvest in harvests for who in harvest.asked.values()})
    takers: Takers = defaultdict(list)
    for path, lines in (pair for run in runs for pair in run.takers.items()):
        takers[path] += lines
    values = {
        "servers": {server: version for server, version, _ in asked},
        "flags": request.flags,
        "manifests": {path: survey.hashes[path] for path in tree.manifests},
        "left_out": tree.left_out,
        "unread": tree.unread,
        "absent": (request.original or tree).absent.counts,
        "warnings": [*tree.unparsed(), *(one for project in survey.projects.values() for one in project.warnings())],
        "frameworks": sorted({name for run in runs for name in run.surface.frameworks}),
        "followers": sorted({line for run in runs for line in run.surface.followers}),
        **suites.encode(dict(_suites(request, harvests)), request.settings.tests.rules),
    }
    return {
        "mode": "precise" if request.precise else "syntactic",
        "languages": " ".join(sorted(filter(request.counts, set(tree.sources.values())))),
        "followed": " ".join(harvest.name for harvest in harvests if harvest.is_followed),
        "environment": digest(json.dumps(asked).encode()),
        "inputs": survey.inputs if is_final else "",
        "unindexed": json.dumps(unindexed, separators=(",", ":")),
        "takers": json.dumps(takers, sort_keys=True, separators=(",", ":")),
        **{key: json.dumps(value, sort_keys=True) for key, value in values.items()},
        **request.meta,
    }


def _suites(request: Request, harvests: list[Harvest]) -> Iterator[tuple[str, Suite]]:
    commands = dict(request.settings.tests.commands)
    for harvest in harvests:
        for path, scan in harvest.scans.items():
            if (scan.test or scan.has_tests) and (suite := harvest.project.suite(scan)):
                yield path, suite._replace(start=commands.get(suite.runner, suite.start))
