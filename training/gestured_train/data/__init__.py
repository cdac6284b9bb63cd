"""Simulated episodes as the files that training reads."""
