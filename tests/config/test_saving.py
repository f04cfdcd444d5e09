"""Saving a user's files loses nothing, and a save in progress never widens who is asked."""

import itertools
import os
import subprocess
import sys
import threading
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.fakes import Reply
from support.homes import command, needs_links, put
from support.user import WEBSEEK, webseek_home
from webseek.config import edit, file
from webseek.config.keys import Keys, store_key
from webseek.config.load import Config
from webseek.core.errors import ConfigError
from webseek.system import files

PRIVATE = '# mine\ntimeout = 20\nchain = ["wikipedia"]\nkeyless = false\n'
COMMENTED = """\
blocked_domains = [  # noise
  # pictures
  "Pinterest.com",  # pins
  'quora.com',  # answers
  # more to come
]

# my server
[providers.home]
type = "searxng"
"""
posix = pytest.mark.skipif(os.name != "posix", reason="POSIX attributes")


def settings(text):
    return put(".webseek/config.toml", text)


def config(*arguments):
    run = command("config", *arguments)
    assert run.code == 0, run
    return (webseek_home() / "config.toml").read_bytes().decode()


class TestHalfSaved:
    @pytest.mark.parametrize("left", ["", "\n", "# mine\n"])
    def test_a_file_that_lost_its_settings_asks_nobody(self, left):
        settings(PRIVATE)
        Config()
        os.utime(settings(left), (0, 0))
        with pytest.raises(ConfigError, match="has lost all its settings"):
            Config()
        assert command("search", "widgets").code == 3

    @pytest.mark.parametrize("part", ["", "# mine\ntimeout = 20\n", "timeout = 30\n", None])
    def test_a_new_process_waits_for_the_rest(self, part, monkeypatch):
        monkeypatch.setattr(file, "SAVE_SECONDS", 60)
        path = settings(PRIVATE)
        Config()
        path.unlink() if part is None else settings(part)
        finish = threading.Timer(0.1, settings, [PRIVATE])
        finish.start()
        assert Config().settings.chain == ["wikipedia"]
        finish.join()

    def test_saves_in_a_row_do_not_end_the_wait_on_half_a_file(self, monkeypatch):
        monkeypatch.setattr(file, "SAVE_SECONDS", 0.1)
        path = settings(PRIVATE)
        Config()
        ahead, sleep = itertools.count(int(time.time()) + 60), time.sleep
        os.utime(settings("timeout = 30\n"), (next(ahead),) * 2)
        monkeypatch.setattr(time, "sleep", lambda seconds: (sleep(seconds), os.utime(path, (next(ahead),) * 2)))
        with pytest.raises(ConfigError, match="keeps changing"):
            Config()

    def test_a_file_that_never_had_settings_or_was_deleted_means_the_defaults(self, monkeypatch):
        monkeypatch.setattr(file, "SAVE_SECONDS", 0)
        settings("")
        assert Config().settings.keyless
        path = settings(PRIVATE)
        Config()
        path.unlink()
        assert Config().settings.keyless

    @needs_links
    def test_a_link_to_a_missing_file_asks_nobody(self, home):
        webseek_home().mkdir()
        (webseek_home() / "config.toml").symlink_to(home / "unmounted/config.toml")
        with pytest.raises(ConfigError, match="links to a file that is missing"):
            Config()

    def test_ccs_file_is_watched_too(self):
        put(".ccs/config.yaml", "websearch:\n  provider: brave\n  fallback: false\n")
        Config()
        put(".ccs/config.yaml", "")
        with pytest.raises(ConfigError, match=r"config\.yaml has lost"):
            Config()

    def test_so_are_the_keys_which_choose_providers_too(self):
        store_key("SEARXNG_URL", "http://127.0.0.1:9")
        Config()
        put(".webseek/.env", "")
        with pytest.raises(ConfigError, match=r"\.env has lost"):
            Config()
        store_key("BRAVE_API_KEY", "made-up")
        assert Config().keys.has_stored
        store_key("BRAVE_API_KEY", None)  # our own removal of the last key is no lost save
        assert not Config().keys.has_stored

    def test_our_own_commands_never_leave_it_empty(self):
        settings("keyless = false\n")
        Config()
        assert config("unset", "keyless") == "version = 1\n"
        assert Config().settings.keyless


