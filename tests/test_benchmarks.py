"""The benchmarks' own parts, on which their figures rest."""

import numpy as np

from benchmarks.evt3_writer import write_evt3
from benchmarks.scenes import noise
from benchmarks.table import Row, at_most, print_table
from gestured import read_raw


def test_evt3_holds_the_same_events_with_and_without_vectors(tmp_path):
    chunks, _ = noise(0, 0.1, 1.6)
    run = chunks[1][100:140]
    run["x"], run["y"], run["p"], run["t"] = 20 + 2 * np.arange(40), 7, 1, run["t"][0]
    write_evt3(path := tmp_path / "a.raw", chunks)
    assert np.concatenate(list(read_raw(path))).tolist() == np.concatenate(chunks).tolist()


def test_the_table_says_which_targets_are_missed(capsys):
    assert print_table([at_most("a", 1, 1, " s"), Row("b", "2 s")])
    assert not print_table([at_most("c", 1.5, 1, " s")])
    assert "| c | 1.5 s | 1 s | **no** |" in capsys.readouterr().out
