"""Sites with a search of their own."""
