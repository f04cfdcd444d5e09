"""Keeping credentials out of what leaves the machine and out of what we show.

Masking can fail in two ways: a secret leaves, or a question about code is damaged. So a value is masked only when its
place and its look agree. Each pattern starts at a word's edge or reads a bounded stretch, which keeps the work linear.
Patterns are compiled on first use, since most queries need few of them.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, unquote

from webseek.core.credentials import (
    Label,
    is_code,
    is_example,
    is_opaque,
    is_password_like,
    is_placeholder,
    is_plain,
    is_prose,
    is_random,
    is_run_together,
    label_of,
)
from webseek.core.text import without_colour

MASK = "[masked]"
Span = tuple[int, int]

_SHORTEST = 8  # of a value that is masked wherever it stands
_JUDGED_CHARS = 200  # of a value; one that is a secret is masked to its end
_NEAR_CHARS = 60

# Tokens that their issuers mark, and addresses that are secrets in themselves.
_SHAPES = (
    r"(?a)(?<![\w-])(?P<prefixed>(?:sk|pk|rk|tvly|fc|pplx|gsk|xai|hf|npm|pypi|jina|gl[a-z]{1,3}|xox[a-z]|xapp|whsec"
    r"|shp[a-z]{2}|do[opr]_v1|lin_api|ntn|sbp|r8|nvapi|sntry[su]|dckr_pat|GOCSPX|PMAK|ATATT)[-_][\w-]{20,}+)"
    r"|(?<![A-Za-z0-9])(?:gh[pousr]_\w{30,}|github_pat_\w{30,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|BSA[\w-]{24,}"
    r"|ya29\.[\w.-]{30,}|hv[sb]\.[\w-]{24,}|SG\.[\w-]{16,32}\.[\w-]{30,}|dapi[0-9a-f]{32}|AGE-SECRET-KEY-1\w{50,})"
    r"|(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*|(?<!\d)\d{8,10}:AA[\w-]{30,}"
    r"|(?:(?<=hooks\.slack\.com/services/)|(?<=discord\.com/api/webhooks/))[\w/-]{30,}"
)
# The body of a private key, whose line ends may be real, escaped or turned into spaces.
_PEM = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\+[rn])*+(?:[\w-]{4,12}: \S{1,80}+(?:\s|\\+[rn])++){0,3}"
    r"(?:MII|[A-Za-z0-9+/]{16})(?:(?:[A-Za-z0-9+/=\s]|\\+[rn/])*+-----END [A-Z ]{0,40}-----"
    r"|[A-Za-z0-9+/=]*+(?:(?:\s|\\+[rn])++(?:[A-Za-z0-9+/=]{20,}+|[A-Za-z0-9+/]++=++))*+)"
)
# A password may hold `@` and `/`, but `host:3000/@scope` is a port and a path.
_LOGIN = r"://(?P<user>[^\s/:@]{0,200}+)(?::(?!\d+[/?])(?P<password>[^\s@]{1,300}+(?:@[^\s@/?\"',]{0,100}+(?=@))*+))?@"
_NAME = r"[\w.-]++"
_QUOTE = r"(?:\"{3}|'{3}|\\{0,3}[\"'`]|&quot;|%22|[“”\u2018\u2019])"
_VALUE_FOLLOWS = rf"{_QUOTE}?,?\s{{1,20}}{_QUOTE}?(?:value|default){_QUOTE}? ?[=:] ?"
# What may stand between a label and its value. After a "loose" one, ordinary text is as likely as a value.
_SEPARATOR = (
    rf"(?i)(?:{_VALUE_FOLLOWS}|</\w+>\s{{0,20}}<(?:value|string)>"
    r"|(?P<tag>\"?(?: [\w:]{1,20}=\"[^\"]{0,200}\"){0,3}>)(?:<!\[CDATA\[)?(?=[^<>\s]{1,200}(?:</|\]\]>))"
    rf"|{_QUOTE}?\]?(?:(?:: ?| )&?(?:'static )?(?:str|string|SecretStr)\??(?= ?=))?"
    rf"[ \t]{{0,40}}(?:=>|<-|:=|:-|\?=|={{1,3}}|:|%3[AD])"
    r"(?: [|>][+-]?(?=\s))?\s{0,40}"
    rf"|(?P<loose>{_QUOTE}, ?(?={_QUOTE})|\((?={_QUOTE})|(?: is| was|(?: [a-z]{{2,12}}){{1,2}}:|\)? ?=)?[ \t]{{1,40}}))"
    rf"(?P<wrapper>(?:new )?[\w.\[\]:]{{1,40}}\((?={_QUOTE})|[bfr@\[](?={_QUOTE}))?"
    rf"(?P<quote>{_QUOTE})?(?P<scheme>(?:bearer|basic|token|bot|api-?key|key|oauth|ssws|splunk|negotiate|ntlm) +)?"
)
# A value in no quotes ends at a space, a closing tag or quote, or the next `name=`.
_BARE = r"(?:(?![;&,][A-Za-z][\w .-]{0,30}=|</|\]\]>|\\*[\"'`](?:[\s,;)}\]>]|$))\S)*+"
_CUE = (
    r"(?i)secret|passw|token|credential|authoriz|login|jwt|hmac|fernet|cipher"
    r"|(api|access|security|signing|license).?key"
)
_NO_SECRET_FOLLOWS = r"(?i)(id|public.?key|ssh-\w+|sha\d+|(page|next|continuation).?token|://\S*)\W{0,4}$"
_ARGUMENT = r"(?:'(?P<single>[^']{1,200})'|\"(?P<double>[^\"]{1,200})\"|(?P<bare>[^\s\"']{1,200}+))"
_LITERAL = rf"(?=[\"']){_ARGUMENT}"
_LATER = r"\b[^|&;\n]{0,200}?\s"  # in the same command
_FOREIGN_LABELS = "密码|密碼|口令|密钥|令牌|パスワード|비밀번호|пароль|passwort|kennwort|contraseña|senha|mot de passe"
# Places where a password stands with no English label: a sign that the text has the place, and the place itself.
_UNLABELLED = (
    ("curl|http|--user|--auth", r"(?<!\S)(?:-[uUa]|--(?:proxy-)?user|--auth)[ =]?[\"']?[\w.@+\\-]{0,99}:" + _ARGUMENT),
    ("mysql|maria|7z", rf"\b(?:mysql[a-z]{{0,6}}|mariadb|7z){_LATER}-p{_ARGUMENT}"),
    (" -p", rf"\b(?:sshpass|login|mongo[a-z]{{0,7}}|sqlcmd|bcp|(?:un)?zip|mosquitto_.ub){_LATER}-[pP] ?{_ARGUMENT}"),
    ("-cli|ldap", rf"\b(?:redis-cli|valkey-cli|ldap[a-z]{{3,6}}){_LATER}-[aw] {_ARGUMENT}"),
    ("identified", r"(?i)identified (?:with \w{1,40} )?by " + _ARGUMENT),
    ("securestring", r"(?i)ConvertTo-SecureString (?:-String )?" + _ARGUMENT),
    ("auth|login|cred", r"(?i)(?:auth|login|credentials?) ?=? ?\([\"'][^\"']{0,99}[\"'], ?" + _LITERAL),
    ("connect|begin", r"(?i)(?:connect(?:ion)?|begin)\([^()]{1,200}, ?(?=[\"'][A-Z][a-z]+[\W_]*\d)" + _ARGUMENT),
    (
        "connect|sql|pdo|sequel",
        r"(?:getConnection|mysqli(?:_connect)?|PDO|Sequelize)\((?:[^,()]{1,200}, ?){2}" + _LITERAL,
    ),
    (r":\d{4}:", r"(?<!\S)[\w.*-]{1,99}:\d{4}:(?:(?:[A-Za-z][\w-]{0,60}|\*):){2}" + _ARGUMENT),  # a line of .pgpass
    ("smbclient", rf"\bsmbclient{_LATER}-U ?[\w\\/.-]{{1,60}}%{_ARGUMENT}"),
    ("/user:|add_user|htpasswd", r"(?:/user:|add_user |htpasswd -\w{0,3}b\w{0,3} \S{1,99} )\S{1,99} " + _ARGUMENT),
    (r"@tcp\(", r"(?<![\w-])[\w-]{1,60}:(?P<bare>\S{1,200}?)@tcp\("),
    ("sqlplus|jdbc:oracle", r"(?<![\w-])[\w-]{1,60}/(?P<bare>[^\s@]{1,200}+)@"),
    ("chpasswd", r"\becho [\"']?[\w-]{1,60}:(?P<bare>[^\s\"']{1,200}+)[\"']? ?\| ?(?:sudo )?chpasswd"),
    (_FOREIGN_LABELS, rf"(?i)(?:{_FOREIGN_LABELS}) ?[:：=是为] ?[\"']?(?P<bare>[!#-&(-~]{{1,200}}+)"),
    ("snmp", r"(?<!\S)-[AXc] " + _ARGUMENT),
    ("login", rf"\becho {_ARGUMENT} ?\| ?\w{{1,20}} login"),
)


class Masker:
    """Knows this machine's secrets: the values of secret variables, and the passwords inside addresses."""

    def __init__(self, variables: Mapping[str, str], named: Iterable[str] = (), addresses: Iterable[str] = ()) -> None:
        chosen = {name.upper() for name in named}
        values = {value for name, value in variables.items() if name.upper() in chosen or _holds_secret(name, value)}
        values |= {pair.partition(":")[2].strip() for pair in variables.get("WEBSEEK_TOKENS", "").split(",")}
        for address in (*addresses, *variables.values()):
            if "@" in address and "://" in address:
                logins = [address[start:end] for start, end in _logins(address)]
                values.update(logins, map(unquote, logins))
        values = {value for value in values if value and not is_example(value)}
        # A word such as `rabbitmq` is a secret only after a label: elsewhere it is what the user searches for.
        self._words = {value for value in values if len(value) < _SHORTEST or value.isdigit() or is_plain(value)}
        secrets = values - self._words
        encoded = {quote(secret, safe="", errors="replace") for secret in secrets}
        self.secrets = sorted(secrets | encoded, key=lambda secret: (-len(secret), secret))

    def known(self, text: str) -> str:
        """`text` without this machine's own secrets. For pages and results, whose examples must stay."""
        for secret in self.secrets:
            text = text.replace(secret, MASK)
        return text

    def query(self, text: str) -> str:
        """`text` without our secrets or anyone else's. For all that is typed: agents paste logs into queries."""
        # In a pasted log, colour codes separate a label from its value.
        text = self._masked_as(without_colour(text, pasted=True), text) or self._masked(text)
        # Line ends delimit some secrets and hide others, as in a command that goes on in the next line.
        return self._masked_as(" ".join(text.split()), text) or text

    def holds_secret(self, url: str) -> bool:
        """Whether a third party that is told this address could learn a credential.

        A link that resets a password or shares a file has no label, so any long random value of mixed case counts.
        """
        forms = {url, unquote(url)}
        runs = re.findall(r"(?a)[\w-]{20,}+", unquote(url))
        return any(self.query(form) != form for form in forms) or any(map(_is_key_like, runs))

    def _masked_as(self, plainer: str, text: str) -> str | None:
        """A `plainer` form of `text`, masked, if that form shows a secret."""
        return masked if plainer != text and (masked := self._masked(plainer)) != plainer else None

    def _masked(self, text: str) -> str:
        spans = [*_shaped(text), *_logins(text), *_cookies(text), *_unlabelled(text)]
        spans += [*self._labelled(text), *_near_a_label(text)]
        pieces, done = [], 0
        for start, end in sorted(spans):
            if start >= done:
                pieces += [text[done:start], MASK]
            done = max(done, end)
        return self.known("".join(pieces) + text[done:])

    def _labelled(self, text: str) -> Iterator[Span]:
        before, done = "", 0
        for name in re.finditer(_NAME, text):
            # "API key" and "public key" are labels of two words.
            is_second_word = name[0].lower() == "key" and text.endswith(f"{before} ", 0, name.start())
            label = label_of(f"{before} key" if is_second_word else name[0][-80:])
            before = name[0][-40:]
            if label and name.start() >= done and (span := self._value_after(name, label)):
                yield span
                done = span[1]

    def _value_after(self, name: re.Match[str], label: Label) -> Span | None:
        text = name.string
        gap = re.compile(_SEPARATOR).match(text, name.end())
        if gap is None:
            return None
        start = gap.end()
        in_url = text.endswith(("?", "&"), 0, name.start())
        ahead = text[start : start + _JUDGED_CHARS]
        value = ahead[: _value_end(ahead, 0, gap["quote"], in_url)]
        if name[0].lower() in ("code", "basic") and not (in_url or value.endswith("=")):
            return None  # an error code, or basic anything
        if not gap["quote"] and (is_code(value) or is_code(ahead.partition(" ")[0])):
            return None
        if (label != "hint" and value in self._words and not gap["loose"]) or _is_secret(value, label, name[0], gap):
            return start, _value_end(text, start, gap["quote"], in_url)
        return None


