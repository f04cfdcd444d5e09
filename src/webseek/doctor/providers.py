"""Checks each provider in the chain with one real search, and reports its recent history."""

import asyncio
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from webseek.config.load import Config
from webseek.core.domains import DomainFilter
from webseek.core.errors import UsageError
from webseek.core.masking import shown_url
from webseek.core.model import Outcome, Query
from webseek.doctor.report import KNOWN_GOOD_QUERY, Check, Verdict, origin
from webseek.engine.engine import Engine
from webseek.engine.search.chain import Chain
from webseek.engine.search.plan import make_plan
from webseek.engine.state.health import Health
from webseek.engine.status import explain
from webseek.engine.status.reports import ProviderReport
from webseek.providers.base import Provider
from webseek.providers.registry import DOCS
from webseek.store import Batch, StoreError
from webseek.system import paths


class ProviderChecks(Struct):
    checks: list[Check]
    works: bool  # a provider answered, or an untested one might
    may_search: bool  # further searches would succeed without unapproved spending


def paid_providers(chain: Chain) -> list[Provider]:
    return [each for each in chain.providers if each.paid and not chain.problem(each)]


async def check_providers(
    config: Config, chain: Chain, spend: bool, on_index: Callable[[int, int], None]
) -> ProviderChecks:
    engine = Engine(config, chain)
    checks: list[Check] = []
    try:
        try:
            past = {report.name: report for report in await engine.provider_reports()}
        except StoreError as error:
            past = {}
            checks.append(Check("providers", "store", "warn", f"{error}; health and usage are not shared."))
        tried = await asyncio.gather(
            *(check_provider(engine, each, past.get(each.name), spend) for each in chain.providers)
        )
        docs = [await _try_docs(engine, on_index)] if config.settings.docs else []
    finally:
        await engine.aclose()

    asked = tried[: len(chain.for_query(Query(KNOWN_GOOD_QUERY)))]
    answered = any(check.verdict == "ok" for check in asked)
    works = any(check.verdict in ("ok", "note") for check in asked) if asked else any(c.verdict == "ok" for c in docs)
    checks += [*tried, *docs]
    if len(asked) < len(tried):
        checks.append(Check("providers", "chain", "note", "`fallback` is off, so searches ask only the first."))
    if not works:
        fix = (
            "Fix one of those above; if none was reached, check the network and the proxy."
            if asked
            else "Run `webseek keys set NAME`, or `webseek config set keyless true`."
        )
        checks.append(Check("providers", "chain", "fail", f"No provider can answer. {fix}"))
    return ProviderChecks(checks, works, answered and (spend or not paid_providers(chain)))


async def check_provider(engine: Engine, provider: Provider, past: ProviderReport | None, spend: bool) -> Check:
    verdict: Verdict = "fail"
    ms, fix = None, ""
    if problem := engine.chain.problem(provider):
        result = f"It {problem}."
    elif provider.paid and not spend:
        verdict = "warn" if past and past.state in ("resting", "failing", "empty") else "note"
        result = "Not tried, since that spends quota; `webseek doctor --yes` tries it."
    else:
        outcome = await _search(engine, Query(KNOWN_GOOD_QUERY, count=3, providers=(provider.name,), cache=False))
        attempt = outcome.attempts[0]
        if past:  # the month's figures include this search
            now = next(each for each in await engine.provider_reports(or_memory=True) if each.name == past.name)
            past = replace(past, answered=now.answered, failed=now.failed)
        ms, fix = attempt.ms - attempt.wait_ms, explain.fix(provider, attempt.status, attempt.past_deadline)
        if attempt.status == "ok":
            verdict, result = "ok", f"Answered in {ms} ms."
        elif attempt.status == "empty":
            result = f'It found nothing for "{KNOWN_GOOD_QUERY}", so it is not working.'
            noted = engine.resources.ledger.change_health(provider, Health.missed_a_sure_query)
            await engine.state.transact_or_memory(Batch(patches=[noted]))
        elif attempt.status == "skipped" and past and past.state == "held_back":
            result, fix = f"Not tried: {attempt.detail}.", past.fix
        else:
            result = f"Failed ({attempt.status}): {explain.cause(provider, attempt.status, attempt.detail)}."
    recipient = (
        provider.recipient.replace(shown_url(provider.url), origin(provider.url))
        if provider.url
        else provider.recipient
    )
    variable = engine.config.keys.name(*provider.variables)
    key = f" Its key is {variable}, from {engine.config.keys.place(variable)}." if variable else ""
    message = f"{result}{_history(past, result)} Queries go to {recipient}.{key} {fix}"
    return Check("providers", provider.name, verdict, message.strip(), ms, fix)


def _history(past: ProviderReport | None, result: str) -> str:
    """How the provider did before this check. A cause that `result` gives is not repeated."""
    if past is None:
        return ""
    finished = past.failed + past.answered
    rate = f" {past.failed} of {finished} failed this month ({past.failed / finished:.0%})." if finished else ""
    cause = "" if past.cause in result else f": {past.cause}"
    if past.state == "failing":
        return f"{rate} The search before failed{cause or ' too'}."
    return f"{rate} It was {past.verdict}{cause}." if past.state == "resting" else rate


async def _try_docs(engine: Engine, on_index: Callable[[int, int], None]) -> Check:
    if missing := [str(folder) for folder in engine.config.docs if not paths.is_folder(folder)]:
        return Check("providers", DOCS, "fail", f"{', '.join(missing)} is missing. Correct `docs` in the settings.")
    try:
        attempt = (await _search(engine, Query(KNOWN_GOOD_QUERY, providers=(DOCS,)), on_index)).attempts[0]
    except UsageError as error:  # none of them could be searched
        return Check("providers", DOCS, "fail", str(error))
    if attempt.detail:
        return Check("providers", DOCS, "warn", f"Local docs: {attempt.detail}.", attempt.ms)
    return Check("providers", DOCS, "ok", f"Searched in {attempt.ms} ms. Queries stay on this machine.", attempt.ms)


async def _search(engine: Engine, query: Query, on_index: Callable[[int, int], None] | None = None) -> Outcome:
    """Run a test search without history, and without domain rules, which could hide a working provider's results."""
    plan = make_plan(query, engine.config, engine.chain)
    unfiltered = replace(plan.query, allowed=(), blocked=())
    return await engine.run_plan(replace(plan, query=unfiltered, domains=DomainFilter(), history=False), on_index)
