"""Stand-ins for pip and npm that fail on request. They are shell scripts, and reach no registry."""

import json

from support.archives import tarball, wheel

# Each step runs the commands in the file of its name. A download's are given $name, $archive and $target.
_PROGRAM = """#!/bin/sh
here=${0%/*}
for word; do
    case $last in
        --dest) into=$word ;;
        --requirement) name=$(sed 's/[=<>].*//' "$word") ;;
        pack) name=${word%@*} ;;
    esac
    case $word in --pack-destination=*) into=${word#*=} ;; esac
    last=$word
done
archive=$(echo "$here/$name"-1.0.0*) target=$into/${archive##*/}
case $1 in
    config) echo '{"registry": "https://registry.example/"}' ;;
    index | view) . "$here/listing" ;;
    *) . "$here/download" ;;
esac
"""
_WORKING = {"listing": 'cat "$here/releases"', "download": 'cp "$archive" "$target"'}


class FakeManager:
    """`program` is pip or npm. It lists version 1.0.0 of `pot`, and downloads whatever has been published."""

    def __init__(self, folder, program):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self._program = folder, program
        self.spec = {"pip": "pypi:pot@1.0.0", "npm": "npm:pot@1.0.0"}[program]
        releases = {
            "pip": "Found link https://registry.example/pot-1.0.0-py3-none-any.whl",
            "npm": json.dumps({"version": "1.0.0", "versions": ["1.0.0"], "dist-tags.latest": "1.0.0"}),
        }
        (folder / "releases").write_text(releases[program])
        (folder / program).write_text(_PROGRAM)
        (folder / program).chmod(0o755)
        self.behave()

    def publish(self, name, files, **options):
        """Returns the archive's path. `options` are those of `wheel` or `tarball`."""
        if self._program == "pip":
            file, content = wheel(name, "1.0.0", files, **options)
        else:
            file, content = f"{name}-1.0.0.tgz", tarball(name, "1.0.0", files, **options)
        (self.folder / file).write_bytes(content)
        return self.folder / file

    def behave(self, **commands):
        """Give the steps `listing` and `download` other shell commands. One that is not named works."""
        for step, text in (_WORKING | commands).items():
            (draft := self.folder / "draft").write_text(text)
            draft.replace(self.folder / step)
