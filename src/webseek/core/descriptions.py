"""Tool descriptions that several layers need. This imports nothing, because `webseek mcp` loads it at its start."""

# The description of `web_search`. It also identifies another webseek, of any release, among a user's MCP servers,
# so new advice goes in the arguments' descriptions.
SEARCH_DESCRIPTION = "Search the web for current facts and docs. Returns titles, URLs and passages."
