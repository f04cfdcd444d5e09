"""Python's lock files and manifests: a project's name, and what it says about a dependency."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from webseek.core.data import dig
from webseek.corpora.packages.base import Declared, Mention, Origin, listed, parsed, table, text_of
from webseek.formats import jsonc, toml

LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock")
CONDA_FILES = ("environment.yml", "environment.yaml")
FILES = (
    *LOCK_FILES,
    *CONDA_FILES,
    "pyproject.toml",
    "Pipfile",
    "requirements.txt",
    "setup.py",
    "setup.cfg",
    "hatch.toml",
)

_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^\]]*+\])?\s*+([^;]*)")
_EXACT = re.compile(r"\(?={2,3}\s*(\d[\w.!+-]*+)\s*\)?")
_ORIGINS: dict[str, Origin] = {
    **dict.fromkeys(("git", "vcs", "hg", "svn"), "git"),
    **dict.fromkeys(("workspace", "virtual"), "workspace"),
    **dict.fromkeys(("path", "directory", "editable", "file"), "path"),
    **dict.fromkeys(("url", "archive"), "url"),
}


def normal(name: str) -> str:
    """A distribution's name as PEP 503 compares it."""
    return re.sub(r"[-_.]+", "-", name).lower()


def files_in(folder: Path) -> list[Path]:
    """The lock files and manifests in `folder`, lock files first."""
    present = listed(folder)
    files = [folder / each for each in (*LOCK_FILES, "pyproject.toml", "Pipfile", *CONDA_FILES) if each in present]
    lists = [folder / each for each in present if re.fullmatch(r"[\w.-]*requirements[\w.-]*\.txt", each)]
    files += sorted(lists, key=lambda file: len(file.name))
    files += (folder / "requirements" / each for each in listed(folder / "requirements") if each.endswith(".txt"))
    return files


def declared_in(name: str, folder: Path) -> list[Declared]:
    """What the files in `folder` say about `name`, lock files first."""
    return [
        Declared("python", normal(name), version, str(file), origin, registry)
        for file in files_in(folder)
        for version, origin, registry in mentions(normal(name), file.name, text_of(file))
    ]


def mentions(name: str, file: str, text: str) -> list[Mention]:
    """What the text of the file called `file` says about the normalized `name`."""
    spelling = "[-_.]+".join(map(re.escape, name.split("-")))
    if not re.search(rf"(?<![\w-]){spelling}(?![\w-])", text, re.IGNORECASE):
        return []
    try:
        return _mentions(name, spelling, file, text)
    except (ValueError, RecursionError):
        return [Mention(origin="unknown")]


def _mentions(name: str, spelling: str, file: str, text: str) -> list[Mention]:
    if file in ("Pipfile", "Pipfile.lock"):
        groups = table(toml.load(text) if file == "Pipfile" else jsonc.load(text))
        return [each for key in groups if key != "scripts" for each in _in_table(name, table(groups, key))]
    if file in LOCK_FILES:
        # Only the package's own table is parsed: a whole lock file can take longer than the search.
        own = re.compile(rf"""(?im)^[ \t]*+name *= *["']{spelling}["']""")
        blocks = filter(own.search, re.split(r"(?m)^(?=\[\[packages?\]\])", text))
        entries = (table(dig(each, key, 0)) for each in map(toml.load, blocks) for key in ("package", "packages"))
        return [_locked(entry) for entry in entries if normal(str(entry.get("name"))) == name]
    if file == "pyproject.toml":
        return list(_in_pyproject(name, toml.load(text)))
    joined = re.sub(r"(?m)^([ \t]*+#.*)|\\[ \t]*+\n", r"\1", text)  # a backslash continues any line but a comment
    lines = (re.split(r"(?:^|\s)(?:#|--hash)", line)[0].strip() for line in joined.splitlines())
    if file in CONDA_FILES:
        items = (line[2:].strip(" '\"").rpartition("::")[2] for line in lines if line.startswith("- "))
        # conda's `=1.2` is a range, but `=1.2.3=build` is what `conda env export` writes.
        lines = (re.sub(r"^([\w.-]+)=([\w.]+)=\w+$", r"\1==\2", item) for item in items)
    return [each for line in lines for each in _in_requirement(name, line)]


