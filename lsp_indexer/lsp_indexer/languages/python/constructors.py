"""The constructors that Python classes do not spell: of dataclasses, attrs, pydantic and named tuples."""

from __future__ import annotations

import re

from msgspec.structs import replace
from tree_sitter import Node

from ...flow.program import Program
from ...scan.facts import Def, Parameter, Takes, Trait
from ...scan.terms import Named
from ...scan.walker import Walker, parts

_SPECIFIERS = ("field", "Field", "ib", "attrib")
_DEFAULTS = {"default", "default_factory", "factory"}
_VALIDATED = re.compile(r"pydantic\.(\w+\.)*BaseModel")
_BY_NAME = re.compile(r"\bkw_only *= *True")


def note_fields(walker: Walker, cls: Def, node: Node, decorators: list[Node]) -> None:
    """Any class may turn out to have such a base, so each notes what its annotations would make."""
    options = " ".join(map(walker.text, (*decorators, node.child_by_field_name("superclasses"))))
    fields, by_name = list[Parameter](), bool(_BY_NAME.search(options))
    for statement in parts(node.child_by_field_name("body")):
        line = statement.named_children[0] if statement.type == "expression_statement" else None
        annotation = walker.text(line.child_by_field_name("type")) if line and line.type == "assignment" else ""
        if annotation.endswith("KW_ONLY"):
            by_name = True
        elif line and annotation and "ClassVar" not in annotation and (field := _field(walker, line, annotation, node)):
            fields.append(replace(field, takes=Takes.KEYWORD) if by_name else field)
    if fields:
        cls.note("fields", None if re.search(r"\binit *= *False", options) else fields)


def _field(walker: Walker, line: Node, annotation: str, cls: Node) -> Parameter | None:
    name, value = walker.text(line.child_by_field_name("left")), line.child_by_field_name("right")
    maker = walker.text(value.child_by_field_name("function")) if value and value.type == "call" else ""
    if value is None or maker.rpartition(".")[2] not in _SPECIFIERS:
        return Parameter(name, optional=value is not None or "default" in annotation)
    given = parts(value.child_by_field_name("arguments"))
    named = {walker.text(a.child_by_field_name("name")): walker.text(a.child_by_field_name("value")) for a in given}
    has_default = any(named.get(key, "...") != "..." for key in _DEFAULTS)
    has_default |= any(one.type not in ("keyword_argument", "ellipsis") for one in given)
    has_default |= walker.source.find(f"@{name}.default".encode(), cls.start_byte, cls.end_byte) >= 0
    takes = Takes.KEYWORD if named.get("kw_only") == "True" else Takes.ONE
    if any("alias" in key for key in named):  # its name depends on the model's settings
        return Parameter("", Takes.KEYWORDS)
    return None if named.get("init") == "False" else Parameter(name, takes, optional=has_default)


def parameters(program: Program, cls: Def) -> list[Parameter] | None:
    """None if a constructor that is written out runs instead, or one that is not known."""
    lineage = program.lineage(cls)
    is_validated = any(map(_VALIDATED.fullmatch, lineage.libraries))
    bases = {base.name for owner in lineage.order for base in owner.bases if isinstance(base, Named)}
    by_base = is_validated or "msgspec.Struct" in lineage.libraries or "NamedTuple" in bases
    if "TypedDict" in bases:  # it is a dict, and takes anything
        return None
    for number, owner in enumerate(lineage.order):
        is_generated = Trait.GENERATED_INIT in owner.traits
        is_odd = program.lineage(owner).computed or owner.noted("metaclass") or len(owner.decorators) > is_generated
        if is_odd or program.own(owner, "__init__") or program.own(owner, "__new__"):
            return None
        if is_generated or (by_base and owner is lineage.order[-1]):
            givers = (
                lineage.order if by_base else [c for c in lineage.order[number:] if Trait.GENERATED_INIT in c.traits]
            )
            unknown = len(lineage.libraries) > by_base or any(c.noted("fields", ()) is None for c in givers)
            return None if unknown else _merged(givers, is_validated=is_validated)
    return None if lineage.libraries else []


def _merged(classes: list[Def], *, is_validated: bool) -> list[Parameter]:
    fields: dict[str, Parameter] = {}
    for cls in reversed(classes):
        is_attrs = "dataclass" not in cls.decorators and Trait.GENERATED_INIT in cls.traits
        own: list[Parameter] = cls.noted("fields", [])
        fields |= {one.name: replace(one, name=one.name.lstrip("_")) if is_attrs else one for one in own}
    if not is_validated:
        return list(fields.values())
    public = (one for name, one in fields.items() if not name.startswith("_") and name != "model_config")
    return [replace(one, takes=Takes.KEYWORD) if one.name else one for one in public]
