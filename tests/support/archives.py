"""Wheels and npm tarballs, built in memory."""

import io
import json
import tarfile
import zipfile


def wheel(name, version, files, metadata=(), tag="py3-none-any"):
    """The wheel's file name and its content. `metadata` is further header lines."""
    stem = f"{name.replace('-', '_')}-{version}"
    headers = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *metadata]
    files = {
        **files,
        f"{stem}.dist-info/METADATA": "\n".join(headers) + "\n",
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join(f"{path},,\n" for path in (*files, record))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return f"{stem}-{tag}.whl", content.getvalue()


def tarball(name, version, files, **manifest):
    files = {"package.json": json.dumps({"name": name, "version": version, **manifest}), **files}
    return tar({f"package/{path}": text for path, text in files.items()})


def tar(files, *members):
    """A gzipped tar of `members`, which are TarInfos without content, and then of `files`."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for member in members:
            archive.addfile(member)
        for path, text in files.items():
            member = tarfile.TarInfo(path)
            member.size, member.mode = len(text.encode()), 0o755
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()
