"""babysitter's BABYSITTER_SEARCH_API_KEY. It goes only to the vendor that BABYSITTER_SEARCH_PROVIDER names."""

import os
import re

from webseek.config.compat.layer import Layer

_KEY, _PROVIDER = "BABYSITTER_SEARCH_API_KEY", "BABYSITTER_SEARCH_PROVIDER"
_VENDORS = {"serpapi": "serpapi", "brave": "brave", "bravesearch": "brave", "tavily": "tavily"}


def layer() -> Layer | None:
    if not os.environ.get(_KEY, "").strip():
        return None
    vendor = _VENDORS.get(re.sub(r"[\s_\"'-]", "", os.environ.get(_PROVIDER, "").lower()))
    if vendor is None:
        return Layer(_KEY, notes=[f"{_KEY} is not used. Set {_PROVIDER} to its vendor: serpapi, brave or tavily."])
    return Layer(_PROVIDER, {"prefer": [vendor], "providers": {vendor: {"key_env": _KEY}}})
