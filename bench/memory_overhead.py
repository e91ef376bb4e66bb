#!/usr/bin/env python3
"""Measures what recording memory adds to a recorded PyTorch program, beside what PyTorch's own
memory history adds to one that runs alone. The processes take turns, as in python_overhead.py.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import statistics
import sys
import tempfile
from pathlib import Path

from python_overhead import SCRIPT, WORKLOADS, Runner, finish_all

MODES = {"--no-memory": ["--no-memory"], "default": [], "--memory": ["--memory"]}


def start(workload: str, attrib: str, folder: Path) -> dict[str, Runner]:
    command = [sys.executable, str(SCRIPT), workload]
    runners = {"alone": Runner(*command), "history": Runner(*command, "memory-history")}
    for index, (name, options) in enumerate(MODES.items()):
        profile = folder / f"{workload}.{index}.attrib"
        runners[name] = Runner(attrib, "run", "-q", "-o", profile, *options, "--", *command)
    return runners


def added_us(runner: Runner, base: Runner) -> float:
    """The median over the turns, each of which shares the machine's state at that time."""
    turns = zip(runner.samples, base.samples, strict=True)
    return statistics.median(ours["unit_ns"] - theirs["unit_ns"] for ours, theirs in turns) / 1000


def summarize(workload: str, runners: dict[str, Runner]) -> str:
    history = added_us(runners["history"], runners["alone"])
    default, whole = (added_us(runners[name], runners["--no-memory"]) for name in list(MODES)[1:])
    times = " | ".join(f"{runner.unit_us:,.2f}" for runner in runners.values())
    ratios = f"{default / history:.2f} | {whole / history:.2f}"
    return f"| {workload}, µs per {WORKLOADS[workload]} | {times} | {ratios} |"


def measure(workloads: list[str], attrib: str, repeats: int, folder: Path) -> None:
    started = {name: start(name, attrib, folder) for name in workloads}
    everyone = [runner for runners in started.values() for runner in runners.values()]
    for runner in everyone:
        runner.answer()
    print(
        "| Workload | Alone | Memory history | attrib --no-memory | attrib | attrib --memory ",
        end="",
    )
    print("| Ratio, default | Ratio, --memory |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, runners in started.items():
        for runner in list(runners.values()) * repeats:
            runner.measure()
        print(summarize(name, runners), flush=True)
    finish_all(everyone)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=["tiny", "llama"])
    options = parser.parse_args()
    if not all(importlib.util.find_spec(name) for name in ("torch", "transformers")):
        print(f"The memory benchmark is skipped: {sys.executable} lacks PyTorch or transformers.")
        return
    attrib = os.environ.get("ATTRIB", str(options.build / "bin/attrib"))
    with tempfile.TemporaryDirectory() as folder:
        measure(options.workloads, attrib, options.repeats, Path(folder))


if __name__ == "__main__":
    main()
