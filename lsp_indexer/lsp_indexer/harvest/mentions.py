"""The words of each chunk, through which a change elsewhere can reach it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..scan.facts import Import, Scan

WORD = re.compile(r"[\w$#]+")
WHOLE_MODULE = "="
IN_PATH = "/"  # before a word of an import's path, which only a file that comes or goes can give another meaning
UNSPELT = frozenset((WHOLE_MODULE, "default"))  # an import can ask for these without writing them
_AFTER_DOT = re.compile(r"\.\s*(\w+)")
_EXPORT_DEFAULT = re.compile(r"\bexport\s+default\b")


class Mentions(NamedTuple):
    # name -> how often in each chunk; one that follows a dot is also listed as `.name`
    anywhere: dict[str, dict[int, int]]
    visible: list[frozenset[str]]  # by chunk
    imports: dict[int, list[Import]]  # of the chunks that declare nothing else


_known: WeakKeyDictionary[Scan, Mentions] = WeakKeyDictionary()


def mentions_of(scan: Scan) -> Mentions:
    if scan not in _known:
        found = _known[scan] = Mentions(defaultdict(dict), [], defaultdict(list))
        for index, chunk in enumerate(scan.chunks):
            imports = [entry for entry in scan.imports if chunk.start <= entry.start < chunk.end] if index else []
            imported = [word for entry in imports for word in import_words(entry)]
            for word, times in Counter([*_words(scan, chunk.spans), *imported]).items():
                found.anywhere[word][index] = times
            visible = _words(scan, chunk.visible)
            for name in chunk.names if chunk.has_body else ():
                if (own := name.lstrip(".")) in visible and "." + own not in visible:
                    visible.remove(own)  # naming itself in its header is no dependence
            found.visible.append(frozenset([*visible, *imported]))
            bound = {entry.local for entry in imports}
            if imports and not chunk.has_body and {name.lstrip(".") for name in chunk.names} <= bound:
                found.imports[index] = imports
    return _known[scan]


def import_words(entry: Import) -> list[str]:
    member = entry.member or WHOLE_MODULE
    return [member, "." + member, *(IN_PATH + word for word in WORD.findall(entry.module))]


def _words(scan: Scan, offsets: tuple[int, ...]) -> list[str]:
    spans = zip(offsets[::2], offsets[1::2], strict=True)
    text = _EXPORT_DEFAULT.sub("", b" ".join([scan.text[a:b] for a, b in spans]).decode("utf-8", "replace"))
    return [*WORD.findall(text), *["." + word for word in _AFTER_DOT.findall(text)]]
