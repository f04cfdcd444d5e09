"""A project's Python environments, and the folders that each imports from."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from webseek.corpora.packages.base import Environment, is_plain, listed, text_of
from webseek.corpora.packages.git_index import repository_root
from webseek.corpora.packages.project import has_tracked_link, home, members, real, subfolder, upward
from webseek.corpora.packages.python.managers import conda_name, managed, variable
from webseek.corpora.packages.python.manifests import FILES, LOCK_FILES

_USUAL_NAMES = (".venv", "venv")
_OTHER_LANGUAGES = ("package.json", "pubspec.yaml", "Cargo.toml", "go.mod", "pom.xml", "build.gradle", "Gemfile")


def environments(project: Path) -> list[Environment]:
    """The environments that the project may run in, the likeliest first."""
    active = _active()
    above = upward(project)
    inside = [folder for folder in above if _is_in_project(folder, project)]
    others = members(project, (*FILES, *_USUAL_NAMES))
    own = [each for folder in inside for each in _environments_of(folder, project, active)]
    rest = [each for folder in others for each in _environments_of(folder, project, active)]
    own += sorted((each for each in rest if project in each.owner.parents), key=lambda each: each.path not in active)
    activated = [Environment(path, project) for path in active if not _is_conda_base(path)]
    found = [*(own or activated), *rest]
    is_managed = any(conda_name(folder) or set(LOCK_FILES) & set(listed(folder)) for folder in inside)
    if not found and not is_managed and _may_be_python(project):
        places = (subfolder(folder, name, project) for folder in above for name in _USUAL_NAMES)
        stray = (path for path in places if path and _own_sites(path))
        found = [Environment(path, project, "guess") for path in (*stray, *active)][:1]
    unique: dict[Path, Environment] = {}
    for each in (*found, *(Environment(each.path, project, "foreign") for each in activated)):
        unique.setdefault(each.path, each)
    return list(unique.values())


def sites(environment: Path) -> list[Path]:
    """The folders that it imports from, in order: its own, then the user's and the system's if it includes those."""
    found = _own_sites(environment)
    sees_more = _config(environment).get("include-system-site-packages", "").lower() == "true"
    if found and sees_more and (library := standard_library(environment)):
        minor = _minor_version(environment)
        shared = (*_user_sites(minor), *_system_sites(library))
        found += (real(site) for site in shared if os.path.isdir(site) and not has_tracked_link(site))  # noqa: PTH112
    return list(dict.fromkeys(found))


def _user_sites(minor: str) -> list[Path]:
    """Where `pip install --user` puts packages: on Unix, for a macOS framework build, and on Windows."""
    if os.environ.get("PYTHONNOUSERSITE"):
        return []
    layouts = {
        home() / ".local": f"lib/python{minor}",
        home() / "Library" / "Python" / minor: "lib/python",
        Path(variable("APPDATA") or home() / "AppData" / "Roaming", "Python"): f"Python{minor.replace('.', '')}",
    }
    return [Path(variable("PYTHONUSERBASE") or base, inside, "site-packages") for base, inside in layouts.items()]


def _system_sites(library: Path) -> list[Path]:
    """The site folders of the interpreter with this standard library, in Debian's and Fedora's layouts too."""
    prefix = library.parent.parent
    libraries = [prefix / folder / library.name for folder in ("local/lib64", "local/lib", "lib64", "lib")]
    debian = [prefix / "local/lib" / library.name / "dist-packages", prefix / "lib/python3/dist-packages"]
    if os.path.isdir(debian[1]):  # noqa: PTH112
        return debian
    return [each / "site-packages" for each in ([library] if library.name == "Lib" else libraries)]


def standard_library(environment: Path) -> Path | None:
    """The standard library of a virtual environment's interpreter, or of a conda environment or Python installation."""
    minor = _minor_version(environment)
    prefixes = [environment, real(environment / "bin" / "python").parent.parent]
    if programs := _config(environment).get("home"):
        prefixes += [real(environment / programs).parent, real(environment / programs)]
    names = ("Lib", *(f"lib{bits}/python{minor}{build}" for bits in ("", "64") for build in ("", "t")))
    libraries = (real(prefix / name) for prefix in prefixes for name in names)
    return next((each for each in libraries if os.path.isfile(each / "os.py")), None)  # noqa: PTH113


def python_version(environment: Path) -> str:
    """The version of its interpreter, as exactly as its files give it."""
    config = _config(environment)
    records = [config.get("version_info") or config.get("version") or ""]
    records += (name.removeprefix("python-") for name in listed(environment / "conda-meta") if name[:7] == "python-")
    records += (f"3.{dll[1]}" for name in listed(environment) if (dll := re.fullmatch(r"python3(\d+)\.dll", name)))
    if version := next((found[0] for each in records if (found := re.match(r"\d+\.\d+(?:\.\d+)?", each))), ""):
        return version
    programs = (real(environment / "bin" / name).name for name in ("python3", "python"))
    names = (*programs, *sorted(listed(environment / "lib"), key=lambda name: (len(name), name), reverse=True))
    return next((found[1] for name in names if (found := re.fullmatch(r"(?:python|pypy)(\d\.\d+)t?", name))), "")


