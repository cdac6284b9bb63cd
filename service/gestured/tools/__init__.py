"""Tools for testing a model on recordings: labels, replay and scoring."""
