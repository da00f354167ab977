"""Show and mend the set-up: which servers are here, and whether they work for this project."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.model import language_group
from lsp_indexer_graph.reports import Answer
from lsp_indexer_servers import install, multilspy, process
from lsp_indexer_servers.config import ServerConfig
from lsp_indexer_servers.errors import NotInstalled, SetupError, UnknownServer
from lsp_indexer_servers.places import cache_dir

from ..harvest import jobs
from ..progress import Progress
from ..project import file_types, settings
from ..project.discovery import Tree, find_root
from ..project.environments import Surroundings
from ..project.state import State, StrPath
from .index import Index
from .reports import Check, Diagnosis, ServerReport, Servers

# One call for each server to resolve, which shows that it works and not merely that it starts.
_SAMPLES = {
    "python": {"a.py": "def f(): ...\nf()\n"},
    "go": {"go.mod": "module sample\n", "a.go": "package a\nfunc f() { f() }\n"},
    "typescript": {"tsconfig.json": "{}", "a.ts": "export function f() { f() }\n"},
    "ruby": {"a.rb": "def f; end\nf()\n"},
    "lua": {"a.lua": "local function f() end\nf()\n"},
    "rust": {"lib.rs": "pub fn f() { f() }\n"},
    "cpp": {"a.cpp": "void f() { f(); }\n"},
}


def _describe(server: ServerConfig) -> ServerReport:
    found = None
    with suppress(SetupError):
        found = install.locate(server)
    return ServerReport(
        name=server.name,
        language=server.language,
        description=server.description,
        version=found.version if found else server.version,
        installed=found is not None,
        origin=found.origin if found else None,
    )


def list_servers() -> Answer[Servers]:
    servers = sorted(file_types.known_servers().values(), key=lambda server: (server.language, server.name))
    return Answer(Servers(servers=[_describe(install.fitted(server)) for server in servers]), [], 0, None)


def _needed(root: Path) -> list[ServerConfig]:
    own = settings.load(root)
    projects = jobs.projects_of(Tree(root, own), own)
    wanted = {
        name: p for name, p in projects.items() if not own.languages or name in map(language_group, own.languages)
    }
    return list({job.server.name: job.server for job in jobs.server_jobs(wanted, own)}.values())


def install_servers(
    names: Sequence[str], root: StrPath | None, progress: Progress, *, via_multilspy: bool = False
) -> Answer[Servers]:
    """The named servers; with none named, those that the project needs."""
    if via_multilspy and not names:
        raise IndexerError("usage", "--via multilspy needs a server's name.", "docs/languages.md lists them.")
    try:
        if via_multilspy:
            names = [multilspy.provision(name, progress.notice) for name in names]
        servers = jobs.named(names, file_types.known_servers()) if names else _needed(find_root(root))
        for server in (servers := list(map(install.fitted, servers))):
            install.ensure(server, offline=False, notify=progress.notice)
    except SetupError as error:
        raise IndexerError(
            "config" if isinstance(error, UnknownServer) else "server", f"{error}.", error.hint
        ) from None
    return Answer(Servers(servers=[_describe(server) for server in servers]), [], 0, None)


def doctor(root: StrPath | None, progress: Progress, *, fix: bool) -> Answer[Diagnosis]:
    """Try each server that the project needs on a small sample. With `fix`, install the missing ones."""
    checks = list(_checks(find_root(root), progress, fix))
    return Answer(Diagnosis(healthy=all(check["ok"] for check in checks), checks=checks), [], 0, None)


def _check(name: str, ok: bool, detail: str, remedy: str = "") -> Check:
    return Check(name=name, ok=ok, detail=detail, remedy=remedy)


def _checks(root: Path, progress: Progress, fix: bool) -> Iterator[Check]:
    folder = State(root).folder
    writable = os.access(next(one for one in (folder, *folder.parents) if one.exists()), os.W_OK)
    remedy = "" if writable else f"Make {folder} writable, or name a writable folder in LSP_INDEXER_CACHE."
    yield _check("root", writable, str(root), remedy)
    own = settings.load(root)
    tree, found = Tree(root, own), process.which("git") or "not on PATH, so .gitignore files are read directly"
    yield _check("git", not tree.refusal, "it refuses this checkout" if tree.refusal else found, tree.refusal)
    servers = _needed(root)
    for server in servers:
        yield _try_server(server, progress, fix)
    own = own._replace(surroundings=Surroundings(root, State(root).environments.fallback(afresh=True)))
    projects = jobs.projects_of(tree, own).values()
    for one in (one for project in projects for one in project.environments()):
        advice = "" if one["path"] else "If the project has dependencies, install them or activate their environment."
        yield _check("venv", True, f"{one['path'] or 'none found'}, since {one['why']}", advice)
    for one in (*tree.unparsed(), *(one for project in projects for one in project.warnings())):
        yield _check("project", False, f"{one['file']} {one['message']}", one["remedy"])
    if not State(root).has_graph():
        yield _check("index", True, "none yet", "Run `lsp-indexer index --precise`.")
        return
    try:
        status = Index(root).status()
    except IndexerError as error:
        yield _check("index", False, error.message, error.hint)
    else:
        files = sum(language["files"] for language in status.result["languages"])
        detail = f"{status.result['mode']}, {files} files, {status.stale} changed since"
        yield _check("index", True, detail, "Run `lsp-indexer update`." if status.stale else "")


def _try_server(server: ServerConfig, progress: Progress, fix: bool) -> Check:
    from ..pipeline.indexer import Indexer
    from ..pipeline.request import make_request

    try:
        found = install.ensure(server, offline=not fix, notify=progress.notice)
    except NotInstalled:
        return _check(server.name, True, "not installed yet", "It is installed on first need, or by `doctor --fix`.")
    except SetupError as error:
        return _check(server.name, False, str(error), error.hint)
    cache_dir().mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache_dir()) as folder:
        for name, text in _SAMPLES.get(server.language, {f"a.{e}": "" for e in server.extensions[:1]}).items():
            Path(folder, name).write_text(text)
        state = State(Path(folder).resolve())
        request = make_request(
            state, {"servers": [server.name], "languages": []}, {"timeout": 30}, precise=True, trust=True
        )
        with closing(Indexer(state, Progress())) as indexer:
            failure = next(iter(indexer.run(request).tally.failures), None)
        if failure is None:
            return _check(server.name, True, f"{found.version} ({found.origin}) answers")
        log = Path(failure["log"] or os.devnull)
        said = log.read_text("utf-8", "replace").strip().splitlines()[-3:] if log.exists() else []
    return _check(
        server.name, False, " ".join([failure["reason"], *said]), failure["hint"] or "Reinstall it, or choose another."
    )
