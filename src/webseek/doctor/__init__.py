"""`webseek doctor`: checks settings, providers and agents, and says how to fix each problem."""
