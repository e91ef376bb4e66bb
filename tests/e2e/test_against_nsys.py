"""Counts and durations agree with Nsight Systems, found through $NSYS or on the PATH."""

import contextlib
import os
import shutil
import sqlite3
from collections import Counter

import pytest
from harness import run

NSYS = os.environ.get("NSYS") or shutil.which("nsys")
pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not NSYS, reason="needs nsys for an independent count: set $NSYS"),
]
KERNELS = """SELECT value, count(*), sum(end - start) FROM CUPTI_ACTIVITY_KIND_KERNEL
             JOIN StringIds ON id = mangledName GROUP BY value"""


def nsys_database(program, folder):
    options = ["-t", "cuda", "-s", "none", "--cpuctxsw=none"]
    run(NSYS, "profile", *options, "-o", folder / "run", program)
    run(NSYS, "export", "-t", "sqlite", "-o", folder / "run.sqlite", folder / "run.nsys-rep")
    return contextlib.closing(sqlite3.connect(folder / "run.sqlite"))


def count_and_bytes(database, table):
    """nsys leaves out a table that would be empty."""
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
        return 0, 0
    return database.execute(f"SELECT count(*), total(bytes) FROM {table}").fetchone()


def check_counts(recording, database):
    ours = Counter()
    for row in recording.rows:
        ours.update({kernel["symbol"]: kernel["launches"] for kernel in row["kernels"]})
    assert ours == {symbol: count for symbol, count, _ in database.execute(KERNELS)}
    totals = recording.totals
    copies = count_and_bytes(database, "CUPTI_ACTIVITY_KIND_MEMCPY")
    assert (totals["copies"], totals["copy_bytes"]) == copies
    assert totals["memsets"] == count_and_bytes(database, "CUPTI_ACTIVITY_KIND_MEMSET")[0]


@pytest.mark.parametrize("app", ["gather", "softmax", "mixed"])
def test_counts_equal_those_of_nsys(gpu, app, tmp_path):
    with nsys_database(gpu.app(app), tmp_path) as database:
        check_counts(gpu.record(app), database)


@pytest.mark.exclusive
def test_spin_counts_and_time_equal_those_of_nsys(gpu, tmp_path):
    recording = gpu.record("spin")
    with nsys_database(gpu.app("spin"), tmp_path) as database:
        check_counts(recording, database)
        ((_, _, kernel_ns),) = database.execute(KERNELS)
    assert recording.totals["kernel_ns"] == pytest.approx(kernel_ns, rel=0.02)
