"""Changing other programs' files so that the change can be taken back to the byte."""
