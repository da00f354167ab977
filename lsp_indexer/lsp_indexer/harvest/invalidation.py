"""Which remembered answers an edit may have made wrong.

An answer can only change through a name. Each name whose declarations changed shape is dirty, in the audience of the
file that declares it. A chunk that mentions a dirty name is asked again; if the mention is in the part that decides
the chunk's own shape (a signature, a base, the code behind an inferred type), the names that it declares become dirty
in turn.

A method that only changed its shape hides no other, so a chunk in which its name always meant another's is spared.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from ..languages.base import Language
from ..scan.facts import Chunk, Scan, Trait
from .audience import EVERYONE, Audiences, Files
from .mentions import IN_PATH, UNSPELT, WHOLE_MODULE, WORD, Mentions, import_words, mentions_of

Shapes = dict[str, list[str]]
Callees = Mapping[tuple[int, str], list[frozenset[str]]]  # by chunk and name: the `home` of each call's targets
_STARS = "*"  # stands for the modules whose every name a file takes over
GLOBALS = "/"  # stands for what other files' imports bring into a file's global scope
_AMBIENT = "ambient"  # among the shapes of what declares nothing
_FEW_WORDS = 40  # up to here, a search of a file's text is quicker than listing its mentions
_LIBRARIES_NEVER_RETURN = frozenset(
    ["exit", "quit", "_exit", "abort", "fail", "skip", "xfail", "skipTest", "error", "assert_never", "execv", "execvp"]
)


def never_returning(scans: Iterable[Scan]) -> frozenset[str]:
    return _LIBRARIES_NEVER_RETURN | {d.name for scan in scans for d in scan.defs if Trait.NORETURN in d.traits}


def home(path: str) -> str:
    """The same for a source and for the file of declarations beside it."""
    folder, _, name = path.rpartition("/")
    return f"{folder}/{name.partition('.')[0]}"


def shapes_of(scan: Scan, language: Language, stops: frozenset[str]) -> Shapes:
    """Members are written `.name`, since they can be reached from anywhere. A method's shape starts with its class."""
    shapes: Shapes = defaultdict(list)
    if language.is_ambient and language.is_ambient(scan):
        shapes[""].append(_AMBIENT)
    for chunk in scan.chunks:
        holder = f"{scan.chunks[chunk.parent].key[:6]} " if _is_method(chunk) else ""
        shape = "!".join([holder + chunk.shape, *(effect for effect in chunk.effects if effect in stops)])
        for name in chunk.names or ("",):
            shapes["" if name == "__all__" else name].append(shape)
    return dict(shapes) | ({_STARS: list(scan.stars)} if scan.stars else {})


def _is_method(chunk: Chunk) -> bool:
    return chunk.has_body and chunk.parent > 0


def _holders(shapes: Shapes | None, name: str) -> list[str]:
    """The classes that have a method of a name. Any other declaration stands for itself."""
    return [shape.partition(" ")[0] for shape in (shapes or {}).get(name, ())]


