"""Everything needed to start one server on one workspace, as plain values."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import process, uris
from .config import ServerConfig, expand, merged
from .install import Installed
from .places import cache_dir, caches

# These would make a server load code from wherever the user's shell happens to point, the project included.
_DROPPED = ("PYTHONPATH", "PYTHONSTARTUP", "PYTHONHOME", "NODE_PATH")
_PYTHONS = ("VIRTUAL_ENV", "CONDA_PREFIX")  # conda's launchers of other servers need theirs


@dataclass(frozen=True)
class Launch:
    config: ServerConfig
    command: list[str]
    env: dict[str, str]
    folder: Path  # the workspace that the server is told of
    private: Path  # a folder of ours: its working directory, its generated settings and its log
    initialization_options: dict[str, Any]
    settings: dict[str, Any]
    is_extra: bool = False  # another of its kind serves the same workspace, so it ends with its job

    @property
    def log(self) -> Path:
        return self.private / "stderr.log"


def prepare(
    config: ServerConfig,
    installed: Installed,
    *,
    root: Path,
    scratch: Path,
    values: Mapping[str, str | list[str]],
    env: Mapping[str, str],
    copy: int = 0,
) -> Launch:
    """Fill in a server's description for one workspace, and write the files that it asks for under `scratch`."""
    own_env = {key: value for key, value in env.items() if os.environ.get(key) != value}
    key = hashlib.sha256(json.dumps([str(root), values, own_env], sort_keys=True).encode()).hexdigest()[:10]
    private = scratch / (f"{config.name}-{key}" + f"-{copy}" * bool(copy))
    (private / "tmp").mkdir(parents=True, exist_ok=True)
    places = {"root": str(root), "root_uri": uris.to_uri(str(root)), "private": str(private)}
    places["apart"] = str(cache_dir() / "workspaces" / private.name)  # Eclipse refuses a folder within the project
    known = {"python": sys.executable, "pid": str(os.getpid()), **places, **installed.values, **values}
    for name, content in expand(config.files, known).items():
        (private / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    given = {word.partition("=")[0] for word in config.command}  # some servers refuse a flag that is given twice
    command = expand([*config.command, *(w for w in config.arguments if w.partition("=")[0] not in given)], known)
    if config.extensions:  # a server that we do not know may answer with nothing until it has loaded the project
        config = config._replace(capabilities=merged({"window": {"workDoneProgress": True}}, config.capabilities))
    temporary = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(private / "tmp"))
    dropped = (*_DROPPED, *_PYTHONS * (config.language == "python"))
    return Launch(
        config=config,
        command=[expand(installed.program, known) or process.which(command[0]) or command[0], *command[1:]],
        env={k: v for k, v in {**os.environ, **env}.items() if k not in dropped}
        | temporary
        | caches(private)
        | expand(config.env, known),
        folder=private if config.private_workspace else root,
        private=private,
        initialization_options=expand(config.initialization_options, known),
        settings=expand(config.settings, known),
        is_extra=bool(copy),
    )
