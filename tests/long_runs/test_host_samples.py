"""run --cpu in a job that is left on."""

import os
import sys
import time

from harness import MS, REPO, Recording, line_of, report
from serving import SOURCE, serving, wait_until

sys.path.append(str(REPO / "tests" / "cpu"))

from sampling import samples_of, unless_forbidden

SMALL_SEGMENTS = {"ATTRIB_SEGMENT_BYTES": 65536}  # so that the import starts at once
HEADER_BYTES = 256


def parts(server):
    return {path.name for path in server.spool.glob("*.cpu")}


def number(part):
    return int(part.removesuffix(".cpu").partition(".part")[2] or 0)


def sampled_bytes(server):
    return sum(path.stat().st_size for path in server.spool.glob("*.cpu"))


def test_old_samples_go_under_keep_and_the_kept_ones_have_their_lines(standin, tmp_path):
    with serving(standin, tmp_path, "--cpu", "--keep", "500ms", env=SMALL_SEGMENTS) as server:
        server.do("steps", 1)
        first = wait_until(lambda: parts(server))
        wait_until(lambda: not first & parts(server))
        server.finish()
    recording = unless_forbidden(Recording(server.profile))
    ((span_ns,),) = recording.query(
        "SELECT max(start_ns + duration_ns) - min(start_ns) FROM host_samples"
    )
    assert 0 < span_ns <= 500 * MS
    by_thread = {}
    for sample in samples_of(server.profile):
        by_thread.setdefault(sample.thread, []).append(sample)
    waits = {max(samples, key=lambda s: s.duration_ns).labels[0] for samples in by_thread.values()}
    assert f"server.cu:{line_of(SOURCE, 'scanf(')}" in waits
    stepper = by_thread[max(by_thread)]
    assert f"server.cu:{line_of(SOURCE, 'usleep(5000)')}" in {s.labels[0] for s in stepper}


def test_an_idle_server_keeps_the_samples_of_its_last_work_and_no_long_tail(standin, tmp_path):
    with serving(standin, tmp_path, "--cpu", "--keep", "500ms", env=SMALL_SEGMENTS) as server:
        wait_until(lambda: parts(server))
        server.do("first", 1)
        of_work = max(parts(server), key=number)
        seen = set()

        def later_ones_gone():
            present = parts(server)
            seen.update(present)
            return [name for name in seen - present if number(name) > number(of_work)]

        wait_until(later_ones_gone)
        assert of_work in parts(server)
        server.finish()


def test_the_last_seconds_of_a_job_need_none_of_its_old_files(standin, tmp_path):
    def warnings(*options):
        return "".join(report(server.profile, *options)["warnings"])

    with serving(standin, tmp_path, "--cpu") as server:
        server.do("first", 1)
        wait_until(lambda: sampled_bytes(server))
        (current,) = server.spool.glob("*.cpu")
        old = current.with_suffix(".part99.cpu")
        old.write_bytes(current.read_bytes()[:HEADER_BYTES] + bytes(8))
        os.utime(old, (0, time.time() - 3600))
        assert "is damaged" in warnings()
        assert "is damaged" not in warnings("--from", "-30s")
        old.write_bytes(old.read_bytes()[:-4])  # as if it were being written
        assert "--cpu's samples" not in warnings()


def test_a_paused_job_is_not_sampled_until_it_is_started(standin, tmp_path):
    with serving(standin, tmp_path, "--cpu", "--paused") as server:
        size = wait_until(lambda: sampled_bytes(server))
        time.sleep(0.4)
        assert sampled_bytes(server) == size
        server.switch("start")
        server.do("steps", 1)
        wait_until(lambda: sampled_bytes(server) > size + 8000)
        server.finish()
    unless_forbidden(Recording(server.profile))
    sleep = f"server.cu:{line_of(SOURCE, 'usleep(5000)')}"
    assert sleep in {sample.labels[0] for sample in samples_of(server.profile)}
