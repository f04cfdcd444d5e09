"""Collections of documents that are searched through an index."""
