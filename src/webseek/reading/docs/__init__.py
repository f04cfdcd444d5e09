"""Local documentation: indexing it, and searching the index."""
