#!/usr/bin/env python3
"""Compares the symbolizer with llvm-symbolizer and addr2line on one large binary.

Each tool names the same addresses, with inline chains and demangled names, in a process of its own.
The addresses follow call instructions drawn at random from the whole binary, as a stack's would.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

Position = tuple[str, int]  # a file's base name and a line
Chain = list[Position]


@dataclass
class Tool:
    name: str
    command: list[str]
    input: str
    cpu_s: list[float] = field(default_factory=list)
    peak_mb: list[float] = field(default_factory=list)
    output: str = ""

    def measure(self) -> None:
        with tempfile.TemporaryFile("w+") as stdin, tempfile.TemporaryFile("w+") as stdout:
            stdin.write(self.input)
            stdin.seek(0)
            offline = {**os.environ, "DEBUGINFOD_URLS": ""}
            process = subprocess.Popen(self.command, stdin=stdin, stdout=stdout, env=offline)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode != 0:
                raise SystemExit(f"{self.name} ended with {process.returncode}")
            stdout.seek(0)
            self.output = stdout.read()
        self.cpu_s.append(usage.ru_utime + usage.ru_stime)
        self.peak_mb.append(usage.ru_maxrss * 1024 / 1e6)


def return_addresses(binary: Path, count: int) -> list[int]:
    command = ["objdump", "-d", "--no-show-raw-insn", "-j", ".text", str(binary)]
    found, after_call = [], False
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as objdump:
        assert objdump.stdout
        for line in objdump.stdout:
            address, _, instruction = line.partition(":\t")
            if instruction:
                if after_call:
                    found.append(int(address, 16))
                after_call = instruction.startswith(("call", "bl\t", "blr\t"))
    return random.Random(0).sample(found, min(count, len(found)))


def dwarf_bytes(path: Path) -> int:
    """The size of the debug sections once decompressed."""
    listing = subprocess.run(["readelf", "-tW", path], capture_output=True, text=True).stdout
    total = 0
    for section in re.split(r"\n +\[ *\d+\] ", listing):
        size = re.search(r"(?:ZLIB|ZSTD), (\w+)", section) or re.search(
            r"PROGBITS +\w+ \w+ (\w+)", section
        )
        if section.startswith(".debug_") and size:
            total += int(size[1], 16)
    return total


def make_tools(symbolize: Path, dwarf_file: Path, addresses: list[int]) -> list[Tool]:
    calls = "".join(f"{address - 1:#x}\n" for address in addresses)
    stacks = "".join(f"{address:x} - {dwarf_file}\n\n" for address in addresses)
    peers = [
        Tool(
            "llvm-symbolizer",
            ["llvm-symbolizer", "--output-style=JSON", f"--obj={dwarf_file}"],
            calls,
        ),
        Tool("addr2line -i", ["addr2line", "-i", "-f", "-C", "-e", str(dwarf_file)], calls),
    ]
    ours = Tool("attrib", [str(symbolize)], stacks)
    return [ours, *(peer for peer in peers if shutil.which(peer.command[0]))]


def position(file: str, line: int) -> Position:
    return (Path(file).name, line) if line else ("", 0)


def our_chains(output: str) -> list[Chain]:
    frames = (
        [line.split("\t") for line in stack.splitlines()] for stack in output.split("\n\n")[:-1]
    )
    return [[position(fields[3], int(fields[4])) for fields in stack] for stack in frames]


def llvm_chains(output: str) -> list[Chain]:
    answers = (json.loads(line)["Symbol"] for line in output.splitlines())
    return [[position(frame["FileName"], frame["Line"]) for frame in one] for one in answers]


def print_agreement(ours: Tool, llvm: Tool, addresses: list[int]) -> None:
    chains = our_chains(ours.output)
    pairs = zip(addresses, chains, llvm_chains(llvm.output), strict=True)
    differing = [address for address, left, right in pairs if left != right]
    print(
        f"{sum(map(len, chains)):,} frames; the files and lines of "
        f"{len(addresses) - len(differing):,} whole chains equal llvm-symbolizer's"
    )
    if differing:
        print("some that differ:", *(f"{address - 1:#x}" for address in differing[:10]))


def print_table(tools: list[Tool]) -> None:
    base_s, base_mb = statistics.median(tools[0].cpu_s), max(tools[0].peak_mb)
    print(f"{'':16} {'CPU s':>8} {'(min to max)':>18} {'ratio':>6} {'peak MB':>8} {'ratio':>6}")
    for tool in tools:
        cpu_s, peak_mb = statistics.median(tool.cpu_s), max(tool.peak_mb)
        spread = f"({min(tool.cpu_s):.2f} to {max(tool.cpu_s):.2f})"
        print(
            f"{tool.name:16} {cpu_s:8.2f} {spread:>18} {cpu_s / base_s:6.1f} "
            f"{peak_mb:8.0f} {peak_mb / base_mb:6.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("debug_file", type=Path, nargs="?", help="if the binary is stripped")
    parser.add_argument("--symbolize", type=Path, default=Path("build/tests/symbolize"))
    parser.add_argument("--addresses", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    dwarf_file = options.debug_file or options.binary
    addresses = return_addresses(options.binary, options.addresses)
    tools = make_tools(options.symbolize, dwarf_file, addresses)
    print(
        f"{len(addresses):,} addresses in {options.binary.name}, "
        f"{dwarf_bytes(dwarf_file) / 1e6:,.0f} MB of DWARF",
        flush=True,
    )
    for _ in range(options.repeats):
        for tool in tools:
            tool.measure()
    print_table(tools)
    for tool in tools:
        if tool.name == "llvm-symbolizer":
            print_agreement(tools[0], tool, addresses)


if __name__ == "__main__":
    main()
