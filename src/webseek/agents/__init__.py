"""Detects the coding agents on this machine and installs webseek into them."""
