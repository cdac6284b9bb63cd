"""Runs bundles of format 1, whose float layers are plain arrays and whose crops show a right hand."""
