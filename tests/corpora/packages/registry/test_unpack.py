"""Unpacking archives that a stranger made."""

import gzip
import tarfile

import pytest

from support.archives import tar, wheel
from webseek.corpora.packages.registry import unpack
from webseek.corpora.packages.registry.request import DownloadError


def unpacked(tmp_path, name, content):
    """The files in and around the target folder afterwards."""
    (tmp_path / name).write_bytes(content)
    unpack.Unpacker().unpack(tmp_path / name, tmp_path / "a" / "b" / "out")
    found = (each for each in tmp_path.rglob("*") if not each.is_dir() or each.is_symlink())
    return {each.relative_to(tmp_path).as_posix() for each in found} - {name}


def test_a_tarball_leaves_only_regular_files_inside_its_folder(tmp_path):
    members = []
    for name, kind in {"link": tarfile.SYMTYPE, "hard": tarfile.LNKTYPE, "pipe": tarfile.FIFOTYPE}.items():
        members.append(member := tarfile.TarInfo(f"package/{name}"))
        member.type, member.linkname = kind, str(tmp_path)
    paths = ["link/x", "../up", f"{tmp_path}/absolute", "c:drive", "..\\back", "nul.txt", "./ok.js", "x" * 300]
    found = unpacked(tmp_path, "p.tgz", tar({f"package/{path}": "x" for path in paths}, *members))
    assert found == {"a/b/out/link/x", "a/b/out/ok.js"}
    assert not (tmp_path / "a/b/out/ok.js").stat().st_mode & 0o111


def test_a_wheel_cannot_leave_its_folder_or_point_out_of_it(tmp_path):
    files = dict.fromkeys(["../../up.py", "pot.pth", "pot-1.data/purelib/pot.py"], "/etc")
    found = unpacked(tmp_path, *wheel("pot", "1", files))
    assert {path for path in found if "dist-info" not in path} == {"a/b/out/pot.py"}


@pytest.mark.parametrize("kind", ["wheel", "tarball"])
@pytest.mark.parametrize("files", [{"p/big": "0" * 5000}, {f"p/{number}": "" for number in range(20)}])
def test_size_and_file_count_are_limited(tmp_path, monkeypatch, kind, files):
    monkeypatch.setattr(unpack, "MAX_DOWNLOAD_BYTES", 4000)
    monkeypatch.setattr(unpack, "MAX_DOWNLOAD_FILES", 10)
    with pytest.raises(DownloadError, match="over the limit"):
        unpacked(tmp_path, *(wheel("pot", "1", files) if kind == "wheel" else ("p.tgz", tar(files))))


def test_a_tarball_that_is_cut_between_two_files_is_damaged(tmp_path):
    stored = gzip.compress(gzip.decompress(tar({"p/first": "x", "p/second": "x"})), 0)
    with pytest.raises(DownloadError, match="damaged"):
        unpacked(tmp_path, "p.tgz", stored[: stored.index(b"p/second")])


def test_a_damaged_archive_is_an_error(tmp_path):
    name, content = wheel("pot", "1", {"pot.py": "x" * 100})
    for file, damaged in (name, content[:-30]), ("p.tgz", tar({"p/a": "x"})[:40]), ("p.tgz", content):
        with pytest.raises(DownloadError, match="damaged"):
            unpacked(tmp_path, file, damaged)
