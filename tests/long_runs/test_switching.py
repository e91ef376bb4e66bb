"""run --paused, --delay and --duration; start and stop."""

import contextlib
import os
import struct
import time
from pathlib import Path

import pytest
from harness import ATTRIB, attrib, report, run
from serving import NODES, launches_by_site, serving, wait_until

OLD_CUPTI = {"FAKE_CUPTI_VERSION": 26}


def has_loaded_cupti(server):
    return "libcupti" in Path(f"/proc/{server.pid}/maps").read_text()


def facts_of(profile):
    return attrib("report", profile).stdout


def test_only_the_work_between_start_and_stop_is_recorded(backend, tmp_path):
    with serving(backend, tmp_path, "--paused") as server:
        server.do("first", 7)
        assert not has_loaded_cupti(server)
        assert "`attrib start` begins recording" in "".join(report(server.profile)["warnings"])
        for count in (100, 20, 3):
            assert "recording 1 process" in server.switch("start")
            server.do("first", count)
            server.do("second", count)
            assert server.switch("stop").endswith("stopped recording 1 process\n")
            server.do("first", 1000)
            server.do("second", 1000)
        document = server.finish()
    assert launches_by_site(document) == {"first": 123, "second": 123}
    assert document["warnings"] == []
    assert document["totals"]["untimed"] == document["totals"]["unattributed_ns"] == 0
    assert "Only the time from each start to its stop was recorded" in facts_of(server.profile)
    by_stream = report(server.profile, "--by", "stream")["rows"]
    assert [row["launches"] for row in by_stream if row["launches"]] == [246]


@pytest.mark.parametrize("stops_after", ["first", "second"])
def test_a_pause_is_no_part_of_a_step(standin, tmp_path, stops_after):
    pause_s = 0.5
    with serving(standin, tmp_path) as server:
        for step in range(30):
            for order in ("first", "second"):
                server.do(order, 3)
                if (step, order) == (20, stops_after):
                    server.switch("stop")
                    time.sleep(pause_s)
                    server.switch("start")
        (loop,) = server.finish()["totals"]["loops"]
    in_steps_ns = (loop["steps"] - loop["warmup_steps"]) * loop["step_ns"]
    assert loop["steps"] == 30
    assert loop["end_ns"] - loop["start_ns"] - in_steps_ns >= pause_s * 1e9


def test_a_run_that_was_not_paused_can_be_stopped(backend, tmp_path):
    with serving(backend, tmp_path) as server:
        server.do("first", 50)
        server.switch("stop")
        server.do("second", 1000)
        server.switch("start")
        server.do("first", 5)
        document = server.finish()
    assert launches_by_site(document) == {"first": 55}
    assert document["warnings"] == []


def test_a_graph_from_before_the_first_start_is_marked_and_later_ones_keep_their_lines(
    backend, tmp_path
):
    with serving(backend, tmp_path, "--paused") as server:
        server.do("capture")
        server.switch("start")
        server.do("replay", 0)
        assert "not safe to turn off once CUDA graphs have been used" in server.switch("stop")
        server.do("capture")
        server.do("replay", 1)
        server.switch("start")
        for _ in range(10):
            server.do("replay", 1)
        document = server.finish()
    assert launches_by_site(document) == {"replay": NODES, "late node": 10 * NODES}
    assert "graph nodes of unknown origin" in attrib("report", "--whole", server.profile).stdout


def test_a_start_can_overtake_a_stop_in_an_idle_program(backend, tmp_path):
    with serving(backend, tmp_path) as server:
        for _ in range(3):
            server.do("first", 10)
            server.switch("stop")
            server.switch("start")
        document = server.finish()
    assert launches_by_site(document) == {"first": 30}
    assert document["warnings"] == []


def test_decompression_is_timed_again_after_a_stop(standin, tmp_path):
    with serving(standin, tmp_path) as server:
        for _ in range(2):
            server.do("decompress", 1000)
            server.switch("stop")
            wait_until(server.has_finalized_cupti)
            server.switch("start")
        document = server.finish()
    assert (document["totals"]["copy_bytes"], document["warnings"]) == (2000, [])


@pytest.mark.parametrize("env, is_unseen", [({}, True), (OLD_CUPTI, False)])
def test_memory_says_when_a_free_may_have_gone_unseen(standin, tmp_path, env, is_unseen):
    with serving(standin, tmp_path, env=env) as server:
        server.do("allocate", 1 << 20)
        server.switch("stop")
        wait_until(lambda: server.has_finalized_cupti() == is_unseen)
        server.do("free")
        server.finish()
    text = " ".join(attrib("memory", "--at", "end", server.profile).stdout.split())
    assert ("a block freed then still counts as held" in text) == is_unseen
    assert ("1.00 MiB held at the end" in text) == is_unseen


def test_the_account_of_memory_says_where_the_blocks_of_a_pause_are(standin, tmp_path):
    with serving(standin, tmp_path, "--paused") as server:
        server.do("allocate", 500 << 20)
        server.switch("start")
        server.do("allocate", 1 << 20)
        server.finish()
    lines = attrib("memory", server.profile).stdout.splitlines()
    (rest,) = (line for line in lines if "the rest:" in line)
    assert rest.endswith("and blocks made in a pause")
    assert rest.split()[:2] == ["600", "MiB"]  # with the context, which was not seen either


