"""The dashboard: its files, and the calls that it makes."""
