"""From events to gestures: surface, stages, trigger, and the recognizer that joins them."""
