"""API tokens: the clients' named ones, which may search, and the admin's, which may change settings."""

import hashlib
import hmac
import logging
import os
import re
import secrets
from collections.abc import Iterable
from pathlib import Path

from webseek.config.load import Config
from webseek.core.errors import ConfigError
from webseek.system import files, paths

VARIABLE = "WEBSEEK_TOKENS"
STRONG_TOKEN_CHARS = 16
_PAIR = re.compile(r"([\w@.-]{1,64})\s*:\s*([!-~]+)")

log = logging.getLogger("webseek")


class ClientTokens:
    """The tokens in WEBSEEK_TOKENS and in `tokens_file`, which is read again when it changes."""

    def __init__(self, config: Config, public: bool) -> None:
        self.required = public  # and never false again: a file that is emptied must not open the server
        self._names: dict[bytes, str] = {}
        self._stamp: object = None
        if problems := self._load(config):
            raise ConfigError(problems[0])
        if public and not self._names:
            raise ConfigError(
                f"An address other than loopback needs tokens. Set {VARIABLE}=NAME:TOKEN,... or `tokens_file`."
            )

    @property
    def names(self) -> list[str]:
        return sorted(set(self._names.values()))

    def follow(self, config: Config) -> None:
        """Reload the tokens if they have changed. A faulty line is logged, and costs only its own token."""
        for problem in self._load(config):
            log.warning(problem)

    def name_of(self, token: str) -> str | None:
        """The client that has this token. The lookup is by digest, so its timing reveals nothing."""
        return self._names.get(_digest(token))

    def _load(self, config: Config) -> list[str]:
        listed = config.keys.get(VARIABLE) or ""
        listed = listed if ":" in listed else ""  # or it is the `tokens` setting
        path = paths.expand(config.settings.tokens_file, paths.home()) if config.settings.tokens_file else None
        if (stamp := (listed, path, path and _mark(path))) == self._stamp:
            return []
        self._stamp, self._names = stamp, {}
        self.required |= bool(listed or path)
        problems = self._add(f"{VARIABLE}, entry", re.split("[,\n]", listed))
        try:
            text = files.read_text(path) if path else ""
        except ConfigError as error:
            return [*problems, str(error)]
        if text is None:
            return [*problems, f"{path} does not exist. Create it, with one NAME:TOKEN a line, or unset `tokens_file`."]
        return problems + self._add(f"{path}, line", text.splitlines())

    def _add(self, source: str, entries: Iterable[str]) -> list[str]:
        problems = []
        for number, typed in enumerate(entries, 1):
            if not (entry := re.split(r"(?:^|\s)#", typed, maxsplit=1)[0].strip()):
                continue
            if not (pair := _PAIR.fullmatch(entry)):
                problems.append(f"{source} {number} is not NAME:TOKEN. Use no spaces inside either.")
                continue
            name, token = pair[1].lower(), pair[2].strip("\"'")
            if not token or self._names.setdefault(_digest(token), name) != name:
                problems.append(f"{source} {number} has no token of its own. Give each name a different one.")
            elif len(token) < STRONG_TOKEN_CHARS:
                log.warning(f"The token of {name} is easy to guess. Use {STRONG_TOKEN_CHARS} characters or more.")
        return problems


def admin_token_file() -> Path:
    return paths.home() / "admin-token"


def admin_token() -> str:
    """The dashboard's token. A new one replaces any that is missing, or that other users could have read."""
    path = admin_token_file()
    token = (files.read_text(path) or "").strip()
    if len(token) < STRONG_TOKEN_CHARS or (os.name == "posix" and path.stat().st_mode & 0o077):
        paths.make_home()
        files.write_text(path, (token := secrets.token_urlsafe(32)) + "\n", mode=0o600)
    return token


def is_admin(token: str) -> bool:
    return bool(token) and hmac.compare_digest(_digest(token), _digest(admin_token()))


def proof(nonce: str, host: str, port: int) -> str:
    """Shows that the server at this very address knows the admin token, and so is the user's own."""
    return hmac.new(admin_token().encode(), f"{host} {port} {nonce}".encode(), "sha256").hexdigest()


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def _mark(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
