"""Describe the public surface as plain data, through public entry points only."""

import dataclasses
import enum
import inspect
import json
import typing
from pathlib import Path

import typer
import typer.main

import lsp_indexer
from lsp_indexer_cli.main import application
from support import mcp, projects

DATA = Path(__file__).parent / "data"
PROFILES = ("default", "full")


def recorded(name):
    return json.loads((DATA / f"{name}.json").read_text(encoding="utf-8"))


def sources(*, at_snapshot=False):
    files = projects.split((DATA / "project.txt").read_text(encoding="utf-8"))[1]
    if at_snapshot:
        files["shop/prices.py"] = files["shop/prices.py"].partition("\n\ndef discount")[0]
    return files


def _plain(value):
    """As JSON has it, so that a member of a string enum equals its string."""
    return json.loads(json.dumps(value, default=lambda v: v.value if isinstance(v, enum.Enum) else repr(v)))


def _value_type(hint):
    """The name of a parameter's type, and its choices."""
    if typing.get_origin(hint) is typing.Literal:
        return "str", _plain(typing.get_args(hint))
    if inner := [argument for argument in typing.get_args(hint) if argument is not type(None)]:
        return _value_type(inner[0])
    if issubclass(hint, enum.Enum):
        return "str", _plain(list(hint))
    return hint.__name__, None


def _parameter(parameter):
    kind, choices = _value_type(parameter.type_descriptor.annotation)
    is_option, repeatable = parameter.param_type_name == "option", parameter.multiple or parameter.nargs == -1
    facts = {
        "type": "flag" if is_option and parameter.is_flag else kind,
        "spellings": parameter.opts if is_option else None,
        "negations": parameter.secondary_opts or None,
        "required": parameter.required or None,
        "repeatable": repeatable or None,
        "default": _plain((parameter.default or None) if repeatable else parameter.default),
        "env": parameter.envvar,
        "choices": choices,
        "min": getattr(parameter, "min", None),
        "max": getattr(parameter, "max", None),
    }
    return {name: fact for name, fact in facts.items() if fact is not None}


def commands(command=None, path="lsp-indexer", parent=None):
    """Each command's parameters: an option under its first spelling, and an argument under its position."""
    command = command or typer.main.get_command(application())
    context = typer.Context(command, parent=parent, **command.context_settings)
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    found = {path: {str(position): _parameter(p) for position, p in enumerate(arguments)}}
    found[path] |= {p.opts[0]: _parameter(p) for p in command.params if p not in arguments}
    found[path]["--help"] = {"type": "flag", "spellings": sorted(context.help_option_names)}
    for name in command.list_commands(context) if hasattr(command, "list_commands") else ():
        found |= commands(command.get_command(context, name), f"{path} {name}", context)
    return found


def schema(root):
    done = projects.run(root, "schema", check=True)
    return json.loads(done.stdout)["$defs"]


def tools(root, profile):
    """Each tool's arguments, in the form of `commands`."""

    def arguments(schema):
        for name, given in schema.get("properties", {}).items():
            facts = {"type": given.get("type"), "required": name in schema.get("required", ())}
            yield name, {key: fact for key, fact in (facts | {"choices": given.get("enum")}).items() if fact}

    lsp_indexer.index(projects.write(root, {"app.py": "def main():\n    pass\n"}))
    with mcp.serving(root, "--profile", profile, "--no-watch") as agent:
        return {tool.name: dict(arguments(tool.input_schema)) for tool in agent.tools()}


def _signature(function):
    """Its parameters, in the form of `commands`. What `**where` takes is tested by calling."""
    found = {}
    for position, p in enumerate(inspect.signature(function).parameters.values()):
        if p.kind is p.VAR_KEYWORD:
            continue
        found[p.name] = {"type": p.kind.name.lower()}
        if p.kind is not p.KEYWORD_ONLY:
            found[p.name]["position"] = position
        if p.default is not p.empty:
            found[p.name]["default"] = _plain(p.default)
        elif p.kind is not p.VAR_POSITIONAL:
            found[p.name]["required"] = True
    return found


def _members(cls):
    for name in dir(cls):
        if name.startswith("_") or any(name in vars(base) for base in cls.__mro__ if base.__module__ == "builtins"):
            continue
        member = getattr(cls, name)
        yield (f"{name}()", _signature(member)) if inspect.isroutine(member) else (name, {})
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        yield field.name, {}


def python():
    """`Name()` is a call, `Class.name` a property or a field, and `Class[key]` a key of a TypedDict."""
    found = {}
    for name in lsp_indexer.__all__:
        value = getattr(lsp_indexer, name)
        if inspect.isclass(value) and hasattr(value, "__required_keys__"):
            found |= {f"{name}[{key}]": {} for key in sorted(value.__required_keys__)}
        elif inspect.isclass(value):
            found[f"{name}()"] = _signature(value) if inspect.isfunction(value.__init__) else {}
            found |= {f"{name}.{member}": facts for member, facts in _members(value)}
        elif callable(value):
            found[f"{name}()"] = _signature(value)
    return found
