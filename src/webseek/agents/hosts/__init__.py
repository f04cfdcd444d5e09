"""The agents that can host webseek, and what each needs in its files."""
