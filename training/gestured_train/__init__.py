"""Makes gestured's models from simulation alone."""
