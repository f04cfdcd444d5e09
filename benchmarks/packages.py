"""Docs of installed packages: names, questions in prose, and speed. Usage: packages.py [PROJECT]

PROJECT has the packages of package_questions.tsv installed; `.ci/tools` makes one.
"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

import webseek

TOOLS = Path(os.environ.get("WEBSEEK_TOOLS") or Path.home() / ".cache" / "webseek-tools")
SAMPLE = 30  # names of each package
# Each package, with the modules that its names are drawn from.
PYTHON = {
    "httpx": ["httpx"],
    "pydantic": ["pydantic"],
    "django": ["django.db.models", "django.http", "django.forms", "django.urls"],
    "click": ["click"],
    "rich": ["rich.console", "rich.table", "rich.progress"],
}
NODE = {
    "zod": ["zod"],
    "next": ["next/server", "next/cache"],
    "axios": ["axios"],
    "commander": ["commander"],
    "react": ["react"],
}

# The truth comes from running the package, which webseek never does.
PYTHON_NAMES = """
import importlib, inspect, sys
for name in sys.argv[1:]:
    module = importlib.import_module(name)
    own = [n for n, v in vars(module).items() if f"{getattr(v, '__module__', '')}.".startswith(name + ".")]
    for each in getattr(module, "__all__", own):
        if each[0] != "_" and not inspect.ismodule(value := getattr(module, each)):
            print(f"{name}.{each}")
            if inspect.isclass(value) and value.__module__.split(".")[0] == name.split(".")[0]:
                methods = [m for m, v in vars(value).items() if m[0] != "_" and inspect.isfunction(v)]
                print(*(f"{each}.{method}" for method in methods[:2]))
"""
NODE_NAMES = "for (const name of process.argv.slice(1)) console.log(Object.keys(require(name)).join(' '))"
# Prints the seconds that a first search takes, and its peak memory plus the indexing job's, in KiB.
FIRST_SEARCH = """
import resource, sys, threading, time
began = time.monotonic()
import webseek
assert webseek.search("error", package=sys.argv[1], providers=["docs"], count=5).results
print(time.monotonic() - began)
for thread in set(threading.enumerate()) - {threading.current_thread()}:
    thread.join(5)
print(sum(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)))
"""


def printed(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def public_names(project, package, sample=SAMPLE):
    if package in PYTHON:
        names = printed(project / ".venv" / "bin" / "python", "-W", "ignore", "-c", PYTHON_NAMES, *PYTHON[package])
    else:
        listed = printed(TOOLS / "node" / "bin" / "node", "-e", NODE_NAMES, *NODE[package])
        names = [name for name in listed if not name.startswith(("_", "unstable_")) and name != "default"]
    names = sorted(set(names))
    return random.Random(package).sample(names, min(sample, len(names)))


def is_own_entry(name, url):
    """The entry has the name's last part, and a method's has its class too."""
    parts = name.split(".")
    wanted = parts[-2:] if parts[0][0].isupper() else parts[-1:]
    return unquote(url.partition("#")[2]).split(".")[-len(wanted) :] == wanted


def missed_names(client, project, package):
    names = public_names(project, package)
    found = {name: client.search(name, package=package, providers=["docs"]).results for name in names}
    return len(names), [name for name, results in found.items() if not (results and is_own_entry(name, results[0].url))]


def questions():
    rows = defaultdict(list)
    for line in Path(__file__).with_name("package_questions.tsv").read_text("utf-8").splitlines()[1:]:
        package, question, pattern = line.split("\t")
        rows[package].append((question, pattern))
    return rows


def folder_of(project, package):
    return next(project.glob(f".venv/lib/*/site-packages/{package}"), project / "node_modules" / package)


def reply(client, question, **options):
    try:
        return client.search(question, providers=["docs"], **options).to_text()
    except webseek.WebseekError:
        return ""


def main(project):
    os.chdir(project)
    totals = defaultdict(int)
    print(
        "| Package | First search, s | Peak MiB | Later, ms | Names | `--package` | `--docs` |\n|---" + "|--:" * 6 + "|"
    )
    for package, rows in questions().items():
        seconds, kib = map(float, printed(sys.executable, "-P", "-c", FIRST_SEARCH, package))
        with webseek.Client(timeout=300) as client:
            asked, missed = missed_names(client, project, package)
            times, ours, plain = [], 0, 0
            for question, pattern in rows:
                began = time.perf_counter()
                text = reply(client, question, package=package)
                times.append(time.perf_counter() - began)
                ours += bool(re.search(pattern, text))
                plain += bool(re.search(pattern, reply(client, question, docs=[folder_of(project, package)])))
                missed += [] if re.search(pattern, text) else [json.dumps(question)]
        named = asked - sum(not each.startswith('"') for each in missed)
        cells = f"{seconds:.1f} | {kib / 1024:.0f} | {1000 * statistics.median(times):.0f} | {named}/{asked}"
        print(f"| {package} | {cells} | {ours}/{len(rows)} | {plain}/{len(rows)} |", flush=True)
        if missed:
            print("missed:", *missed, file=sys.stderr)
        for key, value in {"named": named, "asked": asked, "ours": ours, "plain": plain, "rows": len(rows)}.items():
            totals[key] += value
    print("| All | | | | {named}/{asked} | {ours}/{rows} | {plain}/{rows} |".format(**totals))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["WEBSEEK_HOME"] = home
        main(Path(sys.argv[1]).resolve() if sys.argv[1:] else TOOLS / "packages")
