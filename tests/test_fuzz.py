import subprocess
import sys

from support.user import ROOT

FUZZ = ROOT / "benchmarks" / "fuzz"


def printed(*arguments):
    done = subprocess.run([sys.executable, FUZZ, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


def test_the_first_cases_of_every_fuzzer_find_nothing():
    targets = printed()
    assert len(targets) >= len(list(FUZZ.glob("fuzz_*.py")))
    lines = printed("all", "--cases", "10", "--stretch", "2000")
    assert [line.rpartition(",")[0] for line in lines] == [f"{name}: 10 cases, 0 faults" for name in targets]
