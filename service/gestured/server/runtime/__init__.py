"""The running daemon: its pipeline, subscribers, reloads and supervision."""
