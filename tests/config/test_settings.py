import os
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.homes import needs_links
from support.user import configure, webseek_home
from webseek.config import edit
from webseek.config.keys import Keys, store_key
from webseek.config.load import Config
from webseek.core.errors import ConfigError
from webseek.engine.status import validation

CLEAN = """\
# mine
chain = ["home", "brave"]  # in this order
fallback = false
timeout = 20
blocked_domains = ["pinterest.com"]
country = "de"

[providers.home]  # at home
type = "searxng"
url = "http://localhost:8888"
"""


def save(name, content):
    webseek_home().mkdir(exist_ok=True)
    (webseek_home() / name).write_bytes(content.encode() if isinstance(content, str) else content)


def loaded(content):
    save("config.toml", content)
    return Config().settings


@pytest.mark.parametrize(
    "variant",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("chain", "Chain").replace("providers.home", "Providers.Home").replace('"home"', '"HOME"'),
        CLEAN.replace("blocked_domains", "blocked-domains").replace('"searxng"', '" SearXNG "'),
        CLEAN.replace('["pinterest.com"]', '" HTTPS://Pinterest.com/ "').replace('"de"', '"DE"'),
        CLEAN.replace("false", '"No"').replace("20", '"20"').replace('["home", "brave"]', '"home, brave"'),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(variant):
    assert loaded(variant) == loaded(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a = 1\nfallback = False", "line 2"),
        ("timout = 5", "Did you mean timeout"),
        ("timeout = -1", "timeout must be a number above 0"),
        ("timeout = nan", "timeout must be a number"),
        ('tokens = "lots"', "tokens must be a whole number"),
        ("chain = [1]", "chain must be a list of text"),
        ('claude_hook = "sometimes"', "one of auto, always, never"),
        ('blocked_domains = ["a b"]', "is not a domain"),
        ('country = "Germany"', "two-letter code"),
        ("version = 2", "newer webseek"),
        ("providers = 3", "must be a table"),
        ("timeout = 1\nTimeout = 2", "set twice"),
        ('[providers.a]\nurl = "localhost:8888"', "starts with http://"),
        ('[providers.a]\nchain = ["a"]', "Move it above the first table"),
        ('[providers.a]\napi_key = "k-CANARY"', "webseek keys set"),
        ('[providers.a]\nkey_env = "k-CANARY"', "name of a variable"),
        ('proxy = "ftp://me:k-CANARY@proxy"', "starts with http://"),
        ("a = " + "[" * 5000, "TOML|too deep"),
        ("#" * (2 << 20), "too large"),
        (CLEAN.encode("utf-16"), "Save it again as UTF-8"),
        (b"timeout = 5\r\n" + "keyless = false\r\n".encode("utf-16-le"), "has lines in UTF-16"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_bad_setting_gets_one_line_with_the_file_the_cause_and_no_key(content, message):
    with pytest.raises(ConfigError, match=message) as raised:
        loaded(content)
    assert "config.toml" in str(raised.value)
    assert "\n" not in str(raised.value)
    assert "CANARY" not in str(raised.value)


def test_variables_beat_the_file_key_by_key(monkeypatch):
    monkeypatch.setenv("WEBSEEK_TIMEOUT", "7")
    monkeypatch.setenv("WEBSEEK_CHAIN", "exa, tavily")
    monkeypatch.setenv("WEBSEEK_COUNTRY", "")
    settings = loaded(CLEAN)
    assert (settings.timeout, settings.chain, settings.country) == (7, ["exa", "tavily"], "de")
    assert Config().sources["timeout"] == "WEBSEEK_TIMEOUT"


def test_webseek_tokens_is_a_budget_or_a_list_of_clients(monkeypatch):
    monkeypatch.setenv("WEBSEEK_TOKENS", "900")
    assert Config().settings.tokens == 900
    monkeypatch.setenv("WEBSEEK_TOKENS", "ada:made-up-token")
    assert Config().settings.tokens == 1500


def test_nothing_in_the_working_directory_is_read(tmp_path, monkeypatch):
    (tmp_path / "manuals").mkdir()
    (tmp_path / ".env").write_text("BRAVE_API_KEY=theirs")
    monkeypatch.chdir(tmp_path)
    configure(docs=["manuals"])
    assert Config().keys.get("BRAVE_API_KEY") is None
    assert Config().docs == [webseek_home() / "manuals"]


class TestEditing:
    def test_only_the_value_changes(self):
        assert edit.edited(CLEAN, {"Timeout": "9"}) == CLEAN.replace("20", "9")

    @needs_links
    def test_bom_line_endings_spelling_and_symlink_stay(self, tmp_path):
        theirs = "\ufeff" + CLEAN.replace("\n", "\r\n").replace("timeout", "TimeOut")
        (tmp_path / "dotfiles.toml").write_bytes(theirs.encode())
        webseek_home().mkdir()
        (webseek_home() / "config.toml").symlink_to(tmp_path / "dotfiles.toml")
        edit.save({"timeout": 9})
        assert (tmp_path / "dotfiles.toml").read_bytes() == theirs.replace("20", "9").encode()

    def test_a_bad_value_changes_nothing(self):
        save("config.toml", CLEAN)
        unwritable = ({"ca_file": "\udcff"}, {"providers.home.arguments": {"a": None}})
        for change in ({"timeout": "soon"}, {"chain": "brav"}, {"providers.home.ulr": "x"}, *unwritable):
            with pytest.raises(ConfigError, match="Not saved"):
                edit.save(change, validation.check_chain)
        assert (webseek_home() / "config.toml").read_text() == CLEAN

    def test_one_bad_setting_can_be_fixed_while_another_stands(self):
        assert edit.edited("timout = 1\ntokens = 3\n", {"timout": None}) == "tokens = 3\n"

    @given(
        st.sampled_from([CLEAN, "# mine", 'providers.home.type = "searxng" # mine', "providers = {a = {}} # mine"]),
        st.lists(
            st.tuples(
                st.sampled_from(["cache_ttl", "providers.home.monthly_limit", "providers.b.c.monthly_limit"]),
                st.none() | st.integers(0, 9),
            )
            | st.tuples(st.sampled_from(["ca_file", "providers.home.model"]), st.text(min_size=1).map(str.strip)),
            max_size=5,
        ),
    )
    def test_any_run_of_edits_changes_those_keys_and_keeps_the_comments(self, text, changes):
        from webseek.config.file import flatten

        expected = flatten(tomllib.loads(text))
        for key, value in changes:
            text = edit.edited(text, {key: value})
            expected[key] = value
        kept = {key: value for key, value in expected.items() if value is not None}
        assert flatten(tomllib.loads(text)) | {"version": 1} == kept | {"version": 1}
        assert "# mine" in text


class TestKeys:
    @pytest.mark.parametrize(
        "content", ["A_KEY=k$1", '\ufeff# mine\r\nexport A_KEY = "k$1"  # note\r\n', " a_key='k$1' \n\nB_KEY=\n"]
    )
    def test_the_env_file_as_people_save_it(self, content):
        save(".env", content)
        assert Keys().get("B_KEY", "A_KEY") == "k$1"

    @pytest.mark.parametrize(
        ("line", "key"),
        [
            ("'A_KEY'=k", "k"),
            ("export\xa0A_KEY\xa0=\xa0'k 1'\xa0# pasted from a page", "k 1"),
            ("A_KEY=k\xa01#2 #3", "k\xa01#2"),
            (r'A_KEY="k\t\'\"\\n\x"', "k\t'\"\\n\\x"),
            (r"A_KEY='k\t\'\\'", "k\\t'\\"),
            ("A_KEY='k\n1'\nexport # nothing", "k\n1"),
        ],
    )
    def test_the_env_file_means_what_it_does_to_python_dotenv(self, line, key):
        save(".env", line)
        assert Keys().get("A_KEY") == key
        assert store_key("A_KEY", None)
        assert Keys().get("A_KEY") is None

    def test_a_line_that_is_no_assignment_is_named_but_not_shown(self):
        save(".env", "A_KEY=1\n\nk-CANARY\n")
        with pytest.raises(ConfigError, match="line 3") as raised:
            Keys()
        assert "CANARY" not in str(raised.value)

    def test_the_environment_comes_first(self, monkeypatch):
        save(".env", "A_KEY=file")
        monkeypatch.setenv("A_KEY", "environment")
        assert Keys().get("A_KEY") == "environment"

    @given(st.text(st.characters(min_codepoint=33, max_codepoint=126), min_size=1))
    def test_any_key_reads_back_and_the_rest_of_the_file_stays(self, key):
        save(".env", "# mine\nB_KEY=b")
        store_key("A_KEY", key)
        assert (Keys().get("A_KEY"), Keys().get("B_KEY")) == (key, "b")
        assert os.name == "nt" or (webseek_home() / ".env").stat().st_mode & 0o777 == 0o600
