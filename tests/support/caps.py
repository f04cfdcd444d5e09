"""Running webseek under a cap on its memory and CPU time."""

import subprocess
import sys

from support.user import WEBSEEK
from webseek.core.limits import MIB

MEMORY = 400 * MIB
CPU_SECONDS = 10
PRELUDE = f"""import resource
resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY}, {MEMORY}))
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_SECONDS}, {CPU_SECONDS}))"""  # for `server_process`


def cap():
    import resource  # which Windows lacks

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def capped(*arguments, stdin=""):
    command = [*WEBSEEK, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", preexec_fn=cap)


def capped_program(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8", preexec_fn=cap)


def refused(done, code, *words):
    assert done.returncode == code, done.stderr
    (line,) = done.stderr.splitlines()
    assert len(line) < 400
    return all(word in line for word in words)
