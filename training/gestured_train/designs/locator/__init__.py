"""Stages 2 and 3 of the tracked design, and the batches that every locator learns from."""
