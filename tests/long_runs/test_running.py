"""Reading, saving and watching a job that is running."""

import contextlib
import json
import os
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from harness import ATTRIB, REPO, attrib, report, running
from serving import launches_by_site, serving, wait_until

sys.path.append(str(REPO / "tests" / "browse"))

from tmux_terminal import Terminal  # noqa: E402

SMALL_SEGMENTS = {"ATTRIB_SEGMENT_BYTES": "128K"}


def test_every_reading_command_takes_a_running_job_calmly(standin, tmp_path):
    with serving(standin, tmp_path, env=SMALL_SEGMENTS) as server:
        server.do("allocate", 1 << 20)
        server.do("first", 20_000)
        server.do("steps", 1)
        wait_until(lambda: list(server.spool.glob("events.*")))
        for command in (["report"], ["annotate"], ["memory"], ["trace", "-n", "3"]):
            result = attrib(*command, server.profile)
            assert "warning" not in result.stdout + result.stderr
        attrib("export", "-o", tmp_path / "a.html", server.profile)
        attrib("diff", server.profile, server.spool)
        text = attrib("report", cwd=tmp_path).stdout
        assert "Still running; this is the job as of" in text and "Candidates" not in text
        assert server.launches()["first"] == 20_000


def test_steps_whose_work_is_still_on_its_way_are_not_counted(standin, tmp_path):
    with serving(standin, tmp_path) as server:
        server.do("steps", 1)
        wait_until(lambda: server.launches().get("step", 0) > 20)
        document = report(server.profile, "--steady")
    waits = sum(row["syncs"] for row in document["rows"])
    assert abs(launches_by_site(document)["step"] - waits) <= 1


def test_a_time_with_a_minus_counts_back_from_now(standin, tmp_path):
    with serving(standin, tmp_path) as server:
        server.do("first", 10)
        time.sleep(0.3)
        server.do("second", 3)
        wait_until(lambda: "second" in server.launches())
        assert server.launches("--from", "-1h") == {"first": 10, "second": 3}
        assert server.launches("--from", "-1ms") == {}
        whole_ns = server.finish()["totals"]["elapsed_ns"]
    events = json.loads(attrib("trace", server.profile, "--format", "json").stdout)["rows"]
    between = f"-{whole_ns - events[-3]['start_ns'] + 150_000_000}ns"
    assert server.launches("--from", between) == {"second": 3}
    assert server.launches("--to", between) == {"first": 10}
    assert "is not after" in attrib("report", "--from", "-1s", "--to", "-2s", status=2).stderr


def test_save_writes_the_job_so_far_and_leaves_it_as_it_is(standin, tmp_path):
    with serving(standin, tmp_path, env=SMALL_SEGMENTS) as server:
        server.do("first", 20_000)
        wait_until(lambda: server.launches() == {"first": 20_000})
        assert "saved job.saved1.attrib" in attrib("save", cwd=tmp_path).stderr
        server.do("second", 5)
        wait_until(lambda: "second" in server.launches())
        assert "second" in launches_by_site(report(cwd=tmp_path))
        attrib("save", server.pid, cwd=tmp_path)
        assert "reading job.attrib.spool" in attrib("report", cwd=tmp_path).stderr
        own_name = attrib("save", "-o", "job.attrib", cwd=tmp_path, status=1)
        assert "a running job is to write job.attrib" in own_name.stderr
        again = attrib("save", "-o", "job.saved1.attrib", cwd=tmp_path, status=1)
        assert "Add -f to replace it" in again.stderr
        final = server.finish()
    first, second = (report(tmp_path / f"job.saved{n}.attrib", "--from", "0") for n in (1, 2))
    assert launches_by_site(first) == {"first": 20_000} and first["warnings"] == []
    assert launches_by_site(second) == launches_by_site(final) == {"first": 20_000, "second": 5}
    assert "has ended" in attrib("save", server.profile, status=1).stderr


def test_the_spools_of_processes_that_have_ended_go(standin, tmp_path):
    script = 'for i in 1 2 3; do echo first 2000 | "$0" >/dev/null; done; exec "$0"'
    with serving(standin, tmp_path, env=SMALL_SEGMENTS, wrapper=["sh", "-c", script]) as server:
        server.do("second", 2000)
        wait_until(lambda: server.do("second", 100) + len(list(server.spool.glob("*.spool"))) == 1)
        document = server.finish()
    assert launches_by_site(document)["first"] == 6000
    assert document["totals"]["processes"] == 4 and document["warnings"] == []


