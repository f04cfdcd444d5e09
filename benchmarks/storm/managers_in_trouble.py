"""Package managers that hang, fail, flood their output, or leave partial or garbage files."""

import gzip
from functools import partial

from episodes import PATIENCE, Episode, run_episodes
from providers_in_trouble import KEY

from support.docs_sites import ANSWER
from support.fake_managers import FakeManager
from support.waiting import eventually

_HALF = 'head -c $(($(wc -c <"$archive") / 2)) "$archive" >"$target"'
_HANG = ': >"$here/hanging"; sleep 600 & while [ -e "$here/hanging" ]; do sleep 0.1; done; exit 1'
_TROUBLES = {
    "listing hangs": {"listing": _HANG},
    "listing fails": {"listing": f"echo https://me:{KEY}@registry.example/ >&2; exit 1"},
    "listing is empty": {"listing": ":"},
    "listing is garbage": {"listing": """echo '{"versions": [{}, "?"], "version": 7}'"""},
    "listing is endless": {"listing": f"while echo {KEY * 50}; do :; done"},
    "download hangs": {"download": f"{_HALF}; {_HANG}"},
    "download hangs and its job is killed": {"download": f"{_HALF}; {_HANG}"},
    "download fails halfway": {"download": f"{_HALF}; echo {KEY}; kill -9 $$"},
    "download leaves nothing": {"download": ":"},
    "download leaves half": {"download": _HALF},
    "download leaves the first file": {"download": 'cp "$here/start" "$target"'},
    "download leaves garbage": {"download": f'echo {KEY} >"$target"'},
}
CASES = [(program, trouble) for program in ("pip", "npm") for trouble in _TROUBLES]

_FILES = {
    "pip": {"pot.py": f'def descale():\n    """{ANSWER}"""\n'},
    "npm": {"index.d.ts": f"/** {ANSWER} */\nexport function descale(): void;\n"},
}
_FIRST_MEMBER = 1024  # bytes of a tar: a header and one block


def play(episode: Episode, program: str, trouble: str) -> None:
    manager = FakeManager(episode.programs, program)
    archive = manager.publish("pot", _FILES[program]).read_bytes()
    if program == "pip":
        start = archive[: archive.index(b"PK\3\4", 1)]
    else:  # stored, so that the cut falls between two files
        start = gzip.compress(gzip.decompress(archive), 0)
        start = start[: start.index(b"package/package.json") + _FIRST_MEMBER]
    (manager.folder / "start").write_bytes(start)
    manager.behave(**_TROUBLES[trouble])
    hanging = manager.folder / "hanging"
    episode.search(package=manager.spec)
    if "hangs" not in trouble:
        episode.search(PATIENCE, package=manager.spec)
        left = [file.name for file in episode.home.glob(".webseek/indexes/download-*/*")]
        episode.require(not left, f"a failed download left {left}")
    else:
        episode.require(eventually(hanging.exists, PATIENCE), "the manager was not run")
    for pid in episode.jobs() if "killed" in trouble else ():
        episode.kill(pid)
    manager.behave()
    hanging.unlink(missing_ok=True)
    episode.recover(package=manager.spec)


run = partial(run_episodes, play)
