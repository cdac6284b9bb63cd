"""The names of the event formats. The command line imports this, so it stays free of numpy."""

from enum import StrEnum


class Format(StrEnum):
    EVT2 = "evt2"
    EVT21 = "evt21"
    EVT3 = "evt3"


class Export(StrEnum):
    """Files of decoded events, in which each event states its whole time."""

    DAT = "dat"
    CSV = "csv"
    NPY = "npy"


TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