def _is_secret(value: str, label: Label, name: str, gap: re.Match[str]) -> bool:
    """Whether a labelled value is a secret. The clearer the label and separator, the less the value must show."""
    if is_placeholder(value) or is_prose(value):
        return False
    is_option = name.startswith("-") or name.isupper()  # a flag, or a variable of the environment
    is_mixed = re.search("[A-Z].*[a-z]", value) and re.search(r"\d{3}|_\d\d|[!#$%@]", value)  # unlike Windows11
    if label == "hint":
        return not re.search("[ ,]", value) and is_random(value, 24 if gap["loose"] and not is_option else 16)
    if gap["wrapper"] and gap["wrapper"].endswith("("):
        return is_random(value, 12) or (label == "password" and bool(is_mixed) and is_password_like(value))
    if gap["loose"]:
        is_stated = is_option or gap["quote"] or gap["loose"] in (" is ", " was ")
        is_password = ((is_stated or is_mixed) and is_password_like(value)) or (is_option and is_run_together(value))
        is_defined = name.isupper() and gap["quote"] and len(value) >= 12 and value.isalnum() and not is_plain(value)
        return is_random(value, 14) or (label == "password" and bool(is_password or is_defined))
    is_in_list = gap.string.endswith((";", "?", "&"), 0, gap.start() - len(name))
    is_literal = bool(gap["quote"] or gap["tag"]) or (gap[0] == "=" and (is_option or is_in_list))
    if label == "password":
        return (
            (is_literal and len(value) >= 4)
            or is_password_like(value)
            or is_run_together(value)
            or is_random(value, 10)
        )
    is_stated = is_literal or gap["scheme"]
    return is_random(value, 10) or (bool(is_stated) and len(value) >= _SHORTEST and is_password_like(value))


