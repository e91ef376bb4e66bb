#!/usr/bin/env python3
"""What `attrib run --lines` costs, beside a default run of the same program. Needs a GPU.

Times are the program's own, from its start to its exit, and the least of the runs.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

WORKLOADS = {
    "1 kernel of 1 ms": ["apps/lines/kernels", "loops"],
    "1 kernel of 220 ms": ["apps/lines/kernels", "slow"],
    "2,048 kernels of 20 µs": ["apps/lines/kernels", "many"],
    "Thrust softmax": ["apps/softmax"],
}


def measure(attrib: str, program: list[str], options: list[str]) -> tuple[float, float]:
    """Returns the elapsed time and the kernel time, in ms."""
    with tempfile.TemporaryDirectory() as folder:
        profile = f"{folder}/run.attrib"
        command = [attrib, "run", "-q", "-o", profile, *options, "--", *program]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        report = subprocess.check_output([attrib, "report", "--format", "json", profile])
    totals = json.loads(report)["totals"]
    return totals["elapsed_ns"] / 1e6, totals["kernel_ns"] / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    attrib = os.environ.get("ATTRIB", str(arguments.build / "bin" / "attrib"))
    print("| Program | Default | `--lines` | Ratio | Kernel time, default | with `--lines` |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (path, *words) in WORKLOADS.items():
        program = [str(arguments.build / path), *words]
        default, lines = (
            min(measure(attrib, program, options) for _ in range(arguments.runs))
            for options in ([], ["--lines"])
        )
        print(
            f"| {name} | {default[0]:,.0f} ms | {lines[0]:,.0f} ms | {lines[0] / default[0]:.1f} "
            f"| {default[1]:.2f} ms | {lines[1]:.2f} ms |",
            flush=True,
        )


if __name__ == "__main__":
    main()
