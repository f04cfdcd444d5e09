"""Ordering and choosing versions: by PEP 440 for Python, and by semver for npm."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from webseek.corpora.packages.registry.spec import is_version

_PARTIAL = re.compile(r"\d+(?:\.\d+)?")


class Parsed(NamedTuple):
    key: Any  # equal for two spellings of one version
    release: tuple[int, ...]
    is_prerelease: bool


def parse(version: str, ecosystem: str) -> Parsed | None:
    """`version` in a form that can be compared, or None if the ecosystem has no such version."""
    if not is_version(version):
        return None
    if ecosystem == "python":
        from packaging.version import InvalidVersion, Version

        try:
            python = Version(version)
        except InvalidVersion:
            return None
        return Parsed(python, python.release, python.is_prerelease)
    import nodesemver

    if not (node := nodesemver.parse(version, loose=False)):
        return None
    return Parsed(
        nodesemver.full_key_function(node.version), (node.major, node.minor, node.patch), bool(node.prerelease)
    )


def ordered(versions: Iterable[str], ecosystem: str) -> list[str]:
    """The valid ones of `versions`, oldest first, each once."""
    by_key = {parsed.key: version for version in versions if (parsed := parse(version, ecosystem))}
    return [by_key[key] for key in sorted(by_key)]


def is_same(one: str, other: str, ecosystem: str) -> bool:
    """Whether both are spellings of one version, as 4.2 and 4.2.0 are in Python."""
    return (
        (parsed := parse(one, ecosystem)) is not None
        and (also := parse(other, ecosystem)) is not None
        and parsed.key == also.key
    )


def is_partial(version: str) -> bool:
    """Whether `version` stands for its newest release, as `5` and `4.2` do."""
    return bool(_PARTIAL.fullmatch(version))


def exact(version: str) -> str:
    """A release's number in a spelling that is not partial: Python's 4.2 is `4.2.0`."""
    return version + ".0" * (2 - version.count(".")) if is_partial(version) else version


def matching(wanted: str, versions: Iterable[str], ecosystem: str) -> list[str]:
    """Those of `versions` that `wanted` names: itself, or all that begin with a partial version."""
    candidates = {version: parsed for version in versions if (parsed := parse(version, ecosystem))}
    if not is_partial(wanted):
        return [version for version in candidates if is_same(version, wanted, ecosystem)]
    prefix = tuple(map(int, wanted.split(".")))
    return [version for version, parsed in candidates.items() if (*parsed.release, 0)[: len(prefix)] == prefix]


def newest(versions: Iterable[str], ecosystem: str) -> str:
    """The newest final release, else the newest prerelease, else the empty string."""
    candidates = {version: parsed for version in versions if (parsed := parse(version, ecosystem))}
    return max(candidates, key=lambda each: (not candidates[each].is_prerelease, candidates[each].key), default="")


def is_next(version: str, later: str, ecosystem: str) -> bool:
    """Whether `later` can directly follow `version`, as 1.2.4, 1.3.0 and 2.0.0 can follow 1.2.3."""
    first, second = (
        (*each.release, 0, 0)[:3] if (each := parse(it, ecosystem)) else (0, 0, 0) for it in (version, later)
    )
    return second in [first, *((*first[:at], first[at] + 1, 0, 0)[:3] for at in range(3))]


def between(start: str, end: str, versions: Iterable[str], ecosystem: str) -> list[str] | None:
    """The final releases after `start`, and `end`, oldest first. None if `end` is the older of the two."""
    first, last = parse(start, ecosystem), parse(end, ecosystem)
    if not (first and last and first.key <= last.key):
        return None
    return [
        version
        for version in ordered([*versions, end], ecosystem)
        if (parsed := parse(version, ecosystem))
        and first.key < parsed.key <= last.key
        and (version == end or not parsed.is_prerelease)
    ]
