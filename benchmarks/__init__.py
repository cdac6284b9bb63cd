"""Measures cost (`python -m benchmarks`) and endurance (`python -m benchmarks.endurance`)."""
