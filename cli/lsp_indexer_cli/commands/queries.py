"""A command for each query in the registry."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import lsp_indexer
from lsp_indexer import Answer, Index
from lsp_indexer.api import registry
from lsp_indexer.api.registry import Parameter, Query, Subject

from .. import output
from ..options import GraphFile, Json, Root
from ..progress import reporting

_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_GROUPS = {"notes": "Keep notes on symbols and paths, in a file that can be committed."}
_FREE_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


@dataclass
class Call:
    """A query with the values that the command line gave."""

    query: Query
    values: dict[str, Any]
    of_change: dict[str, Any]
    root: Path | None
    graph: Path | None
    as_json: bool

    def answer(self, **more: Any) -> Answer[Any]:
        wanted, values = self.query.subjects.values(), self.values | more
        subjects: dict[Subject, object] = {}
        if Subject.INDEX in wanted:
            subjects[Subject.INDEX] = Index(self.root, graph=self.graph)
        if Subject.CHANGE not in wanted:
            return self.query.ask(subjects, values)
        with reporting(quiet=True) as progress:
            change = lsp_indexer.Change(self.root, graph=self.graph, progress=progress, **self.of_change)
            return self.query.ask(subjects | {Subject.CHANGE: change}, values)

    def show(self) -> None:
        output.show(self.answer(), self.query.render, self.as_json, with_trust=self.query.shows_gaps)


# Takes a `Call`, and after it the options that only the command has. It may return an exit code.
Runner = Callable[..., int | None]


def _declared(parameter: Parameter) -> inspect.Parameter:
    about, default = parameter.about, parameter.default
    kind = Path if about.is_path else str if about.is_json else parameter.type
    text = about.help + (f" One of: {', '.join((*about.choices, *about.rare))}." if about.choices else "")
    if parameter.many or kind == Sequence[str]:
        text += f" Default: {', '.join(default)}." if default and not parameter.is_required else ""
        kind, default = list[str], default if parameter.is_required else None
    if parameter.positional and not about.flags:
        form = typer.Argument(metavar=about.metavar, help=text)
    else:
        flag = "--" + parameter.name.replace("_", "-")
        flags = about.flags or (f"{flag}/--no-{flag[2:]}" if default is True else flag,)
        form = typer.Option(*flags, metavar=about.metavar or None, help=text, min=0 if kind is int else None)
    hint = Annotated[kind | None if default is None else kind, form]
    return inspect.Parameter(parameter.name, _KEYWORD, default=default, annotation=hint)


def _shared(query: Query) -> Iterator[inspect.Parameter]:
    if not query.tool.writes:
        yield inspect.Parameter("graph", _KEYWORD, default=None, annotation=GraphFile)
    yield inspect.Parameter("root", _KEYWORD, default=None, annotation=Root)
    yield inspect.Parameter("as_json", _KEYWORD, default=False, annotation=Json)


def _command(query: Query, runner: Runner) -> Callable[..., int | None]:
    parameters = query.parameters()
    _, *own = inspect.signature(runner, eval_str=True).parameters.values()

    def command(*, root: Path | None, as_json: bool, graph: Path | None = None, **given: Any) -> int | None:
        call = Call(query, {}, {}, root, graph, as_json)
        for parameter in parameters:
            if (value := given.pop(parameter.name)) not in (None, []):
                values = call.of_change if parameter.of_change else call.values
                values[parameter.name] = registry.from_text(parameter, value)
        return runner(call, **given)

    declared = [*map(_declared, parameters), *(option.replace(kind=_KEYWORD) for option in own), *_shared(query)]
    vars(command)["__signature__"] = inspect.Signature(declared)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in declared}
    return command


def add(app: typer.Typer, queries: Iterable[Query], runners: dict[str, Runner]) -> None:
    """`runners` are for the queries whose commands do more than print the answer."""
    groups: dict[str, typer.Typer] = {}
    for query in queries:
        *group, name = query.command
        if group and group[0] not in groups:
            groups[group[0]] = typer.Typer(help=_GROUPS[group[0]])
            app.add_typer(groups[group[0]], name=group[0], rich_help_panel=query.topic)
        command = _command(query, runners.get(query.name, Call.show))
        summary = query.summary + "".join(f" Also called {alias}." for alias in query.aliases)
        for spelling in (name, *query.aliases):
            (groups[group[0]] if group else app).command(
                spelling,
                help=summary,
                hidden=spelling != name,
                rich_help_panel=None if group else query.topic,
                context_settings=_FREE_TEXT if query.free_text else None,
            )(command)
