"""Fuzzers for the readers of recordings, labels, bias files, bundles and settings."""
