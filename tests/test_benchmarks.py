"""The benchmarks' own parts, on which their figures rest."""

import numpy as np
import pytest

from benchmarks.evt3_writer import write_evt3
from benchmarks.files import write_csv, write_dat
from benchmarks.scenes import noise
from benchmarks.table import Row, print_table
from gestured import read_raw


def test_evt3_holds_the_same_events_with_and_without_vectors(tmp_path):
    chunks, _ = noise(0, 0.1, 1.6)
    run = chunks[1][100:140]
    run["x"], run["y"], run["p"], run["t"] = 20 + 2 * np.arange(40), 7, 1, run["t"][0]
    write_evt3(path := tmp_path / "a.raw", chunks)
    assert np.concatenate(list(read_raw(path))).tolist() == np.concatenate(chunks).tolist()


@pytest.mark.parametrize(("name", "write"), [("a.csv", write_csv), ("a.dat", write_dat)])
def test_exports_hold_the_same_events(tmp_path, name, write):
    [events], _ = noise(0, 0.1, 0.8)
    assert np.concatenate(list(read_raw(write(tmp_path / name, events)))).tolist() == events.tolist()


def test_the_table_says_which_checks_failed(capsys):
    assert print_table([Row("a", "1 s", "at most 1 s"), Row("b", "2 s")])
    assert not print_table([Row("c", "1.5 s", "at most 1 s", met=False)])
    printed = capsys.readouterr().out
    assert "| a | 1 s |" in printed
    assert "| c | 1.5 s. **Failed**: expected at most 1 s |" in printed
