"""Whether a Claude Code session runs on Anthropic or on a third-party backend, told from its environment.

A native account's searches pass through here on their way to Anthropic, so this imports nothing.
"""

from __future__ import annotations

TYPE_CHECKING = False  # spares the import of `typing`
if TYPE_CHECKING:
    from collections.abc import Mapping

_CCS_NATIVE = ("account", "default")
_CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")


def is_native(env: Mapping[str, str]) -> bool:
    """Whether Anthropic serves the session, and so its searches."""
    if profile := value(env, "CCS_PROFILE_TYPE"):
        return profile in _CCS_NATIVE
    if any(is_on(env, name) for name in _CLOUDS):
        return False
    address = value(env, "ANTHROPIC_BASE_URL")
    host = address.partition("://")[2].partition("/")[0].removesuffix(":443")
    return not address or host == "api.anthropic.com"


def has_web_search(env: Mapping[str, str]) -> bool:
    """Bedrock has no WebSearch tool, and CCS takes it from its third-party profiles."""
    if value(env, "CCS_PROFILE_TYPE") not in ("", *_CCS_NATIVE):
        return False
    return not is_on(env, "CLAUDE_CODE_USE_BEDROCK") or is_on(env, "CLAUDE_CODE_ENDPOINT_SERVES_WEB_SEARCH")


def value(env: Mapping[str, str], name: str) -> str:
    return env.get(name, "").strip().lower()


def is_on(env: Mapping[str, str], name: str) -> bool:
    return value(env, name) in ("1", "true", "yes", "on")
