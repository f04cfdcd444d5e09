"""How much of a tool result each agent passes on to its model, as measured on the agent. docs/limits.md has the table.

Past its limit an agent cuts out the middle, or shows the path of a file instead.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from webseek.agents import places
from webseek.agents.hosts.codex import Codex
from webseek.agents.hosts.gemini import Gemini, Qwen
from webseek.core.data import dig
from webseek.core.errors import ConfigError
from webseek.core.reply_limit import UNLIMITED, ReplyLimit
from webseek.formats.document import Document
from webseek.system.parent import option_values

_FRAME = 200  # for the text that an agent puts around a result, and may count with it
_CODEX_TURN = "x-codex-turn-metadata"
# The catalog of Codex 0.177. It allows these models 10,000 tokens, and any other 10,000 bytes.
_CODEX_VERSION = (0, 177)
_CODEX_MODELS = re.compile(
    r"gpt-(5\.5|5\.6-(sol|terra|luna)|6-(astra|sol|luna)|6\.1-(sol|terra)|6\.2-(astra|sol)|6\.3-astra)"
)
_CODEX_BYTES_PER_TOKEN = 4.8  # 4, and an allowance of a fifth


class Local(NamedTuple):
    """An agent on this machine, whose settings can be read: its folder and its command line."""

    project: str
    argv: Sequence[str] = ()


def reply_limit(client: str, meta: Mapping[str, Any], local: Local | None = None) -> ReplyLimit:
    """The limit of the MCP client named `client`, for a call with that `_meta`. An unknown client has none."""
    name = client.lower()
    if name.startswith("codex") or _CODEX_TURN in meta:
        return ReplyLimit(bytes=_codex_tokens(meta.get(_CODEX_TURN), local) * _CODEX_BYTES_PER_TOKEN - _FRAME)
    if name.startswith("claude-code"):
        # It counts tokens only once a quarter of the characters is over half of its limit.
        tokens = _variable("MAX_MCP_OUTPUT_TOKENS", 25_000, local)
        return ReplyLimit(chars=min(50_000, 2 * tokens) - _FRAME)
    if name.startswith("gemini-cli"):
        return ReplyLimit(bytes=65_536 - _FRAME, chars=_threshold(Gemini().folder, ".gemini", 40_000, local) - _FRAME)
    if name.startswith("qwen"):  # it tolerates 3,000 characters over its threshold
        return ReplyLimit(chars=min(500_000, _threshold(Qwen().folder, ".qwen", 25_000, local) + 3_000) - _FRAME)
    if name.startswith("opencode"):
        return _opencode(local)
    if name.startswith("copilot-cli"):
        return ReplyLimit(bytes=_variable("COPILOT_LARGE_OUTPUT_THRESHOLD_BYTES", 20_480, local) - _FRAME)
    if name.startswith("kimi-code"):
        return ReplyLimit(chars=50_000 - _FRAME)
    return ReplyLimit(bytes=20_480 - _FRAME) if name == "pi" else UNLIMITED


def _codex_tokens(turn: object, local: Local | None) -> int:
    version = tuple(map(int, re.findall(r"\d{1,9}", str(dig(turn, "codex_version")))[:2]))
    is_known = version >= _CODEX_VERSION and _CODEX_MODELS.fullmatch(str(dig(turn, "model")))
    default, key = 10_000 if is_known else 2_500, "tool_output_token_limit"
    if not local:
        return default
    overrides = (each.partition("=") for each in reversed(option_values(local.argv, "-c", "--config")))
    if given := next((_size(value) for name, _, value in overrides if name.strip() == key), None):
        return given
    folder = Codex().folder
    profiles = [folder / f"{name}.config.toml" for name in option_values(local.argv, "-p", "--profile")[:1]]
    return _setting((key,), default, [folder / "config.toml", *profiles], [Path(local.project, ".codex/config.toml")])


def _threshold(user_folder: Path, project_folder: str, default: int, local: Local | None) -> int:
    """The limit in characters of Gemini CLI or a fork."""
    if not local:
        return default
    user, project = user_folder / "settings.json", Path(local.project, project_folder, "settings.json")
    return _setting(("tools", "truncateToolOutputThreshold"), default, [user], [project])


def _opencode(local: Local | None) -> ReplyLimit:
    folders = [places.xdg_config() / "opencode", Path(local.project), Path(local.project, ".opencode")] if local else []
    files = [folder / name for folder in folders for name in ("opencode.json", "opencode.jsonc")]
    return ReplyLimit(
        bytes=_setting(("tool_output", "max_bytes"), 51_200, files) - _FRAME,
        lines=(_sizes(("tool_output", "max_lines"), files, least=20) or [2_000])[-1],
    )


def _setting(keys: Sequence[str], default: int, files: Iterable[Path], if_trusted: Iterable[Path] = ()) -> int:
    """The last value in `files`. The agent may ignore the files `if_trusted`, so those can only lower it."""
    return min([(_sizes(keys, files) or [default])[-1], *_sizes(keys, if_trusted)])


def _sizes(keys: Sequence[str], files: Iterable[Path], least: int = _FRAME + 1) -> list[int]:
    found = []
    for file in files:
        with suppress(ConfigError):  # the agent reports its own broken settings
            found.append(_size(Document.read(file).get(*keys), least))
    return [size for size in found if size]


def _variable(name: str, default: int, local: Local | None) -> int:
    return (local and _size(os.environ.get(name))) or default


def _size(value: object, least: int = _FRAME + 1) -> int | None:
    """`value` as a positive whole number, raised to `least`, or None."""
    digits = str(value).strip().replace("_", "")
    return max(least, int(digits)) if re.fullmatch(r"[1-9][0-9]{0,14}", digits) else None
