"""Turning pages and local documents into the passages that answer a question."""
