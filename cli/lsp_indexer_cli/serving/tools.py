"""The tools, derived from the registry of queries. Each gives the report of the command of its name."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from lsp_indexer import Answer, Change, Index
from lsp_indexer.api import registry
from lsp_indexer.api.registry import Lane, Needs, Parameter, Profile, Query, Renderer, Sizing, Subject, Tool
from lsp_indexer.live.project import LiveProject

from .. import playbook
from .arguments import Argument
from .wording import Format

DEFAULT_TOKENS = 4000
TOKENS = Argument("max_tokens", int, f"Default: {DEFAULT_TOKENS}.")
CURSOR = Argument("cursor", str, "From `next`, to go on.")
FORMAT = Argument("format", str, "text is compact.", choices=tuple(Format))
_TEXT_SHARE = 0.9  # of a reply, for a query that fits its own text, which the reply then quotes


class Size(NamedTuple):
    tokens: int
    is_later_page: bool


class Served(NamedTuple):
    name: str
    about: Tool
    arguments: tuple[Argument, ...]
    ask: Callable[[LiveProject, dict[str, Any], Size], Answer[Any]]
    command: str = ""  # that does the same; "" for a tool that does not read the index
    limit: str = ""  # the argument that caps its lists
    render: Renderer = lambda result: result["text"].splitlines()


_DOCS = Served(
    "docs",
    Tool(
        "Read once before a larger task: which tool to ask, what gaps mean, and when to trust `complete`.",
        Profile.DEFAULT,
        lane=Lane.STATUS,
        paged=False,
    ),
    (),
    lambda *_: Answer({"text": playbook.text()}, [], 0, None),
)


def _argument(parameter: Parameter, tool: Tool) -> Argument:
    about, default = parameter.about, parameter.default
    kind = parameter.type if parameter.type in (int, bool) else str
    says_default = (
        default and not parameter.is_required and (about.choices or kind is int) and about.sizing is Sizing.NONE
    )
    return Argument(
        about.in_tool or parameter.name,
        kind,
        about.help + (f" Default: {default}." if says_default else ""),
        parameter.is_required or parameter.name in tool.requires,
        about.choices,
    )


def _ask(
    query: Query, parameters: list[Parameter], project: LiveProject, given: dict[str, Any], size: Size
) -> Answer[Any]:
    own: dict[str, Any] = {}
    of_change: dict[str, Any] = {}
    for parameter in parameters:
        values, name = of_change if parameter.of_change else own, parameter.about.in_tool or parameter.name
        if parameter.about.sizing is Sizing.BUDGET:
            values[parameter.name] = int(size.tokens * _TEXT_SHARE)
        elif parameter.about.sizing is Sizing.LIMIT and size.is_later_page:
            values[parameter.name] = 0
        elif name in given:
            values[parameter.name] = registry.from_text(parameter, given[name])
    change = Change(project.root, **of_change) if project.graph is None else None

    def question(index: Index) -> Answer[Any]:
        return query.ask({Subject.INDEX: index, Subject.CHANGE: change}, own)

    return project.ask(question, patient=query.tool.lane is not Lane.STATUS)


def _served(query: Query) -> Served:
    tool = query.tool
    parameters = [p for p in query.parameters() if p.about.in_tool is not None and p.name not in tool.omit]
    arguments = [_argument(p, tool) for p in parameters if p.about.sizing is not Sizing.BUDGET]
    limit = next((p.name for p in parameters if p.about.sizing is Sizing.LIMIT), "")
    paging = (FORMAT, TOKENS, CURSOR) if tool.paged else ()
    ask = partial(_ask, query, parameters)
    return Served(query.name, tool, (*arguments, *paging), ask, " ".join(query.command), limit, query.render)


def every_tool() -> dict[str, Served]:
    """Those of the default profile come first."""
    tools = sorted([*map(_served, registry.queries()), _DOCS], key=lambda tool: tool.about.profile is Profile.FULL)
    return {tool.name: tool for tool in tools}


def is_offered(tool: Served, profile: Profile, project: LiveProject) -> bool:
    """A stored graph is read-only, and has its source only if a root was given too."""
    has = {Needs.GRAPH: True, Needs.SOURCE: project.root is not None, Needs.CHECKOUT: project.graph is None}
    return has[tool.about.needs] and tool.about.profile in (Profile.DEFAULT, profile)
