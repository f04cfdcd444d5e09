"""Ranking and selection of the passages that answer a question."""
