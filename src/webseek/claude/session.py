"""What kind of session this is, told from its environment.

A native account's searches pass through here on their way to Anthropic, so this imports nothing.
"""

import os

_CCS_NATIVE = ("account", "default")
_CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")


def is_native() -> bool:
    """Whether Anthropic serves this session, and so its searches."""
    if profile := _variable("CCS_PROFILE_TYPE"):
        return profile in _CCS_NATIVE
    if any(map(_is_on, _CLOUDS)):
        return False
    address = _variable("ANTHROPIC_BASE_URL")
    return not address or address.partition("://")[2].partition("/")[0].removesuffix(":443") == "api.anthropic.com"


def has_web_search() -> bool:
    """Bedrock has no WebSearch tool, and CCS takes it from its third-party profiles."""
    if _variable("CCS_PROFILE_TYPE") not in ("", *_CCS_NATIVE):
        return False
    return not _is_on(_CLOUDS[0]) or _is_on("CLAUDE_CODE_ENDPOINT_SERVES_WEB_SEARCH")


def surely_not_ours() -> bool:
    """True where the call can be left alone without loading the settings."""
    return _is_on("CCS_WEBSEARCH_SKIP") or (is_native() and not _may_have_opted_in())


def _may_have_opted_in() -> bool:
    home = os.environ.get("WEBSEEK_HOME", "").strip() or "~/.webseek"
    try:
        with open(os.path.expanduser(f"{home}/config.toml"), "rb") as file:  # noqa: PTH111, PTH123 - pathlib is 5 ms
            mentioned = b"always" in file.read(1 << 20).lower()
    except OSError:
        mentioned = False
    return mentioned or _variable("WEBSEEK_CLAUDE_HOOK") == "always"


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip().lower()


def _is_on(name: str) -> bool:
    return _variable(name) in ("1", "true", "yes", "on")
