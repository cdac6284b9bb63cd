"""From shards to a bundle: data, networks, quantisation-aware training and export."""
