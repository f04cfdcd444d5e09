"""The errors that callers see. Each message names the cause and the fix.

WebseekError
├── UsageError      the request is wrong
├── ConfigError     the settings are wrong
│   └── DisabledError
├── SearchError     every provider failed (in `model`, beside the `Outcome` that it holds)
└── ReadError       a page could not be read
"""

from typing import Literal

ReadKind = Literal["refused", "not_found", "login", "bot_check", "needs_script", "too_large", "timeout", "unavailable"]
TRY_ELSEWHERE = "Try another source."


class WebseekError(Exception):
    """The base of every error that webseek raises."""

    exit_code = 1

    @property
    def cause(self) -> str:
        """The message without any advice that suits only the call that failed, for quoting in another message."""
        return str(self)


class UsageError(WebseekError):
    """An argument is missing, malformed or past a limit."""


class ConfigError(WebseekError):
    """A setting, or a file that holds settings, cannot be used."""

    exit_code = 3


class DisabledError(ConfigError):
    """The user has switched search off."""

    exit_code = 2


class ReadError(WebseekError):
    """A page was refused, unreachable or held nothing to read. `kind` names the cause for programs."""

    exit_code = 4

    def __init__(self, message: str, kind: ReadKind = "unavailable", advice: str = "") -> None:
        super().__init__(f"{message} {advice}" if advice else message)
        self.kind = kind
        self.advice = advice
        self._cause = message

    @property
    def cause(self) -> str:
        return self._cause
