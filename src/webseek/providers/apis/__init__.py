"""Search APIs, one file for each vendor."""
