"""The download job: it asks the registry about one package, and unpacks the versions that a request needs.

`python -m` runs it as a detached process with capped memory, which outlives the search that started it. It leaves its
results, or the reason for its failure, on the package's shelf.
"""

import asyncio
import faulthandler
import os
import pickle
import shutil
import sys
import tempfile
import time
from collections.abc import Awaitable, Iterable
from pathlib import Path

from webseek.core import urls
from webseek.core.limits import MAX_DOWNLOAD_DEPENDENCIES, MAX_DOWNLOAD_SECONDS, MAX_INDEXING_MEMORY
from webseek.core.text import one_line, quoted
from webseek.corpora.packages.base import Package
from webseek.corpora.packages.corpus import ECOSYSTEMS
from webseek.corpora.packages.registry import failures, versions
from webseek.corpora.packages.registry.choice import choose_manager
from webseek.corpora.packages.registry.manager import Dependency, Manager, Unavailable
from webseek.corpora.packages.registry.npm import Npm
from webseek.corpora.packages.registry.order import Order
from webseek.corpora.packages.registry.project import NamedRegistry, is_same, scope_of
from webseek.corpora.packages.registry.reexports import has_types, reexported, types_name
from webseek.corpora.packages.registry.request import DownloadError, is_local
from webseek.corpora.packages.registry.spec import LATEST
from webseek.corpora.packages.registry.store import Releases
from webseek.corpora.packages.registry.unpack import Unpacker
from webseek.retrieval.index.storage import digest
from webseek.system import lock
from webseek.system.worker import cap_memory

_LOCK_SECONDS = 1  # a search holds the lock for a moment, to learn whether it is free
_ANY_HOST = "https://any.invalid/"
_NEAREST = 3
_HOME = ("HOME", "USERPROFILE")  # where a project ends


class Job:
    def __init__(self, order: Order, manager: Manager) -> None:
        self._order, self._manager = order, manager
        self._request, self._shelf = order.request, order.shelf
        self._project = Path(order.request.project)

    async def run(self) -> None:
        request, shelf = self._request, self._shelf
        await self._check_project()
        await self._check_policy(request.name)
        listing = await self._manager.listing(request.name)
        if not (listed := versions.ordered(listing.versions, request.ecosystem)):
            raise DownloadError(f"{self._manager.NAME} failed to list its versions. Run it yourself to see why.")
        releases = shelf.releases()
        releases.at, releases.versions = time.time(), listed
        releases.tagged_latest = listing.tagged_latest if listing.tagged_latest in releases.versions else ""
        releases.statuses |= listing.statuses
        releases.accepted = sorted({*releases.accepted, *self._order.named_digests})
        shelf.save(releases)
        self._check_addresses([_ANY_HOST] if listing.files is None else listing.files)

        await self._choose(LATEST, releases)
        chosen = [await self._choose(each, releases) for each in self._order.to_look_up]
        shelf.save(releases)
        missing = [each for each in dict.fromkeys(chosen) if not self._order.package(each)]
        await _finish_all(map(self._download, missing))

    async def _check_project(self) -> None:
        """A name from a registry that the user has not set up may belong to a stranger in the one that they have."""
        default = ""
        for named in self._order.named:
            if not any(is_same(named, url) for url in await self._manager.registries(named.scope)):
                default = default or await self._manager.default_registry()  # the user's may be a mirror of it
                if not (is_same(named, default) or await self._is_yarns_own(named)):
                    raise DownloadError(_foreign(named, self._manager.NAME))

    async def _is_yarns_own(self, named: NamedRegistry) -> bool:
        """Whether `named` is the registry of the user's Yarn, which has its own name for npm's default."""
        if not (isinstance(self._manager, Npm) and Path(named.file).name == "yarn.lock"):
            return False
        url = await self._manager.yarn_registry()
        return bool(url) and is_same(named, url)

    async def _check_policy(self, name: str) -> None:
        if self._request.policy.restricts:
            registries = await self._manager.registries(scope_of(name))
            self._check_addresses(f"{url.rstrip('/')}/{name}" for url in registries)

    def _check_addresses(self, addresses: Iterable[str]) -> None:
        policy = self._request.policy
        for address in filter(None, map(urls.parse, addresses)) if policy.restricts else ():
            if refusal := policy.refusal(address):
                host = "the hosts that the registry links to" if address.url == _ANY_HOST else address.host
                raise DownloadError(f"{self._manager.NAME} would contact {host}. {refusal}")

    async def _choose(self, wanted: str, releases: Releases) -> str:
        """The version that `wanted` stands for, with its status in `releases`. That status may rule it out."""
        while version := self._shelf.choose(wanted, releases):
            if self._order.is_fresh(releases.statuses.get(version)):
                return version
            releases.statuses[version] = await self._manager.status(self._request.name, version)
        same_major = versions.matching(wanted.partition(".")[0], releases.versions, self._request.ecosystem)
        nearest = ", ".join((same_major or releases.versions)[-_NEAREST:])
        raise Unavailable(f"The registry has no version {wanted}. The nearest are {nearest}.")

    async def _download(self, version: str) -> None:
        request, files = self._request, self._shelf.download(version)
        exact = f"=={version}" if request.ecosystem == "python" else version
        with files.locked(_LOCK_SECONDS):
            files.delete()
            try:
                notes = await self._fill(self._shelf.library(version), Dependency(request.name, exact))
            except BaseException as error:
                files.delete()
                if isinstance(error, Unavailable) and request.start is not None:
                    raise Unavailable(f"Version {version}: {error}") from None
                raise
            self._shelf.finish(version, notes)
            self._order.storage.evict(files)

    async def _fill(self, library: Path, main: Dependency) -> list[str]:
        """Unpack a package, its types and the dependencies that its API re-exports. Returns notes on any gaps."""
        unpacker, seen, notes = Unpacker(), {main.name}, []

        async def add(wanted: Dependency) -> Package:
            source = await self._manager.fetch(wanted)
            unpacker.unpack(source, library / wanted.name if self._request.ecosystem == "node" else library)
            if not (package := ECOSYSTEMS[self._request.ecosystem].unpacked(wanted.name, library)):
                raise Unavailable("Its archive does not hold that package.")
            return package

        async def add_types(package: Package) -> Package | None:
            for wanted, is_match in await self._types_for(package):
                try:
                    types = await add(wanted)
                except Unavailable:
                    continue
                if not is_match:
                    notes.append(f"The API of {package} is from {types}, the nearest types that exist, and may differ.")
                return types
            return None

        async def expand(package: Package) -> None:
            if package.ecosystem == "node" and not has_types(package):
                package = await add_types(package) or package
            await _finish_all(map(add_dependency, reexported(package)))

        async def add_dependency(wanted: Dependency) -> None:
            if wanted.name in seen:
                return
            seen.add(wanted.name)
            try:
                if len(seen) > MAX_DOWNLOAD_DEPENDENCIES + 1 or is_local(
                    wanted.name, self._request.ecosystem, self._project
                ):
                    raise Unavailable
                await self._check_policy(wanted.name)
                await expand(await add(wanted))
            except Unavailable:
                notes.append(f"Names that {main.name} takes from {wanted.name} are missing: it was not downloaded.")

        await expand(await add(main))
        return notes

    async def _types_for(self, package: Package) -> list[tuple[Dependency, bool]]:
        """The ranges of `@types` to try, and whether each is for this version. Patch numbers are unrelated."""
        name, parsed = types_name(package.name), versions.parse(package.version, "node")
        if not parsed or package.name.startswith("@types/") or is_local(name, "node", self._project):
            return []
        scope, registries = scope_of(package.name), self._manager.registries
        if scope and await registries(scope) != await registries("@types"):
            return []  # a private package's name must not reach another registry
        await self._check_policy(name)
        major, minor = parsed.release[:2]
        ranges = {f">={major} <={major}.{minor}": True, str(major): True, f"<{major}": False}
        return [(Dependency(name, each), is_match) for each, is_match in ranges.items()]


