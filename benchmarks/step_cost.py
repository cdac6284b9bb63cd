"""CPU time for each 80 ms step, from file to gestures, beside a peer's in the same run.

    python benchmarks/step_cost.py [--peer SCRIPT] FILE.raw ...

The peer is a script that takes one such file and prints JSON with `cpu_ms_per_step`. Both sides
leave out start-up, take turns, and report their best round.
"""

import argparse
import json
import subprocess
import sys
import time

from gestured.recognition.recognizer import Recognizer
from gestured.sources.raw import RawRecording
from gestured.tools.replay import recognize


def own_ms_per_step(path: str, recognizer: Recognizer) -> float:
    start = time.process_time()
    recording = RawRecording(path)
    list(recognize(recording, recognizer))
    steps = recording.end_us / recognizer.model.manifest.step_us
    return 1000 * (time.process_time() - start) / steps


def peer_ms_per_step(path: str, script: str) -> float:
    output = subprocess.run([sys.executable, script, path], capture_output=True, check=True).stdout
    return float(json.loads(output)["cpu_ms_per_step"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--peer")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    recognizer = Recognizer()
    for path in arguments.files:
        recording = RawRecording(path)
        rate = sum(map(len, recording)) / recording.end_us
        own, peer = [], []
        for _ in range(arguments.rounds):
            own.append(own_ms_per_step(path, recognizer))
            if arguments.peer:
                peer.append(peer_ms_per_step(path, arguments.peer))
        versus = f"  peer {min(peer):.3f} ms  ratio {min(own) / min(peer):.2f}" if peer else ""
        print(f"{path}  {rate:.2f} Mev/s  {min(own):.3f} ms a step{versus}")


if __name__ == "__main__":
    main()
