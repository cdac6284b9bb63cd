"""Stages 4 and 5 of the Helios papers, which read each step afresh."""
