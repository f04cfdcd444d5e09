"""Whether a name labels a credential, and whether a value is one. `masking` finds the two in a text."""

import re
from itertools import pairwise
from typing import Literal

# What a label promises. People make up a "password", so it can be any word. A "token" is made by a machine. A "hint",
# such as `key` or `session`, names many things that are no secret.
Label = Literal["password", "token", "hint"]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PASSWORD = r"(password|passwd|passphrase|passcode|pwd|secret|secretkey|(require|store|key|ssh|db)pass|(bind|root)pw)$"
_TOKEN = r"(token|credentials?|authorization|bearer|(api|access|account|app|auth|license|master|private|signing)key)$"
_SHORT_PASSWORDS = _set("pass pw psw pswd psk")
_HINTS = _set(
    "key keys tokens secrets passwords creds auth pat jwt sig signature salt pepper hmac cookie session sessionid sid "
    "sessid phpsessid jsessionid csrf xsrf sas otp totp seed appid apikeys oauth basic code login"
)
_ENDINGS = _set("value data base b hex string str text plain raw prod production dev staging live test old new v")
# A last word that makes the name point at a secret or describe it, as in TOKEN_URL.
_POINTERS = _set(
    "file path dir url uri endpoint id name helper provider env store type ref arn length size count limit method "
    "algorithm encryption version fingerprint expiry ttl timeout policy format prefix field mode backend sock"
)
_PUBLIC = _set("public pub publishable primary foreign cache partition sort idempotency socket recv gpg host page")
_NAMES_A_SECRET = _set("existing pull tls")  # Kubernetes keeps the value; `existingSecret` gives only its name
# Words of which examples, defaults and variables' names are made.
_PLACEHOLDER_WORDS = _set(
    "my the a an some own new old user username db api access auth app client key apikey token secret password pass "
    "passwd pwd pw mypassword mypass mysecret here goes value string str text example sample test dummy fake foo bar "
    "changeme change me placeholder redacted masked hidden none null nil undefined empty true false yes no on off "
    "required optional invalid incorrect missing root admin guest postgres mysql anything not needed include omit "
    "same origin hashed hash plain current confirm sha md argon id bcrypt pbkdf scram base utf oauth varchar sk "
    "1 2 5 8 64 256 512"
)
_PROSE = _set("is are was be not must should the your this enter please at of for to and or cannot can")
# For each letter, those that commonly follow it in English words and in identifiers.
_FOLLOWERS = (
    "abcdgiklmnprstuvwxy baeilorsuy cacehiklorstuy dabdeiorsuy eabcdefglmnpqrstvwxy faefilortu gaeghilnorsu haeiortu "
    "iabcdefglmnoprstvxz jaeosuw kaeis ladeilostuy mabeimopsuy nacdefgiknostuvy oabcdfgiklmnoprstuvw paehiloprstuy "
    "qlu racdegikmnorstuvy saceghiklopqstuwy tacehiloprstuy uabcdegilmnprst vaeio waehinors xeipt yceinops zae"
)
_COMMON_PAIRS = frozenset(row[0] + letter for row in _FOLLOWERS.split() for letter in row[1:])

_REFERENCE = (
    r"(\$[{(]|\{\{|#\{|%\(|%[sdv]$|\[masked|\$env:|[a-z][a-z+]*://|arn:|ENC\[|!(secret|vault|Ref|Sub)\b).*"
    r"|(required|nullable|sometimes)\|.*|(id|name|type|src|source|env)=.*|AADSTS\d+"
    r"|<.*>|<[A-Za-z_-]+|\{[\w.]{0,9}\}?|\[\w*\]?|[$%@:]?[A-Z]+(_[A-Z0-9]{1,12})+%?|[$%][A-Z]+%?"
    r"|[\w-]{0,12}([x*•]{4,}|X{4,}|\.\.\.|…)[\w*.-]{0,6}|\W*|[\w-]{0,16}(SHA-?(1|256|384|512)|AES-?(128|256))[\w-]{0,8}"
)
_ORDINARY_WORD = r"(ed|ion|ing|ly|[ai]ble|ment|ity|ive|ous|ate|ure|al|ance|ence|ory|s)$|pass|pwd|hash|crypt"
_NAME = r"\(?[A-Za-z]+(\d?[_/:-][A-Za-z]+)*[?:,.)]*|[a-z]+(-[a-z]+)+-v?\d{1,2}|[a-z]+\d[a-z]{1,4}"
_CODE = r"[@&*!$]?[A-Za-z_]\w*+(?:(?:\??\.|->|::)[A-Za-z_]\w*+)*+"


def words(name: str) -> list[str]:
    """The words and numbers in `DB_PASSWORD`, `apiKey2` or `x-auth-token`."""
    return re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", name)


