"""From simulated test episodes to a report: trials, the figures drawn from them, and their plots."""
