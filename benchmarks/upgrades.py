"""Change reports for real upgrades, against what importing both versions, or TypeScript's checker, finds.

    python benchmarks/upgrades.py install        # needs pip, npm and their registries
    python benchmarks/upgrades.py [NAME ...]     # uses no network; -v prints each reply and each disagreement

No release notes are fetched, so the replies have only those that the packages ship.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
import tomllib
from collections import Counter
from pathlib import Path

from webseek.corpora.packages.registry.store import Shelf
from webseek.retrieval.index.storage import Storage, default_root

HERE = Path(__file__).parent
ROOT = Path.home() / ".cache" / "webseek-upgrades"
CASES = tomllib.loads((HERE / "upgrades.toml").read_text("utf-8"))
SITE = f".venv/lib/python3.{sys.version_info.minor}/site-packages"
TYPESCRIPT = "typescript@5.6.3"
SETTINGS = {"WEBSEEK_HOME": str(ROOT / "webseek"), "WEBSEEK_ALLOWED_DOMAINS": "localhost"}


def run(*command, cwd=None, stdin=None, check=True):
    return subprocess.run(list(map(str, command)), cwd=cwd, input=stdin, capture_output=True, text=True, check=check)


def is_python(name):
    return CASES[name]["file"].endswith(".py")


def projects(name):
    return [ROOT / f"{name}@{version}" for version in CASES[name]["versions"]]


def npm_install(folder, *packages):
    if not (folder / "node_modules").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "package.json").write_text("{}")
        run("npm", "install", "--ignore-scripts", "--no-audit", *packages, cwd=folder)


def install(name):
    """Install both versions, and put a copy of the new one where webseek keeps its downloads."""
    case = CASES[name]
    for folder, version, types in zip(projects(name), case["versions"], case.get("types", ["", ""]), strict=True):
        if not is_python(name):
            npm_install(folder, folder.name, *([f"@types/{name}@{types}"] if types else []))
        elif not (folder / SITE).exists():
            run(
                sys.executable,
                "-m",
                "pip",
                "install",
                "--only-binary",
                ":all:",
                "-t",
                folder / SITE,
                f"{name}=={version}",
            )
        (folder / ".git").mkdir(exist_ok=True)
    shelf, version = Shelf("python" if is_python(name) else "node", name, Storage(default_root())), case["versions"][1]
    if not shelf.package(version):
        library = folder / (SITE if is_python(name) else "node_modules")
        shutil.copytree(library, shelf.library(version), dirs_exist_ok=True)
        shelf.finish(version, [])


def probe(name, project, command, names=None):
    if is_python(name):
        arguments = [sys.executable, "-I", "-S", HERE / "upgrade_truth/probe.py", project / SITE]
    else:
        arguments = ["node", HERE / "upgrade_truth/probe.js", ROOT / TYPESCRIPT / "node_modules/typescript", project]
    return json.loads(run(*arguments, command, name, stdin=json.dumps(names)).stdout)


def gone(name):
    """The public things that went, each as the names that it had."""
    old, new = projects(name)
    if not (stored := old / "gone.json").exists():
        groups = probe(name, old, "list")
        names = [each for group in groups for each in group]
        before, after = probe(name, old, "check", names), probe(name, new, "check", names)
        went = ([each for each in group if before[each] and after[each] is False] for group in groups)
        stored.write_text(json.dumps(list(filter(None, went))))
    return json.loads(stored.read_text())


def breaks(name):
    """Whether the program really works on the old version, and fails on the new one."""
    statuses = []
    for project in projects(name):
        (project / CASES[name]["file"]).write_text(CASES[name]["program"])
        python = [
            sys.executable,
            "-I",
            "-S",
            "-c",
            f"import sys; sys.path.insert(0, {SITE!r}); exec(open('main.py').read())",
        ]
        statuses.append(run(*(python if is_python(name) else ["node", CASES[name]["file"]]), cwd=project, check=False))
    return statuses[0].returncode == 0 != statuses[1].returncode


def measure(name, verbose):
    (old, new), webseek = projects(name), [sys.executable, "-m", "webseek"]
    assert breaks(name), f"the program for {name} does not show a break"
    for stored in (ROOT / "webseek" / "indexes").glob("changes-*/"):
        shutil.rmtree(stored)
    version = CASES[name]["versions"][1]
    spec = f"{name}@..{version}{'.0' * (version.count('.') == 1)}"
    began = time.monotonic()
    reply = run(*webseek, "search", "what changed", "--package", spec, "--offline", "--timeout", "300", cwd=old).stdout
    seconds = time.monotonic() - began
    page = run(*webseek, "read", f"pkg:{spec}#removed", "--tokens", "100000", cwd=old, check=False).stdout
    lines = [re.findall(r"`([^`]+)`", line) for line in re.findall(r"(?m)^> - (`.*?): removed", page)]
    reported = {each for line in lines for each in line}

    def is_reported(dotted):
        parts = dotted.split(".")
        return any(".".join(parts[:end]) in reported for end in range(2, len(parts) + 1))

    went = gone(name)
    missed = [group[0] for group in went if not any(map(is_reported, group))]
    firsts = [line[0] for line in lines if line[0] != name]  # the bare name stands for a default export
    before, after = probe(name, old, "check", firsts), probe(name, new, "check", firsts)
    checked = [each for each in firsts if before[each] and after[each] is not None]  # not an instance's attributes
    wrong = [each for each in checked if after[each]]
    has_cause = bool(re.search(CASES[name]["cause"], reply))
    if verbose:
        print(reply, f"missed: {' '.join(missed[:60])}", f"still work: {' '.join(wrong[:60])}", sep="\n")
    row = Counter(upgrades=1, went=len(went), found=len(went) - len(missed), causes=int(has_cause))
    row.update(reported=len(firsts), checked=len(checked), wrong=len(wrong))
    print(f"{name:12} {figures(row)}, {seconds:.1f} s", flush=True)
    return row


def figures(row):
    return (
        f"{row['found']} of {row['went']} removals reported ({row['found'] / max(1, row['went']):.1%}), "
        f"{row['wrong']} of {row['checked']} still work ({row['wrong'] / max(1, row['checked']):.1%}; "
        f"{row['reported'] - row['checked']} unchecked), cause shown for {row['causes']} of {row['upgrades']}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("-v", "--verbose", action="store_true")
    options = parser.parse_args()
    os.environ.update(SETTINGS)
    if options.names == ["install"]:
        npm_install(ROOT / TYPESCRIPT, TYPESCRIPT)
        for name in CASES:
            install(name)
        return
    rows = {name: measure(name, options.verbose) for name in options.names or CASES}
    groups = {
        "Python": filter(is_python, rows),
        "npm": (name for name in rows if not is_python(name)),
        "unseen": (name for name in rows if CASES[name].get("unseen")),
        "all": rows,
    }
    for label, names in groups.items():
        print(f"{label:12} {figures(sum((rows[name] for name in names), Counter()))}")


if __name__ == "__main__":
    main()