def test_a_checkpoint_that_is_newer_than_the_spools(standin, tmp_path):
    """As a reader finds it that was held up between opening the spools and the checkpoint."""
    early = tmp_path / "copy.attrib.spool"
    early.mkdir()
    script = f'echo second 3 | "$0" >/dev/null; cp "$ATTRIB_SPOOL"/*.spool {early}; exec "$0"'
    with serving(standin, tmp_path, env=SMALL_SEGMENTS, wrapper=["sh", "-c", script]) as server:
        (ended,) = early.iterdir()
        wait_until(lambda: server.do("first", 2000) or not (server.spool / ended.name).exists())
        checkpoint = server.spool / "checkpoint"
        saved_ns = checkpoint.stat().st_mtime_ns
        wait_until(lambda: server.do("first", 2000) or checkpoint.stat().st_mtime_ns > saved_ns)
        for name in ("checkpoint", "run.json"):
            shutil.copy(server.spool / name, early)
        document = report(early)
    assert launches_by_site(document)["second"] == 3
    assert "abruptly" not in "".join(document["warnings"])  # the one whose spool was not listed


def holds_a_spool(pid):
    with contextlib.suppress(OSError):
        return any(fd.readlink().suffix == ".spool" for fd in Path(f"/proc/{pid}/fd").iterdir())


def test_a_job_that_ends_under_its_readers_gives_its_profile(standin, tmp_path):
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(serving(standin, tmp_path, "--keep-spool"))
        server.do("first", 400_000)
        readers = []
        for command in (["report", "--steps", "none"], ["save"]):
            reader = stack.enter_context(running(ATTRIB, *command, server.profile, cwd=tmp_path))
            while not holds_a_spool(reader.pid):
                assert reader.poll() is None
            reader.send_signal(signal.SIGSTOP)
            readers.append(reader)
        server.do("second", 5)
        server.finish()
        for reader in readers:
            reader.send_signal(signal.SIGCONT)
        (text, _), (_, complaint) = (reader.communicate() for reader in readers)
    assert "400,005 kernels" in text and "Still running" not in text
    assert "has just ended" in complaint and not list(tmp_path.glob("*.saved*"))


def test_a_job_on_another_host_runs_for_as_long_as_it_shows_life(standin, tmp_path):
    with serving(standin, tmp_path) as server:
        server.do("first", 1)
    description = json.loads((server.spool / "run.json").read_text())
    (server.spool / "run.json").write_text(json.dumps(description | {"host": "elsewhere"}))
    assert "Still running" in attrib("report", server.profile).stdout
    os.utime(server.spool / "control", (0, 0))
    assert "was not seen to end" in attrib("report", server.profile).stdout


@pytest.fixture
def terminal(tmp_path):
    terminal = Terminal(tmp_path)
    yield terminal
    terminal.close()


def test_top_follows_the_job_holds_an_opened_row_and_sees_the_end(standin, tmp_path, terminal):
    def shows(*texts):
        return wait_until(lambda: all(text in terminal.dump() for text in texts))

    with serving(standin, tmp_path) as server:
        server.do("allocate", 3 << 20)
        terminal.start(ATTRIB, "top", "--last", "1s")
        shows("no GPU work, holds 3.00 MiB", "live")
        server.do("steps", 1)
        shows("ms a step, GPU busy", "spin<<<1, 1, 0, own>>>(5 * MS);")
        terminal.press("Enter")
        shows("held; Esc goes on")
        server.do("rest")
        terminal.press("Escape")
        shows("no GPU work", "live")
        server.finish()
        shows("the job has ended")
    terminal.press("q")
    assert terminal.finish() == 0, terminal.stderr()


def test_top_gives_the_busy_share_of_a_job_with_no_loop(standin, tmp_path, terminal):
    with serving(standin, tmp_path) as server:
        server.do("second", 1)
        terminal.start(ATTRIB, "top", "--last", "1h")
        wait_until(lambda: "s: GPU busy" in terminal.dump())


def test_top_and_report_say_that_a_job_is_not_recording(standin, tmp_path, terminal):
    with serving(standin, tmp_path, "--paused") as server:
        server.do("steps", 1)
        terminal.start(ATTRIB, "top")
        wait_until(lambda: "Not recording; `attrib start` begins" in terminal.dump())
        assert "It is not recording" in attrib("report", server.profile).stdout
        server.switch("start")
        wait_until(lambda: "GPU busy" in terminal.dump())
        assert "not recording" not in attrib("report", server.profile).stdout


def test_top_needs_a_terminal_and_chooses_its_own_window(standin, tmp_path):
    assert "--last TIME says how many" in attrib("top", "--from", "1s", status=2).stderr
    with serving(standin, tmp_path) as server:
        assert "terminal" in attrib("top", server.profile, status=1).stderr
