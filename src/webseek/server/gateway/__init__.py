"""The gateway at ANTHROPIC_BASE_URL."""
