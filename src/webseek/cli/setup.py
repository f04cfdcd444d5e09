import argparse
import os
from collections.abc import Sequence
from contextlib import suppress

from webseek.agents import catalog, launch, places
from webseek.agents.base import Agent
from webseek.agents.setup import purge, rivals
from webseek.agents.setup.reach import lost_variables
from webseek.agents.setup.receipt import Receipt, receipt_file
from webseek.agents.setup.run import Install, Job, Removal
from webseek.agents.setup.suggestions import Suggestion, as_if_saved, settings_for, suggestions
from webseek.cli import asking, output
from webseek.config import edit
from webseek.config.load import Config
from webseek.core.errors import ConfigError, UsageError
from webseek.core.masking import shown_url
from webseek.core.text import clean
from webseek.engine.chain import Chain
from webseek.providers import registry
from webseek.system import files, paths

EXAMPLE = "webseek setup claude codex --yes"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    names = ", ".join(agent.name for agent in catalog.AGENTS)
    add("agents", nargs="*", metavar="AGENT", help=f"{names}; without a name, all that are found")
    add("-y", "--yes", action="store_true", help="do not ask; this chooses no provider that spends a key or a plan")
    add("--dry-run", action="store_true", help="show the changes and make none")
    add("--server", metavar="URL", help="search through your team's `webseek serve`")
    add("--remove", action="store_true", help="take out what setup put in")
    add("--purge", action="store_true", help="with --remove: delete webseek's own settings, keys and state too")


def run(args: argparse.Namespace) -> int:
    typed = [name for word in args.agents for name in word.split(",") if name.strip()]
    named = list(dict.fromkeys(map(catalog.named, typed)))
    if args.purge and (named or not args.remove):
        raise UsageError("--purge deletes state that all agents share. Run `webseek setup --remove --purge`.")
    if args.remove and args.server is not None:
        raise UsageError(
            "--server does not go with --remove. To leave a server, delete [providers.team] from the settings."
        )
    return _remove(args, named) if args.remove else _install(args, named)


def _install(args: argparse.Namespace, named: list[Agent]) -> int:
    config, receipt = Config(), Receipt.load()
    interactive = asking.can_ask() and not (args.yes or args.dry_run)
    known = {(record.agent, record.folder) for record in receipt.records}
    agents = named or [each for each in catalog.AGENTS if each.found or (each.name, str(each.folder)) in known]
    if not agents and args.server is None:
        raise UsageError(f"No agent was found. Name one: {', '.join(agent.name for agent in catalog.AGENTS)}.")

    possible = [] if args.server is not None else suggestions(config, agents)
    chosen = _choose_providers(possible, receipt) if interactive else []
    settings = _team(args.server, config) if args.server is not None else settings_for(chosen, config) if chosen else {}
    before = files.read_text(paths.config_file()) or ""
    after = edit.edited(before, settings, registry.check_names) if settings else before
    config = as_if_saved(config, after) if settings else config

    how = launch.launch_for(config)
    jobs = [Install(agent, how, receipt) for agent in agents]
    for job in jobs:
        for offer in job.open_offers():
            if _decide(offer.name, offer.question, receipt, interactive, default=True):
                job.accepted.append(offer)
    needed = _show(jobs, "is up to date")
    if after != before:
        _say(f"webseek\n  {paths.config_file()}: set {', '.join(settings)}")
    _say_who_sees_queries(config)

    if needed or after != before:
        if (code := _refusal(args)) is not None:
            return _finish(jobs) or code
        if after != before:
            edit.save(settings, registry.check_names)
    if not args.dry_run and (args.yes or interactive):
        for job in jobs:
            job.carry_out()
        if interactive:
            receipt.save()
    for job in jobs:
        _advise(job, config, how)
    if not interactive:
        for each in possible:
            _say(f"Not used unless you choose it: {each.description}. Run `{each.command or 'webseek setup'}`.")
    if args.server is not None and not config.keys.get("WEBSEEK_TOKEN"):
        _say("If the server asks for a token, run `webseek keys set WEBSEEK_TOKEN`.")
    if not any(job.errors for job in jobs):
        _say("Done. Restart the agents; `webseek doctor` checks the result." if needed else "No agent needed a change.")
    return _finish(jobs)


