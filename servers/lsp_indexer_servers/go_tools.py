"""The environment in which `go` and gopls download nothing, run nothing of the project's and report nothing."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from . import process
from .places import cache_dir


@cache
def _without_telemetry(home: Path) -> dict[str, str]:
    """Go writes counters into the user's configuration unless its mode file, which we stand in for, says off."""
    telemetry = home / "go" / "telemetry"
    with suppress(OSError):
        telemetry.mkdir(parents=True, exist_ok=True)
        if not (telemetry / "mode").exists():
            (telemetry / "mode").write_text("off")
    env = {"TEST_TELEMETRY_DIR": str(telemetry), "GO_TELEMETRY_CHILD": "2"}
    if sys.platform == "linux":
        own = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "go" / "env"
        env |= {"XDG_CONFIG_HOME": str(home), "GOENV": os.environ.get("GOENV") or str(own)}
    return env


def quiet_env() -> dict[str, str]:
    return {**os.environ, **_without_telemetry(cache_dir() / "go-config"), "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}


def offline_env() -> dict[str, str]:
    closed = {"GOPROXY": "off", "GONOPROXY": "none", "GOSUMDB": "off", "GOVCS": "*:off", "GOPACKAGESDRIVER": "off"}
    return quiet_env() | closed | {"GOFLAGS": "-buildvcs=false"}


def version() -> str:
    """Of the Go on PATH, such as 1.24.3; empty if there is none."""
    if (go := process.which("go")) is None:
        return ""
    said = process.run([go, "version"], cwd=Path(sys.prefix), timeout=60, env=offline_env())
    return found[1] if (found := re.search(r"go(1\.\d+(\.\d+)?)", said.stdout)) else ""


def numbers(version: str) -> tuple[int, ...]:
    """To compare by. A release candidate counts as its release."""
    return (*map(int, re.findall(r"\d+", re.split("rc|beta", version)[0])), 0, 0, 0)[:3]
