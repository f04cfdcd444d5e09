"""Agents' commands, lending their own search."""
