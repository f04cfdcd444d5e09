"""Tests against real programs. `.ci/tools` installs those, and `.ci/run` runs this folder under `scripts/offline`."""

import os
import socket

import pytest

from support.tools import NODE_BIN


def pytest_sessionstart():
    if [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))]:
        pytest.exit("These programs contact their vendors. Run this folder under scripts/offline.", 2)


@pytest.fixture(autouse=True)
def node_on_path(home, monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([str(NODE_BIN), "/usr/bin", "/bin"]))
