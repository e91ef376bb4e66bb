"""Time that is not a kernel's own: overlap, host waits, tiny copies and idle gaps."""

import pytest
from harness import MS


def test_overlap_counts_twice_in_gpu_time_and_once_in_busy_time(timed_recorder):
    recording = timed_recorder.record("waits", "overlap")
    recording.check_marks()
    assert recording.totals["gpu_ns"] == pytest.approx(200 * MS, rel=0.02)
    first, second = recording.json("trace")["rows"]
    ends = [kernel["start_ns"] + kernel["duration_ns"] for kernel in (first, second)]
    overlap_ns = max(0, min(ends) - second["start_ns"])
    assert recording.totals["busy_ns"] == recording.totals["gpu_ns"] - overlap_ns
    if timed_recorder.is_gpu:  # on the stand-in, a loaded machine delays the second launch
        assert recording.totals["busy_ns"] == pytest.approx(100 * MS, rel=0.05)


def test_a_line_that_only_waits_has_host_wait_and_no_gpu_time(timed_recorder):
    recording = timed_recorder.record("waits", "only_waits")
    recording.check_marks()
    waiting = recording.row("cudaDeviceSynchronize")
    assert waiting["gpu_ns"] == 0
    timed_recorder.check_wait(waiting["wait_ns"], 50 * MS)
    assert recording.row("spin")["wait_ns"] == 0
    assert f"waits.cu:{waiting['line']}" in recording.text()


def test_reading_elements_one_by_one_stands_out(timed_backend):
    recording = timed_backend.record("hidden_costs", "element_reads", keep=False)
    recording.check_marks()
    reads = recording.row("device_vector element read")
    assert reads == recording.rows[0]
    assert reads["copy_bytes"] == 400_000
    assert reads["wait_ns"] > 0.5 * recording.totals["wait_ns"]
    assert f"hidden_costs.cu:{reads['line']}" in recording.stderr
    assert "100,000" in recording.stderr


def test_thrusts_default_policy_hides_a_wait_and_nosync_has_none(timed_recorder):
    recording = timed_recorder.record("hidden_costs", "hidden_waits")
    recording.check_marks()
    timed_recorder.check_wait(recording.row("waits")["wait_ns"], 50 * MS)
    assert recording.row("nosync")["wait_ns"] == 0


def test_a_host_sleep_is_idle_time_on_the_next_kernel(timed_recorder):
    recording = timed_recorder.record("waits", "idle_gap")
    recording.check_marks()
    before, after = recording.row("before"), recording.row("after")
    assert before["idle_ns"] == 0
    assert after["idle_ns"] >= 20 * MS
    timed_recorder.check_wait(after["idle_ns"], 20 * MS)

    assert recording.report("--sort", "idle")["rows"][0]["line"] == after["line"]
    ranking = recording.text("report", "--sort", "idle")
    assert ranking.index(f"waits.cu:{after['line']}") < ranking.index(f"waits.cu:{before['line']}")
