"""A Vue component as one module: its scripts on their own lines, and after them its template written as statements.

Each added line counts as the line of the template that it came from. The component itself is its file's node.
"""

from __future__ import annotations

import html
import re

from lsp_indexer_graph.causes import Cause
from lsp_indexer_servers.positions import pack

from ...scan.facts import Scan
from ...scan.text import digest

_ATTRIBUTES = r"""(?:"[^"]*"|'[^']*'|[^'">])*"""
_BLOCK = re.compile(rf"<!--.*?-->|<([a-zA-Z][\w-]*)({_ATTRIBUTES})>", re.DOTALL)
_MARKUP = re.compile(rf"<!--.*?-->|\{{\{{(.*?)\}}\}}|<(/?)([a-zA-Z][\w.:-]*)({_ATTRIBUTES})>", re.DOTALL)
_ATTRIBUTE = re.compile(r"""([^\s="'/]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+)))?""")
_LOOP = re.compile(r"\s*\(?(.*?)((?:,\s*[\w$]+\s*){0,2})\)?\s+(?:in|of)\s(.*)", re.DOTALL)
_PATH = re.compile(r"\s*[\w$]+(\??\.[\w$]+)*\s*")
_FUNCTION = re.compile(r"\s*(async\s*)?(function\b|([\w$]+|\([^)]*\))\s*(:[^=]+)?=>)")
_JSX = re.compile(r"(return|=>|[=(?:,])\s*<[a-zA-Z>]")
_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())
_OWN_DIRECTIVES = frozenset("if else-if else show model html text bind on slot for pre once memo cloak".split())


def pascal(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("-"))


class _Writer:
    def __init__(self, source: str) -> None:
        self.source = source
        self.scripts = re.sub(r"[^\n]", " ", source)
        self.added: list[tuple[str, int]] = []  # a line of code, and the row that it came from
        self.components: list[tuple[str, int]] = []
        self.suffix = ".ts"  # for JavaScript too, since a tsconfig seldom takes in both
        self.flaw = ""
        self._counted = 0, 0

    def row(self, offset: int) -> int:
        before, rows = self._counted if self._counted[0] <= offset else (0, 0)
        self._counted = offset, rows + self.source.count("\n", before, offset)
        return self._counted[1]

    def add(self, code: str, offset: int) -> None:
        self.added += [(line, self.row(offset) + number) for number, line in enumerate(code.split("\n"))]

    def blocks(self) -> None:
        offset = 0
        while block := _BLOCK.search(self.source, offset):
            offset, name = block.end(), block[1]
            if name is None:
                continue
            options = {match[1]: _value(match) for match in _ATTRIBUTE.finditer(block[2])}
            if options.get("src") and name == "script":
                self.add(f"import {options['src']!r};", block.start())
            if block[2].endswith("/"):
                continue
            if name == "template" and options.get("lang", "html") == "html" and not options.get("src"):
                offset = self.template(offset)
                continue
            end = found if (found := self.source.find(f"</{name}", offset)) >= 0 else len(self.source)
            language = options.get("lang", "js")
            if name == "script" and language in ("js", "jsx", "ts", "tsx"):
                has_jsx = language[-1] == "x" or (language == "js" and _JSX.search(self.source, offset, end))
                self.suffix = ".tsx" if has_jsx else self.suffix
                self.scripts = self.scripts[:offset] + self.source[offset:end] + self.scripts[end:]
            elif name in ("script", "template"):
                self.flaw = Cause.BLOCK_NOT_READ.detailed(f"its {name} is in {options.get('src') or language}")
            offset = end

    def template(self, start: int) -> int:
        """Returns where it ends."""
        stack = [("template", "}")]
        self.add(";{", start)
        verbatim = 0  # the depth of an element with `v-pre`
        end = len(self.source)
        for token in _MARKUP.finditer(self.source, start):
            code, closes, name, attributes = token.groups()
            if code is not None and not verbatim and code.strip():
                self.add(f"({html.unescape(code)});", token.start(1))
            elif name and not closes:
                verbatim = verbatim or (len(stack) + 1) * bool(re.search(r"\sv-pre\b", attributes))
                stack.append((name, "" if verbatim else self.element(name, token)))
            ends = name and (closes or attributes.endswith("/") or name in _VOID)
            while ends and any(opened == name for opened, _ in stack):
                opened, closer = stack.pop()
                self.add(closer, token.end()) if closer else None
                ends, verbatim = opened != name, verbatim * (verbatim <= len(stack))
            if not stack:
                end = token.end()
                break
        self.add("".join(closer for _, closer in reversed(stack)), end)
        self.add(f'"{digest(self.source[start:end].encode())}";', start)  # so that any edit to it is a change
        return end

    def element(self, name: str, token: re.Match[str]) -> str:
        """Returns the code that ends the scopes which it opens."""
        self.components.append((name, self.row(token.start())))
        found = list(_ATTRIBUTE.finditer(self.source, token.start(4), token.end(4)))
        closer = ""
        for match in sorted(found, key=lambda m: (m[1] != "v-for", m[1].startswith(("#", "v-slot", "slot-scope")))):
            key, code = match[1], html.unescape(_value(match))
            at = max(match.start(group) for group in (1, 2, 3, 4))
            directive = re.split(r"[:.]", key[2:])[0] if key.startswith("v-") else {":": "bind", "@": "on"}.get(key[0])
            if directive and directive not in _OWN_DIRECTIVES:
                self.add(f"v{pascal(directive)};", at)
            if directive == "bind" and not code and not key.startswith("v-bind."):  # `:name` is `:name="name"`
                code = re.sub(r"-(\w)", lambda m: m[1].upper(), key.partition(":")[2].partition(".")[0])
            if not code.strip():
                continue
            if directive == "for" and (loop := _LOOP.match(code)):
                item, indexes, source = loop.groups()
                self.add(f"for (const {item} of ({source})) {{" + f"let {indexes[1:]};" * bool(indexes), at)
                closer = "}" + closer
            elif directive == "slot" or key.startswith("#") or key == "slot-scope":
                self.add(f"(({code}) => {{", at)
                closer = "});" + closer
            elif directive == "on" and key != "v-on" and not _FUNCTION.match(code):
                self.add(f"{code.rstrip()}();" if _PATH.fullmatch(code) else f"{{{code}}};", at)
            elif directive:
                self.add(f"({code});", at)
        return closer


def _value(attribute: re.Match[str]) -> str:
    return attribute[2] or attribute[3] or attribute[4] or ""


def extract(scan: Scan) -> None:
    if scan.language != "vue":
        return
    writer = _Writer(source := scan.text.decode())
    writer.blocks()
    last = source.removesuffix("\n").count("\n")
    # Its names are mentions too, wherever the component is not wholly read.
    names = {*(re.findall(r"[\w$]+", source) if writer.flaw else ()), *(pascal(n) for n, _ in writer.components)}
    added = [*writer.added, (f";export {{}}; // {' '.join(sorted(names))}", last)]
    rows = [*range(source.count("\n") + 1), *(min(row, last) for _, row in added)]
    scripts = "\n".join(line.rstrip() for line in writer.scripts.split("\n"))
    scan.text = "\n".join([scripts, *(line for line, _ in added)]).encode()
    scan.git_lines = [scan.line(pack(row, 0)) for row in rows]
    scan.suffix, scan.flaw = writer.suffix, scan.flaw or writer.flaw
    scan.extra["components"] = [(name, scan.line(pack(row, 0))) for name, row in writer.components]
