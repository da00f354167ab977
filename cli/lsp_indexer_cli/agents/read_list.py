"""Add a file to `read` in aider's YAML settings, or take it out. The value may be absent, a scalar or a list.

PyYAML reads the text and says where each node is. The edit is a splice there, so every other character stays.
"""

from __future__ import annotations

import json
import re
from enum import Enum, auto
from typing import NamedTuple

import yaml

from .text import Unfit, append, cut, line_number, lines, newline

_NULL = "tag:yaml.org,2002:null"


class _Form(Enum):
    SCALAR = auto()
    FLOW = auto()  # [a, b]
    BLOCK = auto()  # one `- a` on each line; an empty value is a block without items


class _Setting(NamedTuple):
    key: yaml.Node
    value: yaml.Node
    form: _Form
    items: list[yaml.Node]

    def position(self, file: str) -> int | None:
        names = [item.value.removeprefix("./") for item in self.items]
        return names.index(file) if file in names else None

    def last_line(self, text: str) -> re.Match[str]:
        """A block's own end lies past the comments that follow it."""
        return _line(text, _end(self.items[-1] if self.form is _Form.BLOCK and self.items else self.value) - 1)


def _start(part: yaml.Node | yaml.Token) -> int:
    return part.start_mark.index


def _end(part: yaml.Node | yaml.Token) -> int:
    return part.end_mark.index


def _line(text: str, at: int) -> re.Match[str]:
    return next(line for line in lines(text) if at < line.end())


def _lead(text: str, item: yaml.Node) -> str:
    """What stands before it on its line."""
    return text[_line(text, _start(item)).start() : _start(item)]


def _unfit(text: str, at: int, cause: str, cure: str) -> Unfit:
    return Unfit(f"Line {line_number(text, at)} {cause}. {cure}, then run this again.")


def _spaced(text: str) -> str:
    """YAML allows a tab between tokens and on a line without content, where PyYAML allows only a space."""
    return re.sub(r"(?<=[^\r\n])\t|\t(?=[ \t]*(?:[#\r\n]|\Z))", " ", text)


def _settings(text: str) -> list[tuple[yaml.Node, yaml.Node]]:
    try:
        top = yaml.compose(_spaced(text), yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        mark, cause = error.context_mark or error.problem_mark, ", ".join(filter(None, (error.context, error.problem)))
        raise _unfit(text, mark.index if mark else 0, f"is not valid YAML: {cause}", "Mend it") from None
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError) as error:
        cause = str(error).partition("\n")[0]
        raise Unfit(f"It is not valid YAML: {cause}. Mend it, then run this again.") from None
    # A setting that is appended has to join the others, so they must be a block at the margin, and be left open.
    strays = [token for token in yaml.scan(_spaced(text)) if isinstance(token, yaml.DocumentEndToken)]
    is_block = isinstance(top, yaml.MappingNode) and not top.flow_style and not top.start_mark.column
    if stray := next(iter(strays), top if top and not is_block and not _is_empty(top) else None):
        raise _unfit(text, _start(stray), "is not a YAML setting", "Write it as `name: value`")
    return top.value if top and is_block else []


def _is_empty(node: yaml.Node) -> bool:
    return _start(node) == _end(node)


def _is_literal(text: str, node: yaml.Node, after: int) -> bool:
    """Whether it is written out in its place, with no anchor or tag. An alias has the place of its anchor."""
    return _start(node) >= after and not text.startswith(("&", "!", "|", ">"), _start(node))


def _is_name(text: str, node: yaml.Node, after: int) -> bool:
    if not isinstance(node, yaml.ScalarNode) or _is_empty(node) or not _is_literal(text, node, after):
        return False
    return bool(node.style) or node.start_mark.line == node.end_mark.line


def _find(text: str) -> _Setting | None:
    found = [(key, value) for key, value in _settings(text) if key.value == "read"]
    if not found:
        return None
    if len(found) > 1:
        raise _unfit(text, _start(found[1][0]), "sets `read` a second time", "Merge the two")
    [(key, value)] = found
    if _is_empty(value):
        return _Setting(key, value, _Form.BLOCK, [])
    if _is_name(text, value, _end(key)):
        return _Setting(key, value, _Form.SCALAR, [value])
    if isinstance(value, yaml.SequenceNode) and _is_literal(text, value, _end(key)):
        items: list[yaml.Node] = value.value
        if all(_is_name(text, i, _end(key)) and (value.flow_style or _lead(text, i).strip() == "-") for i in items):
            return _Setting(key, value, _Form.FLOW if value.flow_style else _Form.BLOCK, items)
    raise _unfit(text, _start(key), "sets `read` to neither a file nor a plain list of files", "Make it a list")


def add(text: str, file: str) -> str:
    setting = _find(text)
    if setting is None:
        return append(text, f"read: [{file}]")
    if setting.position(file) is not None:
        return text
    value, items = setting.value, setting.items
    match setting.form:
        case _Form.BLOCK:
            at, dash = setting.last_line(text).end(1), _lead(text, items[-1]) if items else "  - "
            return text[:at] + newline(text) + dash + file + text[at:]
        case _Form.FLOW:
            at = _end(items[-1]) if items else _start(value) + 1
            return text[:at] + ", " * bool(items) + file + text[at:]
        case _Form.SCALAR:
            old = text[_start(value) : _end(value)]
            fits_a_list = old.startswith(("'", '"')) or re.fullmatch(r"[\w./ -]+", old)
            kept = old if fits_a_list else json.dumps(old, ensure_ascii=False)
            new = f"[{file}]" if value.tag == _NULL else f"[{kept}, {file}]"
            return text[: _start(value)] + new + text[_end(value) :]


def remove(text: str, file: str) -> str:
    setting = _find(text)
    if not setting or (position := setting.position(file)) is None:
        return text
    item, last = setting.items[position], setting.last_line(text)
    if len(setting.items) == 1 and "#" not in text[_end(setting.key) : last.end()]:
        return cut(text, _line(text, _start(setting.key)).start(), last.end())
    match setting.form:
        case _Form.BLOCK:
            line = _line(text, _start(item))
            return text[: _line(text, line.start() - 1).end(1)] + text[line.end(1) :]
        case _Form.SCALAR:
            return text[: _start(item)] + "[]" + text[_end(item) :]
        case _Form.FLOW:
            if position and text[(previous := _end(setting.items[position - 1])) : _start(item)].strip() == ",":
                return text[:previous] + text[_end(item) :]
            after = next(token for token in yaml.scan(_spaced(text)) if _start(token) >= _end(item))
            rest = _end(after) if isinstance(after, yaml.FlowEntryToken) else _start(after)
            return text[: _start(item)] + text[_end(item) : _start(after)] + text[rest:]
