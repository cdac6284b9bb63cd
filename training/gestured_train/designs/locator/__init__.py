"""Stages 2 and 3, which every design shares."""
