"""Detecting bot checks, login forms, empty shells for scripts and "not found" pages."""

import re
from urllib.parse import urlsplit

from turbohtml import Document

from webseek.core.errors import TRY_ELSEWHERE, ReadError
from webseek.extract.html.tree import text_of
from webseek.extract.markdown import unlinked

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
    r"|^\W*(?:loading|please wait)\b[\w ]{0,24}\W*$",
    re.I | re.M,
)
_MOUNT_POINT = ":is(#root, #app, #__next, #__nuxt, #swagger-ui, app-root, redoc, rapi-doc, [data-reactroot])"
_NOT_FOUND_NAME = re.compile(
    r"\W*(?:(?:oops|sorry|uh.oh|error|http)\W*)*(?:404\W*(?:error\W*)?)?"
    r"(?:404|(?:(?:this |the |that )?(?:page|file|document|article|content) )?"
    r"(?:(?:was )?not found|(?:could not|couldn.t|cannot|can.t) be found|(?:does not|doesn.t) exist)"
    r"|(?:we )?(?:could not|couldn.t|cannot|can.t) find (?:that|this|the) page"
    r"|seite nicht gefunden|page (?:introuvable|non trouvée)|página no encontrada|страница не найдена"
    r"|页面(?:不存在|未找到)|ページが見つかりません)(?:\W*404)?\W*",
    re.I,
)
_NOT_FOUND_TEXT = re.compile(
    r"you(?: a|.| we)re looking for|you (?:have )?requested|requested (?:url|page)|\bsorry\b|\boops\b"
    r"|(?:been|was) (?:re)?moved"
    r"|we (?:could not|couldn.t|cannot|can.t) find|(?:back|return|go) (?:to (?:the |our )?)?home|this page",
    re.I,
)


class Signs:
    """What the markup shows, noted before scripts and forms are removed from it."""

    def __init__(self, page: Document) -> None:
        self._challenge = page.select_one(_CHALLENGE) is not None
        self._password = any(
            not it.closest("#hidden-login-form, [hidden]") for it in page.select('input[type="password" i]')
        )
        self._scripts = page.select_one('script:not([type*="json"]), link[as=script]') is not None
        self._unmounted = any(len(it) < 2 and len(text_of(it)) < 30 for it in page.select(_MOUNT_POINT)[:3])
        self._empty_box = page.select_one("body :is(div[id], main):empty") is not None
        self._asks_for_scripts = any(_SCRIPT_TEXT.search(it.text[:500]) for it in page.select("noscript")[:5])

    def check(self, title: str, text: str, url: str) -> None:
        """Raises ReadError if a page with this `title` and main `text` is not the content that was asked for."""
        if len(text) > 5 * _SHORT_PAGE_CHARS or "```" in text or len(text := unlinked(text)) > _SHORT_PAGE_CHARS:
            return
        bare = len(text) < _SHELL_CHARS
        if self._challenge or _CHALLENGE_TITLE.match(title) or (bare and _CHALLENGE_TEXT.search(f"{title} {text}")):
            raise ReadError("The site answered with a bot check, not the page.", "bot_check", TRY_ELSEWHERE)
        rest = _without_headings(text)
        if says_not_found(title, text, url):
            raise ReadError("The site says that there is no such page. Check the address.", "not_found")
        is_login = _LOGIN_TITLE.search(title)
        if self._scripts and bare and not is_login and self._is_shell(text, rest):
            raise ReadError(
                "The page needs JavaScript to show its content. Try another source, or the site's API.", "needs_script"
            )
        if (self._password and (is_login or len(rest) < _SHELL_CHARS / 2)) or (bare and _LOGIN_TEXT.search(text)):
            raise ReadError("The page is behind a login. Try a public source.", "login")

    def _is_shell(self, text: str, rest: str) -> bool:
        if _SCRIPT_TEXT.search(text) or (self._unmounted and len(rest) < _SHELL_CHARS / 2):
            return True
        is_entry = re.search(r"(?m)^##+ .* \{#\S+\}$", text)  # a signature may be all that a reference has to say
        is_unfilled = not text or (self._empty_box and not is_entry)
        return not rest and (self._asks_for_scripts or (is_unfilled and not self._password))


def _without_headings(text: str) -> str:
    return re.sub(r"(?m)^#+ .*", "", text).strip()


def says_not_found(title: str, text: str, url: str) -> bool:
    """Whether a short page's Markdown says that there is no such page.

    An article on the status 404 has it in its address, or explains it and does not apologise.
    """
    headings = [re.sub(r" \{#\S+\}$", "", it) for it in re.findall(r"(?m)^#+ (.*)", text)]
    rest = _without_headings(text)
    names = [*re.split(r" [-|·–—:] ", title[:300]), *headings[:1], rest[:80]]
    if not any(_NOT_FOUND_NAME.fullmatch(name) for name in names if len(name) < 80):
        return False
    if len(rest) < 60:
        return True
    is_the_topic = re.search(r"404|not.?found", urlsplit(url).path, re.I) or re.search(r"status code|\bHTTP\b", rest)
    return not is_the_topic and bool(_NOT_FOUND_TEXT.search(rest))
