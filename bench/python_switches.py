#!/usr/bin/env python3
"""What a PyTorch program pays while it is paused, and after a stop. Needs a GPU.

Each set-up lives in several processes that take turns, as in python_overhead.py.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from python_overhead import SCRIPT, WORKLOADS, Runner, finish_all

SETUPS = {
    "none": None,
    "paused": ["--paused"],
    "after a stop": [],
}
SETTLING_S = 0.5


def start(attrib: str, workload: str, options: list[str] | None, profile: Path) -> Runner:
    prefix = [] if options is None else [attrib, "run", "-q", "-o", str(profile), *options, "--"]
    return Runner(*prefix, sys.executable, SCRIPT, workload)


def measure(attrib: str, workload: str, options: argparse.Namespace, folder: Path) -> None:
    names = list(SETUPS) * options.copies
    profiles = [folder / f"{workload}.{index}.attrib" for index in range(len(names))]
    runners = [start(attrib, workload, SETUPS[n], p) for n, p in zip(names, profiles, strict=True)]
    for name, runner, profile in zip(names, runners, profiles, strict=True):
        runner.answer()
        if "stop" in name:
            subprocess.run([attrib, "stop", "-q", profile], check=True)
    time.sleep(SETTLING_S)
    for runner in runners * options.repeats:
        runner.measure()
    finish_all(runners)

    times: dict[str, list[float]] = {name: [] for name in SETUPS}
    for name, runner in zip(names, runners, strict=True):
        times[name].append(runner.unit_us)
    for name, each in times.items():
        ratio = statistics.median(each) / statistics.median(times["none"])
        print(f"| {workload} | {name} | {ratio:.3f} | {' '.join(f'{us:.2f}' for us in each)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--copies", type=int, default=3)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=["tiny", "llama"])
    options = parser.parse_args()
    if not importlib.util.find_spec("torch"):
        print(f"The Python benchmark is skipped: {sys.executable} has no PyTorch.")
        return
    attrib = os.environ.get("ATTRIB", str(options.build / "bin/attrib"))
    print("| Workload | Set-up | Against none | µs, each process |\n|---|---|--:|---|")
    with tempfile.TemporaryDirectory() as folder:
        for workload in options.workloads:
            measure(attrib, workload, options, Path(folder))


if __name__ == "__main__":
    main()
