#!/usr/bin/env python3
"""Measures on a GPU what it costs to leave attrib on.

switches: a launch's time when paused, after a stop and outside a capture range, beside no profiler.
storm:    a long run at full rate: its disk, its launches beside the floor's, how far
          `attrib top` is behind the GPU near its end, and the wait after it.

Programs stay alive and take short turns on one core, so that a machine's drift falls on all alike.
"""

from __future__ import annotations

import argparse
import fcntl
import json
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import threading
import time
from pathlib import Path

from overhead import find_cupti, run

TURN = 20_000
TOP_SECONDS = 22
DISK_BYTES_A_LAUNCH = 10


class Program:
    """`launches turns`, alone or under a profiler."""

    def __init__(self, options: argparse.Namespace, profile: Path, setup: list[str] | str) -> None:
        self.attrib: str = os.environ.get("ATTRIB") or f"{options.build}/bin/attrib"
        self.profile = profile
        self.launches = 0
        env = {**os.environ, "ATTRIB_CUPTI": options.cupti}
        command = [f"{options.build}/bench/launches", "turns", "50", "0"]
        if setup == "floor":
            env["CUDA_INJECTION64_PATH"] = str(Path(options.build, "bench/libfloor.so").resolve())
        elif isinstance(setup, list):
            command = [self.attrib, "run", "-o", str(profile), *setup, "--", *command]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=env)

    def order(self, word: str, count: int) -> float:
        """Returns the nanoseconds that each launch took."""
        assert self.process.stdin and self.process.stdout and self.process.stderr
        self.process.stdin.write(f"{word} {count}\n".encode())
        self.process.stdin.flush()
        self.launches += count
        return int(self.process.stdout.readline() or self.process.stderr.read()) / max(count, 1)

    def switch(self, command: str) -> None:
        run([self.attrib, command, str(self.profile)])

    def finish(self) -> str:
        _, errors = self.process.communicate(b"")
        if self.process.returncode:
            sys.exit(f"{self.process.args!r} failed:\n{errors.decode()}")
        return errors.decode()


