"""The coding agents on this machine: finding them, and giving them search."""
