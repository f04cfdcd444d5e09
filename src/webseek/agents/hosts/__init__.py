"""One adapter for each agent that can host webseek."""
