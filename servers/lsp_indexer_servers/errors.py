"""The ways in which a server lets us down."""

from __future__ import annotations


class SetupError(Exception):
    """A server cannot be described, found or installed. `hint` says how to mend that."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


class UnknownServer(SetupError):
    pass


class NotInstalled(SetupError):
    """It could be installed, but not offline."""


class ServerFault(Exception):
    """A running server broke, so nothing that it says any more can be trusted."""


class ServerTimeout(ServerFault):
    pass


class OverMemory(ServerFault):
    pass
