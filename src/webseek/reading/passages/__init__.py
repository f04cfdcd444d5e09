"""Choosing the part of a page to show, within a budget."""
