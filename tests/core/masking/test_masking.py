"""Secrets are masked whole, and questions about code are sent as typed. benchmarks/quality.md states the method."""

import random
import re
import string
import time
import uuid
from pathlib import Path

import pytest

from support.fakes import searxng
from support.user import chain, search
from webseek.core.masking import MASK, Masker

ALNUM = string.ascii_letters + string.digits
WORDS = ["marble", "falcon", "winter", "copper", "harbor", "meadow", "lantern", "thistle"]


def lines(name):
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return [line.replace("↵", "\n") for line in text.splitlines() if not line.startswith("# ")]


def made_up(kind, chance):
    def drawn(alphabet, length):
        return "".join(chance.choices(alphabet, k=length))

    return {
        "": "",
        "alnum": drawn(ALNUM, 24),
        "lower": drawn(string.ascii_lowercase + string.digits, 32),
        "hex": drawn("0123456789abcdef", 32),
        "base64": drawn(ALNUM + "+/", 42) + "==",
        "urlsafe": drawn(ALNUM + "-_", 40),
        "signs": drawn(ALNUM + "!#$%*+-~^@", 20) + drawn(ALNUM, 1),
        "uuid": str(uuid.UUID(int=chance.getrandbits(128))),
        "human": f"{chance.choice(WORDS).title()}{chance.choice('!#_$')}{chance.randrange(10, 2030)}",
        "word": "".join(chance.sample(WORDS, 2)),
        "phrase": " ".join(chance.sample(WORDS, 4)),
    }[kind]


def leaks(line, seed):
    """Whether any four characters in a row of a value that was filled in are left, beyond those of the line itself."""
    chance, values = random.Random(f"{seed}{line}"), []

    def fill(kind):
        values.append(made_up(kind[1], chance))
        return values[-1]

    masked = Masker({}).query(re.sub("«(.*?)»", fill, line))
    assert Masker({}).query(masked) == masked, line  # a team's server masks it again
    pieces = {value[at : at + 4] for value in values for at in range(len(value) - 3)}
    return any(piece in masked and piece not in line + MASK for piece in pieces)


def test_secrets_are_masked_whole():
    assert [line for line in lines("secret_lines.txt") if any(leaks(line, seed) for seed in range(5))] == []


def test_ordinary_queries_are_sent_as_typed():
    assert [masked for line in lines("ordinary_lines.txt") if (masked := Masker({}).query(line)) != line] == []


@pytest.mark.parametrize(
    "line",
    [
        "DB_PASSWORD={} connection refused",
        "Server=db;Pwd={};Initial Catalog=app",
        r"{{\"api_key\": \"{}\", \"n\": 1}}",
        "<password>{}</password>",
        "curl -H 'Authorization: Token {}' -v",
        "connect(password={}, port=1)",
        "https://{}@git.example/a?b=c",
    ],
)
def test_what_surrounds_a_secret_stays(line):
    assert Masker({}).query(line.format(made_up("alnum", random.Random(1)))) == line.format(MASK)


def test_a_plain_word_in_the_environment_is_a_secret_only_after_a_label():
    variables = {"BROKER": "amqp://rabbitmq:rabbitmq@localhost", "GCM_CREDENTIAL_STORE": "keychain"}
    masker = Masker(variables | {"DB_PASSWORD": "elasticsearch", "SSH_KEY": "/home/ada/.ssh/deploy"})
    text = "rabbitmq keychain elasticsearch /home/ada/.ssh/deploy"
    assert masker.query(text) == masker.known(text) == text
    assert masker.query("password: elasticsearch") == f"password: {MASK}"


def test_a_variables_value_is_masked_whatever_it_looks_like():
    masker = Masker({"ACME_TOKEN": "_".join(["MARBLE", "FALCON", "77"]), "PWD": "/tmp/x9q8z7/k2"})
    assert masker.known("MARBLE_FALCON_77 in /tmp/x9q8z7/k2") == f"{MASK} in /tmp/x9q8z7/k2"


def test_an_address_that_holds_a_credential_is_recognised():
    value = made_up("base64", random.Random(1))
    masker = Masker({"ACME_KEY": value})
    assert masker.holds_secret(f"https://a.example/{value.replace('=', '%3D')}")
    assert masker.holds_secret(f"https://a.example/f?sig={value[::-1][2:]}")
    assert not masker.holds_secret("https://a.example/docs/api-key?tab=authentication#token")


@pytest.mark.parametrize("place", ["/reset-password/{}", "/invite/{}/accept", "/?ticket={}", "/#/share/{}"])
def test_a_link_that_is_a_credential_in_itself_is_recognised(place):
    assert Masker({}).holds_secret("https://a.example" + place.format(made_up("alnum", random.Random(1))))


@pytest.mark.parametrize(
    "path",
    [
        "/api/XMLHttpRequestEventTarget",
        "/uikit/UICollectionViewDiffableDataSource",
        "/Getting-Started-3f786850e387550fdab836ed7e6dc881",
        "/#/operations/listOAuth2ClientsByOrgId",
    ],
)
def test_a_long_name_in_an_address_is_no_credential(path):
    assert not Masker({}).holds_secret(f"https://a.example{path}")


@pytest.mark.parametrize("escape", ["\x1b", "", "^[", r"\u001b"])
def test_colour_codes_hide_no_secret_from_a_search(escape, fake):
    chain(provider := fake(searxng("https://a.example/")))
    search(f"{escape}[1;36mpassword{escape}[0m={escape}[32mHarbor#2291{escape}[0m refused")
    search(r"why does \033[31m print as text")
    sent = [seen.params["q"] for seen in provider.seen]
    assert sent == [f"password={MASK} refused", r"why does \033[31m print as text"]


@pytest.mark.parametrize(
    "unit",
    [
        "token=",
        'password="',
        "a",
        "sk-",
        "eyJ-",
        "://a:",
        "://a:b@",
        "cookie: a=",
        "-----BEGIN PRIVATE KEY-----",
        "\\",
        " ",
    ],
)
def test_work_grows_linearly(unit):
    def cost(length):
        text = f"password: {unit * (length // len(unit))} @ curl login"
        began = time.process_time()
        Masker({}).query(text)
        return time.process_time() - began

    cost(100)
    assert cost(16_000) < 24 * cost(2_000) + 0.05  # a square would be 64 times


def test_a_stray_quote_hides_no_later_password():
    assert "aZ7v1iSxmPdS" not in Masker({}).query('curl -u :"x and then curl -u admin:aZ7v1iSxmPdS fails with "401"')


def test_a_key_that_happens_to_hold_four_xs_is_no_placeholder():
    assert (
        Masker({}).query("token=aZ7Nhr4e2qcXXXxsgIAA, not token=ghp_XXXXXXXX")
        == f"token={MASK}, not token=ghp_XXXXXXXX"
    )