def is_named(folder: Path, name: str) -> bool:
    """Whether the manifest in `folder` is that of the distribution `name`."""
    pyproject = parsed(text_of(folder / "pyproject.toml"), toml.load)
    names = [table(pyproject, "project").get("name"), table(pyproject, "tool", "poetry").get("name")]
    names += re.findall(r"(?m)^name *[=:] *(\S+)", text_of(folder / "setup.cfg"))
    names += re.findall(r"""(?i)name(?:__)?["']? *[=:] *["']([\w.-]+)["']""", text_of(folder / "setup.py"))
    if "setup.py" in listed(folder):  # it may compute the name, which setuptools then records
        infos = (each for source in (folder, folder / "src") for each in listed(source) if each.endswith(".egg-info"))
        names += (each.removesuffix(".egg-info") for each in infos)
    return any(isinstance(each, str) and normal(each) == normal(name) for each in names)


def _locked(entry: dict[str, Any]) -> Mention:
    source = table(entry, "source")
    keys = [str(source["type"])] if "type" in source else [*source, *entry]  # Poetry; uv, PDM and PEP 751
    registry = source.get("registry") or source.get("url") or entry.get("index") or ""
    return Mention(str(entry.get("version", "")), _origin(keys), str(registry))


def _origin(keys: list[str]) -> Origin:
    return next((origin for key, origin in _ORIGINS.items() if key in keys), "registry")


def _in_pyproject(name: str, pyproject: dict[str, Any]) -> Iterator[Mention]:
    project, tool = table(pyproject, "project"), table(pyproject, "tool")
    poetry = table(tool, "poetry")
    if name in (normal(str(each.get("name", ""))) for each in (project, poetry)):
        yield Mention(origin="workspace")
    yield from (each for each in _in_table(name, table(tool, "uv", "sources")) if each.origin != "registry")
    lists = [
        project.get("dependencies"),
        *table(project, "optional-dependencies").values(),
        *table(pyproject, "dependency-groups").values(),
        table(tool, "uv").get("dev-dependencies"),
        *table(tool, "pdm", "dev-dependencies").values(),
        *(table(each).get("dependencies") for each in table(tool, "hatch", "envs").values()),
    ]
    for requirements in lists:
        for requirement in requirements if isinstance(requirements, list) else ():
            yield from _in_requirement(name, requirement) if isinstance(requirement, str) else ()
    for group in (poetry, *table(poetry, "group").values()):
        yield from _in_table(name, table(group, "dependencies") | table(group, "dev-dependencies"))


def _in_table(name: str, dependencies: dict[str, Any]) -> Iterator[Mention]:
    """From a table of names, each with a version, a table or a list of tables."""
    for value in (value for key, value in dependencies.items() if normal(key) == name):
        for entry in value if isinstance(value, list) else [value]:
            version = str(table(entry).get("version", "") if isinstance(entry, dict) else entry).strip()
            exact = _EXACT.fullmatch(f"=={version}" if version[:1].isdigit() else version)
            yield Mention(exact[1] if exact else "", _origin(list(table(entry))))


def _in_requirement(name: str, line: str) -> Iterator[Mention]:
    line = re.sub(r"^(?:-e|--editable)[ =]+", "", line)
    if egg := re.search(r"[#&]egg=([\w.-]+)", line):
        line = f"{egg[1]} @ {line}"
    elif line.startswith((".", "/")):
        line = f"{line.rstrip('/').rpartition('/')[2]} @ {line}"
    if not (found := _REQUIREMENT.match(line)) or normal(found[1]) != name:
        return
    rest = found[2].strip()
    if not rest.startswith("@"):
        yield Mention(exact[1] if (exact := _EXACT.fullmatch(rest)) else "")
    elif re.match(r"@\s*(?:git|hg|svn|bzr)\+", rest):
        yield Mention(origin="git")
    else:
        yield Mention(origin="url" if re.match(r"@\s*https?:", rest) else "path")
