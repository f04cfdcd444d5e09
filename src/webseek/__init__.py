"""Web search for every coding agent, on any model."""

__version__ = "0.1.0"
