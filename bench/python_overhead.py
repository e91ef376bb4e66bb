#!/usr/bin/env python3
"""Measures what recording costs a PyTorch program, beside no profiler, CUPTI's floor and
torch.profiler with stacks, and compares the two profilers' kernel totals.

The processes of a workload live side by side and take turns, so that a machine's drift falls
on all of them alike. Only the loop is timed, not what either profiler does afterwards.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

WORKLOADS = {"tiny": "operation", "small-model": "step", "large-model": "step", "llama": "step"}
SCRIPT = Path(__file__).with_name("python_workloads.py")
Sample = dict[str, float]


class Runner:
    def __init__(self, *command: str | Path, **variables: str) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, text=True, env=os.environ | variables
        )
        self.samples: list[Sample] = []

    def answer(self) -> Sample:
        assert self.process.stdout
        line = self.process.stdout.readline()
        if not line:
            sys.exit(f"{self.process.args!r} failed")
        sample: Sample = json.loads(line)
        return sample

    def measure(self) -> None:
        print(file=self.process.stdin, flush=True)
        self.samples.append(self.answer())

    @property
    def unit_us(self) -> float:
        return statistics.median(sample["unit_ns"] for sample in self.samples) / 1000

    def total(self, name: str) -> float:
        return sum(sample[name] for sample in self.samples)


def finish_all(everyone: list[Runner]) -> None:
    for runner in everyone:
        assert runner.process.stdin
        runner.process.stdin.close()
    if any([runner.process.wait() for runner in everyone]):
        sys.exit("a workload failed as it ended")


def start(workload: str, attrib: str, floor: Path, profile: Path) -> list[Runner]:
    command = [sys.executable, str(SCRIPT), workload]
    return [
        Runner(*command),
        Runner(*command, CUDA_INJECTION64_PATH=str(floor.resolve())),
        Runner(attrib, "run", "-q", "-o", profile, "--", *command),
        Runner(*command, "torch-profiler"),
    ]


def summarize(workload: str, runners: list[Runner], totals: Sample) -> str:
    alone, floor, ours, theirs = runners
    added = (ours.unit_us - alone.unit_us) / (theirs.unit_us - alone.unit_us)
    return (
        f"| {workload}, µs per {WORKLOADS[workload]} | {alone.unit_us:.2f} | {floor.unit_us:.2f} "
        f"| {ours.unit_us:.2f} | {theirs.unit_us:.2f} | {added:.2f} "
        f"| {totals['launches']:,} / {theirs.total('launches'):,} "
        f"| {totals['kernel_ns'] / 1e6:.2f} / {theirs.total('kernel_ns') / 1e6:.2f} "
        f"({totals['kernel_ns'] / theirs.total('kernel_ns') - 1:+.1%}) |"
    )


def measure(workloads: list[str], attrib: str, floor: Path, repeats: int, folder: Path) -> None:
    started = {name: start(name, attrib, floor, folder / f"{name}.attrib") for name in workloads}
    everyone = [runner for runners in started.values() for runner in runners]
    for runner in everyone:
        runner.answer()
    for runners in started.values():
        for runner in runners * repeats:
            runner.measure()
    finish_all(everyone)

    print("| Workload | Alone | Floor | attrib | torch.profiler | Ratio of added time ", end="")
    print("| Kernels, attrib / torch.profiler | Kernel ms |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, runners in started.items():
        options = ["--format", "json", "--range", "measured", str(folder / f"{name}.attrib")]
        report = json.loads(subprocess.check_output([attrib, "report", *options]))
        print(summarize(name, runners, report["totals"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    options = parser.parse_args()
    if not importlib.util.find_spec("torch"):
        print(f"The Python benchmark is skipped: {sys.executable} has no PyTorch.")
        return
    if "llama" in options.workloads and not importlib.util.find_spec("transformers"):
        print(f"The llama workload is skipped: {sys.executable} has no transformers.")
        options.workloads.remove("llama")
    attrib = os.environ.get("ATTRIB", str(options.build / "bin/attrib"))
    with tempfile.TemporaryDirectory() as folder:
        measure(
            options.workloads,
            attrib,
            options.build / "bench/libfloor.so",
            options.repeats,
            Path(folder),
        )


if __name__ == "__main__":
    main()
