"""Claude Code. A plugin in its `skills` folder loads automatically, in old versions too."""

import os
import re
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from webseek.agents import places
from webseek.agents.base import NAME, Agent, Offer, Remark, Server, Start, seconds, words
from webseek.agents.edits import Edit, File, Item
from webseek.agents.hosts import ccs, plugin
from webseek.agents.hosts.mcp_host import servers_in
from webseek.agents.launch import Launch
from webseek.config.load import Config
from webseek.core.backend import has_web_search, is_native, is_on
from webseek.core.data import dig
from webseek.core.limits import MIB
from webseek.formats.document import Document
from webseek.system import paths

RULES = ("WebSearch", *(f"mcp__plugin_{NAME}_{NAME}__{tool}" for tool in ("web_search", "web_read")))
_WAIT_VARIABLE = "MCP_CONNECT_TIMEOUT_MS"  # how long it waits for an alwaysLoad server before deferring its tools
_DEFAULT_WAIT_SECONDS = 5
_ON_CCS_PROFILE = {"CCS_PROFILE_TYPE": "settings"}  # simulates a third-party backend without needing its URL
_STATE_BYTES = 64 * MIB  # .claude.json also holds the history of every project
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s;&|])+""")
_PATH = re.compile(r"(~?/|[A-Za-z]:[/\\])[^$\"']*$")


class Claude(Agent):
    name = "claude"
    label = "Claude Code"
    programs = ("claude",)
    abilities = ("mcp", "headlessPrompt")
    delegate = "claude-code"

    @property
    def folder(self) -> Path:
        return places.folder_in("CLAUDE_CONFIG_DIR", Path.home() / ".claude")

    @property
    def plugin_folder(self) -> Path:
        return self.folder / "skills" / NAME

    @property
    def settings_file(self) -> Path:
        return self.folder / "settings.json"

    def edits(self, launch: Launch) -> list[Edit]:
        contents = plugin.files(launch.command, launch.timeout)
        return [File(self.plugin_folder / name, text) for name, text in contents.items()]

    def offers(self) -> list[Offer]:
        rules: list[Edit] = [Item(self.settings_file, ("permissions", "allow"), rule) for rule in RULES]
        question = "Let Claude Code search and read pages without asking? On other backends its auto mode needs this."
        return [Offer("claude-permissions", question, rules), *ccs.offers()]

    def starts(self) -> list[Start]:
        servers = Document.read(self.plugin_folder / ".mcp.json").table("mcpServers").values()
        hooks = _search_hooks(Document.read(self.plugin_folder / "hooks" / "hooks.json"))
        if not (servers or hooks):
            return []
        env = _environment(Document.read(self.settings_file))
        wait = env.get(_WAIT_VARIABLE, "").strip()
        startup_wait = int(wait) / 1_000 if wait.isdecimal() else _DEFAULT_WAIT_SECONDS
        startup_fix = f"Raise {_WAIT_VARIABLE} under env in {self.settings_file}."
        commands = [words(dig(each, "command"), dig(each, "args")) for each in servers]
        tools = [Start("MCP server", argv, env, None, startup_wait, startup_fix) for argv in commands]
        if not has_web_search(env):
            return tools or [Start("MCP server", [], env)]
        # The backend is often chosen at launch, so a shell without one does not prove that sessions are native.
        assumed = is_native(env)
        elsewhere = env | _ON_CCS_PROFILE if assumed else env
        session = "for WebSearch on another backend"
        starts = [replace(each, env=elsewhere, tool="claude_hook", session=session, assumed=assumed) for each in tools]
        if ccs.found():
            starts += [replace(each, env=env | _ON_CCS_PROFILE, session="under a CCS profile") for each in tools]
        session = "for WebSearch before 2.1.326"
        return starts + [
            Start("hook", _argv(hook), elsewhere, seconds(hook.get("timeout")), session=session, assumed=True)
            for hook in hooks
        ]

    def servers(self) -> list[Server]:
        state = places.folder_in("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"
        written_by_old_ccs = self.folder / ".mcp.json"
        return [each for file in (state, written_by_old_ccs) for each in servers_in(Document.read(file, _STATE_BYTES))]

    def remarks(self) -> list[Remark]:
        project = [places.working_folder() / ".claude" / name for name in ("settings.json", "settings.local.json")]
        files = list(dict.fromkeys([self.settings_file, *project]))
        settings = [Document.read(file) for file in files]
        remarks = [remark for each in (*files, *ccs.profile_files()) for remark in _other_hooks(each)]
        if file := _file_that_sets(settings, ("disableAllHooks",), True):
            remarks.append(
                Remark("disableAllHooks keeps webseek from WebSearch.", f"Remove it from {file}.", fatal=True)
            )
        if file := _file_that_sets(settings, ("enabledPlugins", f"{NAME}@skills-dir"), False):
            remarks.append(
                Remark(f"The plugin is switched off under enabledPlugins in {file}.", "Switch it on.", fatal=True)
            )
        return remarks + [
            Remark(f"{each.path} denies WebSearch, so no search reaches webseek.", "Remove that rule.", fatal=True)
            for each in settings
            if "WebSearch" in each.items("permissions", "deny")
        ]

    def conflicts(self, config: Config) -> list[Remark]:
        env = _environment(Document.read(self.settings_file))
        if is_on(env, "CCS_WEBSEARCH_SKIP") and env.get("CCS_WEBSEARCH_ENABLED") != "0":
            return [Remark("CCS_WEBSEARCH_SKIP turns off the hook that answers WebSearch.", "Unset it.")]
        if config.settings.claude_hook != "never":
            return []
        source = config.sources["claude_hook"]
        fix = "Unset it." if source == "WEBSEEK_CLAUDE_HOOK" else "Run `webseek config set claude_hook auto`."
        return [Remark(f"{source} turns off the hook, so WebSearch finds nothing on other backends.", fix)]

    def advice(self) -> list[str]:
        advice = [
            "A native Claude account keeps its own search. To use webseek: `webseek config set claude_hook always`."
        ]
        settings = Document.read(self.settings_file)
        elsewhere = not is_native(_environment(settings)) or ccs.found()
        if elsewhere and not settings.get("skipWebFetchPreflight"):
            advice.append(
                "Before 2.1.326, Claude Code's WebFetch is its own, and fails where api.anthropic.com is out of reach. "
                f'"skipWebFetchPreflight": true in {self.settings_file} skips that check.'
            )
        return advice


def _environment(settings: Document) -> dict[str, str]:
    """The environment of a new session, without the variable by which a running one disables the classic hook."""
    inherited = {name: value for name, value in os.environ.items() if name != "WEBSEEK_FUNCTION_HOOK"}
    return inherited | {name: str(value) for name, value in settings.table("env").items()}


def _file_that_sets(settings: list[Document], keys: tuple[str, ...], value: bool) -> Path | None:
    """The file with the highest precedence that has the setting, or None if its value is not `value`."""
    last = next((each for each in reversed(settings) if each.get(*keys) is not None), None)
    return last.path if last and last.get(*keys) is value else None


def _search_hooks(document: Document) -> list[dict[str, Any]]:
    groups = range(len(document.items("hooks", "PreToolUse")))
    return [
        hook
        for at in groups
        if "WebSearch" in str(document.get("hooks", "PreToolUse", at, "matcher"))
        for hook in document.items("hooks", "PreToolUse", at, "hooks")
        if dig(hook, "command")
    ]


def _argv(hook: dict[str, Any]) -> list[str]:
    return words(hook["command"], hook["args"]) if "args" in hook else ["sh", "-c", str(hook["command"])]


def _other_hooks(file: Path) -> list[Remark]:
    """Warnings about other WebSearch hooks, which run before the plugin's and so can intercept the search."""
    remarks = []
    for hook in _search_hooks(Document.read(file)):
        typed = words(hook["command"], hook["args"]) if "args" in hook else _WORD.findall(str(hook["command"]))
        named = [os.path.expandvars(word.strip("\"'")) for word in typed]
        missing = [path for path in named if _PATH.match(path) and not os.path.lexists(paths.expand(path))]
        if missing:
            remarks.append(Remark(f"{file} has a broken WebSearch hook: {missing[0]} is gone.", "Remove that hook."))
        else:
            whose = "CCS's old" if any(".ccs" in word for word in named) else "another"
            remarks.append(
                Remark(f"{file} has {whose} WebSearch hook, which runs first.", "If it searches, remove it.")
            )
    return remarks
