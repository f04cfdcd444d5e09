"""A quick check that a Claude Code session is not ours to serve. Every native search pays for its imports."""

import os

from webseek.core import backend
from webseek.core.limits import MAX_SETTINGS_BYTES


def surely_not_ours() -> bool:
    # CCS exports both variables when its file has `enabled: false`. The settings know whether setup wrote that.
    from_file = backend.value(os.environ, "CCS_WEBSEARCH_ENABLED") == "0"
    skipped = backend.is_on(os.environ, "CCS_WEBSEARCH_SKIP") and not from_file
    return skipped or (backend.is_native(os.environ) and not _may_have_opted_in())


def _may_have_opted_in() -> bool:
    home = os.environ.get("WEBSEEK_HOME", "").strip() or "~/.webseek"
    try:
        with open(os.path.expanduser(f"{home}/config.toml"), "rb") as file:  # noqa: PTH111, PTH123 - pathlib is 5 ms
            mentioned = b"always" in file.read(MAX_SETTINGS_BYTES).lower()
    except OSError:
        mentioned = False
    return mentioned or backend.value(os.environ, "WEBSEEK_CLAUDE_HOOK") == "always"
