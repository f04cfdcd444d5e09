"""What pip, uv and npm have in common: how one is found and run, and what each must be able to do."""

import asyncio
import os
import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, NamedTuple

from webseek.core.limits import MAX_DOWNLOAD_BYTES, MAX_DOWNLOAD_FILES, MIB
from webseek.corpora.packages.registry.request import DownloadError
from webseek.corpora.packages.registry.store import Status
from webseek.corpora.packages.registry.unpack import too_large
from webseek.system.child import STDOUT, TooMuchOutput, running
from webseek.system.programs import CannotRun, resolved

_WATCH_SECONDS = 0.25
_MAX_OUTPUT_CHARS = 64 * MIB  # pip prints a line for each file of each release
_MAX_OUTPUT_LINES = 500_000
_UNREACHABLE = re.compile(
    r"connection error|timed out|error sending request|Network connectivity is disabled|network was disabled"
    r"|\bE(?:CONN[A-Z]+|NOTFOUND|AI_[A-Z]+|TIMEDOUT|IDLETIMEOUT|NETUNREACH|HOSTUNREACH|NOTCACHED)\b"
)
_CERTIFICATE = re.compile(r"ssl certificate|SSLError|invalid peer certificate|CERT_[A-Z]+|SELF_SIGNED|UNABLE_TO_VERIFY")
_LOGIN = re.compile(r"\b(?:E40[13]|ENEEDAUTH|40[13] (?:Client Error|Unauthorized|Forbidden)|HTTP error 40[13])\b")
_SERVER_ERROR = re.compile(
    r"\b(?:E5\d\d|E429|(?:5\d\d|429) (?:Server Error|Client Error|error responses)|server error)\b"
)


class Unavailable(DownloadError):
    """The registry has no such package, version or usable file, so trying again would not help."""


class Output(NamedTuple):
    ok: bool
    out: str
    err: str

    @property
    def log(self) -> str:
        return f"{self.out}\n{self.err}"


class Dependency(NamedTuple):
    """A package to download. Both fields have been validated."""

    name: str
    versions: str  # in the ecosystem's own syntax


class Listing(NamedTuple):
    versions: list[str]
    tagged_latest: str = ""
    statuses: Mapping[str, Status] = {}  # those that came with the list
    files: Sequence[str] | None = None  # addresses that downloads come from. None if the manager does not tell


class Manager(ABC):
    """One package manager. It runs in a scratch folder, which is also its cache and its temporary folder."""

    NAME: ClassVar[str]

    def __init__(self, program: str, variables: Mapping[str, str], scratch: Path) -> None:
        self._command = [program]
        self._variables = {**variables, **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch)), "NO_COLOR": "1"}
        self._scratch = scratch

    @abstractmethod
    async def registries(self, scope: str = "") -> list[str]:
        """The registries that the user's settings send a name to. No request is made."""

    @abstractmethod
    async def default_registry(self) -> str:
        """The registry that the program uses when nothing is configured. No request is made."""

    @abstractmethod
    async def listing(self, name: str) -> Listing:
        """The package's versions."""

    @abstractmethod
    async def status(self, name: str, version: str) -> Status:
        """Whether a version that the listing had no status for is yanked or deprecated."""

    @abstractmethod
    async def fetch(self, wanted: Dependency) -> Path:
        """Download one wheel or tarball without its dependencies. Returns it, or a folder of its files."""

    async def _run(self, *arguments: str, variables: Mapping[str, str] | None = None, program: str = "") -> Output:
        command = [program, *arguments] if program else [*self._command, *arguments]
        reading = asyncio.create_task(self._output(command, self._variables if variables is None else variables))
        try:
            while not (await asyncio.wait([reading], timeout=_WATCH_SECONDS))[0]:
                _check_size(self._scratch)
            return reading.result()
        finally:
            reading.cancel()
            await asyncio.wait([reading])

    async def _output(self, command: Sequence[str], variables: Mapping[str, str]) -> Output:
        out: list[str] = []
        err: list[str] = []
        size = 0
        try:
            async with running(resolved(list(command)), variables, self._scratch) as child:
                child.write(b"", last=True)
                async for stream, line in child.lines():
                    (out if stream == STDOUT else err).append(line.removesuffix("\r"))
                    size += len(line)
                    if size > _MAX_OUTPUT_CHARS or len(out) + len(err) > _MAX_OUTPUT_LINES:
                        raise TooMuchOutput
        except CannotRun:
            raise DownloadError(f"{self.NAME} does not start. Run it yourself to see why.") from None
        except TooMuchOutput:
            raise DownloadError(f"{self.NAME} printed too much to read.") from None
        return Output(child.exit_code == 0, "\n".join(out), "\n".join(err))

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def _failure(self, log: str, missing: str = "") -> DownloadError:
        """The cause of a failed run, in our own words: a program's may hold a login. `missing` is the last resort."""
        if _CERTIFICATE.search(log):
            return DownloadError(f"{self.NAME} does not trust its registry's certificate. Check its settings.")
        if _LOGIN.search(log):
            return DownloadError(f"{self.NAME}'s registry refused the login. Check {self.NAME}'s own settings.")
        if _SERVER_ERROR.search(log):
            return DownloadError(f"{self.NAME}'s registry answered with an error. Try again later.")
        if _UNREACHABLE.search(log):
            return DownloadError(f"There is no network connection to {self.NAME}'s registry.")
        return Unavailable(missing) if missing else DownloadError(f"{self.NAME} failed. Run it yourself to see why.")


def _check_size(scratch: Path) -> None:
    """Stop a download that passes the limits while it runs: uv unpacks by itself, and a server may send for ever."""
    files = size = 0
    for folder, _, names in os.walk(scratch):
        files += len(names)
        for name in names:
            with suppress(OSError):
                size += Path(folder, name).lstat().st_size
    if files > 4 * MAX_DOWNLOAD_FILES or size > 4 * MAX_DOWNLOAD_BYTES:  # two versions, each also in the cache
        raise too_large()
