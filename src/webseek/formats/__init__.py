"""JSONC, TOML and YAML, edited in place: whatever an edit does not touch stays to the byte."""
