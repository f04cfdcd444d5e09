from types import SimpleNamespace

import pytest

from webseek.cli.dispatch import dispatch


@pytest.fixture
def run(capsys):
    """Run a command in this process."""

    def run(*arguments):
        code = dispatch([str(each) for each in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run
