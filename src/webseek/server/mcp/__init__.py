"""The MCP server, on stdio and over HTTP."""

PROGRESS_SECONDS = 2  # each report also restarts the call timeout of OpenCode and Pi


def progress_message(tick: int) -> str:
    return f"still working after {tick * PROGRESS_SECONDS} s"
