"""What is asked of a registry, and whether this project allows asking."""

from pathlib import Path

import msgspec
from msgspec import Struct

from webseek.core.errors import UsageError, WebseekError
from webseek.core.policy import UNRESTRICTED, FetchPolicy
from webseek.core.text import one_line, quoted
from webseek.corpora.packages.base import Declared, Package, text_of
from webseek.corpora.packages.corpus import ECOSYSTEMS
from webseek.corpora.packages.declared import declared_for
from webseek.corpora.packages.node.resolution import manifest_of
from webseek.corpora.packages.registry import versions
from webseek.corpora.packages.registry.project import project_folders
from webseek.corpora.packages.registry.spec import Spec, is_name

_MARKERS = {
    "python": ("pyproject.toml", "requirements.txt", "setup.py", "Pipfile", ".venv", "venv"),
    "node": ("package.json", "node_modules"),
}
_ORIGINS = {"workspace": "a workspace", "path": "a path", "git": "git", "url": "an address"}


class DownloadError(WebseekError):
    """A version could not be had. The message is a sentence for the reply, and never holds a program's own output."""


class VersionRequest(Struct, frozen=True):
    """One version of a package, or a range of versions, as one caller asks for it."""

    ecosystem: str
    name: str  # in the registry
    version: str  # exact, partial or LATEST; the end of a range
    start: str | None  # of a range. Empty means `current`
    project: str
    installed: Package | None = None
    current: str = ""  # the version that is installed, or else locked
    is_known: bool = False  # the project has it installed, or declares it
    is_local: bool = False  # it is not the registry's package of that name, so no download may stand in for it
    needs_prefix: bool = False  # its name alone does not say which ecosystem it is in
    refusal: str = ""  # why no registry may be asked
    policy: FetchPolicy = UNRESTRICTED
    offline: bool = False
    fresh_since: float = 0  # what a registry said before this time is asked again

    @property
    def wanted(self) -> list[str]:
        """The versions to find: the start of a range, if there is one, and then its end."""
        return [self.version] if self.start is None else [self.start or self.current, self.version]

    def exact_spec(self, version: str, start: str | None = None) -> str:
        """The `package` argument that names exactly these releases, whichever others are on disk."""
        return self._spec(versions.exact(version), start and versions.exact(start))

    def _spec(self, version: str, start: str | None) -> str:
        return str(Spec(self.name, self.ecosystem if self.needs_prefix else "", version, start))

    def __str__(self) -> str:
        return self._spec(self.version, self.start)


def requests_for(spec: Spec, project: Path) -> list[VersionRequest]:
    """What `spec` means in this project: one request, or one for each ecosystem in which it has that name."""
    allowed = [each for each in ECOSYSTEMS if spec.ecosystem in ("", each) and is_name(spec.name, each)]
    requests = [_request(spec, each, project) for each in allowed]
    chosen = [each for each in requests if each.is_known] or requests
    if len(chosen) > 1 and not chosen[0].is_known:
        # Asking both registries would show a name to one of them for nothing, and may find a namesake there.
        folders = project_folders(project)
        chosen = [
            each for each in chosen if any((at / name).exists() for at in folders for name in _MARKERS[each.ecosystem])
        ]
        if len(chosen) != 1:
            raise UsageError(
                f"{quoted(spec.name)} is not installed or declared in this project, so its ecosystem is unknown. "
                f"Write {spec._replace(ecosystem='python')} or {spec._replace(ecosystem='node')}."
            )
    if spec.start == "" and not (chosen := [each for each in chosen if each.current]):
        raise UsageError(f"{quoted(spec.name)} is not installed in this project. Name both versions: NAME@FROM..TO.")
    needs_prefix = len(chosen) > 1 or (bool(spec.ecosystem) and not spec.name.startswith("@"))
    return [msgspec.structs.replace(each, needs_prefix=needs_prefix) for each in chosen]


def is_local(name: str, ecosystem: str, project: Path) -> bool:
    """Whether this project has `name` from anywhere but a registry."""
    return _request(Spec(name), ecosystem, project).is_local


def _request(spec: Spec, ecosystem: str, project: Path) -> VersionRequest:
    installed = ECOSYSTEMS[ecosystem].find(spec.name, project)
    if installed and ecosystem == "node" and installed.name != spec.name.lower():
        installed = None  # only its `@types` is there
    name = installed.name if installed else spec.name  # `yaml` is imported, and `PyYAML` is downloaded
    entries = declared_for(name, ecosystem, project)
    origin = origin_of(name, ecosystem, installed, entries)
    refusal = origin and f"This project has it from {origin}, so it is never looked up under its name."
    if broken := next((each.file for each in entries if each.source == "unknown"), None):
        refusal = f"{one_line(broken)} says where it comes from, and cannot be parsed. Correct it."
    return VersionRequest(
        ecosystem,
        name,
        spec.version,
        spec.start,
        str(project),
        installed,
        current=installed.version if installed else next((each.version for each in entries if each.version), ""),
        is_known=bool(installed or entries),
        is_local=bool(origin),
        refusal=refusal,
    )


def origin_of(name: str, ecosystem: str, installed: Package | None, entries: list[Declared]) -> str:
    """Where the project has a package from, or the empty string for a registry."""
    if not is_name(name, ecosystem):
        return "somewhere other than a registry"
    if source := next((each.source for each in entries if each.source != "registry"), None):
        return _ORIGINS.get(source, "somewhere other than a registry")
    if not installed:
        return ""
    place = Path(installed.place)
    if installed.is_checkout:
        return "a workspace or a path"
    if installed.is_stdlib:
        return "Python itself"
    if installed.ecosystem == "python":
        direct_url = text_of(place / "direct_url.json")  # PEP 610: written for all but a registry's packages
        return direct_url and ("git" if "vcs_info" in direct_url else "a path or an address")
    manifest = manifest_of(place)
    if "node_modules" not in place.parts or manifest.get("private") is True:
        return "a workspace or a path"
    return "" if manifest.get("name") == installed.name else "a package of another name"
