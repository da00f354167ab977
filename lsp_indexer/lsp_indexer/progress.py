"""How a long run tells its caller what is going on."""

from __future__ import annotations


class Progress:
    """Subclass it to show progress. Its methods may be called from another thread."""

    def step(self, language: str, stage: str, done: int, total: int) -> None:
        """`done` of `total` files have passed `stage`, which is "scan" or a server's name."""

    def notice(self, message: str) -> None:
        """Something that the user should know now, such as a server being installed or restarted."""
