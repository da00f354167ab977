"""Start the command line."""

from __future__ import annotations

import sys

from . import host  # noqa: F401


def main() -> None:
    if sys.argv[1:] == ["agent", "hook"]:  # it runs before each of an agent's reads, and needs no typer
        from .agents import hook

        return hook.main()
    from . import main as commands

    commands.main()


if __name__ == "__main__":
    main()
