"""Run the `trace` command."""

import os
import subprocess
import sys


def trace(root, *command, env=None):
    words = [sys.executable, "-m", "lsp_indexer_cli", "trace", "--", *command]
    return subprocess.run(words, cwd=root, capture_output=True, text=True, env=os.environ | (env or {}))
