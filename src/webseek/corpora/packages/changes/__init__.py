"""What an upgrade changes: the API, the requirements and the release notes, and what of that a project uses."""
