"""OpenAI's hosted `web_search` tool, run by the gateway for an upstream that knows only function tools."""