def system_python(project: Path) -> list[Environment]:
    """The Python on PATH, or else webseek's own. Its standard library serves a project that has no environment."""
    prefixes = []
    if program := shutil.which("python3") or shutil.which("python"):
        folder = real(program).parent
        prefixes.append(folder.parent if folder.name in ("bin", "Scripts") else folder)
        if folder.name == "shims":  # pyenv's
            files = (*(each / ".python-version" for each in upward(project)), folder.parent / "version")
            wanted = " ".join([os.environ.get("PYENV_VERSION", ""), *map(text_of, files)]).split()[:1]
            versions = folder.parent / "versions"
            prefixes += (versions / it for it in listed(versions) for name in wanted if f"{it}.".startswith(f"{name}."))
    usable = filter(standard_library, (*prefixes, real(sys.base_prefix)))
    return [Environment(prefix, project, "guess") for prefix in usable][:1] if _may_be_python(project) else []


def _may_be_python(project: Path) -> bool:
    present = {name for folder in upward(project) for name in listed(folder)}
    return present.isdisjoint(_OTHER_LANGUAGES) or not present.isdisjoint(FILES)


def _is_in_project(folder: Path, project: Path) -> bool:
    """Whether an environment in `folder`, which is `project` or a parent, was made for this project."""
    if folder == home():
        return False
    return (
        folder == project or repository_root(project) not in (None, home()) or not set(FILES).isdisjoint(listed(folder))
    )


def _environments_of(folder: Path, project: Path, active: list[Path]) -> list[Environment]:
    """The environments in `folder`, and those that a manager keeps for it."""
    present = listed(folder)
    chosen = os.environ.get("UV_PROJECT_ENVIRONMENT", "").strip() if "uv.lock" in present else ""
    usual = [subfolder(folder, name, project) for name in (chosen, *_USUAL_NAMES, ".pixi/envs/default") if name]
    marked = [name for name in (".", *present) if _is_environment(folder / name)] if folder != home() else []
    found = [*usual, *map(real, managed(folder)), *(subfolder(folder, name, project) for name in marked)]
    paths = [path for path in dict.fromkeys(found) if path and _own_sites(path)]
    selected = real(folder / Path(text_of(folder / ".pdm-python").strip()).parent.parent)
    paths.sort(key=lambda path: (path not in active, path != selected))
    return [Environment(path, folder) for path in paths]


def _active() -> list[Path]:
    """The activated environments. Some agents give a server PATH alone, so that is read too."""
    named = [real(path) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if (path := variable(name))]
    return [path for path in dict.fromkeys(named or _on_path()) if _own_sites(path)]


def _on_path() -> Iterator[Path]:
    for folder in map(Path, os.get_exec_path()):
        if folder.is_absolute() and os.path.lexists(folder / ("python.exe" if sys.platform == "win32" else "python")):
            environment = real(folder.parent if folder.name in ("bin", "Scripts") else folder)
            if environment != real(sys.prefix):  # uvx and pipx put webseek's own there
                yield from [environment] if _is_environment(environment) else []
                return


def _is_environment(folder: Path) -> bool:
    return any(os.path.lexists(f"{folder}/{name}") for name in ("pyvenv.cfg", "conda-meta"))


def _is_conda_base(environment: Path) -> bool:
    is_named_base = os.environ.get("CONDA_DEFAULT_ENV") == "base" and environment == real(
        variable("CONDA_PREFIX") or "/"
    )
    return is_named_base or not {"condabin", "envs"}.isdisjoint(listed(environment))


def _own_sites(environment: Path) -> list[Path]:
    """The site-packages of its interpreter's version. An upgrade in place leaves the old version's behind."""
    minor = _minor_version(environment)
    names = (f"python{minor}", f"python{minor}t", f"pypy{minor}")
    libraries = ("Lib", *(f"{library}/{name}" for library in ("lib", "lib64") for name in names))
    found = (environment / library / "site-packages" for library in libraries)
    return [site for site in found if os.path.isdir(site) and is_plain(site)]  # noqa: PTH112


def _minor_version(environment: Path) -> str:
    return ".".join(python_version(environment).split(".")[:2])


def _config(environment: Path) -> dict[str, str]:
    pairs = (line.partition("=") for line in text_of(environment / "pyvenv.cfg").splitlines())
    return {key.strip().lower(): value.strip() for key, _, value in pairs}
