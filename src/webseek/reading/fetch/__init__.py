"""Getting a page's bytes, from public addresses only."""
