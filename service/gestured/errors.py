"""The errors that users can mend. Each message names the cause and the remedy."""


class GesturedError(Exception):
    """Bad input or usage: commands print the message and exit 2."""


class ModelError(GesturedError):
    """A model bundle cannot be used, or does not fit the events given to it."""
