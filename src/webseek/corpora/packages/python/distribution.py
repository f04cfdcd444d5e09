"""An installed distribution: its metadata, and where its files really are."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from webseek.corpora.packages.base import files_under, is_plain, listed, parsed, table, text_of
from webseek.corpora.packages.git_index import is_tracked
from webseek.corpora.packages.project import has_tracked_link, home, is_ours, real
from webseek.corpora.packages.python.manifests import is_named, normal

_INFO = re.compile(r"([^-]+)(?:-.*)?\.(?:dist|egg)-info|(.+)\.egg-link")
# An import hook's table, in setuptools' form (`'name': 'path'`) or that of editables (`map_module('name', 'path')`).
_MAPPING = re.compile(r"""['"](\w+(?:\.\w+)*)['"][:,] *['"]((?:/|[A-Za-z]:)[^'"\n]+)['"]""")
_NOT_IMPORTED = ("tests", "test", "docs", "examples", "scripts", "benchmarks")


def distributions(*sites: Path) -> dict[str, "Distribution"]:
    """The distributions in these folders, by normalized name. The first folder wins, as it does on import."""
    found = ((site, _INFO.fullmatch(name)) for site in reversed(sites) for name in listed(site))
    return {normal(info[1] or info[2]): Distribution(site / info[0]) for site, info in found if info}


class Distribution:
    """`place` is its `.dist-info`, `.egg-info` or `.egg-link` in site-packages."""

    def __init__(self, place: Path) -> None:
        self.place, self.site = place, place.parent

    @cached_property
    def info(self) -> Path:
        """The folder of its metadata."""
        if self.place.suffix != ".egg-link":
            return _stored(self.place, "METADATA")
        root = real(self.site / text_of(self.place).partition("\n")[0].strip())
        infos = (name for name in listed(root) if normal(name) == normal(f"{self.place.stem}.egg-info"))
        return next((root / name for name in infos if self._may_read(root, self.place, self.place.stem)), self.place)

    @cached_property
    def metadata(self) -> str:
        return text_of(self.info / "METADATA") or text_of(self.info / "PKG-INFO") or text_of(self.place)

    def header(self, name: str) -> str:
        found = re.search(rf"(?im)^{name}:(.*)", self.metadata.partition("\n\n")[0])
        return found[1].strip() if found else ""

    def provides(self, module: str) -> bool:
        """Whether it installed the module with this dotted name into site-packages."""
        path = re.escape(module.replace(".", "/"))
        return bool(re.search(rf"(?m)^{path}(?:/|(?:\.[\w.-]+)?\.(?:py|pyi|so|pyd),)", self._record))

    def declares(self, module: str) -> bool:
        """Whether it lists the module as its own, or imports it from a checkout."""
        if module in self._declared_tops:
            return True
        may_be_linked = (
            "direct_url.json," in self._record or ".pth," in self._record or self.place.suffix == ".egg-link"
        )
        return may_be_linked and module.partition(".")[0] in {each.split("/")[0] for each in self.checkout}

    def files(self, is_wanted: Callable[[str], bool]) -> dict[str, Path]:
        """Its wanted files and those of its stubs, by their path under site-packages."""
        root = self.site if self.place.suffix == ".egg-link" else self.info.parent
        found = {path: root / path for path in self._recorded if is_wanted(path)}
        modules = {} if self._recorded else {top: root / top for top in self._tops}
        modules |= {f"{top}-stubs": _stored(self.site / f"{top}-stubs", "__init__.pyi") for top in self._tops}
        for name, path in (modules | self.checkout).items():
            found |= {each: file for each, file in module_files(name, path).items() if is_wanted(each)}
        return found

    @cached_property
    def checkout(self) -> dict[str, Path]:
        """For an editable or linked install, where each module is, without `.py`, by its path under site-packages."""
        name = self.header("Name")
        found: dict[str, Path] = {}
        for pointer, module, path in self._pointers():
            is_there = is_plain(path) and (os.path.isdir(path) or os.path.isfile(f"{path}.py"))  # noqa: PTH112, PTH113
            if is_there and module not in found and self._may_read(path, pointer, name):
                found[module] = path
        return found

    def _pointers(self) -> list[tuple[Path, str, Path]]:
        """Each file that leads out of site-packages, with a module that it may serve and that module's path."""
        roots = [(self.place, self.info.parent)] if self.place.suffix == ".egg-link" else []
        found = []
        for name in (path for path in self._recorded if "/" not in path):
            pointer = self.site / name
            if name.endswith(".pth"):
                lines = (line.strip() for line in text_of(self.info.parent / name).splitlines())
                paths = (line for line in lines if line and not line.startswith(("#", "import ", "import\t")))
                roots += ((pointer, real(self.site / path)) for path in paths if "__editable__." not in path)
            elif re.fullmatch(r"_+editable\w+\.py", name):
                for module, path in _MAPPING.findall(text_of(self.info.parent / name)):
                    target = real(re.sub(r"(?:[/\\]+__init__)?\.py$", "", path))
                    found.append((pointer, module.replace(".", "/"), target))
            elif self.info == self.place and os.path.islink(pointer):  # noqa: PTH114 - as `flit install --symlink` makes
                found.append((pointer, name.removesuffix(".py"), real(pointer).with_suffix("")))
        origin = parsed(text_of(self._file("direct_url.json")), json.loads)
        if table(origin, "dir_info").get("editable") and not found:  # other hooks are code, so try the usual layouts
            folder = real(re.sub(r"^file://(?:/(?=\w:))?", "", unquote(str(origin.get("url")))))
            roots += ((self.place / "direct_url.json", folder / each) for each in ("src", ""))
        found += ((pointer, top, root / top) for pointer, root in roots for top in self._tops)
        roots = [(pointer, root) for pointer, root in roots if listed(root)]
        for pointer, root in roots[:1] if not self._declared_tops else ():  # it may be imported by another name
            packages = (name for name in listed(root) if name.isidentifier() and name not in _NOT_IMPORTED)
            found += ((pointer, name, root / name) for name in packages if "__init__.py" in listed(root / name))
        return found

    def _may_read(self, path: Path, pointer: Path, name: str) -> bool:
        """Whether `path` is in this user's checkout of `name`, and an installer, not a clone, wrote `pointer`."""
        if path.is_relative_to(self.site) or self.site.name != "site-packages":  # a download leads nowhere
            return False
        holder = next((folder.parent for folder in self.site.parents[:3] if folder.name in (".venv", "venv")), None)
        is_own = holder is not None and path.is_relative_to(holder) and not home().is_relative_to(holder)
        is_checkout = any(is_ours(folder) and is_named(folder, name) for folder in (path, *path.parents[:4]))
        return (is_checkout or is_own) and not is_tracked(pointer) and not has_tracked_link(pointer)

    def _file(self, name: str) -> Path:
        """A file of its metadata. The installer writes some beside the links to its cache."""
        return self.place / name if is_plain(self.place / name) and name in listed(self.place) else self.info / name

    @cached_property
    def _record(self) -> str:
        return text_of(self._file("RECORD"))

    @cached_property
    def _recorded(self) -> list[str]:
        """What the installer put in site-packages. RECORD is the project's own word, so it may lead nowhere else."""
        paths = (line.rsplit(",", 2)[0].strip('"') for line in self._record.splitlines())
        return [path for path in paths if path and not re.search(r"^/|[:\\]|(?:^|/)\.|\.pyc$", path)]

    @cached_property
    def _declared_tops(self) -> list[str]:
        return text_of(self.info / "top_level.txt").split()

    @cached_property
    def _tops(self) -> list[str]:
        """The names that it is imported by."""
        recorded = re.findall(r"(?m)^(?!_+editable|__pycache__)(\w+)(?:/|\.py,)", self._record)
        tops = [top for top in dict.fromkeys([*self._declared_tops, *recorded]) if top.isidentifier()]
        return tops or [normal(self.header("Name")).replace("-", "_").replace("/", "").replace("\\", "")]


def module_files(name: str, path: Path) -> dict[str, Path]:
    """The files of the module or package `name`, which is at `path` without `.py`."""
    found = {f"{name}/{each}": path / each for each in files_under(path)}
    return found | {name + end: file for end in (".py", ".pyi") if os.path.lexists(file := Path(f"{path}{end}"))}


def _stored(folder: Path, file: str) -> Path:
    """`folder`, or the copy in uv's cache if `--link-mode symlink` made its files links to that."""
    with suppress(OSError):
        if (link := folder / file).is_symlink():
            stored = real(link).parent
            if stored.name == folder.name and is_ours(stored) and not has_tracked_link(link):
                return stored
    return folder
