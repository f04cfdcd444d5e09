"""Long-lived surfaces: MCP, the HTTP API, the gateway and the dashboard."""
