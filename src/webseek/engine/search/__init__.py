"""One search, from its plan to its outcome."""
