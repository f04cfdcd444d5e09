import re
import subprocess
import sys

from support.user import ROOT


def test_the_first_cases_of_every_fuzzer_find_nothing():
    command = [sys.executable, ROOT / "benchmarks" / "fuzz", "all", "--cases", "40"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(re.findall(r"(?m)^\S+: 40 cases, 0 faults$", done.stdout)) >= 4
