"""Decoders for each file format."""
