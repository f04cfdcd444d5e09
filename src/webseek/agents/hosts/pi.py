"""Pi. Setup installs an extension, which keeps the tool names unprefixed and works in versions without MCP."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from webseek.agents import places
from webseek.agents.base import NAME, Agent, Remark, Server, Start, seconds, words
from webseek.agents.edits import Edit, File
from webseek.agents.hosts.mcp_host import servers_in
from webseek.agents.launch import Launch
from webseek.core.errors import ConfigError
from webseek.formats.document import Document
from webseek.system import files

_LAUNCH = re.compile(r"^const LAUNCH = (.*);", re.MULTILINE)
_SEARCH_PACKAGE = re.compile(r"web-?(access|search)|brave|tavily|searx|\bexa\b", re.IGNORECASE)


class Pi(Agent):
    name = "pi"
    label = "Pi"
    programs = ("pi",)
    abilities = ("mcp", "headlessPrompt")

    @property
    def folder(self) -> Path:
        return places.folder_in("PI_CODING_AGENT_DIR", Path.home() / ".pi" / "agent")

    @property
    def extension(self) -> Path:
        return self.folder / "extensions" / f"{NAME}.js"

    def edits(self, launch: Launch) -> list[Edit]:
        line = f"const LAUNCH = {json.dumps({'command': launch.command, 'seconds': launch.timeout})};"
        text = _LAUNCH.sub(lambda _: line, places.shipped("pi/webseek.js"))
        return [File(self.extension, text, signature="webseek setup pi")]

    def starts(self) -> list[Start]:
        line = _LAUNCH.search(files.read_text(self.extension) or "")
        if line is None:
            return []
        launch = Document(self.extension, line[1])
        argv = words(os.environ.get("WEBSEEK_BIN") or launch.get("command"))
        return [Start("MCP server", [*argv, "mcp"], dict(os.environ), seconds(launch.get("seconds")), handshake=False)]

    def servers(self) -> list[Server]:
        return servers_in(Document.read(self.folder / "mcp.json"))

    def remarks(self) -> list[Remark]:
        packages = Document.read(self.folder / "settings.json").items("packages")
        sources = [str(each.get("source") if isinstance(each, dict) else each) for each in packages]
        others = [source for source in sources if _SEARCH_PACKAGE.search(source)]
        for pattern in ("*.[jt]s", "*/index.[jt]s"):
            for file in sorted(self.extension.parent.glob(pattern)):
                with suppress(ConfigError):
                    if file != self.extension and re.search("[\"'`]web_search[\"'`]", files.read_text(file) or ""):
                        others.append(str(file))
        return [
            Remark(f"{other} also offers search. Where it has web_search, ours is webseek_search.") for other in others
        ]
