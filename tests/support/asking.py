"""One search through the real engine, in this process."""

from support.user import configure
from webseek.config.load import Config
from webseek.core.domains import parse_rules
from webseek.core.model import Query
from webseek.engine.once import search_once


def ask(text="widget frobnication", allowed=(), blocked=(), **options):
    return search_once(Query(text, parse_rules(allowed), parse_rules(blocked), **options), Config())


def only(name, setup, monkeypatch, **settings):
    """Make `name` the whole chain, with the `table` and `env` of `setup`."""
    for variable, value in setup.env.items():
        monkeypatch.setenv(variable, str(value))
    configure(chain=[name], providers={name: setup.table}, **settings)
