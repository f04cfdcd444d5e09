"""Proving that search works, from the settings to each agent, or naming the fix."""
