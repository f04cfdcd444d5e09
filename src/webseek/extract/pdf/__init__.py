"""Conversion of PDF to Markdown."""
