"""Downloading with pip. Its verbose log is the only place where it gives yanked releases and the files' addresses."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from packaging.specifiers import SpecifierSet
from packaging.tags import Tag
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from webseek.corpora.packages.registry.manager import Dependency, Listing, Manager, Output
from webseek.corpora.packages.registry.store import Status

NO_SUCH_PACKAGE = "The registry has no package of that name."
NO_WHEEL = "It has no wheel, and a source distribution is never built, since that would run its code."

_LINK = re.compile(
    r"^ *(?:Found link|Skipping link: (?:yanked for reason: (?P<reason>(?s:.{0,2000}?))|.*?):) "
    r"(?P<url>\w+://\S+/(?P<file>[^/\s]+\.(?:whl|tar\.gz|zip)))(?=[#?,\s]|$)",
    re.MULTILINE,
)
_SOURCES = ("index-url", "extra-index-url", "find-links")
_CONNECTION = (*_SOURCES, "no-index", "trusted-host")
# Settings for installing into an environment, which would hide the log, or refuse or replace the version asked for.
_OVERRIDES = {
    "PIP_CONSTRAINT": os.devnull,
    "PIP_QUIET": "0",
    "PIP_REQUIRE_HASHES": "0",
    "PIP_REQUIRE_VIRTUALENV": "0",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PIP_NO_CACHE_DIR": "1",
    "PIP_NO_INPUT": "1",
    "PIP_RETRIES": "1",
    "PYTHONIOENCODING": "utf-8",
    "COLUMNS": "1000",
}


class _Link(NamedTuple):
    url: str
    version: Version
    tags: frozenset[Tag]  # none for a source distribution
    yank_reason: str | None


class Pip(Manager):
    NAME = "pip"

    def __init__(self, program: str, variables: Mapping[str, str], scratch: Path) -> None:
        super().__init__(program, {**variables, **_OVERRIDES}, scratch)
        self._settings: dict[str, str] = {}

    async def load_settings(self) -> bool:
        """Read the user's settings, and return whether they name a registry."""
        if not (output := await self._run("config", "list")).ok:
            raise self._failure("")
        found = dict(re.findall(r"(?m)^(\S+?)=['\"](.*)['\"]$", output.out))
        for section in ("global", "install", "download", ":env:"):
            self._settings |= {
                key: found[at].replace(r"\n", " ") for key in _CONNECTION if (at := f"{section}.{key}") in found
            }
        # `pip index` reads neither [install] nor [download], and would ask the public registry in place of a mirror.
        self._variables |= {f"PIP_{key.upper().replace('-', '_')}": value for key, value in self._settings.items()}
        return any(key in self._settings for key in (*_SOURCES, "no-index"))

    async def registries(self, scope: str = "") -> list[str]:
        named = [url for key in _SOURCES for url in self._settings.get(key, "").split()]
        return named if "index-url" in self._settings else [await self.default_registry(), *named]

    async def default_registry(self) -> str:
        bare = {name: value for name, value in self._variables.items() if name != "PIP_INDEX_URL"}
        output = await self._run("download", "--help", variables=bare | {"PIP_CONFIG_FILE": os.devnull})
        if not (found := re.search(r"(?s)--index-url <url>.*?\(default\s+(\S+?)\)", output.out)):
            raise self._failure("")
        return found[1]

    async def listing(self, name: str) -> Listing:
        output = await self._run("index", "versions", "-vv", "--pre", "--ignore-requires-python", "--", name)
        links = list(_links(name, output.out))
        if not links:
            raise self._why(output, NO_SUCH_PACKAGE)
        now = time.time()
        statuses = {
            str(link.version): Status(now, True, link.yank_reason.replace("<none given>", ""))
            for link in links
            if link.yank_reason is not None
        }
        statuses |= {str(link.version): Status(now) for link in links if link.yank_reason is None}
        return Listing(list(statuses), statuses=statuses, files=[link.url for link in links])

    async def status(self, name: str, version: str) -> Status:
        return (await self.listing(name)).statuses.get(version, Status(time.time()))

    async def fetch(self, wanted: Dependency) -> Path:
        folder = self._new_folder()
        requirements = folder / "requirements.txt"  # as a file, since a batch file cannot be passed `<` or `>`
        requirements.write_text(f"{wanted.name}{wanted.versions}\n", "utf-8")
        command = ["download", "-vv", "--no-deps", "--only-binary=:all:", "--ignore-requires-python"]
        command += ["--dest", str(folder), "--requirement", str(requirements)]
        output = await self._run(*command)
        if not output.ok and (tag := _other_platform(wanted, output.out)):
            kind, digits = tag.interpreter[:2], tag.interpreter[2:]
            options = {"implementation": kind, "python-version": digits, "abi": tag.abi, "platform": tag.platform}
            output = await self._run(*command, *(f"--{option}={value}" for option, value in options.items()))
        if not (output.ok and (wheel := next(folder.glob("*.whl"), None))):
            raise self._why(output, NO_WHEEL)
        return wheel

    def _why(self, output: Output, missing: str) -> Exception:
        problems = re.findall(r"(?m)^ *Could not fetch URL.*", output.out)
        return self._failure(
            "\n".join([*problems, output.err]), missing if "No matching distribution" in output.err else ""
        )


def _links(name: str, log: str) -> Iterator[_Link]:
    for found in _LINK.finditer(log):
        with suppress(ValueError):
            file = unquote(found["file"])
            if file.endswith(".whl"):
                project, version, _, tags = parse_wheel_filename(file)
            else:
                (project, version), tags = parse_sdist_filename(file), frozenset()
            if project == canonicalize_name(name):
                yield _Link(found["url"], version, tags, found["reason"])


def _other_platform(wanted: Dependency, log: str) -> Tag | None:
    """The tag of a wheel for another Python or system. It is only read, so it serves where none fits this one."""
    allowed = SpecifierSet(wanted.versions)
    wheels = [
        link for link in _links(wanted.name, log) if link.tags and allowed.contains(link.version, prereleases=True)
    ]
    tags = [
        (link.version, tag) for link in wheels for tag in link.tags if re.fullmatch(r"[a-z]{2}\d+-\w+-\w+", str(tag))
    ]
    return max(tags, key=lambda each: (each[0], str(each[1])))[1] if tags else None