def test_a_callers_settings_stand_above_the_file_and_variables(monkeypatch, tmp_path):
    settings(PRIVATE)
    monkeypatch.setenv("WEBSEEK_TIMEOUT", "7")
    config = Config({"timeout": 3, "docs": (tmp_path,)}).reloaded()
    assert (config.settings.timeout, config.docs, config.settings.chain) == (3, [tmp_path], ["wikipedia"])
    with pytest.raises(ConfigError, match="Did you mean timeout"):
        Config({"timout": 3})


class TestAtOnce:
    def test_threads_lose_no_key_and_no_item(self):
        with ThreadPoolExecutor(12) as pool:
            saves = [pool.submit(store_key, f"K{n}_KEY", str(n)) for n in range(6)]
            saves += [pool.submit(edit.add, "blocked_domains", f"d{n}.example") for n in range(6)]
        assert not any(each.exception() for each in saves)
        assert [Keys().get(f"K{n}_KEY") for n in range(6)] == list("012345")
        assert len(Config().settings.blocked_domains) == 6

    def test_processes_lose_no_key(self):
        children = [
            subprocess.Popen([*WEBSEEK, "keys", "set", f"K{n}_KEY"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
            for n in range(4)
        ]
        for child in children:
            child.stdin.write(b"made-up\n")
            child.stdin.close()
        assert [child.wait(120) for child in children] == [0] * 4
        assert all(Keys().get(f"K{n}_KEY") for n in range(4))
        assert {path.name for path in webseek_home().iterdir()} <= {".env", file.KEYS_SEEN_NAME}


class TestAttributes:
    def test_a_read_only_file_is_left_alone_and_reported(self):
        path = settings(PRIVATE)
        path.chmod(0o444)
        run = command("config", "set", "timeout", "5")
        assert (run.code, path.read_text()) == (3, PRIVATE)
        assert "config.toml is read-only" in run.err

    @pytest.mark.parametrize("text", ["short", "a text that is longer than the old one"])
    def test_a_hard_link_stays(self, text, home):
        path = put("a.json", "\ufeffthe old text")
        os.link(path, home / "b.json")
        files.write_text(path, text)
        assert (home / "b.json").read_bytes().decode() == f"\ufeff{text}"

    @posix
    def test_group_and_mode_stay(self):
        path = put("a.json", "{}")
        others = [12345] if os.geteuid() == 0 else [each for each in os.getgroups() if each != os.getegid()]
        try:
            os.chown(path, -1, others[0])
        except (OSError, IndexError):
            pytest.skip("no second group")
        path.chmod(0o660)
        files.write_text(path, "[]")
        assert (path.stat().st_gid, path.stat().st_mode & 0o777) == (others[0], 0o660)

    @pytest.mark.skipif(sys.platform != "linux", reason="os.setxattr")
    def test_extended_attributes_stay(self):
        path = put("a.json", "{}")
        try:
            os.setxattr(path, "user.note", b"mine")
        except OSError:
            pytest.skip("the file system has none")
        files.write_text(path, "[]")
        assert os.getxattr(path, "user.note") == b"mine"


class TestComments:
    @pytest.mark.parametrize("ending", ["\n", "\r\n"])
    def test_they_stay_with_their_lines(self, ending):
        settings(COMMENTED.replace("\n", ending))
        longer = COMMENTED.replace("  # more", '  "x.example",\n  # more')
        assert config("add", "blocked_domains", "x.example", "pinterest.com") == longer.replace("\n", ending)
        shorter = longer.replace('  "Pinterest.com",  # pins\n', "")
        assert config("remove", "blocked_domains", "PINTEREST.com") == shorter.replace("\n", ending)

    def test_they_move_with_a_reordered_item(self):
        settings(COMMENTED)
        lines = config("set", "blocked_domains", "quora.com,pinterest.com").splitlines()
        assert lines[1:4] == ["  'quora.com',  # answers", "  # pictures", '  "Pinterest.com",  # pins']

    def test_a_new_key_stays_clear_of_the_next_tables_comment(self):
        settings(COMMENTED)
        assert config("set", "timeout", "5") == COMMENTED.replace("]\n\n", "]\ntimeout = 5\n\n")
        settings("# all of it\n\n# my server\n[providers.brave]\nrate = 1\n")
        assert config("set", "timeout", "5").startswith("# all of it\ntimeout = 5\n\n# my server\n[providers.brave]")

    @given(
        st.lists(st.sampled_from([",", ", ", ",\n", ",  # a, ]\n", "\n,", ",\n\n  # own\n  "]), min_size=3, max_size=3),
        st.sampled_from(["", "\n", " # own\n"]),
        st.lists(st.sampled_from("abcd"), max_size=4),
    )
    def test_any_layout_takes_any_list(self, gaps, opening, items):
        text = f'docs = [{opening}"a"{gaps[0]}\'b\'{gaps[1]}"c"{gaps[2]}] # own\n'
        result = edit.edited(text, {"docs": items})
        assert tomllib.loads(result) == {"docs": items}
        assert result.count("# own") == text.count("# own")
        assert not set("abc") <= set(items) or result.count("#") == text.count("#")

    def test_a_key_is_replaced_in_its_place(self):
        path = put(".webseek/.env", "# work\r\nexport a_key=old  # until May\r\nB_KEY=b\r\n")
        store_key("A_KEY", "new")
        store_key("C_KEY", "c")
        assert path.read_bytes() == b"# work\r\nexport a_key='new'  # until May\r\nB_KEY=b\r\nC_KEY='c'\r\n"


class TestCommands:
    def test_add_and_remove_keep_the_rest(self, monkeypatch):
        monkeypatch.setenv("WEBSEEK_PREFER", "tavily")
        for arguments in (("read.allow_hosts", "wiki"), ("read.allow_hosts", "10.0.0.0/8", "wiki"), ("prefer", "exa")):
            config("add", *arguments)
        assert tomllib.loads(config("add", "read.readers", "Jina")) == {
            "version": 1,
            "prefer": ["exa"],
            "read": {"allow_hosts": ["wiki", "10.0.0.0/8"], "readers": ["browser", "jina"]},
        }
        config("remove", "read.allow_hosts", "wiki")
        assert Config().settings.read.allow_hosts == ["10.0.0.0/8"]

    @pytest.mark.parametrize(
        ("arguments", "said"),
        [
            ("set providers.brvae.rate 1", "Did you mean brave?"),
            ("set providers.home.type serxng", "Did you mean searxng?"),
            ("set providers.docs.rate 1", "need no table"),
            ("add prefer tavilly", "Did you mean tavily?"),
            ("set token 3000", "Did you mean tokens"),
            ("set ca_file gone.pem", "is not a file"),
            ("unset timout", "Did you mean timeout?"),
            ("unset providers.home", '"home" is not a provider'),
            ("unset providers.home.type", '"home" is not a provider'),
            ("remove chain home", "the automatic one"),
            ("remove docs gone", "is not in docs"),
            ("add timeout 5", "is not a list"),
            ("add read.readers jena", "Did you mean jina?"),
            ("set blocked_domains pinterest,com", "it has no dot"),
            ("add blocked_domains pinterest", "it has no dot"),
            ("add allowed_domains a.example;b.example", "a semicolon"),
            ("add blocked_domains -- -pinterest.com", "a dash"),
            ("add blocked_domains me@a.example", "an email address"),
        ],
    )
    def test_a_mistake_is_refused_with_its_cause(self, arguments, said):
        text = 'chain = ["home"]\n[providers.home]\ntype = "searxng"\nurl = "http://127.0.0.1:9"\n'
        path = settings(text)
        run = command("config", *arguments.split())
        assert (run.code, path.read_text()) == (3, text)
        assert said in run.err

    def test_a_bare_ending_that_is_saved_still_loads_and_can_be_kept_or_removed(self):
        settings('blocked_domains = ["ru"]\n')
        assert Config().settings.blocked_domains == [".ru"]
        assert config("add", "blocked_domains", ".cn") == 'blocked_domains = ["ru", ".cn"]\n'
        assert config("remove", "blocked_domains", "ru") == 'blocked_domains = [".cn"]\n'

    def test_a_saved_bare_word_that_is_no_common_ending_is_reported(self, fake):
        url = fake(Reply({"results": [{"url": "https://example.org/", "title": "Widgets"}]})).url
        rules = 'Blocked-Domains = ["Pinterest", "ru", "gov", ".museum", "quora.com", "localhost"]\n'
        settings(f'{rules}chain = ["searxng"]\n[providers.searxng]\nurl = "{url}"\n')
        for arguments in (["search", "widgets"], ["search", "widgets"], ["doctor", "--json"]):  # the second is cached
            said = command(*arguments).out
            assert said.count("matches only sites") == 1
            assert "such as pinterest.com" in said

    def test_faults_can_be_fixed_one_at_a_time(self):
        settings('chain = ["brav"]\n[providers.exxa]\nrate = 1\n')
        config("unset", "providers.exxa")
        assert config("set", "chain", "brave") == 'chain = ["brave"]\n'

    def test_no_empty_table_is_left_behind(self):
        settings("timeout = 5\n")
        config("set", "providers.kagi.rate", "1")
        assert config("unset", "providers.kagi.rate") == "timeout = 5\n"

    def test_settings_that_leave_nobody_to_ask_are_saved_with_a_warning(self):
        assert "No web provider can be asked" in command("config", "set", "keyless", "false").err
        assert command("config", "set", "keyless", "true").err == ""

    def test_a_typed_folder_means_what_it_does_in_the_shell(self, home, monkeypatch):
        put("project/manuals/a.md", "")
        monkeypatch.chdir(home / "project")
        config("add", "docs", "manuals")
        assert Config().docs == [home / "project" / "manuals"]
        config("remove", "docs", "./manuals")
        assert Config().docs == []


@pytest.mark.parametrize(
    ("name", "text", "arguments", "said"),
    [
        (".webseek/config.toml", "# “mine”\ntimeout =\xa05\n", "config get", "Line 2 has an invisible character"),
        (".webseek/config.toml", "country = “de”\n", "config get", "Line 1 has a curly quote"),
        (".webseek/config.toml", 'docs = ["a\xa0b"]  # “x”\ncountry = de\n', "config get", 'Text needs "quotes"'),
        (".ccs/config.yaml", "version:\xa013\nwebsearch:\n  enabled: true\n", "config get", "Line 1 has an invisible"),
        (".cursor/mcp.json", '{\n\xa0\xa0"mcpServers": {}\n}', "setup --yes cursor", "Line 2 has an invisible"),
    ],
)
def test_a_character_that_came_with_pasted_text_is_named(name, text, arguments, said):
    put(name, text)
    run = command(*arguments.split())
    assert (run.code, said in run.out + run.err) == (3, True), run


def test_a_ccs_provider_that_is_left_out_is_not_replaced_against_its_fallback_setting():
    providers = "    duckduckgo: {enabled: false}\n    searxng: {enabled: true, url: localhost}\n"
    put(".ccs/config.yaml", f"websearch:\n  fallback: false\n  providers:\n{providers}")
    assert not Config().settings.keyless
