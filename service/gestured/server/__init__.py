"""The daemon. Importing this package loads no web framework."""
