"""A head-worn event camera watching a rigged hand: hand, motion, scene, render and sensor."""
