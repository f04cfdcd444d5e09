"""Stores `config.toml` before and after the dashboard's last save, so that Undo restores comments and spelling.

It is kept in a file, since any worker may get the Undo, and since the text may hold what the page must not see.
"""

import secrets
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

import msgspec

from webseek.core.errors import ConfigError
from webseek.system import files, paths

FILE_NAME = "config.undo"


class Save(msgspec.Struct):
    id: str
    before: str
    after: str

    def reverted(self, text: str) -> str | None:
        """`text` with this save's lines as they were before it, or None if they have been edited since."""
        before, after, lines = (each.splitlines(keepends=True) for each in (self.before, self.after, text))
        kept = SequenceMatcher(None, after, lines, autojunk=False).get_matching_blocks()
        for tag, start, end, old_start, old_end in reversed(SequenceMatcher(None, after, before, False).get_opcodes()):
            if tag != "equal":
                block = next((each for each in kept if each.a <= start and end <= each.a + each.size), None)
                if block is None:
                    return None
                lines[start - block.a + block.b : end - block.a + block.b] = before[old_start:old_end]
        return "".join(lines)


def remember(before: str, after: str) -> str:
    """Store a save, replacing the previous one, and return its id."""
    save = Save(secrets.token_hex(8), before, after)
    with suppress(ConfigError):  # Undo then restores the values alone
        files.write_text(_path(), msgspec.json.encode(save).decode(), 0o600)
    return save.id


def recall(save_id: str) -> Save | None:
    try:
        save = msgspec.json.decode(files.read_text(_path()) or "", type=Save)
    except (ConfigError, msgspec.DecodeError):
        return None
    return save if save.id == save_id else None


def _path() -> Path:
    return paths.home() / FILE_NAME
