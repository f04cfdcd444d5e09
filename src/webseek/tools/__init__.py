"""What every tool surface shares: the schemas, the arguments, and the text of an answer."""
