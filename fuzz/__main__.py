"""Fuzz the readers, one after another. An input that breaks one is kept in build/fuzz."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from fuzz.targets import TARGETS

FINDINGS = Path(__file__).parents[1] / "build" / "fuzz"
MAX_INPUT_BYTES, MAX_INPUT_S, MAX_MEMORY_MB = 4096, 5, 512


def fuzz(name: str, runs: int, seed: int) -> bool:
    """Whether the reader stood up to this many inputs."""
    target = TARGETS[name]
    FINDINGS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        (corpus := Path(folder, "corpus")).mkdir()
        for number, data in enumerate(target.seeds()):
            (corpus / str(number)).write_bytes(data)
        escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in ["\n", *target.words])
        (words := Path(folder, "words")).write_text("".join(f'"{word}"\n' for word in escaped))
        options = {
            "runs": runs,
            "seed": seed,
            "dict": words,
            "max_len": MAX_INPUT_BYTES,
            "timeout": MAX_INPUT_S,
            "rss_limit_mb": MAX_MEMORY_MB,
            "artifact_prefix": FINDINGS / f"{name}-",
        }
        flags = [f"-{key}={value}" for key, value in options.items()]
        worker = subprocess.run(
            [sys.executable, "-m", "fuzz.worker", name, folder, *flags, str(corpus)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "NUMBA_BOUNDSCHECK": "1"},
        )
    if worker.returncode or not (done := re.search(r"Done (\d+) (?:runs )?in (\d+) second", worker.stdout)):
        print(f"{name}: FAILED", *worker.stdout.splitlines()[-40:], sep="\n", flush=True)
        return False
    print(f"{name}: {int(done[1]):,} inputs in {done[2]} s, no finding", flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser("python -m fuzz", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(TARGETS), default=list(TARGETS))
    parser.add_argument("--scale", type=float, default=1.0, help="times the usual number of inputs")
    parser.add_argument("--seed", type=int, default=1, help="0 takes a new one each time")
    arguments = parser.parse_args()
    if not find_spec("atheris"):
        parser.error("atheris is missing: install gestured's `fuzz` extra")
    outcomes = [
        fuzz(name, round(TARGETS[name].runs * arguments.scale), arguments.seed) for name in arguments.only
    ]
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
