"""Reading the posts of a thread out of its page."""
