"""Where `.ci/tools` puts the real programs that `tests/real` and the benchmarks use."""

import os
from pathlib import Path

TOOLS = Path(os.environ.get("WEBSEEK_TOOLS") or Path.home() / ".cache" / "webseek-tools")
NODE_BIN = TOOLS / "node" / "bin"
VALKEY_SERVER = TOOLS / "valkey" / "bin" / "valkey-server"
LITELLM = TOOLS / "litellm" / "bin" / "litellm"
PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")


def npm_bin(name, group="agents"):
    """A program from one of the groups of npm packages: agents, old-agents or peers."""
    return TOOLS / group / "node_modules" / ".bin" / name


def npm_package(name, group="peers"):
    return TOOLS / group / "node_modules" / name
