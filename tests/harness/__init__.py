"""What the pytest folders share. conftest.py has the fixtures: `standin`, `gpu` and `backend`.

def test_two_gathers(backend):  # once on the stand-in CUDA, once on a real GPU
    recording = backend.record("gather")
    recording.check_marks()
    assert recording.report("--by", "kernel")["totals"]["launches"] == 8
"""

from harness.backend import Backend
from harness.command import (
    ATTRIB,
    BUILD,
    DIST,
    REPO,
    attrib,
    children_of,
    environment,
    report,
    run,
    running,
)
from harness.marks import Mark, line_of, read_marks
from harness.recording import MS, US, Recording, check_rows_add_up

__all__ = [
    "ATTRIB",
    "BUILD",
    "DIST",
    "MS",
    "REPO",
    "US",
    "Backend",
    "Mark",
    "Recording",
    "attrib",
    "check_rows_add_up",
    "children_of",
    "environment",
    "line_of",
    "read_marks",
    "report",
    "run",
    "running",
]
