"""Doctor's report, and the redaction that makes it safe to paste."""

import re
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from webseek.agents import places
from webseek.core.masking import Masker, shown_url
from webseek.core.text import one_line

Verdict = Literal["ok", "note", "warn", "fail"]
Section = Literal["settings", "providers", "sites", "packages", "agents"]
KNOWN_GOOD_QUERY = "python programming language"


class Check(Struct, frozen=True):
    section: Section
    subject: str
    verdict: Verdict
    message: str
    ms: int | None = None
    fix: str = ""  # the end of `message`, where that says what to do


class Report(Struct, frozen=True):
    ok: bool
    exit_code: int
    version: str
    python: str
    system: str
    checks: list[Check]


def with_fix(section: Section, subject: str, verdict: Verdict, words: str, fix: str, ms: int | None = None) -> Check:
    """A check whose message is `words` and then `fix`."""
    return Check(section, subject, verdict, f"{words} {fix}".strip(), ms, fix)


def pasteable(check: Check, masker: Masker) -> Check:
    """`check` with secrets masked and the home directory abbreviated."""
    return replace(check, **{name: _scrubbed(getattr(check, name), masker) for name in ("subject", "message", "fix")})


def origin(url: str) -> str:
    """A URL's scheme, host and port. The path is hidden, since some services put the key there."""
    parts = urlsplit(shown_url(url))
    return f"{parts.scheme}://{parts.netloc}" + ("/…" if parts.path.strip("/") else "")


def _scrubbed(text: str, masker: Masker) -> str:
    text = re.sub(r"\b\w+://\S*[^\s.,;:)]", lambda url: shown_url(url[0]), masker.query(one_line(text)))
    home = str(Path.home())
    return re.sub(rf"{re.escape(home)}(?![\w-])", "~", places.shown(text)) if len(home) > 1 else text
