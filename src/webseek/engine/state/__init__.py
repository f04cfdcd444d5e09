"""The state that processes share: health, usage and rate limits."""
