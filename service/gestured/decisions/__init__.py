"""From each hand's scores to what a subscriber is told."""
