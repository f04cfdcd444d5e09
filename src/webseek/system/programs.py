"""Finds external programs, and prepares a minimal environment and a working directory for them."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from webseek.core.errors import ConfigError
from webseek.core.text import quoted
from webseek.system import paths

if TYPE_CHECKING:
    from webseek.system.net import Network

DEPTH = "WEBSEEK_DEPTH"  # set in every child, so that a webseek started by one delegates no further

# What a program needs to start, to find its runtime and the user's keyring, and to reach the network.
_NEEDED = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TMPDIR|TE?MP|XDG_\w+|DBUS_SESSION_BUS_ADDRESS"
    r"|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|REQUESTS_CA_BUNDLE|NODE_(EXTRA_CA_CERTS|USE_\w+)"
    r"|(NVM|FNM|VOLTA|ASDF|MISE|PYENV|UV)_\w*(DIR|HOME|ROOT|VERSION)|NPM_CONFIG_(REGISTRY|CACHE|PREFIX)|DOCKER_HOST"
    r"|PATHEXT|COMSPEC|WINDIR|SYSTEM(ROOT|DRIVE)|(LOCAL)?APPDATA|HOME(DRIVE|PATH)|USER(NAME|PROFILE)|PROGRAM(FILES.*|DATA)",
    re.IGNORECASE,
)


class CannotRun(Exception):
    """A program cannot be started. The message continues a sentence that starts with the provider's name."""


def resolved(argv: Sequence[str], search_path: str | None = None) -> list[str]:
    """`argv` with its program's full path."""
    if os.environ.get(DEPTH, "").strip() not in ("", "0"):
        raise CannotRun(f"is not started, to avoid recursion; unset {DEPTH} unless a provider started this webseek")
    program = find_program(argv[0], search_path)
    if program is None:
        name, *more = argv[0].split() or [""]  # what follows may be a key
        fix = "put its arguments in `args`" if more else "install it, or give its full path as `command`"
        raise CannotRun(f"does not find the program {quoted(name)}; {fix}")
    # Windows hands a batch file's arguments to cmd.exe, whoever starts it and however they are quoted.
    if program.lower().endswith((".cmd", ".bat")) and re.search(r'[&|<>^%"\r\n]', "".join(argv[1:])):
        raise CannotRun('cannot pass & | < > ^ % or " to a batch file; name the program behind it as `command`')
    return [program, *argv[1:]]


def find_program(name: str, search_path: str | None = None) -> str | None:
    """The program's full path. `shutil.which` would look in the working directory, which is the user's project."""
    if "/" in name or os.sep in name:
        candidates = [paths.expand(name, paths.home())]
    else:
        folders = (search_path or os.environ.get("PATH", os.defpath)).split(os.pathsep)
        candidates = [Path(folder, name) for folder in folders if Path(folder).is_absolute()]
    # On Windows npm puts a POSIX script with no suffix beside each `.cmd`, so the bare name comes last.
    suffixes = [*filter(None, os.environ.get("PATHEXT", "").lower().split(";")), ""]
    files = (f"{candidate}{suffix}" for candidate in candidates for suffix in suffixes)
    return next((file for file in files if os.path.isfile(file) and os.access(file, os.X_OK)), None)  # noqa: PTH113


def environment(own: Mapping[str, str], network: Network) -> dict[str, str]:
    """A child's environment: the few variables that it needs, which include no API keys, plus `own`."""
    inherited = {name: value for name, value in os.environ.items() if _NEEDED.fullmatch(name)}
    if network.ca_file:  # both add to the usual roots, where SSL_CERT_FILE would replace them
        inherited |= dict.fromkeys(("NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE"), str(network.ca_file))
    if proxy := network.proxy_for("https://any.invalid"):
        inherited |= dict.fromkeys(("HTTPS_PROXY",) if os.name == "nt" else ("HTTPS_PROXY", "https_proxy"), proxy)
    return {**inherited, **own, DEPTH: "1"}


def run_folder(name: str) -> Path:
    """A working directory under webseek's home, so that a child sees none of the user's files."""
    folder = paths.make_home() / "run" / name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigError(f"{folder} cannot be made: {error.strerror}. Check its permissions.") from None
    return folder
