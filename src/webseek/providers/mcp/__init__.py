"""MCP servers as providers."""
