"""Carries a run to a worker and executes it."""
