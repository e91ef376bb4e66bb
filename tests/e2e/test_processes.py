"""Children are followed into one profile, and the ranks of a job merge into one view."""

import re
import shlex
import shutil

import pytest
from harness import ATTRIB, REPO, Recording, attrib, report, run

SOURCE = REPO / "test_apps" / "processes.cu"
MPIRUN = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", "8"]
MPI_ENV = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1}
needs_mpi = pytest.mark.skipif(not shutil.which("mpirun"), reason="needs Open MPI's mpirun")


def launches_by_process(*files):
    return sorted(row["launches"] for row in report("--by", "process", *files)["rows"])


def test_forked_workers_are_neither_lost_nor_repeated(recorder):
    recording = recorder.record("processes", "workers")
    recording.check_marks()
    assert recording.totals["processes"] == 4
    assert launches_by_process(recording.profile) == [5, 10, 20, 30]


def test_both_images_of_one_pid_are_kept(recorder):
    recording = recorder.record("processes", "exec_after_work")
    recording.check_marks()
    assert recording.totals["processes"] == 2


def test_a_shell_script_is_followed(backend, tmp_path):
    app = shlex.quote(str(backend.app("processes")))
    script = tmp_path / "job.sh"
    script.write_text(f"#!/bin/sh\ncd /\n{app} twenty &\n{app} after_exec\nwait\nexit 5\n")
    script.chmod(0o755)
    backend.attrib("run", "-o", "job.attrib", "./job.sh", cwd=tmp_path, status=5)
    assert launches_by_process(tmp_path / "job.attrib") == [2, 20]


def check_eight_ranks(profile):
    recording = Recording(profile, SOURCE, "rank")
    recording.check_marks()
    rows = recording.report("--by", "rank")["rows"]
    assert {row["rank"]: row["launches"] for row in rows} == {rank: rank + 1 for rank in range(8)}


def rank_command(backend, output):
    return [ATTRIB, "run", "-o", output, "--", backend.app("processes"), "rank"]


@needs_mpi
def test_attrib_around_mpirun(backend, tmp_path):
    command = [
        "run",
        "-o",
        tmp_path / "job.attrib",
        "--",
        *MPIRUN,
        backend.app("processes"),
        "rank",
    ]
    backend.attrib(*command, env=MPI_ENV)
    check_eight_ranks(tmp_path / "job.attrib")


@needs_mpi
def test_attrib_under_mpirun(backend, tmp_path):
    result = run(
        *MPIRUN, *rank_command(backend, tmp_path / "job.attrib"), env=MPI_ENV | backend.env
    )
    files = sorted(tmp_path.iterdir())
    assert [file.name for file in files] == [f"job.rank{rank}.attrib" for rank in range(8)]
    assert result.stderr.count("processes.cu:") <= 2, "the ranks each print a table"

    attrib("merge", "-o", tmp_path / "all.attrib", *files)
    check_eight_ranks(tmp_path / "all.attrib")
    assert report(*files)["rows"] == report(tmp_path / "all.attrib")["rows"]
    assert re.search(r"rank \d", attrib("report", *files).stdout), "no slowest rank is shown"
