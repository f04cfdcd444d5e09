"""The gateway: it stands in front of a model's API, and runs the searches that the upstream cannot."""
