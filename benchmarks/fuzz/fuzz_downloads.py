"""What a download depends on: a model's `package` argument, a project's settings and a stranger's archive."""

import io
import re
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

from webseek.core.errors import UsageError
from webseek.corpora.packages.registry import project, versions
from webseek.corpora.packages.registry.request import DownloadError
from webseek.corpora.packages.registry.spec import parse
from webseek.corpora.packages.registry.unpack import Unpacker

SPECS = ["pot@1.2.3", "npm:@acme/pot@1..2.0.0-rc.1", "pypi:pot==1!2.0+cpu", "pot@..latest"]
SPEC_SYNTAX = [*"@./:-=+!~ \n\\;[", "..", "--", ".tgz", ".whl", "file:", "npm:", "0"]
SETTINGS = {
    "requirements.txt": ("python", "--index-url https://a.example/x\n"),
    "uv.toml": ("python", '[[index]]\nurl = "https://a.example/x"\n'),
    ".npmrc": ("node", "@acme:registry=https://a.example/x\n"),
    ".yarnrc.yml": ("node", "npmRegistryServer: https://a.example/x\n"),
}


def package_spec(chance):
    """Whatever is accepted has no character that makes an option, a path or an address."""
    with suppress(UsageError):
        spec = parse(chance.spliced(chance.choice(SPECS), SPEC_SYNTAX))
        if spec.version:
            assert re.fullmatch(r"(@\w[\w.~-]*/)?\w[\w.~-]*", spec.name)
            for version in filter(None, (spec.start, spec.version)):
                assert re.fullmatch(r"latest|\d[\w.!+-]*", version)
                for ecosystem in ("python", "node"):
                    versions.matching(version, ["1.2.3", version], ecosystem)


def registry_settings(chance):
    file, (ecosystem, text) = chance.choice(list(SETTINGS.items()))
    with tempfile.TemporaryDirectory() as name, suppress(project.UnreadableSettings):
        folder = Path(name).resolve()
        (folder / ".git").mkdir()
        damaged = chance.spliced(text, [*" \t\n=:[]{}\"'@#", "registry", "-i"])
        (folder / file).write_text(damaged, "utf-8", "replace")
        for named in project.named_registries("pot", ecosystem, folder):
            assert project.is_same(named, named.url)


def tarball_paths(chance):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for _ in range(4):
            member = tarfile.TarInfo(f"package/{chance.jumble(['..', '/', '/', 'a', '.', ' ', ':', chr(92)])[:300]}")
            member.type, member.linkname = chance.choice([tarfile.REGTYPE, tarfile.SYMTYPE]), ".."
            archive.addfile(member)
    with tempfile.TemporaryDirectory() as name:
        archive, target = Path(name, "p.tgz"), Path(name, "a", "b", "out")
        archive.write_bytes(content.getvalue())
        with suppress(DownloadError):
            Unpacker().unpack(archive, target)
        for path in Path(name).rglob("*"):
            assert not path.is_symlink()
            assert path == archive or path.is_relative_to(target) or target.is_relative_to(path)


TARGETS = {"package-spec": package_spec, "registry-settings": registry_settings, "tarball-paths": tarball_paths}
