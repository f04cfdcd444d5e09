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
from webseek.fetch.nearest import MAX_LISTED, closest, not_found, repairing
from webseek.providers.base import Failure
from webseek.providers.readers.base import ReadContext
from webseek.providers.readers.github.api import Api


class Spot(NamedTuple):
    """A branch, tag or commit, and a path in it. Both are escaped, as in an address."""

    ref: str
    path: str

    @classmethod
    def parse(cls, rest: str) -> Self:
        """An address does not show where a name with a slash ends, so this takes it to have none."""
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


async def repair(spot: Spot, context: ReadContext, api: Api, *, raw: bool = False) -> str:
    """Raise the error for a `spot` that answered 404. If the tree has it after all, return "blob" or "tree"."""
    message = "GitHub has no such file or folder, or it is private."
    nearest: list[str] = []
    if not context.suggest:
        raise not_found(message, nearest, context.fetcher)
    async with repairing(context.fetcher, context.repair_seconds):
        try:
            if spot == ("HEAD", ""):
                await api.repository()
                return "tree"
            ref, kinds = await _tree(spot, api)
        except ReadError:
            message, nearest = "GitHub has no such repository, or it is private.", await _repositories(api)
        except (Failure, msgspec.DecodeError):
            nearest = await _without_api(spot, context, api)
        else:
            wanted = unquote(spot.path)
            if ref == spot.ref and (wanted in kinds or not wanted):
                return kinds.get(wanted, "tree")
            top, slash, _ = wanted.partition("/")
            if ref != spot.ref and slash and top not in kinds:  # the name may go on, as in release/2.x
                message = "The repository has no such branch or tag, or no such path in it."
            elif ref != spot.ref:
                message = f"The repository has no branch or tag {spot.ref}."
            paths = [wanted] if wanted in kinds else await isolated(closest, wanted, list(kinds))
            nearest = [_address(api, ref, path, kinds.get(path, "tree"), raw) for path in paths]
            nearest = nearest or [_address(api, ref, _deepest_folder(wanted, kinds), "tree", raw)]
    raise not_found(message, nearest, context.fetcher)


async def _tree(spot: Spot, api: Api) -> tuple[str, dict[str, str]]:
    """The kind of each path, at the spot's branch or else the default one."""
    ref = spot.ref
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


async def _without_api(spot: Spot, context: ReadContext, api: Api) -> list[str]:
    """With no quota left, the commonest mistake can still be found: the wrong name for the default branch."""
    if spot.path and spot.ref != "HEAD":
        with suppress(ReadError):
            await context.get(f"https://raw.githubusercontent.com/{api.repo}/HEAD/{spot.path}")
            return [f"{api.home}/blob/HEAD/{spot.path}"]
    return []


def _deepest_folder(path: str, kinds: dict[str, str]) -> str:
    while path and kinds.get(path) != "tree":
        path = posixpath.dirname(path)
    return path


def _address(api: Api, ref: str, path: str, kind: str, raw: bool) -> str:
    if raw and kind == "blob":
        return f"https://raw.githubusercontent.com/{api.repo}/{ref}/{quote(path)}"
    return f"{api.home}/{'blob' if kind == 'blob' else 'tree'}/{ref}/{quote(path)}".rstrip("/")
