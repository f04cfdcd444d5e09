"""Settings that users already keep for other tools."""
