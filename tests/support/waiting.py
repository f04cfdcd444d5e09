"""Waiting for what another thread or process does."""

import time


def eventually(holds, seconds=60):
    """The first true value of `holds()`, or its last false one when the time is up."""
    give_up = time.monotonic() + seconds
    while not (value := holds()) and time.monotonic() < give_up:
        time.sleep(0.01)
    return value
