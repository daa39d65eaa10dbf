"""Trials of combinations: factors, a genetic planner, and what it has learned."""
