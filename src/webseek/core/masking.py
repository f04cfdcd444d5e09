"""Keeping credentials out of what leaves the machine and out of what we show."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

MASK = "[masked]"
_SHORTEST = 8  # a shorter value is as likely to be a word

_SECRET_NAME = re.compile(r"(KEY|TOKENS?|SECRET|PASSWORD|PASSWD|CREDENTIALS?|(^|_)(PAT|PASS))(_|$)", re.IGNORECASE)
_POINTER_NAME = re.compile(r"_(FILE|PATH|DIR|URL|ID|NAME|HELPER|PROVIDER|ENV)$", re.IGNORECASE)
_PLACEHOLDERS = {"lm-studio", "lmstudio", "anything", "password", "postgres", "not-needed", "placeholder", "changeme"}
_LOGIN = r"(?<=://)([^\s/:@]*:)([^\s/]+)(?=@)"
_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)"
    r"|(?<![A-Za-z0-9])(?:"
    r"(?:sk|pk|rk|tvly|fc|pplx|gsk|xai|hf|npm|pypi|jina|glpat|xox[a-z])[-_](?=[\w-]*\d)(?=[\w-]*[^\W_]{12})[\w-]{20,}"
    r"|gh[pousr]_\w{30,}|github_pat_\w{30,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|BSA[\w-]{24,}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
    r")",
    re.DOTALL | re.ASCII,
)
_LABELLED = re.compile(
    r"((?:bearer|authorization\W{1,4}basic) +|(?:api[_-]?key|token|secret|password|passwd)[\"']? ?[=:] ?[\"']?)"
    r"(?=[\w.~+/-]*\d)[\w.~+/-]{12,}=*",
    re.IGNORECASE | re.ASCII,
)


class Masker:
    """Knows this machine's secrets: the values of secret variables, and the passwords inside addresses."""

    def __init__(self, variables: Mapping[str, str], named: Iterable[str] = (), addresses: Iterable[str] = ()) -> None:
        chosen = {name.upper() for name in named}
        secrets = {
            value
            for name, value in variables.items()
            if (name.upper() in chosen or (_SECRET_NAME.search(name) and not _POINTER_NAME.search(name)))
            and not (value.isdigit() or value.lower() in _PLACEHOLDERS)
        }
        secrets |= {pair.partition(":")[2].strip() for pair in variables.get("WEBSEEK_TOKENS", "").split(",")}
        for address in (*addresses, *variables.values()):
            if "@" in address and (login := re.search(_LOGIN, address)) and login[2] not in _PLACEHOLDERS:
                secrets |= {login[2], unquote(login[2])}
        self._secrets = sorted((secret for secret in secrets if len(secret) >= _SHORTEST), key=len, reverse=True)

    def known(self, text: str) -> str:
        """`text` without this machine's own secrets."""
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return text

    def query(self, text: str) -> str:
        """`text` without our secrets or anything shaped like someone else's. Agents paste logs into queries."""
        text = _LABELLED.sub(rf"\1{MASK}", _SHAPES.sub(MASK, self.known(text)))
        return re.sub(_LOGIN, rf"\1{MASK}", text) if "@" in text else text


def shown_url(url: str) -> str:
    """A configured address without its login or query string, either of which may hold a key."""
    return re.sub(r"(?<=://)[^/]*@", "", url).partition("?")[0]
