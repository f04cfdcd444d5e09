"""Downloading with npm: `npm view` and `npm pack`, neither of which installs anything."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from webseek.core.data import dig
from webseek.corpora.packages.registry.manager import Dependency, Listing, Manager, Output
from webseek.corpora.packages.registry.store import Status
from webseek.system.programs import find_program

_OPTIONS = (
    "--ignore-scripts",
    "--workspaces=false",  # or a parent folder's package.json could make this one part of its project
    "--update-notifier=false",
    "--fetch-retries=0",
    "--loglevel=error",
    "--logs-max=0",
    "--dry-run=false",
)


class Npm(Manager):
    NAME = "npm"

    def __init__(self, program: str, variables: Mapping[str, str], scratch: Path) -> None:
        super().__init__(program, variables, scratch)
        (scratch / "package.json").write_text("{}")  # ends the search for a project's .npmrc in the folders above
        script = Path(program).parent / "node_modules" / "npm" / "bin" / "npm-cli.js"
        if program.lower().endswith(".cmd") and script.is_file() and (node := find_program("node", variables["PATH"])):
            self._command = [node, str(script)]  # a batch file cannot be passed the `^` or `<` of a range
        self._settings: Any = None

    async def registries(self, scope: str = "") -> list[str]:
        self._settings = self._settings or await self._json("config", "list")
        url = (scope and dig(self._settings, f"{scope}:registry")) or dig(self._settings, "registry")
        if not isinstance(url, str):  # npm hides one that holds a login from the list
            raise self._failure("")
        return [url]

    async def default_registry(self) -> str:
        bare = {name: value for name, value in self._variables.items() if not name.upper().startswith("NPM_CONFIG_")}
        no_files = (f"--{each}config={self._scratch / each}" for each in ("user", "global"))
        return (await self._npm("config", "get", "registry", *no_files, variables=bare)).out.strip()

    async def yarn_registry(self) -> str:
        """The registry that Yarn 1 would use, or "" if it is not installed. No request is made."""
        if not (yarn := find_program("yarn", self._variables["PATH"])):
            return ""
        variables = {**self._variables, "COREPACK_ENABLE_NETWORK": "0"}  # or its shim would download Yarn
        output = await self._run("config", "get", "registry", variables=variables, program=yarn)
        return output.out.strip() if output.ok else ""

    async def listing(self, name: str) -> Listing:
        fields = ("name", "version", "versions", "dist-tags.latest", "deprecated", "dist.tarball")
        found = await self._json("view", name, *fields, missing="The registry has no package of that name.")
        found = dig(found, 0) if isinstance(found, list) else found
        listed = dig(found, "versions") or []
        return Listing(
            [str(each) for each in (listed if isinstance(listed, list) else [listed])],
            str(dig(found, "dist-tags.latest") or ""),
            {str(dig(found, "version")): _status(found)},
            [str(dig(found, "dist.tarball"))],
        )

    async def status(self, name: str, version: str) -> Status:
        found = await self._json("view", f"{name}@{version}", "name", "version", "deprecated")
        return _status(dig(found, 0) if isinstance(found, list) else found)

    async def fetch(self, wanted: Dependency) -> Path:
        folder = self._new_folder()
        output = await self._npm("pack", f"{wanted.name}@{wanted.versions}", f"--pack-destination={folder}")
        if not (output.ok and (tarball := next(folder.glob("*.tgz"), None))):
            raise self._why(output, "The registry has no such tarball.")
        return tarball

    async def _json(self, *arguments: str, missing: str = "") -> Any:
        output = await self._npm(*arguments, "--json")
        try:
            if output.ok:
                return msgspec.json.decode(output.out.strip() or "null")
        except (msgspec.DecodeError, RecursionError):
            pass
        raise self._why(output, missing)

    async def _npm(self, *arguments: str, variables: Mapping[str, str] | None = None) -> Output:
        return await self._run(*arguments, *_OPTIONS, f"--cache={self._scratch / 'npm'}", variables=variables)

    def _why(self, output: Output, missing: str) -> Exception:
        is_missing = any(code in output.err for code in ("E404", "ETARGET", "ENOVERSIONS"))
        return self._failure(output.err, missing if is_missing else "")


def _status(manifest: object) -> Status:
    reason = dig(manifest, "deprecated")
    return Status(time.time(), bool(reason), reason if isinstance(reason, str) else "")
