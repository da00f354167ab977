"""Dead code: what no entry point, test or public API reaches.

Whatever a gap might reach counts as reached, and so does all that it uses in turn.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain

from .. import reasons
from ..drift import Drift, stale_count
from ..model import FUNCTIONS, EdgeKind, NodeKind, Role, Via, language_group
from ..queries.gaps import GapFinder
from ..queries.hops import value_uses
from ..queries.lookup import matches
from ..reports import Answer, answer, capped, cuts, ref
from ..view import Node, View
from .reports import Described, Orphans, Reasoned
from .scope import Filters, described, unread

_LISTED = (*FUNCTIONS, NodeKind.CLASS)
_OBJECTS = (NodeKind.CLASS, NodeKind.VARIABLE, NodeKind.FILE)
_USES = (EdgeKind.CALLS, EdgeKind.REFERENCES, EdgeKind.EXTENDS, EdgeKind.OVERRIDES)


class _Life:
    """Which symbols are reached, as roots are added."""

    def __init__(self, view: View, finder: GapFinder) -> None:
        self.nodes = {node.id: node for node in view.nodes("file != ''")}
        self.reached: set[str] = set()
        self.doubted: set[str] = set()  # reached only because a gap might
        self.named: set[str] = set()  # by any code outside themselves
        self._finder = finder
        self._parents: dict[str, str] = {}
        self._children: dict[str, list[str]] = defaultdict(list)
        self._uses: dict[str, list[str]] = defaultdict(list)
        self._inherited: set[str] = set()  # overrides, what they override, and test classes that may inherit tests
        self._read(view)

    def _read(self, view: View) -> None:
        imported: set[tuple[str, str]] = set()
        for edge in view.edges():
            if edge.kind is EdgeKind.CONTAINS:
                self._parents[edge.target] = edge.source
                self._children[edge.source].append(edge.target)
            elif edge.kind is EdgeKind.OVERRIDES:
                self._inherited.update((edge.source, edge.target))
            elif edge.kind is EdgeKind.EXTENDS and view.files[self.nodes[edge.source].file].test:
                self._inherited.add(edge.source)
            if edge.kind not in _USES or (target := self.nodes.get(edge.target)) is None:
                continue
            if edge.via is Via.CALLBACK and value_uses(view, target.id):
                continue  # it lives as long as the code that passes it does
            if edge.via in (Via.IMPORT, Via.EXPORT):
                file = self.nodes[edge.source].file
                imported.update([(file, target.id)] * (file != target.file or target.language == "python"))
            else:
                self._uses[edge.source].append(target.id)
        used = {(self.nodes[source].file, target) for source, targets in self._uses.items() for target in targets}
        for file, target in imported - used:  # it is passed on, or imported for its effect
            self._uses[file].append(target)
        for source, targets in self._uses.items():
            around = set(self._around(source))
            self.named.update(one for target in targets for one in self._around(target) if one not in around)

    def _around(self, node_id: str) -> Iterable[str]:
        yield node_id
        while (node_id := self._parents.get(node_id, "")) and self.nodes[node_id].kind is not NodeKind.FILE:
            yield node_id

    def reach(self, roots: Iterable[str]) -> None:
        pending = [root for root in roots if root not in self.reached]
        self.reached.update(pending)
        while pending:
            current = pending.pop()
            inner = (child for child in self._children.get(current, ()) if not self.is_judged(self.nodes[child]))
            fresh = {*self._uses.get(current, ()), *self._around(current), *inner} - self.reached
            self.reached |= fresh
            pending += fresh

    def is_judged(self, node: Node) -> bool:
        """Any other symbol lives as long as what holds it does."""
        is_plain = node.role in (Role.NONE, Role.ACCESSOR) and not node.test and node.name != "default"
        is_plain &= (node.language, node.name) != ("go", "_")  # it is there for the compiler to check
        owner = self.nodes.get(self._parents.get(node.id, ""))
        is_of_type = node.kind is NodeKind.METHOD and node.language != "go" and owner and owner.kind not in _OBJECTS
        return node.kind in _LISTED and is_plain and not is_of_type and node.id not in self._inherited

    def doubt(self) -> None:
        """Reach what a gap might, as far as its owner is reached."""
        waiting = [node for node in self.nodes.values() if node.id not in self.reached]
        while due := [n for n in waiting if n.id not in self.reached and self._parents.get(n.id) in self.reached]:
            waiting = [node for node in waiting if self._parents.get(node.id) not in self.reached]
            hidden = [node.id for node in due if self.may_be_hidden(node)]
            self.doubted.update(hidden)
            self.reach(hidden)

    def may_be_hidden(self, node: Node) -> bool:
        node = node._replace(implicit="") if reasons.code(node.implicit) == reasons.FRAMEWORK else node
        return any(chain(self._finder.hiding_callers(node), self._finder.hiding_uses(node)))


def orphans(
    view: View, drift: Drift | None, filters: Filters, keep: Mapping[str, str], limit: int, *, fields: bool
) -> Answer[Orphans]:
    """Private ones first: a public one may have users in other projects. A field is unused if nothing reads it."""
    life = _Life(view, GapFinder(view, drift))
    nodes = [node for node in life.nodes.values() if not view.files[node.file].test]
    kept = {node.id: node.kept for node in life.nodes.values() if node.kept}
    for name, reason in keep.items():
        named = (
            view.nodes("kind != 'file' AND id GLOB ?", name.replace("[", "[[]")) if "*" in name else matches(view, name)
        )
        kept |= {node.id: reason for node in named if node.file}
    life.reach(node.id for node in nodes if node.kind is NodeKind.FILE)
    spared = [node for node in map(life.nodes.__getitem__, kept) if node.id not in life.reached]
    life.reach(kept)
    # With no entry point a project is a library, and what its public symbols use is in use. Go's have `init` too.
    entries = (node for node in nodes if node.kind is NodeKind.ENTRY and (node.language, node.name) != ("go", "init"))
    programs = {language_group(node.language) for node in entries}
    api = {n.id for n in nodes if n.public and language_group(n.language) not in programs} - life.reached
    life.reach(api)
    life.doubt()
    in_use = set(life.reached)
    life.reach(path for path, record in view.files.items() if record.test)
    life.doubt()

    def is_dead(node: Node) -> bool:
        if node.kind is NodeKind.FIELD:
            uses = view.into(node.id, EdgeKind.CALLS, EdgeKind.REFERENCES)
            return node.id not in kept and all(edge.via == Via.WRITE for edge in uses)
        is_unnamed = (node.id in api or node.id in life.doubted) and node.id not in life.named
        return life.is_judged(node) and (node.id not in life.reached or is_unnamed)

    wanted = [node for node in life.nodes.values() if filters.lists(node, fields=fields) and not node.test]
    unused = list(filter(is_dead, wanted))
    dead = _listed(node for node in unused if not life.may_be_hidden(node))
    only_tested = (n for n in wanted if life.is_judged(n) and n.id in life.reached and n.id not in in_use)
    test_only = _listed(n for n in only_tested if not view.files[n.file].test and n.id not in life.doubted)
    reasoned = [Reasoned(**ref(n), reason=kept[n.id]) for n in spared if filters.lists(n, fields=fields)]
    result = Orphans(
        orphans=capped(dead, limit),
        orphans_total=len(dead),
        withheld=len(unused) - len(dead),
        test_only=capped(test_only, limit),
        test_only_total=len(test_only),
        kept=capped(reasoned, limit),
        kept_total=len(reasoned),
    )
    return answer(result, [*cuts(result, limit), *unread(view, drift, Filters())], stale_count(drift), limit)


def _listed(nodes: Iterable[Node]) -> list[Described]:
    return sorted(map(described, nodes), key=lambda entry: entry["public"])
