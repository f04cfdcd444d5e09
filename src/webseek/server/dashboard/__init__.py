"""The dashboard: its static files and its admin API."""
