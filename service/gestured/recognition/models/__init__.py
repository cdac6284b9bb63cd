"""Model bundles, and the designs that run them."""
