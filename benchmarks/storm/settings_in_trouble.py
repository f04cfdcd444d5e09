"""Saving config.toml under running searches, in the ways that editors and webseek itself do."""

import subprocess
import sys
import time
from pathlib import Path
from random import Random

import tomlkit

SAVED_CHAINS = (["healthy"], ["wild", "healthy"], ["paced", "healthy"])
_PAUSE_SECONDS = 0.2


def save(home: Path, chance: Random) -> None:
    """Every version names a chain. Without one, `unchosen` and the keyless services would be asked."""
    path = home / ".webseek" / "config.toml"
    chain, way = chance.choice(SAVED_CHAINS), chance.choice(["renamed", "removed", "in place", "in place", "command"])
    text = tomlkit.dumps(
        tomlkit.parse(path.read_text()).unwrap() | {"chain": chain, "tokens": chance.choice([800, 900])}
    )
    if way == "command":
        command = [sys.executable, "-m", "webseek", "config", "set", "chain", ",".join(chain)]
        subprocess.run(command, env={"HOME": str(home)}, check=True, stdout=subprocess.DEVNULL)
    elif way == "in place":
        cut = chance.choice([0, text.index("\n") + 1, text.index("chain"), chance.randrange(len(text))])
        with path.open("w") as file:
            file.write(text[:cut])
            file.flush()
            time.sleep(_PAUSE_SECONDS)
            file.write(text[cut:])
    else:
        (draft := path.with_suffix(".new")).write_text(text)
        if way == "removed":
            path.unlink()
            time.sleep(_PAUSE_SECONDS)
        draft.rename(path)