def label_of(name: str) -> Label | None:
    """What `name` says of the value that follows it."""
    parts = [word.lower() for word in words(name) if not word.isdigit()]
    while len(parts) > 1 and parts[-1] in _ENDINGS:
        parts.pop()
    if not parts or (parts[-1] in ("key", "keys", "token") and _PUBLIC.intersection(parts[-3:])):
        return None
    if parts[-1] == "secret" and _NAMES_A_SECRET.intersection(parts):
        return "hint"
    tail = "".join(parts[-2:])
    if parts[-1] in _SHORT_PASSWORDS or re.search(_PASSWORD, tail):
        return "password"
    if re.search(_TOKEN, tail):
        return "token"
    if parts[-1] in _HINTS or tail in _HINTS:
        return "hint"
    mentions_one = any(part == "key" or re.search(f"{_PASSWORD}|{_TOKEN}", part) for part in parts)
    return "hint" if mentions_one and parts[-1] not in _POINTERS else None


def is_random(value: str, shortest: int) -> bool:
    """Whether `value` looks made by a machine, and is at least `shortest` long."""
    is_number = re.fullmatch(r"[\d.:,TZ+-]*", value)
    return len(value) >= shortest and not is_number and _wordiness(value) < 0.58 and not is_placeholder(value)


def is_opaque(value: str) -> bool:
    """Whether `value` holds a long random stretch, which a name made of short parts does not."""
    return is_random(value, 20) and any(is_random(run, 12) for run in re.findall(r"[^\W_]{12,}", value))


def is_plain(value: str) -> bool:
    """Whether `value` is a word or two, or a path: text that also stands in pages for what it means."""
    is_words = re.fullmatch(r"([A-Z]?[a-z]{1,14}|[A-Z]{1,14})([_ -][a-z]{1,14})?", value)
    return (bool(is_words) and _wordiness(value) >= 0.5) or _is_path(value)


def is_placeholder(value: str) -> bool:
    """Whether `value` is a placeholder for a secret: a variable, a template's field, a path or an example."""
    if re.fullmatch(_REFERENCE, value) or _is_path(value):
        return True
    if re.fullmatch(r"[$@:]\w+|\{[\w.]+\}?", value) and _wordiness(value) >= 0.7:
        return True
    return is_example(value)


def is_example(value: str) -> bool:
    """Whether `value` is what docs and defaults put in a secret's place, such as `your-api-key` or `changeme`."""
    parts = [word.lower() for word in words(value)]
    if not (parts and re.fullmatch(r"[\w -]+", value)):
        return False
    return _PLACEHOLDER_WORDS.issuperset(parts) or value.lower().startswith(("your", "insert", "replace"))


def is_code(value: str) -> bool:
    """Whether `value`, which stands in no quotes, is an expression: a call, a subscript or an attribute."""
    head = re.match(_CODE, value)
    if head is None or any(is_random(name, 12) for name in re.findall(r"\w+", head[0])):
        return False
    rest = value[head.end() :]
    if rest.startswith(("(", "[", "<")) and not rest.startswith("</"):
        return rest.rstrip(";,").endswith((")", "]", ">", "(")) or _wordiness(value) >= 0.5
    return bool(re.search(r"\.|->|::", head[0]) and re.fullmatch(r"[\W]*", rest) and _wordiness(value) >= 0.4)


def is_password_like(value: str) -> bool:
    """Whether `value` looks like a password that a person chose: letters with digits or signs, unlike a name."""
    if len(value) < 6 or is_placeholder(value):
        return False
    is_error_code = re.fullmatch(r"[A-Z]{1,8}-?\d{3,6}|v?\d+(\.\d+)+|\d+-\w+", value)
    is_name = re.fullmatch(_NAME, value)
    return value.isascii() and not (is_error_code or is_name or is_prose(value))


def is_run_together(value: str) -> bool:
    """Whether `value` is words run together, as in a password, and neither an English word nor a variable's name."""
    return bool(re.fullmatch("[a-z]{10,}", value)) and not re.search(_ORDINARY_WORD, value)


def is_prose(value: str) -> bool:
    """Whether `value` is a sentence, such as a form's error message, and so no passphrase."""
    if re.fullmatch(r"(?i)(?=.*pass(word|phrase))[a-z']+( [a-z']+)+[?!]?", value):  # a form's label
        return True
    return " " in value and (not _PROSE.isdisjoint(value.lower().split()) or value.endswith((" ", ":", ".")))


def _is_path(value: str) -> bool:
    if re.fullmatch(r"[\w./~-]+\.(jpe?g|png|pdf|csv|txt|json|ya?ml|pem|key|crt|p12|jks|zip|gz)", value):
        return True
    if re.match("/(app|etc|home|mnt|opt|run|srv|tmp|usr|var|Users)/", value):
        return True
    return bool(re.match(r"(~|\.\.?)?/[\w.]|[A-Z]:\\", value)) and _wordiness(value) >= 0.5


def _wordiness(value: str) -> float:
    """The share of neighbouring characters that are a common pair within a word: about 0.85 in names, 0.2 in keys."""
    pairs = sum(len(run) - 1 for run in re.findall(r"[A-Za-z0-9]+", value))
    common = sum(a + b in _COMMON_PAIRS for word in words(value) for a, b in pairwise(word.lower()))
    return common / pairs if pairs else 0
