"""Stages 4 and 5 that follow a hand, and remember what it did."""
