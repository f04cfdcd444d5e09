"""`webseek grounded`: a replacement for agent-flow's web-search.sh, with the same arguments and exit codes."""

import argparse
import sys
from itertools import takewhile

from webseek.config.compat import agent_flow
from webseek.config.load import Config
from webseek.core import limits
from webseek.core.errors import UsageError, WebseekError
from webseek.core.text import clean, one_line, quoted
from webseek.engine.grounded import GroundedModel
from webseek.engine.once import with_engine

EXAMPLE = 'webseek grounded --mode search "what is new in Python 3.14"'

_MODES = ("answer", "search", "raw")
_USAGE = "Usage: webseek grounded [--mode answer|search|raw] QUERY"
_HELP = f"""{_USAGE}

Ask a grounded model, as agent-flow's web-search.sh does.

modes:
  answer  the model's text, then its sources (default)
  search  the first 10 sources
  raw     the endpoint's whole reply

variables, each after {agent_flow.PREFIX}, from the environment or the project's .env:
  ENABLED     true or 1
  MODEL       the model's name at the endpoint
  BASE_URL    the endpoint; else ANTHROPIC_BASE_URL
  API_KEY     its key; else ANTHROPIC_API_KEY
  TOOL_SHAPE  {", ".join(agent_flow.TOOL_SHAPES)} (the first by default)

example:
  {EXAMPLE}"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments for shell completion only; `run_unparsed` parses them."""
    parser.add_argument("query", metavar="QUERY", help="the question, quoted")
    parser.add_argument("--mode", choices=_MODES, help="the answer and its sources, the sources, or the whole reply")


def run_unparsed(argv: list[str]) -> int:
    if {"-h", "--help"} & set(takewhile(lambda word: word != "--", argv)):
        print(_HELP)
        return 0
    try:
        mode, query = _arguments(argv)
        model = GroundedModel(config := Config())
        print(with_engine(lambda engine: model.ask(mode, query, engine.resources), config))
    except WebseekError as error:
        print(f"web-search: {one_line(str(error))}", file=sys.stderr)
        return error.exit_code
    return 0


def _arguments(argv: list[str]) -> tuple[str, str]:
    """The mode and the query. Bare words, and all that follows `--`, make one query."""
    mode, rest = _MODES[0], iter(argv)
    words: list[str] = []
    for word in rest:
        if word == "--":
            words += rest
        elif word == "--mode":
            mode = next(rest, "")
        elif word.startswith("--mode="):
            mode = word.removeprefix("--mode=")
        elif word.startswith("-"):
            raise UsageError(f"{quoted(word)} is not an option. {_USAGE}")
        else:
            words.append(word)
    query = " ".join(words)
    if mode not in _MODES:
        raise UsageError(f"{quoted(mode)} is not a mode. {_USAGE}")
    if not clean(query).strip():
        raise UsageError(f"The query is missing. {_USAGE}")
    if len(query) > limits.MAX_QUERY_CHARS:
        raise UsageError(f"The query is over {limits.MAX_QUERY_CHARS:,} characters. Keep only its key words.")
    return mode, clean(query)
