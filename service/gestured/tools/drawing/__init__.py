"""Pictures and animations of recordings."""
