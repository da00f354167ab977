"""Which remembered answers an edit may have made wrong.

An answer can only change through a name. Each name whose declarations changed shape is dirty. A chunk that
mentions a dirty name is asked again; if the mention is in the part that decides the chunk's own shape (a
signature, a base, the code behind an inferred type), the names that it declares become dirty in turn.

A member that only changed its shape hides no other, so a chunk in which its name always meant a library's is spared.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..languages.base import Language
from ..scan.facts import Import, Scan, Trait

Shapes = dict[str, list[str]]
_STARS = "*"  # stands for the modules whose every name a file takes over
_WORD = re.compile(r"[\w$#]+")
_AFTER_DOT = re.compile(r"\.\s*(\w+)")
_LIBRARIES_NEVER_RETURN = frozenset(
    ["exit", "quit", "_exit", "abort", "fail", "skip", "xfail", "skipTest", "error", "assert_never", "execv", "execvp"]
)


def never_returning(scans: Iterable[Scan]) -> frozenset[str]:
    return _LIBRARIES_NEVER_RETURN | {d.name for scan in scans for d in scan.defs if Trait.NORETURN in d.traits}


def shapes_of(scan: Scan, stops: frozenset[str]) -> Shapes:
    """Members are written `.name`, since they can be reached from anywhere."""
    shapes: Shapes = defaultdict(list)
    for chunk in scan.chunks:
        shape = "!".join([chunk.shape, *(effect for effect in chunk.effects if effect in stops)])
        for name in chunk.names or ("",):
            shapes["" if name == "__all__" else name].append(shape)
    return dict(shapes) | ({_STARS: list(scan.stars)} if scan.stars else {})


class _Mentions(NamedTuple):
    # name -> how often in each chunk; one that follows a dot is also listed as `.name`
    anywhere: dict[str, dict[int, int]]
    visible: list[frozenset[str]]  # by chunk
    imports: dict[int, list[Import]]


_mentions: WeakKeyDictionary[Scan, _Mentions] = WeakKeyDictionary()


def _words(scan: Scan, offsets: tuple[int, ...]) -> list[str]:
    text = b" ".join([scan.text[a:b] for a, b in zip(offsets[::2], offsets[1::2], strict=True)]).decode(
        "utf-8", "replace"
    )
    return [*_WORD.findall(text), *["." + word for word in _AFTER_DOT.findall(text)]]


def _mentions_of(scan: Scan) -> _Mentions:
    if scan not in _mentions:
        found = _mentions[scan] = _Mentions(defaultdict(dict), [], defaultdict(list))
        for index, chunk in enumerate(scan.chunks):
            imports = [entry for entry in scan.imports if chunk.start <= entry.start < chunk.end] if index else []
            imported = [word for entry in imports for word in _import_words(entry)]
            for word, times in Counter([*_words(scan, chunk.spans), *imported]).items():
                found.anywhere[word][index] = times
            visible = _words(scan, chunk.visible)
            for name in chunk.names if chunk.has_body else ():
                if (own := name.lstrip(".")) in visible and "." + own not in visible:
                    visible.remove(own)  # naming itself in its header is no dependence
            found.visible.append(frozenset([*visible, *imported]))
            if (
                imports
                and not chunk.has_body
                and {n.lstrip(".") for n in chunk.names} <= {entry.local for entry in imports}
            ):
                found.imports[index] = imports
    return _mentions[scan]


def _import_words(entry: Import) -> list[str]:
    names = [entry.member or "=", *_WORD.findall(entry.module)]
    return [*names, *("." + name for name in names)]


class Invalidation:
    def __init__(
        self,
        language: Language,
        scans: Mapping[str, Scan],
        stops: frozenset[str],
        library_calls: Callable[[Scan], Counter[tuple[int, str]]],
    ) -> None:
        self._library_calls = library_calls
        self._same_members: set[str] = set()  # the dirty words that are only members which were there before
        self._language = language
        self._scans = scans
        self._starring = [path for path, scan in scans.items() if scan.stars]
        self._stops = stops
        self._pending: list[tuple[str, str]] = []  # a word, and the one file in which it counts ("" for all)
        self._dirty: set[tuple[str, str]] = set()
        self._reshaped: set[tuple[str, int]] = set()
        self._modules: set[str] = set()
        self._packages: set[str] = set()  # that came or went
        self.everything = False  # a star import changed, which can rebind names that no text shows
        self.stale: dict[str, set[int]] = defaultdict(set)

    def compare(self, path: str, old: Shapes | None, new: Shapes | None, *, edited: bool) -> None:
        chunks = self._scans[path].chunks if path in self._scans else []
        if edited:  # outside functions, order matters too
            self.stale[path].update(index for index, chunk in enumerate(chunks) if not chunk.has_body)
        if old == new:
            return
        names = {*(old or ()), *(new or ())} - {"", _STARS}
        if not self._language.traced_by_name:
            self.everything = True
        elif old is None or new is None:
            self._came_or_went(path)
            # An alias or `..` can reach it without its name.
            self.everything |= _STARS in (old or new or ()) and not self._language.named_modules
        elif old.get(_STARS) != new.get(_STARS):
            self.everything = True
        elif old.get("") == new.get(""):
            names = {name for name in names if old.get(name) != new.get(name)}
        else:
            self.stale[path].update(range(len(chunks)))
        self.stale[path].update(index for index, chunk in enumerate(chunks) if not names.isdisjoint(chunk.names))
        special = set(filter(self._changes_its_type, names))
        lost = not special <= (new or {}).keys()  # which class had it is not remembered
        holders = {c.parent for c in chunks if c.parent > 0 and (lost or not special.isdisjoint(c.names))}
        for name in names.union(*(chunks[index].names for index in holders)):
            self._soil(path, name, is_same=len((old or {}).get(name, ())) == len((new or {}).get(name, ())))

    def _came_or_went(self, path: str) -> None:
        """Imports name a file by its stem or by its folder."""
        *folders, file = path.split("/")
        stem = file.partition(".")[0]
        by_folder = stem in ("__init__", "index") or not self._language.infers_results
        for word in _WORD.findall(" ".join([stem, *folders[-1:]] if by_folder else [stem])):
            self._modules.add(word)
            self._mark(word, "")
        if self._language.named_modules:
            self._packages.add("".join(folders[-1:]) if by_folder else stem)

    def _resolve_anew(self) -> None:
        """Relative imports do not spell their package, whose name may now mean another."""
        for path, scan in self._scans.items():
            for entry in () if self._packages.isdisjoint(path.split("/")[:-1]) else scan.imports:
                if entry.module.startswith("."):
                    self.everything |= entry.member == "*"
                    self._mark(entry.member or "=", path)

    def _changes_its_type(self, name: str) -> bool:
        """Whether code can depend on this member without naming it."""
        special = name.startswith(".__") and name.endswith("__") and name != ".__init__"
        return special or (name.startswith(".") and self._language.structural_types)

    def _soil(self, path: str, name: str, *, is_same: bool = False) -> None:
        if is_same and name.startswith("."):
            if (name[1:], "") not in self._dirty:
                self._mark(name[1:], "")
                self._same_members.add(name[1:])
        elif name.startswith(".") or not self._language.private_modules:
            self._mark(name.lstrip("."), "")
        else:  # other files reach it after a dot, or by importing it
            self._mark(name, path)
            self._mark("." + name, "")
            for other in self._starring:
                self._mark(name, other)

    def _mark(self, word: str, path: str) -> None:
        if (word, path) not in self._dirty or word in self._same_members:
            self._pending += [(word, "")] * (word in self._same_members)
            self._same_members.discard(word)
            self._dirty.add((word, path))
            self._pending.append((word, path))

    def spread(self) -> None:
        self._resolve_anew()
        while self._pending and not self.everything:
            batch, self._pending = self._pending, []
            words: dict[str, set[str]] = defaultdict(set)
            for word, path in batch:
                words[path].add(word)
            everywhere = words.pop("", set())
            few = (
                [word.lstrip(".").encode() for word in everywhere]
                if len(everywhere) < 20 and "=" not in everywhere
                else None
            )
            for path, scan in self._scans.items():
                if path in words or few is None or any(word in scan.text or word == b"default" for word in few):
                    mentions = _mentions_of(scan)
                    for word in mentions.anywhere.keys() & (everywhere | words[path] if path in words else everywhere):
                        for index in mentions.anywhere[word]:
                            self._hit(scan, index, word, mentions)

    def _hit(self, scan: Scan, index: int, word: str, mentions: _Mentions) -> None:
        if word in self._same_members and self._library_calls(scan)[index, word] == mentions.anywhere[word][index]:
            return
        self.stale[scan.path].add(index)
        if index in mentions.imports:
            for entry in mentions.imports[index]:
                if word in _import_words(entry):
                    self.everything |= entry.member == "*" and word in self._modules
                    for name in [entry.local] if entry.local else scan.chunks[index].names:
                        self._soil(scan.path, name)
        elif word in mentions.visible[index] or (word in self._stops and word in scan.chunks[index].effects):
            self._reshape(scan, index)

    def _reshape(self, scan: Scan, index: int) -> None:
        if (scan.path, index) in self._reshaped:
            return
        self._reshaped.add((scan.path, index))
        self.stale[scan.path].add(index)
        chunk = scan.chunks[index]
        for name in chunk.names:
            self._soil(scan.path, name, is_same=True)
        if chunk.parent > 0 and any(map(self._changes_its_type, chunk.names)):
            for name in scan.chunks[chunk.parent].names:
                self._soil(scan.path, name)
        for inner in range(index + 1, len(scan.chunks)):
            if scan.chunks[inner].parent < index:
                break
            self._reshape(scan, inner)
