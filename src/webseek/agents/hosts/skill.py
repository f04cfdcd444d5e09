"""A skill that teaches the command line to any agent that has a shell and reads `~/.agents/skills`."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path, PureWindowsPath

from webseek.agents import places
from webseek.agents.base import NAME, Agent, Start
from webseek.agents.edits import Edit, File
from webseek.agents.launch import Launch
from webseek.system import files


class Skill(Agent):
    name = "skill"
    label = "The webseek skill"
    on_request = True  # an agent that has the tools should not be told of a second way

    @property
    def folder(self) -> Path:
        return Path.home() / ".agents" / "skills"

    @property
    def file(self) -> Path:
        return self.folder / NAME / "SKILL.md"

    def edits(self, launch: Launch) -> list[Edit]:
        text = places.shipped("skill/SKILL.md")
        if sys.platform != "win32":
            text = text.replace(f"\n{NAME} ", f"\n{shlex.join(launch.command)} ")
        elif [shutil.which(NAME)] != launch.command:
            # Only double quotes suit both cmd and bash, and in bash a backslash would be an escape.
            program, *arguments = launch.command
            command = " ".join([f'"{PureWindowsPath(program).as_posix()}"', *arguments])
            text = text.replace(f"\n{NAME} ", f"\n{command} ")
            text = text.replace("\n```\n", "\n```\n\nIn PowerShell, start each command with `& `.\n", 1)
        return [File(self.file, text, signature="webseek setup skill")]

    def starts(self) -> list[Start]:
        example = re.search(r'^```sh\s+(.+?) search "', files.read_text(self.file) or "", re.MULTILINE)
        try:
            return [Start("command", shlex.split(example[1]), dict(os.environ))] if example else []
        except ValueError:  # its quotes do not match
            return []
