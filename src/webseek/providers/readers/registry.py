"""Which readers exist, and which of them a read may use. A reader's module is imported only when it is used."""

import re
from importlib import import_module
from typing import NamedTuple

from webseek.config.load import Config
from webseek.core.urls import Address
from webseek.providers.readers.base import Reader


class Row(NamedTuple):
    name: str
    target: str  # module:Class
    sign: str = ""  # a pattern that every address for it has, which spares other addresses the import

    def load(self) -> type[Reader]:
        module, _, name = self.target.partition(":")
        found: type[Reader] = getattr(import_module(module, __package__), name)
        return found

    def build(self, config: Config) -> Reader:
        return self.load().build(self.name, config)


SITE_READERS = (
    Row("github", ".github.code:GitHubFolder", "github"),
    Row("github", ".github.code:GitHubFile", "github"),
    Row("github", ".github.threads:GitHubThread", "github"),
    Row("github", ".github.changes:GitHubChanges", "github"),
    Row("github", ".github.releases:GitHubRelease", "github"),
    Row("github", ".github.releases:GitHubReleaseList", "github.*per_page="),
    Row("github", ".github.gists:Gist", "github"),
    Row("stackexchange", ".stackexchange:StackExchangeReader", r"/(questions|q|a)/\d"),
    Row("discourse", ".discourse:Discourse", "/t/"),
)
SCRIPT_READERS = {
    "browser": Row("browser", ".browser:Browser"),
    "firecrawl": Row("firecrawl", ".hosted:FirecrawlReader"),
    "jina": Row("jina", ".hosted:JinaReader"),
}

_GITHUB = r"(?:https?://)?(?:www\.|gist\.)?github\.com"
# Links as people copy them, each with the address at which a reader shows the same thing.
_ALIASES = (
    (r"(?:ssh://)?git@(github\.com)[:/](.+)", r"https://\1/\2"),
    (rf"({_GITHUB}/[^/]+/[^/]+/pull/\d+)\b[^#]*#(?:discussion_)?r(\d+)", r"\1#discussion_r\2"),
    (rf"({_GITHUB}/[^#]+#diff-[0-9a-f]+)[LR]\d+(?:-[LR]\d+)?", r"\1"),
    (rf"({_GITHUB}/[^#]+#file-.+?)-L\d+(?:-L\d+)?", r"\1"),
)


def without_alias(typed: str) -> str:
    """The usual address for a link that has several forms on GitHub. Any other is unchanged."""
    return next((found.expand(usual) for alias, usual in _ALIASES if (found := re.fullmatch(alias, typed))), typed)


def site_reader(address: Address) -> Row | None:
    return next((row for row in SITE_READERS if re.search(row.sign, address.url) and row.load().handles(address)), None)


def script_readers(config: Config, user: str = "") -> list[Row]:
    """The readers for pages that need JavaScript, in order. A server's client gets the browser only if named."""
    named = config.settings.read.readers
    return [SCRIPT_READERS[name] for name in (([] if user else ["browser"]) if named is None else named)]


def all_readers(config: Config) -> dict[str, Reader]:
    """One reader for each site, then those for pages that need JavaScript, by the name that `Page.reader` gives."""
    rows = {row.name: row for row in (*SITE_READERS, *script_readers(config))}
    return {name: row.build(config) for name, row in rows.items()}
