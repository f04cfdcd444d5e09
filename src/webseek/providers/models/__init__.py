"""Models that search, and the wire formats that they share."""