def test_an_old_cupti_stays_on_and_says_so(standin, tmp_path):
    with serving(standin, tmp_path, "--paused", env=OLD_CUPTI) as server:
        server.switch("start")
        server.do("first", 10)
        assert "launches stay slower in 1 process: CUPTI is not safe" in server.switch("stop")
        server.do("second", 10)
        assert server.keeps_cupti_on()
        assert launches_by_site(server.finish()) == {"first": 10}


def test_a_run_that_stays_paused_says_why_it_is_empty(standin, tmp_path):
    with serving(standin, tmp_path, "--paused") as server:
        server.do("first", 10)
        (warning,) = server.finish()["warnings"]
    assert "paused throughout" in warning


def test_delay_and_duration_go_by_the_clock(standin, tmp_path):
    def request():
        return struct.unpack("II", (server.spool / "control").read_bytes())[0]

    def answer():
        (path,) = server.spool.glob("*.answer")
        return struct.unpack("II", path.read_bytes())[0]

    with serving(standin, tmp_path, "--delay", "300ms", "--duration", "1s") as server:
        server.do("steps", 1)
        wait_until(lambda: request() == answer() == 2)
        server.do("second", 10)
        document = server.finish()
    assert "second" not in launches_by_site(document)
    assert launches_by_site(document)["step"] > 0
    assert report(server.profile, "--to", "300ms")["totals"]["launches"] == 0


def test_control_reaches_every_rank_and_finds_a_job_by_any_pid(standin, tmp_path):
    with contextlib.ExitStack() as stack:
        ranks = [
            stack.enter_context(
                serving(standin, tmp_path, "--paused", env={"RANK": rank, "WORLD_SIZE": 2})
            )
            for rank in range(2)
        ]
        assert "recording 2 processes" in attrib("start", cwd=tmp_path).stderr
        for server in ranks:
            server.do("first", 5)
        attrib("stop", ranks[0].pid)
        attrib("stop", ranks[1].process.pid)
        for server in ranks:
            server.do("second", 5)
            assert launches_by_site(server.finish()) == {"first": 5}


def test_a_process_that_starts_later_follows_the_last_request(standin, tmp_path):
    twice = ["sh", "-c", 'echo $$; read -r order; echo first 3 | "$0" >/dev/null; echo 0']
    with serving(standin, tmp_path, "--paused", wrapper=twice) as server:
        assert "no process uses CUDA yet" in attrib("start", server.pid).stderr
        server.do("go")
        assert launches_by_site(server.finish()) == {"first": 3}


def test_a_control_file_that_others_can_write_is_not_obeyed(standin, tmp_path):
    with serving(standin, tmp_path, "--paused") as server:
        control = server.spool / "control"
        assert control.stat().st_mode & 0o022 == 0
        control.chmod(0o666)
        with control.open("r+b") as file:
            file.write(struct.pack("II", 1, 1))
        time.sleep(0.3)
        assert not has_loaded_cupti(server)
        control.chmod(0o644)
        wait_until(lambda: has_loaded_cupti(server))


def test_others_cannot_replace_the_control_file_whatever_the_umask(standin, tmp_path):
    script = 'stat -c %A "$ATTRIB_SPOOL" "$ATTRIB_SPOOL/control"'
    command = ["sh", "-c", 'umask 0; exec "$@"', "-", ATTRIB, "run", "-q", "sh", "-c", script]
    assert run(*command, cwd=tmp_path, env=standin.env).stdout == "drwxrwxrwt\n-rw-r--r--\n"


def test_start_fails_where_cupti_refuses_and_the_program_runs_on(standin, tmp_path):
    with serving(standin, tmp_path, "--paused", env={"FAKE_CUPTI_FAIL": "cuptiSubscribe"}) as job:
        assert "1 process cannot record" in attrib("start", job.profile, status=1).stderr
        job.do("first", 1)
        assert "CUPTI refused" in "".join(job.finish()["warnings"])


@pytest.mark.parametrize(
    "operands, complaint",
    [
        ([], "no job is running in this folder"),
        (["none.attrib"], "no job is recording into none.attrib"),
        ([os.getpid()], "is not part of a job"),
    ],
)
def test_a_job_that_is_not_there(tmp_path, operands, complaint):
    assert complaint in attrib("stop", *operands, cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize(
    "options, complaint",
    [
        (["--keep", "soon"], "--keep takes a length of time"),
        (["--duration", "0"], "--duration takes a length of time"),
        (["--reserve", "120%"], "--reserve takes a size"),
        (["--paused", "--delay", "1s"], "give one or the other"),
        (["--keep", "1h", "--keep-spool"], "not both"),
        (["--capture-count", "1"], "needs --capture-range"),
        (["--capture-range", "nvtx:a", "--capture-count", "0"], "takes 1 or more"),
    ],
)
def test_options_that_make_no_sense(tmp_path, options, complaint):
    assert complaint in attrib("run", *options, "true", cwd=tmp_path, status=2).stderr
    assert not list(tmp_path.iterdir())
