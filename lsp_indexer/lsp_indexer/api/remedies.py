"""What mends each reason for which sites or files are not accounted for."""

from __future__ import annotations

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.model import language_group

_INSTALL = {
    "python": "install the dependencies (`uv sync`, `poetry install`), or activate their environment and `index` again",
    "go": "run `go mod download`",
    "rust": "run `cargo fetch`, and `rustup component add rust-src`",
    "typescript": "run `npm install` (or pnpm, yarn), with the @types packages",
}
_ANNOTATE = {
    "python": "add type annotations where these values come from",
    "typescript": "give these values a type other than `any` (JSDoc counts)",
    "lua": "annotate these values with `---@param` or `---@type`",
    "ruby": "give these values YARD types",
}
_STAYS_A_GAP = "nothing does; it is a gap for the names that it holds"
_IN_ANY_LANGUAGE = {
    Cause.NOT_ASKED: "run `lsp-indexer index --precise`",
    Cause.CHANGED_MEANWHILE: "run `lsp-indexer update`",
    Cause.OTHER_SHARD: "run `lsp-indexer merge` on all the shards",
    Cause.LANGUAGE_LEFT_OUT: "name it with --language or in the `languages` setting",
    Cause.NO_SERVER: "put that server on PATH; see docs/languages.md",
    Cause.NEEDS_TRUST: "pass --trust, if this project's code may be run",
    Cause.UNCOUNTED: "nothing does; its calls are those that its server's hierarchy gave",
    Cause.LANGUAGE_NOT_READ: _STAYS_A_GAP,
    Cause.NAME_TAKEN: "rename the NAME.vue.ts beside it",
    Cause.BLOCK_NOT_READ: _STAYS_A_GAP,
    Cause.SYNTAX_ERROR: "mend the file, or list it in `exclude`",
    Cause.CONFLICT_MARKERS: "finish the merge",
    Cause.NO_BUILD: "list the tags that it needs in `go-tags`",
    Cause.UNREADABLE: "make the file readable, or list it in `exclude`",
}


def remedy(language: str, cause: Cause | None) -> str:
    match cause:
        case Cause.MISSING_IMPORT | Cause.UNDEFINED_NAME:
            return _INSTALL.get(language_group(language), "install the dependencies")
        case Cause.UNTYPED_RECEIVER:
            return _ANNOTATE.get(language_group(language), _INSTALL.get(language, ""))
        case Cause.SERVER_FAILED | Cause.SERVER_BLIND:
            return f"run `lsp-indexer doctor`, or leave {language} out with --language or the `languages` setting"
    return (cause and _IN_ANY_LANGUAGE.get(cause)) or "list the file in `exclude` if it is not your source"
