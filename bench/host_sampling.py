#!/usr/bin/env python3
"""What `attrib run --cpu` costs a program, beside a default run. Needs a GPU.

Each workload lives in several processes that take turns, as in python_overhead.py. Two default
runs stand beside each other too, to show how much of a ratio is noise.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from python_overhead import SCRIPT, Runner, finish_all

SETUPS = {"default": [], "cpu": ["--cpu"], "again": []}
NATIVE = ["storm", "50", "100000"]


def cpu_ns(pid: int) -> int:
    """Of its threads that are alive."""
    files = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(file.read_text().split()[0]) for file in files)


def print_row(name: str, times_us: dict[str, float], share: str) -> None:
    default, cpu, again = times_us.values()
    print(
        f"| {name} | {default:,.2f} | {cpu:,.2f} | {cpu / default:.3f} | {again / default:.3f} "
        f"| {share} |",
        flush=True,
    )


def measure_native(attrib: str, program: Path, repeats: int, folder: str) -> None:
    times: dict[str, list[float]] = {setup: [] for setup in SETUPS}
    for setup in list(SETUPS) * repeats:
        command = [attrib, "run", "-qf", "-o", f"{folder}/native.attrib", *SETUPS[setup]]
        result = json.loads(subprocess.check_output([*command, "--", str(program), *NATIVE]))
        times[setup].append(result["loop_ns"] / result["steps"] / 1000)
    print_row("C++ launches", {setup: statistics.median(times[setup]) for setup in SETUPS}, "")


def measure_turns(workload: str, runners: dict[str, Runner], repeats: int) -> None:
    busy_ns = elapsed_ns = 0
    for _ in range(repeats):
        for setup, runner in runners.items():
            start_ns, start_cpu_ns = time.monotonic_ns(), cpu_ns(runner.process.pid)
            runner.measure()
            if setup == "cpu":
                busy_ns += cpu_ns(runner.process.pid) - start_cpu_ns
                elapsed_ns += time.monotonic_ns() - start_ns
    times = {setup: runner.unit_us for setup, runner in runners.items()}
    print_row(workload, times, f"{busy_ns / elapsed_ns:.0%}")


def measure_python(attrib: str, workloads: list[str], repeats: int, folder: str) -> None:
    def start(workload: str, setup: str) -> Runner:
        options = ["-q", "-o", f"{folder}/{workload}.{setup}.attrib", *SETUPS[setup]]
        return Runner(attrib, "run", *options, "--", sys.executable, SCRIPT, workload)

    started = {name: {setup: start(name, setup) for setup in SETUPS} for name in workloads}
    everyone = [runner for runners in started.values() for runner in runners.values()]
    for runner in everyone:
        runner.answer()
    for workload, runners in started.items():
        measure_turns(workload, runners, repeats)
    finish_all(everyone)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--repeats", type=int, default=21, help="turns of a Python workload")
    parser.add_argument("--runs", type=int, default=5, help="of the C++ one")
    parser.add_argument("--workloads", nargs="*", default=["tiny", "small-model", "llama"])
    options = parser.parse_args()
    attrib = os.environ.get("ATTRIB", str(options.build / "bin/attrib"))
    print("| Workload | Default, µs | `--cpu` | Ratio | Default again | Sampler's share of a CPU |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        if options.runs:
            measure_native(attrib, options.build / "bench/launches", options.runs, folder)
        if importlib.util.find_spec("torch"):
            measure_python(attrib, options.workloads, options.repeats, folder)
        else:
            print(f"The Python workloads are skipped: {sys.executable} has no PyTorch.")


if __name__ == "__main__":
    main()
