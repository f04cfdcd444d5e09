"""Words that several layers must agree on. This imports nothing, because `webseek mcp` loads it before it answers."""

# What models are told of `web_search`. It is also how we know another webseek among a user's MCP servers.
SEARCH_DESCRIPTION = "Search the web for current facts and docs. Returns titles, URLs and passages."
