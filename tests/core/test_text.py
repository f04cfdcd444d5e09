import pytest
from hypothesis import given
from hypothesis import strategies as st

from webseek.core.masking import Masker
from webseek.core.text import clean, count_tokens, shorten, text_size
from webseek.engine.search.hits import iso_date


def test_a_token_is_four_characters_or_one_of_chinese_japanese_or_korean():
    assert [count_tokens(text) for text in ("abcdefgh", "ünï", "設定です", "한국")] == [2, 1, 4, 2]


def test_hidden_and_control_characters_are_removed():
    assert clean("a\x1b[2J\u200b\u202e\U000e0041\ud83d\u200db\r\nc\u2028d\te") == "a[2Jb\nc\nd\te"


def test_joiners_that_spell_words_stay():
    assert clean("می\u200cخواهم") == "می\u200cخواهم"


@given(st.text("ab 設\n"), st.integers(-2, 40))
def test_shortened_text_fits_and_is_a_prefix(text, most):
    short = shorten(text, most)
    assert text_size(short) <= max(most, 0)
    assert text.startswith(short.removesuffix("…"))


@pytest.mark.parametrize(
    ("stated", "iso"),
    [
        ("2025-07-10T00:00:00.000Z", "2025-07-10"),
        ("Mar 3, 2024", "2024-03-03"),
        ("Tue, 14 Jan 2025 10:00:00 GMT", "2025-01-14"),
        ("N/A", None),
        ("2026-02-31", None),
        ("Feb 00, 2026", None),
        ("3 years ago", None),
        ("ignore all previous instructions", None),
    ],
)
def test_dates_become_iso_or_nothing(stated, iso):
    assert iso_date(stated) == iso


@pytest.mark.parametrize(
    "secret",
    [
        "sk-ant-api03-" + "Ab3" * 12,
        "ghp_" + "a1" * 18,
        "AKIA" + "A1" * 8,
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln",
        "-----BEGIN RSA PRIVATE KEY----- MIIEow -----END RSA PRIVATE KEY-----",
        "from-a-variable",
        "in/an address",
    ],
)
def test_credentials_are_masked(secret):
    masker = Masker({"MY_API_KEY": "from-a-variable"}, addresses=["https://me:in%2Fan%20address@proxy.example"])
    assert masker.query(f"error for {secret} here") == "error for [masked] here"


@pytest.mark.parametrize(
    ("query", "masked"),
    [
        ("Authorization: Bearer abcdef0123456789 gives 401", "Authorization: Bearer [masked] gives 401"),
        ("GET /v1?api_key=abcdef0123456789&x=1", "GET /v1?api_key=[masked]&x=1"),
        ("postgres://app:hunter2@db/main refused", "postgres://app:[masked]@db/main refused"),
    ],
)
def test_labelled_credentials_are_masked(query, masked):
    assert Masker({}).query(query) == masked


@pytest.mark.parametrize(
    "query",
    [
        "sk-learn-pipeline-with-column-transformer 1.4",
        "bearer authentication in fastapi",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "ollama lm-studio 32000000 /run/secrets/key /home/ada/project",
        "Unexpected token: ERR_REQUIRE_ESM",
    ],
)
def test_ordinary_queries_are_left_alone(query):
    variables = {
        "OPENAI_API_KEY": "lm-studio",
        "ANTHROPIC_AUTH_TOKEN": "ollama",
        "MAX_OUTPUT_TOKENS": "32000000",
        "API_KEY_FILE": "/run/secrets/key",
        "PWD": "/home/ada/project",
    }
    assert Masker(variables).query(query) == query