class Invalidation:
    def __init__(
        self,
        language: Language,
        scans: Mapping[str, Scan],
        stops: frozenset[str],
        audiences: Audiences,
        callees: Callable[[Scan], Callees],
    ) -> None:
        self._language = language
        self._scans = scans
        self._stops = stops
        self._audiences = audiences
        self._callees = callees
        self._starring = sum(audiences.only(path) for path, scan in scans.items() if scan.stars)
        self._dirty: dict[str, Files] = {}  # each word, and where it counts
        self._pending: dict[str, Files] = {}
        self._same_methods: dict[str, set[str]] = {}  # words that are dirty only as such methods, with their homes
        self._reshaped: set[tuple[str, int]] = set()
        self._packages: set[str] = set()  # that came or went
        self.everything = False
        self.stale: dict[str, set[int]] = defaultdict(set)

    def compare(self, path: str, old: Shapes | None, new: Shapes | None, *, edited: bool) -> None:
        chunks = self._scans[path].chunks if path in self._scans else []
        if edited:  # outside functions, order matters too
            self.stale[path].update(index for index, chunk in enumerate(chunks) if not chunk.has_body)
        if old == new:
            return
        if (old or {}).get(GLOBALS) != (new or {}).get(GLOBALS):
            self.stale[path].update(range(len(chunks)))
        names = {*(old or ()), *(new or ())} - {"", _STARS, GLOBALS}
        # Who could see the old declarations is not remembered.
        is_known = new is not None and _AMBIENT not in (old or {}).get("", ())
        audience = self._audiences.of(path) if is_known else EVERYONE
        if not self._language.traced_by_name:
            self.everything = True
        elif old is None or new is None:
            self._came_or_went(path)
            if _STARS in (old or new or ()) and not self._language.named_modules:
                self._ask_all(audience)  # an alias or `..` can reach it without its name
        elif old.get(_STARS) != new.get(_STARS):
            self._ask_all(audience)
        elif old.get("") == new.get(""):
            names = {name for name in names if old.get(name) != new.get(name)}
        else:
            self.stale[path].update(range(len(chunks)))
        self.stale[path].update(index for index, chunk in enumerate(chunks) if not names.isdisjoint(chunk.names))
        special = set(filter(self._changes_its_type, names))
        lost = not special <= (new or {}).keys()  # which class had it is not remembered
        holders = {c.parent for c in chunks if c.parent > 0 and (lost or not special.isdisjoint(c.names))}
        for name in names.union(*(chunks[index].names for index in holders)):
            self._soil(path, name, audience, is_same=name in names and _holders(old, name) == _holders(new, name))

    def _ask_all(self, audience: Files) -> None:
        """For a star import, which can rebind names that no text shows."""
        self.everything |= audience == EVERYONE
        for path in () if self.everything else self._audiences.listed(audience):
            self.stale[path].update(range(len(self._scans[path].chunks)))

    def _came_or_went(self, path: str) -> None:
        """Imports name a file by its stem or by its folder."""
        *folders, file = path.split("/")
        stem = file.partition(".")[0]
        by_folder = stem in ("__init__", "index") or not self._language.infers_results
        for word in WORD.findall(" ".join([stem, *folders[-1:]] if by_folder else [stem])):
            self._mark(word, EVERYONE)
            self._mark(IN_PATH + word, EVERYONE)
        if self._language.named_modules:
            self._packages.add("".join(folders[-1:]) if by_folder else stem)

    def _resolve_anew(self) -> None:
        """Relative imports do not spell their package, whose name may now mean another."""
        for path, scan in self._scans.items():
            for entry in () if self._packages.isdisjoint(path.split("/")[:-1]) else scan.imports:
                if entry.module.startswith("."):
                    self.everything |= entry.member == "*"
                    self._mark(entry.member or WHOLE_MODULE, self._audiences.only(path))

    def _changes_its_type(self, name: str) -> bool:
        """Whether code can depend on this member without naming it."""
        special = name.startswith(".__") and name.endswith("__") and name != ".__init__"
        return special or (name.startswith(".") and self._language.structural_types)

    def _soil(self, path: str, name: str, audience: Files, *, is_same: bool = False) -> None:
        if name.startswith("."):
            self._mark(name[1:], audience, home(path) if is_same else None)
        elif self._language.private_modules:  # other files reach it after a dot, or by importing it
            self._mark(name, self._audiences.only(path) | self._starring)
            self._mark("." + name, audience)
        else:
            self._mark(name, audience)

    def _mark(self, word: str, files: Files, of_method: str | None = None) -> None:
        before, homes = self._dirty.get(word, 0), self._same_methods.get(word)
        is_wider = homes is not None and of_method not in homes  # so what was spared is looked at again
        if of_method is None:
            self._same_methods.pop(word, None)
        elif homes is not None or not before:
            self._same_methods.setdefault(word, set()).add(of_method)
        self._dirty[word] = before | files
        if new := before | files if is_wider else files & ~before:
            self._pending[word] = self._pending.get(word, 0) | new

    def spread(self) -> None:
        self._resolve_anew()
        while self._pending and not self.everything:
            batch, self._pending, anywhere = self._pending, {}, 0
            for files in batch.values():
                anywhere |= files
            is_few = len(batch) < _FEW_WORDS and UNSPELT.isdisjoint(word.lstrip(".") for word in batch)
            few = {word.lstrip("." + IN_PATH).encode() for word in batch} if is_few else None
            for path in self._audiences.listed(anywhere):
                scan = self._scans[path]
                if few is None or any(word in scan.text for word in few):
                    mentions = mentions_of(scan)
                    for word in mentions.anywhere.keys() & batch.keys():
                        for index in mentions.anywhere[word] if self._audiences.holds(batch[word], path) else ():
                            self._hit(scan, index, word, mentions)

    def _hit(self, scan: Scan, index: int, word: str, mentions: Mentions) -> None:
        if homes := self._same_methods.get(word):
            calls = self._callees(scan).get((index, word), ())
            if len(calls) == mentions.anywhere[word][index] and all(map(homes.isdisjoint, calls)):
                return
        self.stale[scan.path].add(index)
        if index in mentions.imports:
            for entry in (entry for entry in mentions.imports[index] if word in import_words(entry)):
                audience = self._audiences.of(scan.path)
                if entry.member == "*" and word.startswith(IN_PATH):
                    self._ask_all(audience)
                for name in [entry.local] if entry.local else scan.chunks[index].names:
                    self._soil(scan.path, name, audience)
        elif word in mentions.visible[index] or (word in self._stops and word in scan.chunks[index].effects):
            self._reshape(scan, index)

    def _reshape(self, scan: Scan, index: int) -> None:
        if (scan.path, index) in self._reshaped:
            return
        self._reshaped.add((scan.path, index))
        self.stale[scan.path].add(index)
        chunk, audience = scan.chunks[index], self._audiences.of(scan.path)
        for name in chunk.names:
            self._soil(scan.path, name, audience, is_same=_is_method(chunk))
        if chunk.parent > 0 and any(map(self._changes_its_type, chunk.names)):
            for name in scan.chunks[chunk.parent].names:
                self._soil(scan.path, name, audience)
        for inner in range(index + 1, len(scan.chunks)):
            if scan.chunks[inner].parent < index:
                break
            self._reshape(scan, inner)
