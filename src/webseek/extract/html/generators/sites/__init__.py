"""Fixes for the markup of single sites and of the programs that run them."""
