"""Measure what gestured costs, on simulated scenes, and print docs/performance.md's table. Needs Linux."""

import argparse
import os
from itertools import chain
from pathlib import Path


def main() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from benchmarks import commands, files, page, serving, steps
    from benchmarks.scenes import REPORTING_SEED, TUNING_SEED, Scenes
    from benchmarks.table import print_table

    arguments: argparse.Namespace
    parts = {
        "steps": lambda scenes: steps.step_rows(scenes, arguments.peer),
        "daemon": serving.daemon_rows,
        "start": serving.start_rows,
        "latency": serving.latency_rows,
        "files": files.file_rows,
        "commands": commands.command_rows,
        "huge": commands.huge_rows,
        "page": page.page_rows,
    }
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument(
        "--peer", type=Path, help="a script that takes an EVT2 file and prints JSON with cpu_ms_per_step"
    )
    parser.add_argument("--tune", action="store_true", help="use the scenes that are kept for tuning")
    arguments = parser.parse_args()
    if arguments.peer and not arguments.peer.is_file():
        parser.error(f"--peer {arguments.peer} is not a file")
    scenes = Scenes(TUNING_SEED if arguments.tune else REPORTING_SEED)
    print_table(chain.from_iterable(parts[name](scenes) for name in arguments.only))


if __name__ == "__main__":
    main()
