"""What collections and object literals hold, by key where the key is known."""

from __future__ import annotations

from ..scan.facts import Way
from .models import Shape
from .network import Exit, Network, Reach, Var
from .values import Box, Container

PUT = "<put>"  # the key of what is put into a collection that stands for others
PLACES = 8  # positions that are told apart


class Boxes:
    def __init__(self, network: Network) -> None:
        self.network = network

    def new(self, shape: Shape, values: Var | None = None, keys: Var | None = None) -> Box:
        box = Box(shape)
        if values is not None:
            self.network.flow(values, box.anywhere)
        if keys is not None:
            self.network.flow(keys, self.keys(box))
        return box

    def of_parts(self, *parts: Var) -> Box:
        box = Box(Shape.LIST)
        for position, part in enumerate(parts):
            self.network.flow(part, self.slot(box, position))
        return box

    def slot(self, box: Container, key: str | int | None) -> Var:
        """Where a value is put under a key."""
        if key is None or (isinstance(key, int) and not 0 <= key < PLACES):
            return box.anywhere
        if (slot := box.slots.get(key)) is None:
            slot = box.slots[key] = Var()
            self.network.flow(slot, box.every)
            for copy, shift in box.copies[:]:
                self._copy_slot(slot, key, copy, shift)
        return slot

    def read(self, box: Container, key: str | int | None, into: Var | None) -> None:
        if key is None or (isinstance(key, int) and not 0 <= key < PLACES):
            self.network.flow(self.every(box), into)
        else:
            self.network.flow(self.slot(box, key), into)
            self.network.flow(box.anywhere, into)

    def every(self, box: Container) -> Var:
        if box.every is None:
            box.every = Var()
            for slot in (box.anywhere, *box.slots.values()):
                self.network.flow(slot, box.every)
        return box.every

    def keys(self, box: Container) -> Var:
        if box.keys is None:
            box.keys = Var()
        return box.keys

    def copy(self, source: Container, target: Container, shift: int = 0) -> None:
        """The target holds all that the source does, each position moved by `shift`."""
        if (target, shift) not in source.copies:
            source.copies.append((target, shift))
            self.network.flow(source.anywhere, target.anywhere)
            if isinstance(source, Box) and source.shape is Shape.MAPPING:
                self.network.flow(self.keys(source), self.keys(target))
            for key, slot in list(source.slots.items()):
                self._copy_slot(slot, key, target, shift)

    def _copy_slot(self, slot: Var, key: str | int, target: Container, shift: int) -> None:
        if isinstance(key, str) or key + shift >= 0:
            self.network.flow(slot, self.slot(target, key if isinstance(key, str) else key + shift))

    def put(self, box: Container, key: str | int | None, value: Var, exit: Exit) -> None:
        if isinstance(box, Box) and box.is_unseen:
            self.network.escape(value, Reach.LOST, exit._replace(way=Way.UNKNOWN_HOLDER))
        elif not (isinstance(box, Box) and box.is_frozen):
            self.network.flow(value, self.slot(box, key))
            if isinstance(box, Box) and box.shows:
                self.network.flow(value, self.slot(box, PUT))
