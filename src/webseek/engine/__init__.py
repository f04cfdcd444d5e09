"""The one search path behind every surface: check, cache, chain, read, render."""
