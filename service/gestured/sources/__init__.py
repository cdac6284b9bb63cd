"""Where events come from: `.raw` recordings, read and written."""
