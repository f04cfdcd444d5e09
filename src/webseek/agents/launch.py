"""The command, timeout and environment variables with which an agent must start webseek."""

import math
import os
import shutil
import sys
import sysconfig
from contextlib import suppress

from msgspec import Struct

from webseek.config.load import Config
from webseek.core.errors import WebseekError
from webseek.core.model import Query
from webseek.engine.search.chain import Chain
from webseek.engine.search.plan import DEFAULT_TIMEOUT_SECONDS, make_plan
from webseek.providers import registry
from webseek.system import paths

_MARGIN_SECONDS = 15  # for the process to start, and for the reply to be written
_NETWORK = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY")
_OTHERS = ("SSL_CERT_FILE", "SSL_CERT_DIR", "CCS_DIR", "CCS_HOME", "WEBSEEK_DEPTH")
_PREFIXES = ("WEBSEEK_", "AGENT_FLOW_WEB_SEARCH_", "BABYSITTER_SEARCH_")
_NOT_FORWARDED = ("WEBSEEK_HOME", "WEBSEEK_DEBUG", "WEBSEEK_TOKENS", "WEBSEEK_BIN")


class Launch(Struct, frozen=True):
    command: list[str]  # absolute, since an agent has its own PATH
    deadline: float = DEFAULT_TIMEOUT_SECONDS
    keys: list[str] = []  # names of API key variables, set or not
    variables: list[str] = []  # names of the other variables that affect a search

    @property
    def timeout(self) -> int:
        """The call timeout to configure in an agent, in seconds."""
        return math.ceil(self.deadline) + _MARGIN_SECONDS

    @property
    def own_variables(self) -> list[str]:
        """The names of the variables that only webseek reads, so without proxy and TLS variables."""
        return [*self.keys, *(name for name in self.variables if name.upper() not in (*_NETWORK, *_OTHERS))]

    @property
    def fixed(self) -> dict[str, str]:
        """The variables whose values, and not only names, are written to the agent's config."""
        return {"WEBSEEK_HOME": str(paths.home())} if os.environ.get("WEBSEEK_HOME", "").strip() else {}


def command() -> list[str]:
    """The absolute command that starts this installation of webseek."""
    schemes = [sysconfig.get_default_scheme()]
    if sys.prefix == sys.base_prefix:
        schemes.append(sysconfig.get_preferred_scheme("user"))
    scripts = (shutil.which(os.path.join(sysconfig.get_path("scripts", each), "webseek")) for each in schemes)  # noqa: PTH118
    script = next(filter(None, scripts), None)
    # -P: agents start us inside a project, whose files must not be imported.
    return [script] if script else [sys.executable, "-P", "-m", "webseek"]


def launch_for(config: Config) -> Launch:
    chain, deadline = Chain(config), config.settings.timeout or DEFAULT_TIMEOUT_SECONDS
    chosen = chain.providers
    with suppress(WebseekError):  # search is disabled, or no provider is usable yet
        deadline = make_plan(Query("any query"), config, chain).timeout
    rows = [row for row in registry.ROWS.values() if row.joins != "when_chosen"]
    keys = {name for row in rows for name in row.keys if name == row.keys[0] or name in os.environ}
    keys |= {name for provider in chosen for name in (*provider.variables, *provider.settings.pass_env)}
    variables = {name for row in rows for name in row.urls} | {*_NETWORK, *map(str.lower, _NETWORK), *_OTHERS}
    variables |= {name for name in os.environ if name.startswith(_PREFIXES) and name not in _NOT_FORWARDED}
    keys |= {name for name in variables if name.endswith("_KEY")}
    return Launch(command(), deadline, sorted(keys), sorted(variables - keys))
