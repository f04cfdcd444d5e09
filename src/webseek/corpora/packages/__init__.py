"""Docs for the packages that a project has installed. The project is untrusted: it is read, and never run."""
