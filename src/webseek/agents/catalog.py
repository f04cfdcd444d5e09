"""The list of supported agents."""

from webseek.agents.base import Agent
from webseek.agents.hosts.agent_flow import AgentFlow
from webseek.agents.hosts.claude import Claude
from webseek.agents.hosts.codex import Codex
from webseek.agents.hosts.copilot import Copilot, VsCode
from webseek.agents.hosts.editors import ClaudeDesktop, Cline, Cursor, Devin, Windsurf, Zed
from webseek.agents.hosts.gemini import Antigravity, Gemini, Qwen
from webseek.agents.hosts.kimi import Kimi
from webseek.agents.hosts.opencode import OpenCode
from webseek.agents.hosts.pi import Pi
from webseek.agents.hosts.skill import Skill
from webseek.config.check import suggestion
from webseek.core.errors import UsageError
from webseek.core.text import quoted

AGENTS: tuple[Agent, ...] = (
    *(Claude(), Codex(), Gemini(), OpenCode(), Pi(), Copilot(), Qwen(), Kimi(), Antigravity()),
    *(Cursor(), VsCode(), Windsurf(), Devin(), Cline(), Zed(), ClaudeDesktop()),
    *(Skill(), AgentFlow()),
)


def named(name: str) -> Agent:
    """The agent with this name, label or program, ignoring case and punctuation."""
    for agent in AGENTS:
        if _normalized(name) in map(_normalized, (agent.name, agent.label, *agent.programs)):
            return agent
    raise UsageError(f"{quoted(name)} is not an agent. {suggestion(name, (agent.name for agent in AGENTS))}")


def _normalized(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
