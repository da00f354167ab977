"""Have the servers check either side of a change. Both are shown to one server, in today's environment."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from posixpath import dirname

from lsp_indexer_graph.model import Coverage, language_group
from lsp_indexer_graph.review.sides import Error, Source
from lsp_indexer_graph.view import View
from lsp_indexer_servers.diagnostics import Diagnostic, DiagnosticsJob
from lsp_indexer_servers.questions import Document

from .. import languages
from ..harvest.asking import Asker
from ..harvest.jobs import ServerJob
from ..pipeline.request import Request
from ..pipeline.survey import Survey

_CHECKED = ("python", "go", "typescript", "javascript")
_ANSWERED = (Coverage.PRECISE, Coverage.PARTIAL)


class ServerChecker:
    """A server that checks nothing says the same as one that finds nothing, so each file is given one sure error."""

    def __init__(self, asker: Asker, request: Request, survey: Callable[[], Survey]) -> None:
        self._asker = asker
        self._request = request
        self._survey = cache(survey)
        self._shown: set[str] = set()  # files that a server may hold in some other version
        self.failures: list[str] = []

    def errors(self, side: View, source: Source, paths: Mapping[str, str]) -> dict[str, list[Error]]:
        found: dict[str, list[Error]] = {}
        wanted = {path: there for path, there in paths.items() if _can_be_checked(side, there)}
        jobs: list[tuple[ServerJob, DiagnosticsJob]] = []
        for job in self._survey().work if wanted else ():
            texts = {p: text for p in job.workspace.files if p in wanted and (text := source(wanted[p])) is not None}
            if texts:
                sure_error = languages.load(job.group).sure_error
                documents = {p: self._document(job, wanted[p], f"{text}\n{sure_error}\n") for p, text in texts.items()}
                done = partial(_take, job, documents, found)
                own = {document.path for document in documents.values()}
                context = [one for one in self._context(job, side, source) if one.path not in own]
                jobs.append((job, DiagnosticsJob(list(documents.values()), context, done, self._fail)))
        self._shown.update(wanted.values())
        self._asker.diagnose(self._request.settings, jobs, offline=self._request.offline)
        return found

    def _fail(self, reason: str) -> None:
        self.failures.append(f"the change could not be type-checked: {reason}")

    def _document(self, job: ServerJob, path: str, text: str) -> Document:
        language_id = languages.load(job.group).language_id(path)
        return Document(self._survey().tree.absolute(path), language_id, lambda: text.replace("\r\n", "\n"), True)

    def _context(self, job: ServerJob, side: View, source: Source) -> Iterator[Document]:
        """The side's own version of each file that differs on the disk."""
        survey, hashes = self._survey(), side.hashes()
        kinds = survey.tree.sources | {path: record.language for path, record in side.files.items()}
        for path, language in kinds.items():
            is_other = hashes.get(path) != survey.hashes.get(path)
            if language_group(language) == job.group and language in _CHECKED and (is_other or path in self._shown):
                text = source(path) if path in hashes else languages.load(job.group).blank_file
                yield from [self._document(job, path, text)] if text is not None else ()
                self._shown.add(path)


def _can_be_checked(side: View, path: str) -> bool:
    record = side.files.get(path)
    return record is not None and record.coverage in _ANSWERED and record.language in _CHECKED


def _take(
    job: ServerJob, documents: dict[str, Document], into: dict[str, list[Error]], found: dict[str, list[Diagnostic]]
) -> None:
    """A missing dependency brings false errors to all of a package, so those files count as not checked."""
    lacking = {dirname(p) for p, errors in found.items() if any(one.code in job.server.import_errors for one in errors)}
    for path, document in documents.items():
        errors, last = found[document.path], document.text().count("\n")
        if any(one.line == last for one in errors) and dirname(document.path) not in lacking:
            counted = (one for one in errors if one.line < last and one.code not in job.server.ignored_errors)
            into[path] = [Error(*one, is_of_call=one.code in job.server.call_errors) for one in counted]
