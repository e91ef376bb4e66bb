#!/usr/bin/env python3
"""Measures what recording costs on a GPU, beside no profiler, CUPTI's floor and nsys.

Set-ups take turns within each repeat, so that a machine's drift falls on all of them alike.
$ATTRIB and $NSYS name the tools; nsys is left out if it is not found.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Workload:
    command: tuple[str, ...]
    step: str = "launch"
    launches_per_step: int = 1  # only to scale --launches to a similar running time


WORKLOADS = {
    "storm10": Workload(("launches", "storm", "10")),
    "storm50": Workload(("launches", "storm", "50")),
    "storm200": Workload(("launches", "storm", "200")),
    "stacks": Workload(("launches", "stacks", "1000")),
    "threads": Workload(("launches", "threads", "8")),
    "graph": Workload(("launches", "graph", "20")),
    "softmax": Workload(("algorithms", "softmax", "65536"), "row", 30),
    "sort": Workload(("algorithms", "sort", str(1 << 28)), "sort", 3000),
}
NSYS_OPTIONS = {
    "nsys": ["-s", "none", "--cpuctxsw=none"],
    "nsys-stacks": ["--cudabacktrace=kernel:0", "-b", "dwarf"],
}
SETUPS = ["none", "floor", "attrib", *NSYS_OPTIONS]


@dataclass
class Sample:
    workload: str
    setup: str
    step_ns: float
    peak_kb: int
    after_exit_s: float  # until there is a report, or for nsys something to query
    launches_made: int  # 0 if the program cannot know
    launches_seen: int | None = None
    file_bytes: int | None = None


def run(command: list[str], environment: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        command, env=os.environ | (environment or {}), capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def find_cupti() -> str:
    """The floor and attrib are both given this one."""
    nvcc = shutil.which("nvcc")
    home = os.environ.get("CUDA_HOME") or (nvcc and Path(nvcc).resolve().parent.parent)
    for folder in ("lib64", "lib", "extras/CUPTI/lib64", "targets/x86_64-linux/lib"):
        for library in Path(home or "/usr/local/cuda", folder).glob("libcupti.so.1[0-9]"):
            return str(library)
    sys.exit("cannot find libcupti; name it with --cupti")


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.programs = Path(options.build, "bench").resolve()
        self.attrib = os.environ.get("ATTRIB") or str(Path(options.build, "bin", "attrib"))
        self.nsys = os.environ.get("NSYS") or shutil.which("nsys") or ""
        self.cupti: str = options.cupti or find_cupti()
        self.launches: int = options.launches
        self.scratch = scratch

    def measure(self, name: str, setup: str, verify: bool) -> Sample:
        workload = WORKLOADS[name]
        program, *arguments = workload.command
        steps = max(1, self.launches // workload.launches_per_step)
        command = [str(self.programs / program), *arguments, str(steps)]
        output = run(self.launcher(setup) + command, self.environment(setup))
        if setup in NSYS_OPTIONS and verify:
            self.export_nsys()
        done_ns = time.monotonic_ns()
        result = json.loads(output[output.index('{"steps"') :].splitlines()[0])
        sample = Sample(
            workload=name,
            setup=setup,
            step_ns=result["loop_ns"] / result["steps"],
            peak_kb=result["peak_kb"],
            after_exit_s=(done_ns - result["end_ns"]) / 1e9,
            launches_made=result["launches"],
        )
        if setup == "attrib":
            sample.launches_seen, sample.file_bytes = self.inspect_attrib()
        elif setup in NSYS_OPTIONS and verify:
            sample.launches_seen, sample.file_bytes = self.inspect_nsys()
        for leftover in self.scratch.glob("out.*"):
            leftover.unlink()
        return sample

    def launcher(self, setup: str) -> list[str]:
        if setup == "attrib":
            profile = str(self.scratch / "out.attrib")
            return [self.attrib, "run", "--cupti", self.cupti, "-o", profile, "--"]
        if setup in NSYS_OPTIONS:
            report = str(self.scratch / "out")
            return [self.nsys, "profile", "-t", "cuda", "--cuda-graph-trace=node", "-o", report] + (
                NSYS_OPTIONS[setup]
            )
        return []

    def environment(self, setup: str) -> dict[str, str]:
        if setup != "floor":
            return {}
        floor = str(self.programs / "libfloor.so")
        return {"CUDA_INJECTION64_PATH": floor, "ATTRIB_CUPTI": self.cupti}

    def inspect_attrib(self) -> tuple[int, int]:
        profile = self.scratch / "out.attrib"
        report = json.loads(run([self.attrib, "report", "--format", "json", str(profile)]))
        totals = report["totals"]
        if totals["untimed"] or totals["unattributed_ns"] or totals["dropped"]:
            sys.exit(f"attrib lost times or sites: {totals} {report['warnings']}")
        return totals["launches"], profile.stat().st_size

    def export_nsys(self) -> None:
        database, report = self.scratch / "out.sqlite", self.scratch / "out.nsys-rep"
        run([self.nsys, "export", "-t", "sqlite", "-o", str(database), str(report)])

    def inspect_nsys(self) -> tuple[int, int]:
        with closing(sqlite3.connect(self.scratch / "out.sqlite")) as database:
            query = "SELECT count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL"
            (launches,) = database.execute(query).fetchone()
        return launches, (self.scratch / "out.nsys-rep").stat().st_size


def check_counts(name: str, samples: list[Sample]) -> bool:
    counts = {(s.setup, s.launches_seen) for s in samples if s.launches_seen is not None}
    counts |= {("the program", s.launches_made) for s in samples if s.launches_made}
    agree = len({count for _, count in counts}) <= 1
    if not agree:
        print(f"{name}: launch counts differ: {sorted(counts)}")
    return agree


def describe(own: list[Sample], medians: dict[str, float]) -> str:
    times = [sample.step_ns for sample in own]
    median = statistics.median(times)
    ratios = [f"{median / medians[peer]:.3f}" if peer in medians else "" for peer in SETUPS[:2]]
    peak_mb = statistics.median(sample.peak_kb for sample in own) / 1024
    line = (
        f"  {own[0].setup:<12}{median / 1000:>11.3f}{(max(times) - min(times)) / median:>8.1%}"
        f"{ratios[0]:>8}{ratios[1]:>8}{peak_mb:>9.0f}"
    )
    inspected = [sample for sample in own if sample.launches_seen]
    if inspected:
        after_exit_s = statistics.median(sample.after_exit_s for sample in inspected)
        size = (inspected[0].file_bytes or 0) / (inspected[0].launches_seen or 1)
        line += f"{after_exit_s:>14.2f}{size:>14.1f}"
    return line


def print_table(name: str, samples: list[Sample]) -> None:
    by_setup = {setup: [s for s in samples if s.setup == setup] for setup in SETUPS}
    by_setup = {setup: own for setup, own in by_setup.items() if own}
    medians = {key: statistics.median(s.step_ns for s in own) for key, own in by_setup.items()}
    print(
        f"{name:<14}{'us/' + WORKLOADS[name].step:>11}{'spread':>8}{'/none':>8}{'/floor':>8}"
        f"{'peak MB':>9}{'after exit, s':>14}{'bytes/launch':>14}"
    )
    for own in by_setup.values():
        print(describe(own, medians))
    if {"none", "attrib", "nsys-stacks"} <= medians.keys():
        added = {setup: medians[setup] - medians["none"] for setup in ("attrib", "nsys-stacks")}
        print(
            f"  attrib adds {added['attrib'] / added['nsys-stacks']:.3f} of what nsys-stacks adds"
        )
    print(flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    add("--setups", nargs="+", choices=SETUPS, default=SETUPS)
    add("--repeats", type=int, default=5)
    add("--nsys-repeats", type=int, default=1, help="nsys takes much longer (default: 1)")
    add("--launches", type=int, default=300_000, help="in each run (default: 300,000)")
    add("--no-export", action="store_true", help="skip nsys's slow export and its count")
    add("--build", default=os.environ.get("ATTRIB_BUILD", "build"), help="the build folder")
    add("--cupti", help="the path of libcupti")
    add("--json", type=Path, help="also write every sample to this file")
    return parser.parse_args()


def measure_workload(bench: Bench, name: str, options: argparse.Namespace) -> list[Sample]:
    samples = []
    for repeat in range(options.repeats):
        with_nsys = bench.nsys and repeat < options.nsys_repeats
        setups = [setup for setup in options.setups if with_nsys or setup not in NSYS_OPTIONS]
        for setup in reversed(setups) if repeat % 2 else setups:
            samples.append(bench.measure(name, setup, repeat == 0 and not options.no_export))
    return samples


def main() -> int:
    options = parse_options()
    samples: list[Sample] = []
    agree = True
    with tempfile.TemporaryDirectory(prefix="attrib-bench-") as scratch:
        bench = Bench(options, Path(scratch))
        for name in options.workloads:
            own = measure_workload(bench, name, options)
            print_table(name, own)
            agree &= check_counts(name, own)
            samples += own
            if options.json:
                options.json.write_text(json.dumps([asdict(sample) for sample in samples]) + "\n")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
