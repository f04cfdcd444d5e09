"""Providers that run an agent's CLI and use its built-in search."""