def _remove(args: argparse.Namespace, named: list[Agent]) -> int:
    receipt, how = Receipt.load(), launch.Launch(launch.command())
    with suppress(ConfigError):  # broken settings must not keep anyone from leaving
        how = launch.launch_for(Config())
    jobs = [Removal(agent, how, receipt, everywhere=not named) for agent in named or catalog.AGENTS]
    needed = _show(jobs, "has nothing that setup put in" if named else None)
    doomed = [path for path in purge.own_files() if path != receipt_file()] if args.purge else []
    if doomed:
        _say("\n".join(["webseek", *(f"  {path}: delete" for path in doomed)]))
    if (needed or doomed) and (code := _refusal(args)) is not None:
        return _finish(jobs) or code
    if not args.dry_run and (args.yes or asking.can_ask()):
        if not named:
            receipt.declined = []
        for job in jobs:
            job.carry_out()
        if args.purge and not any(job.errors for job in jobs):
            purge.purge()
            if os.path.lexists(paths.home()):
                _say(f"{paths.home()} holds other files, so it stays.")
    for job in jobs:
        if not (job.errors or job.agent.on_request) and job.agent.set_up:
            _say(f"{job.agent.label} keeps a webseek entry that setup did not write, under {job.agent.folder}.")
    if not any(job.errors for job in jobs):
        _say("Done." if needed or doomed else "Nothing to remove.")
    return _finish(jobs)


def _team(url: str, config: Config) -> dict[str, object]:
    if not url.strip() or shown_url(url) != url:
        raise UsageError("Give --server a plain address. The token goes in `webseek keys set WEBSEEK_TOKEN`.")
    settings: dict[str, object] = {"providers.team.type": registry.TEAM, "providers.team.url": url.strip().rstrip("/")}
    return settings | {"chain": ["team"]} if config.settings.chain else settings  # a chain would go round the server


def _choose_providers(possible: list[Suggestion], receipt: Receipt) -> list[Suggestion]:
    undecided = [each for each in possible if each.name not in receipt.declined]
    if undecided:
        _say("These could answer searches ahead of the other providers. None is needed, and each may spend your quota.")
    return [
        each
        for each in undecided
        if _decide(each.name, f"  Use {each.description}?", receipt, interactive=True, default=False)
    ]


def _decide(name: str, question: str, receipt: Receipt, interactive: bool, default: bool) -> bool:
    """What was once turned down stays so under --yes."""
    answer = default and name not in receipt.declined
    if interactive:
        answer = asking.confirm(places.shown(clean(question)), answer)
        receipt.declined = [each for each in receipt.declined if each != name] + ([] if answer else [name])
    return answer


def _show(jobs: Sequence[Job], unchanged: str | None) -> bool:
    """Print each agent's changes, and say whether there are any."""
    previews = [(job, job.preview()) for job in jobs]
    for job, changes in previews:
        if changes:
            _say(job.agent.label)
            for change in changes:
                for step in change.steps:
                    _say(f"  {change.path}: {step}")
        elif unchanged and not job.errors:
            _say(f"{job.agent.label} {unchanged}.")
    return any(changes for _, changes in previews)


def _refusal(args: argparse.Namespace) -> int | None:
    """The exit code if the changes are not to be made."""
    if args.dry_run:
        _say("Nothing was changed: this was a dry run.")
        return 0
    if args.yes or (asking.can_ask() and asking.confirm("Make these changes?", default=True)):
        return None
    output.warn("Nothing was changed." + ("" if asking.can_ask() else " There is no terminal to ask on: add --yes."))
    return UsageError.exit_code


def _say_who_sees_queries(config: Config) -> None:
    roster = Chain(config)
    providers = [roster.get(name) for name in roster.names if name != registry.DOCS]
    asked = [each for each in providers[: None if config.settings.fallback else 1] if not roster.problem(each)]
    if not asked:
        _say("No web provider can be asked, so no query leaves this machine. `webseek doctor` says why.")
        return
    _say(f"Queries go to, in this order: {', '.join(dict.fromkeys(each.recipient for each in asked))}.")
    if keyless := [each.recipient for each in asked if each.keyless]:
        _say(f"To keep them from the keyless services ({', '.join(keyless)}): `webseek config set keyless false`.")


def _advise(job: Install, config: Config, how: launch.Launch) -> None:
    with suppress(ConfigError):
        for start in job.agent.starts()[:1]:
            for line in lost_variables(start, config, how):
                _say(f"{job.agent.label}: {line}")
        for line in (*(remark.text for remark in job.agent.remarks()), *job.agent.advice()):
            _say(line)
        for server in rivals.search_servers(job.agent):
            _say(f"{job.agent.label} also has the search server {server.name} in {server.file}; it is left as it is.")


def _finish(jobs: Sequence[Job]) -> int:
    for job in jobs:
        for error in job.errors:
            output.warn(f"{job.agent.label}: {error}")
    return ConfigError.exit_code if any(job.errors for job in jobs) else 0


def _say(text: str) -> None:
    print(places.shown(clean(text)), flush=True)