def take_turns(programs: list[Program], rounds: int) -> list[list[float]]:
    for program in programs:
        program.order("launch", TURN // 10)
    turns = [[program.order("launch", TURN) for program in programs] for _ in range(rounds)]
    return [list(times) for times in zip(*turns, strict=True)]


def bench_switches(options: argparse.Namespace, scratch: Path) -> None:
    in_range = ["--capture-range", "profiler-api"]
    setups: dict[str, list[str] | str] = {
        "none": "none",
        "paused": ["--paused"],
        "after a stop": ["--paused"],
        "before a capture range": in_range,
        "after a capture range": in_range,
        "after the last range": [*in_range, "--capture-count", "1"],
        "floor": "floor",
        "recording": [],
    }
    names = [name for _ in range(options.copies) for name in setups]
    programs = [Program(options, scratch / f"{i}.attrib", setups[n]) for i, n in enumerate(names)]
    for name, program in zip(names, programs, strict=True):
        program.order("launch", 100)
        if name == "after a stop":
            program.switch("start")
            program.order("launch", 1000)
            program.switch("stop")
        elif "after" in name:
            program.order("capture", 1000)
    time.sleep(1.5)
    turns = take_turns(programs, options.rounds)
    medians: dict[str, list[float]] = {name: [] for name in setups}
    for name, program, times in zip(names, programs, turns, strict=True):
        medians[name].append(statistics.median(times))
        program.finish()
    none, floor = (statistics.median(medians[name]) for name in ("none", "floor"))
    print(f"{'':26}{'ns':>7}{'/ none':>8}{'/ floor':>8}  each program")
    for name, values in medians.items():
        middle, each = statistics.median(values), " ".join(f"{value:.0f}" for value in values)
        print(f"{name:26}{middle:7.0f}{middle / none:8.3f}{middle / floor:8.3f}  {each}")


def disk_bytes(folder: Path) -> int:
    total = 0
    for place, _, names in os.walk(folder):
        for name in names:
            try:
                total += os.stat(Path(place, name)).st_blocks * 512
            except FileNotFoundError:
                continue
    return total


def lags_of_top(program: Program) -> list[float]:
    """Each marker is a kernel of a new name, launched once in the middle of a storm."""
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
    command = [program.attrib, "top", "--by", "kernel", str(program.profile)]
    env = {**os.environ, "TERM": "xterm"}
    top = subprocess.Popen(command, stdin=terminal, stdout=terminal, env=env)

    def storm_until(text: bytes, patience_s: float) -> float:
        start, shown = time.monotonic(), b""
        while text not in shown and time.monotonic() - start < patience_s:
            os.write(screen, b"\x0c")  # repaints all, so that the text comes in one piece
            program.order("launch", TURN // 2)
            while select.select([screen], [], [], 0)[0]:
                shown += os.read(screen, 1 << 16)
        return time.monotonic() - start

    storm_until(b"\0never", 3)
    lags = []
    for marker in range(4):
        program.order(f"marker{marker}", 1)
        lags.append(storm_until(f"marker<{marker}>".encode(), 4))
        storm_until(b"\0never", 0.13 * marker)
    os.write(screen, b"Q")
    storm_until(b"\0never", 0.5)
    top.wait(10)
    return lags


def bench_storm(options: argparse.Namespace, scratch: Path) -> None:
    folder = scratch / "storm"
    folder.mkdir()
    floor, program = Program(options, folder, "floor"), Program(options, folder / "a.attrib", [])
    looks: list[tuple[int, int]] = []

    def watch_disk() -> None:
        while program.process.poll() is None:
            looks.append((max(program.launches - 5 * TURN, 0), disk_bytes(folder)))
            time.sleep(0.02)

    take_turns([floor, program], 1)
    watcher = threading.Thread(target=watch_disk)
    watcher.start()
    floors = [floor.order("launch", 5 * TURN) for _ in range(4)]
    end, turns = time.monotonic() + options.seconds, []
    lags: list[float] = []
    while time.monotonic() < end:
        turns.append(program.order("launch", 5 * TURN))
        if not lags and end - time.monotonic() < TOP_SECONDS:
            lags = lags_of_top(program)
    exit_s = time.monotonic()
    summary = program.finish()
    wait_s = time.monotonic() - exit_s
    watcher.join()
    floors += [floor.order("launch", 5 * TURN) for _ in range(4)]
    floor.finish()

    report = ["report", "--format", "json", "--steps", "none", str(program.profile)]
    totals = json.loads(run([program.attrib, *report]))["totals"]
    if (totals["launches"], totals["untimed"], totals["dropped"]) != (program.launches, 0, 0):
        sys.exit(f"{program.launches} launches were made, but the profile has {totals}")
    beyond = max(used - DISK_BYTES_A_LAUNCH * launches for launches, used in looks)
    own, peer = statistics.median(turns), statistics.median(floors)
    print(summary)
    print(f"{program.launches:,} launches in {options.seconds} s, all counted and timed")
    print(f"a launch: {own:.0f} ns, {own / peer:.3f} times the floor's {peer:.0f}")
    print(f"disk: at most {max(used for _, used in looks) / 1e6:.1f} MB")
    print(f"      at most {beyond / 1e6:.1f} MB beyond {DISK_BYTES_A_LAUNCH} bytes a launch")
    print(f"profile: {program.profile.stat().st_size / program.launches:.2f} bytes a launch")
    print("top is behind the GPU by", ", ".join(f"{lag:.2f} s" for lag in lags))
    print(f"from the last launch to the end of the report: {wait_s:.2f} s")


def main() -> None:
    parts = {"switches": bench_switches, "storm": bench_storm}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--build", default="build")
    parser.add_argument("--cupti")
    parser.add_argument("--seconds", type=int, default=60, help="of the storm")
    parser.add_argument("--copies", type=int, default=3, help="programs of each set-up")
    parser.add_argument("--rounds", type=int, default=9, help="turns of each program")
    options = parser.parse_args()
    options.cupti = options.cupti or find_cupti()
    with tempfile.TemporaryDirectory() as scratch:
        for part in options.parts:
            parts[part](options, Path(scratch))


if __name__ == "__main__":
    main()
