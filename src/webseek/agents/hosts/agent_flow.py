"""agent-flow. Setup replaces the `web-search` skill in the current project with ours."""

import os
import re
from pathlib import Path

from webseek.agents import places
from webseek.agents.base import NAME, Agent, Remark, Start
from webseek.agents.edits import Edit, File
from webseek.agents.launch import Launch
from webseek.config.compat.agent_flow import endpoint, with_project_file
from webseek.config.load import Config
from webseek.core.errors import WebseekError
from webseek.system import files

_PROGRAM = re.compile(r"\$\{WEBSEEK_BIN:-((?:\\.|[^\\}])*)\}")


class AgentFlow(Agent):
    name = "agent-flow"
    label = "agent-flow"
    on_request = True

    @property
    def folder(self) -> Path:
        here = places.working_folder()
        project = next((folder for folder in (here, *here.parents) if os.path.lexists(folder / ".git")), here)
        return project / ".claude" / "skills" / "web-search"

    @property
    def script(self) -> Path:
        return self.folder / "web-search.sh"

    def edits(self, launch: Launch) -> list[Edit]:
        script = places.shipped("web-search/web-search.sh")
        if len(launch.command) == 1:  # the script takes a program, not a command line
            program = re.sub(r'([\\"$`}])', r"\\\1", Path(launch.command[0]).as_posix())
            program = program.replace("'", '"\'"')  # inside "${…}", bash reads a bare ' as an opening quote
            script = _PROGRAM.sub(lambda _: f"${{WEBSEEK_BIN:-{program}}}", script)
        return [
            File(self.script, script, signature=NAME, executable=True),
            File(self.folder / "SKILL.md", places.shipped("web-search/SKILL.md"), signature=NAME),
        ]

    def starts(self) -> list[Start]:
        default = _PROGRAM.search(files.read_text(self.script) or "")
        if default is None:
            return []
        program = os.environ.get("WEBSEEK_BIN") or re.sub(r"\\(.)", r"\1", default[1].replace('"\'"', "'"))
        return [Start("command", [program], dict(os.environ), searches=False)]

    def conflicts(self, config: Config) -> list[Remark]:
        try:
            endpoint(with_project_file(os.environ, places.working_folder()))
        except WebseekError as error:
            return [Remark(f"agent-flow's skill cannot search from this shell. {error}")]
        return []
