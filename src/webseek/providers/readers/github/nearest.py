"""The nearest right addresses for a wrong one on GitHub, from the repository's tree."""

import posixpath
import re
from contextlib import suppress
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

import msgspec
from msgspec import Struct

from webseek.core.errors import ReadError
from webseek.extract.parsing import isolated
from webseek.fetch.listings import MAX_LISTED
from webseek.fetch.nearest import closest, not_found, repairing
from webseek.providers.base import Failure
from webseek.providers.readers.base import ReadContext
from webseek.providers.readers.github.api import Api


class Location(NamedTuple):
    """A branch, tag or commit, and a path in it. Both are escaped, as in an address."""

    ref: str
    path: str

    @classmethod
    def parse(cls, rest: str) -> Self:
        """Split `REF/PATH` at its first slash. An address does not show where a ref that has a slash ends."""
        ref, _, path = re.sub(r"^refs/(heads|tags)/", "", rest).partition("/")
        return cls(ref, path)

    @property
    def rest(self) -> str:
        return f"{self.ref}/{self.path}".rstrip("/")

    @property
    def contents(self) -> str:
        return f"/contents/{self.path}" + ("" if self.ref == "HEAD" else f"?ref={self.ref}")


class _Node(Struct):
    path: str
    type: str


class _Tree(Struct):
    tree: list[_Node]


class _Named(Struct):
    full_name: str
    private: bool


async def repair(location: Location, context: ReadContext, api: Api, *, raw: bool = False) -> str:
    """Raise the error for a `location` that answered 404. If the tree has it after all, return "blob" or "tree"."""
    message = "GitHub has no such file or folder, or it is private."
    nearest: list[str] = []
    if not context.suggest:
        raise not_found(ReadError(message), nearest, context.fetcher)
    async with repairing(context.fetcher, context.repair_seconds):
        try:
            if location == ("HEAD", ""):
                await api.repository()
                return "tree"
            ref, kinds = await _tree(location, api)
        except ReadError:
            message, nearest = "GitHub has no such repository, or it is private.", await _repositories(api)
        except (Failure, msgspec.DecodeError):
            nearest = await _without_api(location, context, api)
        else:
            wanted = unquote(location.path)
            if ref == location.ref and (wanted in kinds or not wanted):
                return kinds.get(wanted, "tree")
            top, slash, _ = wanted.partition("/")
            if ref != location.ref and slash and top not in kinds:  # the name may go on, as in release/2.x
                message = "The repository has no such branch or tag, or no such path in it."
            elif ref != location.ref:
                message = f"The repository has no branch or tag {location.ref}."
            paths = [wanted] if wanted in kinds else await isolated(closest, wanted, list(kinds))
            nearest = [_address(api, ref, path, kinds.get(path, "tree"), raw) for path in paths]
            nearest = nearest or [_address(api, ref, _deepest_folder(wanted, kinds), "tree", raw)]
    raise not_found(ReadError(message), nearest, context.fetcher)


async def _tree(location: Location, api: Api) -> tuple[str, dict[str, str]]:
    """The kind of each path, at the spot's branch or else the default one."""
    ref = location.ref
    try:
        found = await api.get(f"/git/trees/{ref}?recursive=1", _Tree)
    except ReadError:
        ref = quote((await api.repository()).default_branch)
        found = await api.get(f"/git/trees/{ref}?recursive=1", _Tree)
    return ref, {node.path: node.type for node in found.tree[:MAX_LISTED]}


async def _repositories(api: Api) -> list[str]:
    owner = api.repo.partition("/")[0]
    with suppress(ReadError, Failure, msgspec.DecodeError):
        owned = await api.outside(f"/users/{owner}/repos?per_page=100&sort=pushed", list[_Named])
        names = closest(api.repo, [each.full_name for each in owned if not each.private])
        return [f"https://github.com/{name}" for name in names]
    return []


async def _without_api(location: Location, context: ReadContext, api: Api) -> list[str]:
    """The same path on the default branch, if it exists. That finds the commonest mistake without using quota."""
    if location.path and location.ref != "HEAD":
        with suppress(ReadError):
            await context.get(f"https://raw.githubusercontent.com/{api.repo}/HEAD/{location.path}")
            return [f"{api.home}/blob/HEAD/{location.path}"]
    return []


def _deepest_folder(path: str, kinds: dict[str, str]) -> str:
    while path and kinds.get(path) != "tree":
        path = posixpath.dirname(path)
    return path


def _address(api: Api, ref: str, path: str, kind: str, raw: bool) -> str:
    if raw and kind == "blob":
        return f"https://raw.githubusercontent.com/{api.repo}/{ref}/{quote(path)}"
    return f"{api.home}/{'blob' if kind == 'blob' else 'tree'}/{ref}/{quote(path)}".rstrip("/")
