"""Downloading with uv. It has no command that lists versions or saves a wheel, so `uv pip` stands in for both."""

import re
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from packaging.utils import canonicalize_name

from webseek.corpora.packages.registry.manager import Dependency, Listing, Manager, Output
from webseek.corpora.packages.registry.pip import NO_SUCH_PACKAGE, NO_WHEEL
from webseek.corpora.packages.registry.store import Status

_CANDIDATE = re.compile(r'(?i)found candidate for package .* after \d+ steps: "?([\w.!+]+)"? version')
_OVERRIDES = {"UV_PYTHON_DOWNLOADS": "never", "UV_HTTP_RETRIES": "1", "UV_NO_PROGRESS": "1", "UV_NO_WRAP": "1"}


class Uv(Manager):
    NAME = "uv"

    def __init__(self, program: str, variables: Mapping[str, str], scratch: Path) -> None:
        super().__init__(program, {**variables, **_OVERRIDES, "UV_CACHE_DIR": str(scratch / "uv")}, scratch)
        (scratch / "uv.toml").touch()  # ends the search for a project's settings in the folders above

    async def load_settings(self) -> bool:
        """Return whether the user's settings name a registry."""
        return await self.registries() != [await self.default_registry()]

    async def registries(self, scope: str = "") -> list[str]:
        return await self._indexes(self._variables)

    async def default_registry(self) -> str:
        bare = {name: value for name, value in self._variables.items() if not re.match("UV_.*(INDEX|CONFIG)", name)}
        return (await self._indexes(bare, "--no-config"))[0]

    async def listing(self, name: str) -> Listing:
        # With wheels and source both ruled out, the resolver tries and logs every version, and fetches none.
        options = ("--only-binary=:all:", "--no-binary=:all:", "--prerelease=allow", "-vv")
        output = await self._pip("compile", name, *options)
        if not (found := _CANDIDATE.findall(output.err)):
            raise self._why(output, NO_SUCH_PACKAGE)
        return Listing(list(dict.fromkeys(found)))

    async def status(self, name: str, version: str) -> Status:
        output = await self._wheel("compile", Dependency(name, f"=={version}"))
        if not output.ok and "No solution found" not in output.err:
            raise self._why(output, "")
        yanked = re.search(r'(?s)(?:is|was) yanked(?: \(reason: "?(.*?)"?\)(?=\.?$|\.?\n| and))?', output.err)
        return Status(time.time(), bool(yanked), (yanked and yanked[1]) or "")

    async def fetch(self, wanted: Dependency) -> Path:
        folder = self._new_folder()
        output = await self._wheel(
            "install", wanted, f"--target={folder}", "--no-compile-bytecode", "--link-mode=hardlink"
        )
        if not output.ok:
            raise self._why(output, NO_WHEEL)
        return folder

    async def _wheel(self, command: str, wanted: Dependency, *options: str) -> Output:
        """Resolve to a wheel. It is only read, so one for another Python serves where none fits this one."""
        arguments = (command, f"{wanted.name}{wanted.versions}", *await self._wheels_only(wanted.name), *options)
        output = await self._pip(*arguments)
        hint = re.search(r"ABI tags?: .*`cp3(\d+)|satisfy Python ?>=? ?3\.(\d+)", output.err)
        if not output.ok and hint:
            return await self._pip(*arguments, f"--python-version=3.{hint[1] or hint[2]}")
        return output

    async def _wheels_only(self, name: str) -> list[str]:
        """The options that rule out building `name`, whatever the user's settings say.

        uv merges them with those settings, and a name in either list is an exception to `:all:` in the other. So with
        `only-binary = [":all:"]` and `no-binary = [NAME]` it would build NAME, unless `no-binary` has `:all:` too.
        """
        settings = re.sub(r"\s", "", (await self._pip("install", name, "--show-settings")).out)
        found = re.search(r"no_binary:(.*?),no_build:(\w+)", settings)
        if found and found[2] == "All" and f'"{canonicalize_name(name)}"' not in found[1]:
            return ["--only-binary=:all:"]
        return [f"--only-binary={name}", "--no-binary=:all:"]

    async def _indexes(self, variables: Mapping[str, str], *options: str) -> list[str]:
        options += ("--offline", "--emit-index-url", "--emit-find-links")
        output = await self._pip("compile", "", *options, variables=variables)
        if not (found := re.findall(r"(?m)^--(?:(?:extra-)?index-url|find-links) (\S+)", output.out)):
            raise self._failure("")
        return found

    async def _pip(self, command: str, line: str, *options: str, variables: Mapping[str, str] | None = None) -> Output:
        file = self._new_folder() / "requirements.txt"
        file.write_text(f"{line}\n", "utf-8")
        source = [str(file)] if command == "compile" else ["-r", str(file)]
        return await self._run(
            "pip", command, *source, "--no-deps", f"--python={sys.executable}", *options, variables=variables
        )

    def _why(self, output: Output, missing: str) -> Exception:
        problems = re.sub(r"(?m)^ *(?:DEBUG|TRACE).*", "", output.err)
        return self._failure(problems, missing if "No solution found" in problems else "")
