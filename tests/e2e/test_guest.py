"""The program behaves as it does without attrib, and what goes wrong in the hook is reported."""

import contextlib
import os
import pty
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest
from harness import ATTRIB, REPO, Recording, environment, report, run
from harness.backend import FAKE_CUDA_LIB
from harness.command import TIMEOUT_S

NOBODY = 65534


def test_output_status_errno_signals_and_exceptions_are_unchanged(backend, tmp_path):
    command, typed = [backend.app("guest"), "surroundings"], "typed by the user\n"
    alone = run(*command, input=typed, status=42)
    assert alone.stdout.endswith("unwound\nthrown\nunwound\n" + typed)
    profile = tmp_path / "guest.attrib"
    profiled = backend.attrib("run", "-q", "-o", profile, *command, input=typed, status=42)
    assert (profiled.stdout, profiled.stderr) == (alone.stdout, alone.stderr)
    assert report(profile)["totals"]["launches"] == 4


@contextlib.contextmanager
def started_on(terminal, backend, case, profile):
    """`attrib run guest CASE` as a terminal's foreground job, which is killed if it hangs."""
    with subprocess.Popen(
        ["setsid", "--ctty", ATTRIB, "run", "-o", profile, backend.app("guest"), case],
        cwd=REPO,
        env=environment(backend.env),
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        # A test run that was started in the background has inherited SIG_IGN.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        watchdog = threading.Timer(TIMEOUT_S, os.killpg, [process.pid, signal.SIGKILL])
        watchdog.start()
        try:
            yield process
            process.wait()
        finally:
            watchdog.cancel()


def read_terminal(terminal, until=None):
    seen = b""
    with contextlib.suppress(OSError):  # how a terminal says that its other side has closed
        while (not until or until not in seen) and (more := os.read(terminal, 4096)):
            seen += more
    return seen.decode()


@pytest.mark.parametrize(
    ("case", "status", "launches", "last_words"),
    [
        ("until_signalled", -signal.SIGINT, 3, ""),
        ("counts_interrupts", 0, 5, "1 interrupt"),
    ],
)
def test_ctrl_c_reaches_the_program_once_and_still_gives_a_report(
    backend, case, status, launches, last_words, tmp_path
):
    terminal, other_side = pty.openpty()
    profile = tmp_path / "guest.attrib"
    with started_on(other_side, backend, case, profile) as process:
        os.close(other_side)
        assert "ready in the foreground" in read_terminal(terminal, until=b"foreground")
        os.write(terminal, b"\x03")
        screen = read_terminal(terminal)
    os.close(terminal)
    assert process.returncode == status
    assert last_words in screen
    assert "guest.cu:" in screen
    assert report(profile)["totals"]["launches"] == launches


def test_a_full_disk_stops_the_recording_and_not_the_program(recorder):
    recording = recorder.record("guest", "disk_fills_up")
    assert recording.stdout == "finished\n"
    assert recording.totals["launches"] >= 100
    assert re.search("too large|disk", recording.warnings), recording.warnings


@pytest.mark.parametrize(
    "function",
    [
        "cuptiSubscribe",
        "cuptiActivityRegisterCallbacks",
        "cuptiActivityEnable",
        "cuptiActivityFlushAll",
    ],
)
def test_a_cupti_error_is_named_and_the_program_runs_on(standin, function):
    recording = standin.record("spin", options=["-q"], env={"FAKE_CUPTI_FAIL": function})
    assert recording.stdout == "spun for 74 ms\n"
    assert recording.stderr.count("CUPTI_ERROR_") == 1, recording.stderr
    assert "CUPTI_ERROR_" in recording.warnings


def test_a_program_that_holds_cupti_keeps_it(recorder):
    recording = recorder.record("second_client", "subscribes_first")
    assert recording.stdout == "saw 10 launches\n"
    assert re.search("[Aa]nother .*CUPTI", recording.warnings), recording.warnings
    assert not re.search("no launches|no kernels|never initiali", recording.stderr)


def test_a_later_subscriber_takes_nothing_away(recorder):
    recording = recorder.record("second_client", "subscribes_later")
    assert recording.stdout == "finished\n"
    assert (recording.totals["launches"], recording.totals["untimed"]) == (20, 0)


def test_a_client_that_takes_the_buffers_is_named(recorder):
    recording = recorder.record("second_client", "takes_the_buffers")
    assert recording.stdout == "finished\n"
    assert recording.totals["launches"] == 20
    assert recording.totals["untimed"] <= 10
    if recording.totals["untimed"]:
        assert re.search("another (profiler|tool)", recording.warnings), recording.warnings


@pytest.mark.parametrize("oddity", ["ZERO", "BACKWARDS", "DROP"])
def test_launches_whose_records_are_bad_or_lost_count_as_untimed(standin, oddity):
    recording = standin.record("sizes", "growing_grid", env={f"FAKE_CUPTI_{oddity}_EVERY": 5})
    recording.check_marks()
    row = recording.row("square")
    assert (row["untimed"], row["kernel_ns"], row["min_ns"]) == (11, 44 * 2000, 2000)
    assert recording.totals["dropped"] == (11 if oddity == "DROP" else 0)
    assert "11 launches" in recording.warnings


def test_correlation_ids_may_wrap(standin):
    recording = standin.record("softmax", env={"FAKE_CUDA_FIRST_CORRELATION": 2**32 - 1000})
    recording.check_marks()
    assert recording.totals["untimed"] == 0


def test_the_environment_stays_out_of_the_files(standin):
    recording = standin.record("spin", env={"SERVICE_PASSWORD": "correct-horse-battery"})
    for file in [recording.profile, *recording.spool.iterdir()]:
        assert b"correct-horse-battery" not in file.read_bytes()


@pytest.mark.skipif(os.geteuid() != 0, reason="the whole suite is already running unprivileged")
def test_an_ordinary_user_with_a_read_only_home_gets_the_same_sites(backend):
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders are closed to other users
        folder = Path(name)
        folder.chmod(0o777)
        (folder / "home").mkdir(0o555)
        shutil.copytree(ATTRIB.parents[1] / "lib", folder / "lib")
        shutil.copytree(ATTRIB.parent, folder / "bin")
        program = shutil.copy(backend.app("sizes"), folder)
        env = {"HOME": folder / "home", "TMPDIR": folder}
        if not backend.is_gpu:
            fake = shutil.copytree(FAKE_CUDA_LIB, folder / "fake")
            env |= {"ATTRIB_CUPTI": fake / "libcupti.so.13", "LD_LIBRARY_PATH": fake}
        user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        run(*user, "bin/attrib", "run", program, "growing_grid", cwd=folder, env=env)
        source = REPO / "test_apps" / "sizes.cu"
        Recording(folder / "sizes.1.attrib", source, "growing_grid").check_marks()
