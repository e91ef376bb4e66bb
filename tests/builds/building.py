"""Compiles and links what nvcc made of test_apps/builds/, against the stand-in CUDA."""

import contextlib
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, REPO, Backend, Recording, read_marks, run
from harness.backend import FAKE_CUDA_LIB
from harness.marks import disagreements

SOURCES = REPO / "test_apps" / "builds"
PREPROCESSED = BUILD / "obj" / "apps" / "builds"
STATIC_RUNTIME = FAKE_CUDA_LIB / "libcudart_static.a"
PROGRAM_MARKS = read_marks(SOURCES / "program.cu") + read_marks(SOURCES / "host.cpp")


@dataclass
class Builder:
    folder: Path
    standin: Backend

    def compile(self, name, flags):
        """`flags` starts with the compiler. Paths in the input are relative to the repository."""
        source = PREPROCESSED / (name + ("-clang.ii" if flags.startswith("clang") else ".ii"))
        output = self.folder / f"{source.stem}.o"
        run(*flags.split(), "-std=c++17", "-w", "-c", source, "-o", output)
        return output

    def link(self, objects, flags, runtime=STATIC_RUNTIME):
        program = self.folder / "program"
        libraries = [f"-L{FAKE_CUDA_LIB}", runtime, "-lcuda", "-pthread"]
        rpath = f"-Wl,--disable-new-dtags,-rpath,{FAKE_CUDA_LIB}"
        run(*flags.split(), "-w", *objects, *libraries, rpath, "-o", program)
        return program

    def build(self, name, flags):
        return self.link([self.compile(name, flags)], flags)

    def program(self, flags, host_flags=None, runtime=STATIC_RUNTIME):
        """program.cu and host.cpp."""
        objects = [self.compile("program", flags), self.compile("host", host_flags or flags)]
        return self.link(objects, flags, runtime)

    def record(self, *command, options=(), source=None, case=None, **run_options):
        profile = self.folder / "run.attrib"
        arguments = ["run", "-f", "-o", profile, *options, "--", *command]
        result = self.standin.attrib(*arguments, **run_options)
        return Recording(profile, source, case, result.returncode, result.stdout, result.stderr)


def gpu_rows(rows):
    return [row for row in rows if row["launches"] + row["copies"] + row["memsets"]]


def check_exact(recording, marks=PROGRAM_MARKS):
    """Every operation is on its marked line, and no site is in doubt."""
    problems = list(disagreements(marks, recording.rows))
    assert not problems, "\n".join([*problems, recording.text()])
    assert not any(row["approximate"] for row in gpu_rows(recording.rows)), recording.text()


def query(recording, statement):
    with contextlib.closing(sqlite3.connect(recording.profile)) as database:
        return database.execute(statement).fetchall()


def addresses_by_module(recording):
    """The addresses of a profile's frames, in each module that has lines."""
    statement = """SELECT DISTINCT path, address FROM frames JOIN modules ON module = modules.id
        WHERE module IN (SELECT module FROM frames WHERE line > 0)"""
    found = {}
    for path, address in query(recording, statement):
        found.setdefault(path, []).append(address)
    return found
