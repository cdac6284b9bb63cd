"""Prompted trials with a wearer."""
