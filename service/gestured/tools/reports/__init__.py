"""Scores and traces as text and JSON."""