def _value_end(text: str, start: int, opening: str | None, in_url: bool) -> int:
    if opening:
        closing = re.escape({"“": "”", "\u2018": "\u2019"}.get(opening, opening))
        if quoted := re.compile(rf"(?:(?!{closing})(?:\\.|[^\n]))*+(?={closing})").match(text, start):
            return quoted.end()
    bare = re.compile(r"[^\s&\"'<>]*" if in_url else _BARE).match(text, start)
    assert bare
    return start + len(bare[0].rstrip(".,:;)]}\\\"'"))


def _holds_secret(name: str, value: str) -> bool:
    """Whether a variable holds a secret. Every process asks this of its whole environment, so most fail at once."""
    if name in ("PWD", "OLDPWD") or not re.search("KEY|TOKEN|SECRET|PASS|PW|CRED|AUTH|PAT$|PSK", name.upper()):
        return False
    label = label_of(name)
    return label is not None and (label != "hint" or name.upper().endswith(("KEY", "PAT")) or is_random(value, 12))


def _shaped(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        yield from (key.span() for key in re.finditer(_PEM, text))
    if re.search(r"\S{20}", text):
        for token in re.finditer(_SHAPES, text):
            # `hf_hub_download_configuration` and `sk-xxxxxxxxxxxxxxxxxxxx` only begin like one.
            has_digits = re.search(r"(?=[^\W_]{12})(?:[A-Za-z]{0,9}\d){3}", token[0])
            if not token["prefixed"] or has_digits or is_opaque(token[0]):
                yield token.span()


def _logins(text: str) -> Iterator[Span]:
    for login in re.finditer(_LOGIN, text) if "@" in text else ():
        if is_random(login["user"], 16):  # a token in the user's place
            yield login.span("user")
        if login["password"] and not is_placeholder(login["password"].rstrip("]")):
            yield login.span("password")


def _cookies(text: str) -> Iterator[Span]:
    """The spans of random cookie values. Any cookie may be the session, whatever its name."""
    if header := re.search(r"(?i)cookies?\W{0,3}[:= ]|(?<!\S)-b ", text):
        for pair in re.compile(r"(?<=[\w\]])=([^\s;\"'\\]++)").finditer(text, header.end()):
            if is_random(pair[1][:_JUDGED_CHARS], 16) and not is_code(pair[1][:_JUDGED_CHARS]):
                yield pair.span(1)


def _near_a_label(text: str) -> Iterator[Span]:
    """The spans of key-like values shortly after a word such as "token", in forms that no other rule covers."""
    for run in re.finditer(r"(?a)(?<!%)(?<!%\w)[\w+/-]{20,}+=*", text):
        before = text[max(0, run.start() - _NEAR_CHARS) : run.start()]
        if not re.search(_CUE, before) or re.search(_NO_SECRET_FOLLOWS, before):
            continue
        is_digest = before.endswith('response="')  # of HTTP's Digest scheme
        if _is_key_like(run[0]) or (is_digest and is_opaque(run[0][:_JUDGED_CHARS])):
            yield run.span()


def _is_key_like(run: str) -> bool:
    """Whether `run` is random and of mixed case, which ids and hashes seldom are."""
    value = run[:_JUDGED_CHARS]
    return all(len(re.findall(kind, value)) >= 3 for kind in ("[a-z]", "[A-Z]")) and is_opaque(value)


def _unlabelled(text: str) -> Iterator[Span]:
    lowered = text.lower()
    for sign, place in _UNLABELLED:
        start = 0 if re.search(sign, lowered) else len(text)
        while start < len(text) and (found := re.compile(place).search(text, start)):
            assert found.lastgroup
            start = found.start(found.lastgroup)  # after a stray quote, the value may hold the next such place
            value = found[found.lastgroup]
            is_port = re.fullmatch(r"[\d.:]+(/\w+)?", value)
            if not is_port and (is_password_like(value) or is_random(value, 10)):
                yield found.span(found.lastgroup)


def shown_url(url: str) -> str:
    """A configured address without its login or query string, either of which may hold a key."""
    return re.sub(r"(?<=://)[^/]*@", "", url).partition("?")[0]
