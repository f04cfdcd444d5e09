"""What really works in one version of a Python package, by importing it: `probe.py SITE list TOP`, or `SITE check`.

`list` prints groups of names, each group one public thing. `check` reads names, and prints for each whether it works:
null if its module cannot be imported here, as for want of a database driver.
"""

import ast
import ctypes.util
import importlib
import inspect
import json
import os
import sys
import warnings
from collections import defaultdict
from pathlib import Path
from types import FunctionType


def modules(site, top):
    for file in sorted((site / top).rglob("*.py")):
        parts = file.relative_to(site).with_suffix("").parts
        parts = parts[:-1] if parts[-1] == "__init__" else parts
        if all(part.isidentifier() and part[0] != "_" and part not in ("tests", "conftest") for part in parts):
            try:
                yield importlib.import_module(".".join(parts)), file
            except BaseException:
                continue


def public_names(module, file, top):
    """By `__all__`, or else what it defines and what a package takes from its own modules."""
    if hasattr(module, "__all__"):
        return [name for name in module.__all__ if name[0] != "_"]
    statements = (node for node in ast.parse(file.read_bytes()).body if isinstance(node, ast.Assign | ast.AnnAssign))
    assigned = {
        getattr(each, "id", "") for node in statements for each in getattr(node, "targets", None) or [node.target]
    }
    names = []
    for name, value in list(vars(module).items()):
        home = value.__module__ if issubclass(type(value), type | FunctionType) else ""
        is_own = home == module.__name__ or (file.stem == "__init__" and home.partition(".")[0] == top)
        names += [name] if name[0] != "_" and (is_own or name in assigned) else []
    return names


def listed(site, top):
    groups, members = [], defaultdict(list)
    for module, file in modules(site, top):
        groups.append([module.__name__])
        for name in public_names(module, file, top):
            groups.append([f"{module.__name__}.{name}"])
            value = vars(module).get(name)
            if issubclass(type(value), type) and value.__module__.partition(".")[0] == top:
                for member in (each for each in vars(value) if each[0] != "_"):
                    members[id(value), member].append(f"{module.__name__}.{name}.{member}")
    return groups + list(members.values())


def works(name):
    path, *rest = name.split(".")
    found = importlib.import_module(path)
    for step in rest:
        path += f".{step}"
        if (inspect.ismodule(found) and hasattr(found, "__path__") and step != rest[-1]) or not has(found, step):
            try:
                found = importlib.import_module(path)
                continue
            except ModuleNotFoundError as error:
                if not path.startswith(error.name or path):
                    return None
            except BaseException:
                return None
        if not has(found, step):
            return False
        found = getattr(found, step) if inspect.ismodule(found) else inspect.getattr_static(found, step, None)
    return True


def has(owner, name):
    try:
        return inspect.getattr_static(owner, name, has) is not has or hasattr(owner, name)
    except Exception:
        return False


def main(site, command, top=""):
    output, sys.stdout = sys.stdout, Path(os.devnull).open("w")  # noqa: SIM115
    sys.path.insert(0, site)
    warnings.simplefilter("ignore")
    if (Path(site) / "django").exists():  # its models cannot be imported until it is set up
        ctypes.util.find_library = lambda _: None  # each of its GIS modules would run a compiler to look for GDAL
        import django
        from django.conf import settings

        apps = ("contenttypes", "auth", "admin", "sessions", "sites", "flatpages", "redirects", "messages")
        settings.configure(INSTALLED_APPS=[f"django.contrib.{each}" for each in apps])
        django.setup()
    json.dump(
        listed(Path(site), top) if command == "list" else {name: works(name) for name in json.load(sys.stdin)}, output
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
