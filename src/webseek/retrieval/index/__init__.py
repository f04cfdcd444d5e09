"""The full-text index of a corpus."""
