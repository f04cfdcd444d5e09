"""Every test runs in an empty home, with none of the developer's keys, and on loopback alone."""

import os
import runpy
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.fakes import Fake

LOOPBACK_ONLY = Path(__file__).parent / "support" / "site"
KEPT_VARIABLES = {"PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC", "TMPDIR", "TEMP", "TMP", "PYTEST_CURRENT_TEST"}
KEPT_VARIABLES |= {name for name in os.environ if name.startswith("WINE")}  # without them, Wine has no TLS

runpy.run_path(str(LOOPBACK_ONLY / "sitecustomize.py"))
settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The throwaway HOME. webseek's own files are in `.webseek` under it."""
    home = tmp_path_factory.mktemp("home")
    for name in set(os.environ) - KEPT_VARIABLES:
        monkeypatch.delenv(name)
    for name, value in {"HOME": home, "USERPROFILE": home, "PYTHONPATH": LOOPBACK_ONLY, "LANG": "C.UTF-8"}.items():
        monkeypatch.setenv(name, str(value))
    return home


@pytest.fixture
def fake():
    """`fake(script)` starts a server that ends with the test."""
    with ExitStack() as stack:
        yield lambda script, **options: stack.enter_context(Fake(script, **options))
