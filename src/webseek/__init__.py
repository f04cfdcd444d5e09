"""Web search for every coding agent, on any model.

The names here, and those of `webseek.providers`, are the whole public API. They load on first use, because a hook
imports this package on every search and pays for whatever it pulls in.
"""

from webseek.core.version import __version__ as __version__

TYPE_CHECKING = False  # spares the import of `typing`
if TYPE_CHECKING:
    from webseek.agents.capabilities import capabilities
    from webseek.client import Client, Outcome, Page, aread, asearch, read, search
    from webseek.core.errors import ConfigError, ReadError, UsageError, WebseekError
    from webseek.core.model import Attempt, Result, SearchError
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'webseek' has no attribute {name!r}")
        from importlib import import_module

        modules = (
            import_module(f"webseek.{module}")
            for module in ("core.errors", "client", "core.model", "agents.capabilities")
        )
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__():
        return [*__all__, "__version__"]


__all__ = [
    "Attempt",
    "Client",
    "ConfigError",
    "Outcome",
    "Page",
    "ReadError",
    "Result",
    "SearchError",
    "UsageError",
    "WebseekError",
    "aread",
    "asearch",
    "capabilities",
    "read",
    "search",
]
