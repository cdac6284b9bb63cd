"""Routes, their guard and the page."""
