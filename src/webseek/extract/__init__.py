"""Conversion of pages and files to Markdown."""
