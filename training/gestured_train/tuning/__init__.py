"""Going on from a bundle: its weights read back, and tuned on recordings that have labels but no boxes."""
