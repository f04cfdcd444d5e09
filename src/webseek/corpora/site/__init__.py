"""Searching a site through the index that it publishes. Each kind of index has a file, and `kinds.py` lists them."""
