"""What happens to the store while the storm's searches run."""

import sqlite3
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from random import Random

DATABASE = ".webseek/state.db"

Trouble = Callable[[Path, Random], AbstractContextManager[object]]


@contextmanager
def small_disk(folder: Path) -> Iterator[Path]:
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "storm", folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def again_and_again(act: Callable[[Path, Random], None], longest_pause: float = 3) -> Trouble:
    @contextmanager
    def trouble(home: Path, chance: Random) -> Iterator[None]:
        over = threading.Event()

        def repeat() -> None:
            while not over.wait(chance.uniform(1 / 6, 1) * longest_pause):
                act(home, chance)

        with ThreadPoolExecutor(1) as pool:
            repeating = pool.submit(repeat)
            try:
                yield
            finally:
                over.set()
        repeating.result()

    return trouble


def corrupt(home: Path, chance: Random) -> None:
    target = home / chance.choice([DATABASE, f"{DATABASE}-wal"])
    with suppress(FileNotFoundError), target.open("r+b") as file:
        file.seek(chance.choice([0, chance.randint(0, file.seek(0, 2))]))
        file.write(chance.randbytes(chance.choice([16, 4_096, 200_000])))


def lock(home: Path, chance: Random) -> None:
    with closing(sqlite3.connect(home / DATABASE, timeout=30, isolation_level=None)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        time.sleep(chance.uniform(0.1, 4))


def fill(home: Path, chance: Random) -> None:
    ballast = home / "ballast"
    with ballast.open("wb", buffering=0) as file:
        until = time.monotonic() + chance.uniform(2, 8)
        while time.monotonic() < until:  # also whatever a search frees meanwhile
            try:
                file.write(bytes(1 << 20))
            except OSError:
                time.sleep(0.01)
    ballast.unlink()


def read_only(home: Path, _: Random) -> AbstractContextManager[object]:
    subprocess.run(["mount", "-o", "remount,ro", home], check=True)
    return nullcontext()


TROUBLES: dict[str, Trouble] = {
    "sound": lambda *_: nullcontext(),
    "corrupted": again_and_again(corrupt),
    "locked": again_and_again(lock),
    "full": again_and_again(fill),
    "read-only": read_only,
}
