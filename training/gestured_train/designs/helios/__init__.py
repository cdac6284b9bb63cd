"""The networks of the Helios papers, which read each step afresh."""
