"""GitHub by its own keyless routes. Pages and raw files cost no quota, so the REST API is asked for what they lack."""
