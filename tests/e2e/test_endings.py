"""However a program ends, every launch is in the profile, and finished kernels have their times."""

import re
import signal
import time

import pytest
from harness import REPO, Recording, attrib, report


@pytest.mark.parametrize(
    ("case", "status", "stdout"),
    [
        ("by_abort", 128 + signal.SIGABRT, ""),
        ("by_segfault", 128 + signal.SIGSEGV, ""),
        ("by_sigterm", 128 + signal.SIGTERM, ""),
        ("by_sigkill", 128 + signal.SIGKILL, ""),
        ("by_quick_exit", 7, ""),
        ("by_exec", 0, "replaced\n"),
    ],
)
def test_an_abrupt_end(timed_recorder, case, status, stdout):
    recording = timed_recorder.record("endings", case, status=status)
    recording.check_marks()
    assert recording.stdout == stdout
    assert recording.totals["dropped"] == 0
    assert re.search("signal|abruptly", recording.warnings)


def check_is_the_suspect(recording, name):
    """Untimed work would otherwise sort last, below the top that `run` prints."""
    assert f"endings.cu:{recording.mark(name).line}" in recording.stderr
    assert [row["line"] for row in recording.rows if row["untimed"]] == [recording.mark(name).line]


def test_a_device_fault_lists_the_untimed_launch(timed_recorder):
    recording = timed_recorder.record("endings", "device_fault", status=1)
    assert recording.stdout == "cudaErrorIllegalAddress\n"
    recording.check_marks()
    check_is_the_suspect(recording, "write_out_of_bounds")
    assert "device fault" in recording.warnings


def test_a_hang_lists_the_untimed_launch(timed_recorder):
    recording = timed_recorder.record("endings", "hang", status=128 + signal.SIGALRM)
    recording.check_marks()
    check_is_the_suspect(recording, "spin")
    assert "cudaDeviceSynchronize" in recording.warnings


def test_a_kernel_still_running_at_exit_is_timed_or_said_to_be_untimed(timed_recorder):
    recording = timed_recorder.record("endings", "still_running")
    recording.check_marks()
    row = recording.row("spin")
    assert row["kernel_ns"] == (0 if row["untimed"] else pytest.approx(100e6, rel=0.02))


def test_a_launch_from_a_static_destructor(timed_recorder):
    recording = timed_recorder.record("endings", "static_destructor")
    assert recording.stdout == "cudaSuccess\n"
    recording.check_marks()
    assert recording.totals["untimed"] == 0


def wait_until_gone(spool):
    """A killed process holds its rings until the driver has torn its context down."""
    deadline = time.monotonic() + 10
    while "still running" in "".join(report(spool)["warnings"]) and time.monotonic() < deadline:
        time.sleep(0.05)


def test_a_run_killed_with_its_launcher_is_read_merged_and_recovered(timed_backend, tmp_path):
    profile, spool = tmp_path / "killed.attrib", tmp_path / "killed.attrib.spool"
    command = ["run", "-o", profile, timed_backend.app("endings"), "with_launcher"]
    timed_backend.attrib(*command, status=-signal.SIGKILL)
    assert not profile.exists()
    wait_until_gone(spool)
    source = REPO / "test_apps" / "endings.cu"
    Recording(spool, source, "with_launcher").check_marks()

    attrib("merge", "-o", tmp_path / "merged.attrib", spool)
    attrib("recover", spool)
    assert not spool.exists()
    recovered = Recording(profile, source, "with_launcher")
    recovered.check_marks()
    assert "killed" in recovered.warnings
    assert report(tmp_path / "merged.attrib")["rows"] == recovered.rows
