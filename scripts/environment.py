"""Keeps the checkout's own virtual environment in step with pyproject.toml, using only Python and pip."""

import hashlib
import importlib.util
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def prepare(extra=""):
    """Install the project, with `extra` if one is named, unless that is already done. Returns its Python."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"webseek needs Python 3.11 or later; this is {sys.version.split()[0]}.")
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()[:16]
    stamp = VENV / f"installed-{extra}-{wanted}"
    if stamp.exists() and PYTHON.exists():
        return PYTHON
    print(f"Installing into {VENV} (first run only)...", file=sys.stderr)
    # Debian's Python comes without ensurepip, but its pip can install into another environment.
    own_pip = importlib.util.find_spec("ensurepip") is not None
    if not own_pip and importlib.util.find_spec("pip") is None:
        sys.exit("This Python has neither pip nor ensurepip. On Debian or Ubuntu: sudo apt install python3-venv")
    if not PYTHON.exists():
        venv.create(VENV, with_pip=own_pip, symlinks=os.name != "nt", clear=True)
    pip = [PYTHON, "-m", "pip"] if own_pip else [sys.executable, "-m", "pip", "--python", PYTHON]
    install = ["install", "--quiet", "--disable-pip-version-check", "--editable", f".[{extra}]" if extra else "."]
    if subprocess.call([*pip, *install], cwd=ROOT, stdout=sys.stderr):
        sys.exit("pip could not install webseek; its message is above. Check your package index, then run this again.")
    stamp.touch()
    return PYTHON


def hand_over(command):
    """Become `command`, or on Windows, which cannot, run it and leave with its exit code."""
    command = [str(part) for part in command]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execvp(command[0], command)
