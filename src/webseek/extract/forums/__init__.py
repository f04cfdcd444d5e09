"""Extraction of the posts in a forum thread."""
