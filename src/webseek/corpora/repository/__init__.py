"""The docs of a public repository on GitHub."""
