"""The interactive flow of `webseek setup`: ask, preview the changes, confirm, apply, print hints."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec import Struct

from webseek.agents import catalog, launch, search_servers
from webseek.agents.base import Agent
from webseek.agents.environment import lost_variables
from webseek.agents.setup import purge, suggestions
from webseek.agents.setup.drafts import remove_drafts
from webseek.agents.setup.operations import Install, Operation, Removal
from webseek.agents.setup.receipt import Receipt, receipt_file
from webseek.agents.setup.suggestions import Suggestion
from webseek.config import edit
from webseek.config.load import Config
from webseek.core.errors import ConfigError, UsageError
from webseek.core.masking import shown_url
from webseek.engine.search.chain import Chain
from webseek.engine.status.validation import check_chain
from webseek.providers import registry
from webseek.system import files, lock, paths


class Terminal(Struct, frozen=True):
    say: Callable[[str], None]
    warn: Callable[[str], None]
    confirm: Callable[[str, bool], bool] | None  # takes a question and its default; None if not interactive


class Setup:
    """One run of `webseek setup`. `install` and `remove` return the exit code."""

    def __init__(self, terminal: Terminal, yes: bool, dry_run: bool) -> None:
        self._say, self._warn = terminal.say, terminal.warn
        self._confirm = None if yes or dry_run else terminal.confirm
        self._dry_run = dry_run
        self._may_write = not dry_run and (yes or self._confirm is not None)
        self._receipt = Receipt.load()
        self._answers: dict[str, bool] = {}

    def install(self, named: Sequence[Agent], server: str | None) -> int:
        before = files.read_text(paths.config_file()) or ""
        config = Config(text=before)
        agents = named or [each for each in catalog.AGENTS if each.found or self._receipt.names(each)]
        if not agents and server is None:
            raise UsageError(f"No agent was found. Name one: {', '.join(agent.name for agent in catalog.AGENTS)}.")
        possible = suggestions.providers(config, agents) if server is None else []
        chosen = self._choose(possible)

        def changes(config: Config) -> dict[str, object]:
            return suggestions.settings_for(chosen, config) if server is None else _team_settings(server, config)

        settings = changes(config)
        after = edit.edited(before, settings, check_chain) if settings else before
        config = Config(text=after)
        how = launch.launch_for(config)
        installs = [Install(agent, how, self._receipt) for agent in agents]
        for each in installs:
            each.accepted = [one for one in each.open_offers() if self._ask(one.name, one.question, one.default)]
        needed = self._show(installs, "is up to date")
        if after != before:
            self._say(f"webseek\n  {paths.config_file()}: set {', '.join(settings)}")
        self._say_who_sees_queries(config)

        if (needed or after != before) and (code := self._abort_code()) is not None:
            return self._report(installs) or code
        if after != before:
            with lock.editing():
                edit.save(changes(Config()), check_chain)
        if self._may_write:
            remove_drafts(how, self._receipt)
            for each in installs:
                each.apply()
        for each in installs:
            self._advise(each.agent, config, how)
        self._offer_readers(config)
        self._save_answers()
        for suggestion in [] if self._confirm else possible:
            command = suggestion.command or "webseek setup"
            self._say(f"Not used unless you choose it: {suggestion.description}. Run `{command}`.")
        if server is not None and not config.keys.get("WEBSEEK_TOKEN"):
            self._say("If the server asks for an API token, run `webseek keys set WEBSEEK_TOKEN`.")
        done = "Done. Restart the agents; `webseek doctor` checks the result."
        return self._report(installs, done if needed else "No agent needed a change.")

    def remove(self, named: Sequence[Agent], purging: bool) -> int:
        how = launch.Launch(launch.command())
        has_team = False
        with suppress(ConfigError):  # removal must work with broken settings
            config = Config(text=files.read_text(paths.config_file()) or "")
            how, has_team = launch.launch_for(config), "team" in config.settings.providers
        removals = [Removal(agent, how, self._receipt, everywhere=not named) for agent in named or catalog.AGENTS]
        needed = self._show(removals, "has nothing to remove" if named else None)
        purge_plan = (
            purge.plan() if purging else purge.Purge([], [], [])
        )  # before the receipt, its evidence, is deleted
        to_delete = [path for path in purge_plan.to_delete if path != receipt_file()]
        if to_delete or purge_plan.uncertain:
            self._say("webseek")
        for path in to_delete:
            self._say(f"  {path}: delete")
        for path in purge_plan.uncertain:
            self._say(f"  {path}: keep, since it may not be webseek's. If it is, delete it yourself")
        if (needed or to_delete) and (code := self._abort_code()) is not None:
            return self._report(removals) or code
        if self._may_write:
            remove_drafts(how, self._receipt)
            for each in removals:
                each.apply()
            if not named:
                self._answers = dict.fromkeys(self._receipt.declined, True)
                self._save_answers()
            if purge_plan.to_delete and not any(each.errors for each in removals):
                with lock.editing():
                    purge_plan.apply()
            with suppress(OSError):
                paths.home().rmdir()
        if has_team and not (named or purging):
            self._say("Your settings keep the team's server. To leave it: `webseek config unset providers.team`.")
        if purge_plan.foreign:
            names = [path.relative_to(paths.home()).as_posix() for path in purge_plan.foreign]
            self._say(f"{paths.home()} holds other files, which stay: {', '.join(names)}.")
        for each in removals:
            if not (each.errors or each.agent.on_request) and each.agent.set_up:
                self._say(
                    f"{each.agent.label} keeps a webseek entry that setup did not write, under {each.agent.folder}."
                )
        return self._report(removals, "Done." if needed or to_delete else "Nothing to remove.")

    def _choose(self, possible: list[Suggestion]) -> list[Suggestion]:
        undecided = [each for each in possible if self._confirm and each.name not in self._receipt.declined]
        if undecided:
            self._say("These could answer ahead of the other providers. None is needed, and each may spend your quota.")
        return [each for each in undecided if self._ask(each.name, f"  Use {each.description}?", False)]

    def _offer_readers(self, config: Config) -> None:
        """Offer the hosted readers. They send URLs to a third party, so `--yes` never accepts one."""
        names = [name for name in suggestions.readers(config) if f"reader-{name}" not in self._receipt.declined]
        if not names:
            return
        offer = "A hosted reader can read pages that need JavaScript. It learns the address of each such page."
        self._say(offer if self._confirm else f"{offer} To use one: `webseek config add read.readers {names[0]}`.")
        for name in names:
            if self._ask(f"reader-{name}", f"  Use {name.capitalize()} as a reader?", False):
                edit.add("read.readers", name)
                return

    def _ask(self, name: str, question: str, default: bool) -> bool:
        """The user's answer to a question. Without a prompt it is `default`, unless the user declined before."""
        answer = default and name not in self._receipt.declined
        if self._confirm:
            answer = self._answers[name] = self._confirm(question, answer)
        return answer

    def _save_answers(self) -> None:
        if self._answers:
            with lock.editing():
                receipt = Receipt.load()
                receipt.declined = [name for name in receipt.declined if name not in self._answers]
                receipt.declined += [name for name, agreed in self._answers.items() if not agreed]
                receipt.save()

    def _show(self, operations: Sequence[Operation], unchanged: str | None) -> bool:
        """Print each agent's changes, and return whether there are any."""
        shown: list[str] = []
        for each in operations:
            lines = [f"  {change.path}: {step}" for change in each.preview() for step in change.summary]
            if lines:
                new = [line for line in lines if line not in shown]
                self._say("\n".join([each.agent.label, *(new or ["  shares the entry above"])]))
            elif unchanged and not each.errors:
                self._say(f"{each.agent.label} {unchanged}.")
            shown += lines
        return bool(shown)

    def _abort_code(self) -> int | None:
        """Ask for confirmation. Returns None to go ahead, or else the exit code."""
        if self._dry_run:
            self._say("Nothing was changed: this was a dry run.")
            return 0
        if self._confirm("Make these changes?", True) if self._confirm else self._may_write:
            return None
        self._warn("Nothing was changed." + ("" if self._confirm else " There is no terminal to ask on: add --yes."))
        return UsageError.exit_code

    def _say_who_sees_queries(self, config: Config) -> None:
        if not (asked := Chain(config).asked):
            self._say("No web provider can be asked, so no query leaves this machine. `webseek doctor` says why.")
            return
        self._say(f"Queries go to, in this order: {', '.join(dict.fromkeys(each.recipient for each in asked))}.")
        if keyless := ", ".join(each.recipient for each in asked if each.keyless):
            self._say(f"To keep them from the keyless services ({keyless}): `webseek config set keyless false`.")

    def _advise(self, agent: Agent, config: Config, how: launch.Launch) -> None:
        with suppress(ConfigError):
            for start in agent.starts()[:1]:
                for remark in lost_variables(start, config, how):
                    self._say(f"{agent.label}: {remark}")
            for line in (*map(str, agent.remarks() + agent.conflicts(config)), *agent.advice()):
                self._say(line)
            for server in search_servers.find(agent):
                self._say(
                    f"{agent.label} also has the search server {server.name} in {server.file}; it is left as it is."
                )

    def _report(self, operations: Sequence[Operation], success: str | None = None) -> int:
        errors = [f"{each.agent.label}: {error}" for each in operations for error in each.errors]
        for error in errors:
            self._warn(error)
        if success and not errors:
            self._say(success)
        return ConfigError.exit_code if errors else 0


def _team_settings(url: str, config: Config) -> dict[str, object]:
    if not url.strip() or shown_url(url) != url:
        raise UsageError("Give --server a plain address. The token goes in `webseek keys set WEBSEEK_TOKEN`.")
    settings: dict[str, object] = {"providers.team.type": registry.TEAM, "providers.team.url": url.strip().rstrip("/")}
    # An explicit chain would bypass the server.
    return settings | {"chain": ["team"]} if config.settings.chain else settings
