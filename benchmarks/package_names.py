"""How often a public name finds its own entry first. Usage: package_names.py [PACKAGE...]

The names come from running each package, which webseek never does. `.ci/tools` installs the packages.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import unquote

import webseek

TOOLS = Path(os.environ.get("WEBSEEK_TOOLS") or Path.home() / ".cache" / "webseek-tools")
SAMPLE = 30  # names of each package
# Each package, with the project that has it and the modules that its names are drawn from.
PYTHON = {
    "httpx": ("packages", "httpx"),
    "pydantic": ("packages", "pydantic"),
    "django": ("packages", "django.db.models", "django.http", "django.forms", "django.urls"),
    "click": ("packages", "click"),
    "rich": ("packages", "rich.console", "rich.table", "rich.progress"),
    "fastapi": ("api-packages", "fastapi", "fastapi.security", "fastapi.responses", "fastapi.middleware.cors"),
    "typer": ("api-packages", "typer"),
    "sqlalchemy": ("api-packages", "sqlalchemy", "sqlalchemy.orm"),
    "openai": ("api-packages", "openai", "openai.types.chat"),
    "sympy": ("api-packages", "sympy"),
    "transformers": ("api-packages", "transformers"),
}
NODE = {
    "zod": ("packages", "zod"),
    "next": ("packages", "next/server", "next/cache"),
    "axios": ("packages", "axios"),
    "commander": ("packages", "commander"),
    "react": ("packages", "react"),
    "playwright": ("api-packages", "playwright", "playwright/test"),
    "express": ("api-packages", "express"),
    "rxjs": ("api-packages", "rxjs"),
    "aws-sdk": ("api-packages", "aws-sdk"),
}

PYTHON_NAMES = """
import importlib, inspect, random, sys
for name in sys.argv[1:]:
    module = importlib.import_module(name)
    is_facade = not any(getattr(value, "__module__", "") == name for value in vars(module).values())
    own = [n for n, v in vars(module).items() if is_facade or f"{getattr(v, '__module__', '')}.".startswith(name + ".")]
    names = sorted(each for each in getattr(module, "__all__", own) if each[0] != "_" and each.isidentifier())
    for each in random.Random(name).sample(names, min(len(names), 100)):  # a lazy package imports each on demand
        try:
            value = getattr(module, each)
        except ImportError:  # it needs an extra, such as torch
            value = None
        if not inspect.ismodule(value):
            print(f"{name}.{each}")
            if inspect.isclass(value) and "_backends" not in vars(value):  # not transformers' stand-in for a model
                methods = [m for m, v in vars(value).items() if m[0] != "_" and inspect.isfunction(v)]
                print(*(f"{each}.{method}" for method in methods[:2]))
"""
NODE_NAMES = """
const methods = (owner, object) => Object.getOwnPropertyNames(object)
  .filter((name) => typeof Object.getOwnPropertyDescriptor(object, name).value == "function")
  .filter((name) => name[0] != "_" && name != "constructor").map((name) => `${owner}.${name}`);
// Where a package exports little but a way to make objects, their methods count too.
const members = {
  express: (it) => [...methods("res", it.response), ...methods("req", it.request)],
  playwright: (it) => methods("BrowserType", Object.getPrototypeOf(it.chromium)),
  "aws-sdk": (it) => ["S3", "DynamoDB", "Lambda"].flatMap((name) =>
    Object.keys(new it[name]().api.operations).map((operation) => `${name}.${operation}`)),
};
for (const name of process.argv.slice(1))
  console.log(...Object.keys(require(name)), ...(members[name]?.(require(name)) ?? []));
"""


def project_of(package):
    return TOOLS / (PYTHON | NODE)[package][0]


def public_names(package):
    project, modules = project_of(package), (PYTHON | NODE)[package][1:]
    if package in PYTHON:
        command = [project / ".venv" / "bin" / "python", "-W", "ignore", "-c", PYTHON_NAMES]
    else:
        command = [TOOLS / "node" / "bin" / "node", "-e", NODE_NAMES]
    listed = subprocess.run([*command, *modules], cwd=project, capture_output=True, text=True, check=True).stdout
    names = sorted({name for name in listed.split() if not name.startswith(("_", "unstable_")) and name != "default"})
    return random.Random(package).sample(names, min(SAMPLE, len(names)))


def is_own_entry(name, url, package):
    """The entry has the name's last part, and a method's its class too. A Python function's is not a method's."""
    parts, found = name.split("."), ["", *unquote(url.partition("#")[2]).split(".")]
    if len(parts) > 1 and parts[0][0].isupper():
        return found[-2:] == parts[-2:]
    if parts[0] in ("req", "res"):
        return found[-1] == parts[-1] and found[-2].lower().startswith(parts[0])
    return found[-1] == parts[-1] and not (package in PYTHON and found[-2][:1].isupper())


def wait_for_index(client, package):
    """A large package answers from a part of its index at first."""
    while any(
        "still being indexed" in note for note in client.search("error", package=package, providers=["docs"]).notes
    ):
        time.sleep(3)


def missed_names(client, package):
    """How many names were asked for, and each that missed with what came first. Run it in the package's project."""
    wait_for_index(client, package)
    names, missed = public_names(package), {}
    for name in names:
        results = client.search(name, package=package, providers=["docs"]).results
        if not (results and is_own_entry(name, results[0].url, package)):
            missed[name] = results[0].url if results else "nothing"
    return len(names), missed


def main(packages):
    total = wrong = 0
    for package in packages:
        os.chdir(project_of(package))
        with webseek.Client(timeout=600) as client:
            asked, missed = missed_names(client, package)
        total, wrong = total + asked, wrong + len(missed)
        print(f"{package}: {asked - len(missed)}/{asked}", missed or "", flush=True)
    print(f"All: {total - wrong}/{total}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["WEBSEEK_HOME"] = home
        main(sys.argv[1:] or [*PYTHON, *NODE])