async def _finish_all(steps: Iterable[Awaitable[None]]) -> None:
    """Run `steps` side by side. The first error is raised once all have ended, so that none writes after a clean-up."""
    for result in await asyncio.gather(*steps, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result


def _foreign(named: NamedRegistry, manager: str) -> str:
    where = f" at {quoted(address.host)}" if (address := urls.parse(named.url)) else ""
    return (
        f"This project's {one_line(Path(named.file).name)} names a registry{where} "
        f"that the user's own {manager} settings do not, so nothing is looked up. The user can add it to them."
    )


async def _carry_out(order: Order) -> None:
    """Call it with the shelf's lock held. Any other scratch folder of that shelf is then a killed job's."""
    prefix = f"webseek-{digest(str(order.shelf.files.folder))}-"
    for abandoned in Path(order.temporary).glob(f"{prefix}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=order.temporary, ignore_cleanup_errors=True) as scratch:
        async with asyncio.timeout(MAX_DOWNLOAD_SECONDS):
            manager = await choose_manager(order.programs, Path(order.request.project), Path(scratch))
            await Job(order, manager).run()


def main(order: Order) -> None:
    faulthandler.dump_traceback_later(3 * MAX_DOWNLOAD_SECONDS, exit=True)  # for code that never awaits
    cap_memory(MAX_INDEXING_MEMORY)
    os.environ.update(
        {name: value for each in order.programs.values() for name, value in each.variables.items() if name in _HOME}
    )
    order.shelf.files.folder.mkdir(parents=True, exist_ok=True)
    with lock.holding(order.lock_file, _LOCK_SECONDS) as is_ours:
        if not is_ours:
            return
        try:
            with order.shelf.files.locked(MAX_DOWNLOAD_SECONDS) as is_free:
                if not is_free:
                    raise TimeoutError
                if not order.is_done():
                    asyncio.run(_carry_out(order))
                    failures.forget(order)
        except DownloadError as error:
            failures.record(order, str(error))
        except TimeoutError:
            failures.record(order, f"The download did not end within {MAX_DOWNLOAD_SECONDS} s.")
        except OSError as error:
            failures.record(order, f"It could not be saved: {error.strerror}. Check the disk.")


if __name__ == "__main__":
    main(pickle.load(sys.stdin.buffer))
