"""Ask a server for the errors in some texts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from lsprotocol import types as lsp

from . import uris
from .client import Client
from .errors import ServerFault
from .questions import Document

_TSSERVER = "typescript.tsserverRequest"  # typescript-language-server only pushes its diagnostics, and at its own pace


class Diagnostic(NamedTuple):
    line: int  # from 1
    last_line: int
    code: str
    message: str


class DiagnosticsJob(NamedTuple):
    documents: list[Document]
    context: list[Document]  # files whose text the server must hold besides
    done: Callable[[dict[str, list[Diagnostic]]], None]  # by the documents' paths
    failed: Callable[[str], None]


async def diagnose(client: Client, job: DiagnosticsJob) -> dict[str, list[Diagnostic]]:
    for document in (*job.context, *job.documents):
        client.show(document.path, document.language_id, document.text(), is_edited=True)
    await client.until_ready()
    names = [uris.to_uri(document.path) for document in job.documents]
    try:
        if _TSSERVER in (client.capabilities.get("executeCommandProvider") or {}).get("commands", ()):
            requests = [{"command": _TSSERVER, "arguments": ["semanticDiagnosticsSync", {"file": n}]} for n in names]
            found = map(_of_tsserver, await client.request_all(lsp.WORKSPACE_EXECUTE_COMMAND, requests))
        elif client.launch.config.pushes_errors:
            found = [_errors(await client.pushed(document.path, document.text())) for document in job.documents]
        else:
            requests = [{"textDocument": {"uri": name}} for name in names]
            replies = await client.request_all(lsp.TEXT_DOCUMENT_DIAGNOSTIC, requests)
            found = (_errors(reply.get("items") or [] if isinstance(reply, dict) else []) for reply in replies)
        return {document.path: errors for document, errors in zip(job.documents, found, strict=True)}
    except (KeyError, TypeError, AttributeError) as error:
        client.log(f"malformed diagnostics: {error!r}")
        raise client.fail(ServerFault("gave a malformed answer")) from None


def _errors(items: list[Any]) -> list[Diagnostic]:
    return [
        Diagnostic(
            one["range"]["start"]["line"] + 1, one["range"]["end"]["line"] + 1, str(one.get("code", "")), one["message"]
        )
        for one in items
        if one.get("severity", lsp.DiagnosticSeverity.Error) == lsp.DiagnosticSeverity.Error
    ]


def _of_tsserver(reply: Any) -> list[Diagnostic]:
    items = reply.get("body") or () if isinstance(reply, dict) else ()
    errors = (one for one in items if one["category"] == "error")
    return [Diagnostic(one["start"]["line"], one["end"]["line"], str(one["code"]), one["text"]) for one in errors]
