"""Commands that show and mend the set-up."""

from __future__ import annotations

import json
from enum import StrEnum
from typing import Annotated

import typer

from .. import output
from ..options import Json, Root
from ..progress import Lines
from ..render import setup

PANEL = "Set up"
app = typer.Typer()
servers = typer.Typer(help="List and install language servers.")
app.add_typer(servers, name="servers", rich_help_panel=PANEL)


class Provider(StrEnum):
    MULTILSPY = "multilspy"


@servers.command("list")
def list_servers(root: Root = None, as_json: Json = False) -> None:
    """Every known server, and whether it is installed."""
    from lsp_indexer.api import doctor

    output.show(doctor.list_servers(), setup.servers, as_json, with_trust=False)


@servers.command()
def install(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Default: those that the project needs.")
    ] = None,
    via: Annotated[Provider | None, typer.Option(help="Have multilspy download it, and say how to start it.")] = None,
    root: Root = None,
    as_json: Json = False,
) -> None:
    """Install the pinned version of servers into your cache."""
    from lsp_indexer.api import doctor

    answer = doctor.install_servers(names or (), root, Lines(), via_multilspy=via is Provider.MULTILSPY)
    output.show(answer, setup.servers, as_json, with_trust=False)


@app.command(rich_help_panel=PANEL)
def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Install the servers that are missing.")] = False,
    root: Root = None,
    as_json: Json = False,
) -> int:
    """Check that each server which the project needs really answers."""
    from lsp_indexer.api import doctor

    answer = doctor.doctor(root, Lines(), fix=fix)
    output.show(answer, setup.diagnosis, as_json, with_trust=False)
    return 0 if answer.result["healthy"] else 1


@app.command(rich_help_panel=PANEL)
def schema(root: Root = None, as_json: Json = False) -> None:
    """Print the JSON Schema of what --json prints."""
    from lsp_indexer.api import schemas

    print(json.dumps(schemas.document(), indent=1))
