"""Settings, keys, and the layers that they come from."""
