"""A skill that teaches the command line to any agent that has a shell and reads `~/.agents/skills`."""

import os
import re
import shlex
from pathlib import Path

from webseek.agents import places
from webseek.agents.base import NAME, Agent, Start
from webseek.agents.edits import File, Want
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

    def wants(self, launch: Launch) -> list[Want]:
        text = places.shipped("skill/SKILL.md").replace(f"\n{NAME} ", f"\n{shlex.join(launch.command)} ")
        return [File(self.file, text, signature="webseek setup skill")]

    def starts(self) -> list[Start]:
        example = re.search(r'^((?:\'[^\'\n]*\'|[^\'"\\\n])+) search "', files.read_text(self.file) or "", re.MULTILINE)
        return [Start("command", shlex.split(example[1]), dict(os.environ))] if example else []
