"""Imports settings from other tools: CCS, agent-flow and babysitter."""
