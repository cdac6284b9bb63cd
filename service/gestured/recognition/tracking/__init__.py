"""Finding hands, and keeping a crop on each."""
