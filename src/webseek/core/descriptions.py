"""Tool descriptions that several layers need. This imports nothing, because `webseek mcp` loads it at its start."""

# What models are told of `web_search`. It is also how we know another webseek among a user's MCP servers.
SEARCH_DESCRIPTION = "Search the web for current facts and docs. Returns titles, URLs and passages."
