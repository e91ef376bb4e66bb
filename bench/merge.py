#!/usr/bin/env python3
"""Times the merging of a generated job's profiles, and the report of the result, as the job grows.

The peer is the smallest job: where time is linear, the CPU time for each profile stays the same.
The sizes take turns, so that a change in the machine's load falls on all of them.
"""

import argparse
import json
import os
import statistics
import tempfile
from pathlib import Path

from scale import Cost, measure

LAUNCHES_PER_RANK = 10_000
OPEN_FILES = 16


def merge_and_report(attrib: Path, folder: Path, ranks: int) -> dict[str, Cost]:
    merged, nowhere = folder / f"merged{ranks}.attrib", Path(os.devnull)
    inputs = [folder / f"job.rank{rank}.attrib" for rank in range(ranks)]
    limited: list[str | Path] = ["prlimit", f"--nofile={OPEN_FILES}", attrib]
    return {
        "merge": measure([*limited, "merge", "-q", "-f", "-o", merged, *inputs], nowhere),
        "report": measure([*limited, "report", merged], nowhere),
    }


def check_totals(attrib: Path, folder: Path, ranks: int) -> None:
    document = folder / "report.json"
    report: list[str | Path] = [attrib, "report", "--format", "json", "--by", "kernel"]
    measure([*report, folder / f"merged{ranks}.attrib"], document)
    totals = json.loads(document.read_text())["totals"]
    if (totals["processes"], totals["launches"]) != (ranks, ranks * LAUNCHES_PER_RANK):
        raise SystemExit(f"the merged profile does not have all of {ranks} ranks: {totals}")


def print_step(step: str, costs: dict[int, list[Cost]]) -> None:
    each_ms = {
        ranks: [cost.cpu_s / ranks * 1e3 for cost in repeats] for ranks, repeats in costs.items()
    }
    peer_ms = statistics.median(each_ms[min(costs)])
    print(f"\n{step:8}{'CPU ms/profile':>16}{'spread':>8}{'ratio':>8}{'peak MB':>9}")
    for ranks, repeats in costs.items():
        median_ms = statistics.median(each_ms[ranks])
        spread = (max(each_ms[ranks]) - min(each_ms[ranks])) / median_ms
        peak_mb = max(cost.peak_mb for cost in repeats)
        print(f"{ranks:8}{median_ms:16.2f}{spread:8.0%}{median_ms / peer_ms:8.2f}{peak_mb:9.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("ranks", type=int, nargs="*", default=[100, 250, 1000])
    arguments = parser.parse_args()
    attrib = arguments.build / "bin" / "attrib"
    costs: dict[str, dict[int, list[Cost]]] = {}
    with tempfile.TemporaryDirectory(dir=arguments.build) as name:
        generator = arguments.build / "bench" / "merge_ranks"
        measure([generator, name, str(max(arguments.ranks))], Path(os.devnull))
        for ranks in arguments.ranks * arguments.repeats:
            for step, cost in merge_and_report(attrib, Path(name), ranks).items():
                costs.setdefault(step, {}).setdefault(ranks, []).append(cost)
        for ranks in arguments.ranks:
            check_totals(attrib, Path(name), ranks)
    for step, by_ranks in costs.items():
        print_step(step, by_ranks)


if __name__ == "__main__":
    main()
