"""Telling a page from what stands in front of it: a bot check, a login form or an empty shell for scripts."""

import re

from turbohtml import Document

_SHORT_PAGE_CHARS = 1_000  # a longer text is about such things, not one of them
_SHELL_CHARS = 250

_CHALLENGE = (
    "#challenge-form, #challenge-running, #challenge-error-text, #cf-wrapper, #px-captcha, #anubis_challenge,"
    ' script[src*="captcha-delivery.com"], iframe[src*="_Incapsula_Resource"]'
)
_CHALLENGE_TITLE = re.compile(r"just a moment|attention required|access denied$|robot check|client challenge", re.I)
_CHALLENGE_TEXT = re.compile(
    r"(?:verify|verifying|confirm|prove) (?:that )?you(?: are|'re|’re) (?:a )?(?:human|not a (?:ro)?bot)"
    r"|checking (?:your browser|if the site connection)|are you a (?:robot|human)|unusual traffic from your"
    r"|(?:complete|solve) the (?:captcha|security check)|making sure you.re not a bot",
    re.I,
)
_LOGIN_TEXT = re.compile(
    r"(?:log|sign) ?in (?:is required|to (?:continue|view|read|see|access))"
    r"|must be (?:logged|signed) in to (?:view|see)",
    re.I,
)
_LOGIN_TITLE = re.compile(r"\b(?:log|sign)[ -]?(?:in|on)\b", re.I)
_SCRIPT_TEXT = re.compile(
    r"(?:enable|requires?|turn on|without) javascript|javascript (?:is|must be) (?:required|disabled|enabled)"
    r"|^loading\W*$",
    re.I,
)


class Signs:
    """What the markup shows, noted before scripts and forms are removed from it."""

    def __init__(self, page: Document) -> None:
        self._challenge = page.select_one(_CHALLENGE) is not None
        self._password = page.select_one('input[type="password" i]') is not None
        self._scripts = page.select_one("script") is not None

    def wall(self, title: str, text: str) -> str | None:
        """Why a page with this `title` and main `text` is not the content that was asked for."""
        if len(text) > _SHORT_PAGE_CHARS or "```" in text:
            return None
        bare = len(text) < _SHELL_CHARS
        if self._challenge or _CHALLENGE_TITLE.match(title) or (bare and _CHALLENGE_TEXT.search(f"{title} {text}")):
            return "The site answered with a bot check, not the page. Try another source."
        if (self._password and (bare or _LOGIN_TITLE.search(title))) or (bare and _LOGIN_TEXT.search(text)):
            return "The page is behind a login. Try a public source."
        if bare and self._scripts and (not text or _SCRIPT_TEXT.search(text)):
            return "The page needs JavaScript to show its content. Try another source, or the site's API."
        return None
