"""One read, from its address to the part that was asked for."""
