"""NVTX ranges, and recording only the measured part of a run."""

import pytest
from harness import MS, check_rows_add_up


def rows_by_range(recording, *options):
    document = recording.report("--by", "range", *options)
    check_rows_add_up(document)
    return {row["range"]: row for row in document["rows"]}


def launches(rows):
    return {name: row["launches"] for name, row in rows.items() if row["launches"]}


def test_every_kind_of_range_holds_its_own_launches(recorder):
    rows = rows_by_range(recorder.record("ranges", "every_kind"))
    assert launches(rows) == {
        None: 17,
        "step": 2,
        "step/solve": 4,
        "größe": 5,
        "request": 6,
        "collide": 7,
    }


def test_a_range_has_its_count_and_elapsed_time_even_with_no_gpu_work(recorder):
    rows = rows_by_range(recorder.record("ranges", "every_kind"))
    assert (rows["read input"]["range_count"], rows["read input"]["gpu_ns"]) == (1, 0)
    assert rows["read input"]["range_ns"] >= 20 * MS
    assert rows["step"]["range_count"] == rows["step/solve"]["range_count"] == 2
    assert rows["step"]["range_ns"] > rows["step/solve"]["range_ns"]


@pytest.mark.parametrize(("name", "count"), [("step", 6), ("solve", 4), ("größe", 5)])
def test_the_range_filter_includes_inner_ranges(recorder, name, count):
    recording = recorder.record("ranges", "every_kind")
    assert recording.report("--range", name)["totals"]["launches"] == count


def test_cubs_ranges_do_not_hide_the_users(timed_recorder):
    recording = timed_recorder.record("hidden_costs", "hidden_waits")
    assert launches(rows_by_range(recording)) == {"fills": recording.totals["launches"]}


@pytest.mark.parametrize("trigger", ["profiler-api", "nvtx:measured"])
def test_a_capture_range_leaves_out_the_warm_up(recorder, trigger):
    recording = recorder.record("ranges", "warm_up", options=["--capture-range", trigger])
    recording.check_marks()
    assert recording.totals["launches"] == 4
    assert "Only the --capture-range was recorded" in recording.text()


@pytest.mark.parametrize("trigger", ["profiler-api", "nvtx:measured"])
@pytest.mark.parametrize("reading", [[], ["--from", "1ns"]], ids=["summaries", "events"])
def test_the_time_between_two_capture_ranges_is_not_idle(recorder, trigger, reading):
    recording = recorder.record("ranges", "warm_up", options=["--capture-range", trigger])
    spans = [(row["start_ns"], row["duration_ns"]) for row in recording.json("trace")["rows"]]
    within = [
        max(next_start - start - duration, 0)
        for (start, duration), (next_start, _) in (spans[:2], spans[2:])
    ]
    assert recording.report(*reading)["totals"]["idle_ns"] == sum(within)


@pytest.mark.parametrize("trigger", ["profiler-api", "nvtx:measured"])
def test_the_ncu_command_warns_of_the_launches_outside_a_capture_range(recorder, trigger):
    explain = ("work", "--site", "ranges.cu")
    partial = recorder.record("ranges", "warm_up", options=["--capture-range", trigger])
    assert "may pick the wrong ones" in partial.text("explain", *explain)
    (kernel,) = partial.json("explain", *explain)["kernels"]
    assert all("--capture-range" in site["ncu_warning"] for site in kernel["sites"])

    (kernel,) = recorder.record("ranges", "every_kind").json("explain", *explain)["kernels"]
    assert [site["ncu_warning"] for site in kernel["sites"]] == [None]


def test_a_capture_range_that_never_opens_is_named(standin):
    recording = standin.record("ranges", "warm_up", options=["--capture-range", "nvtx:mesured"])
    assert recording.totals["launches"] == 0
    assert "mesured" in recording.warnings


def test_a_capture_range_with_no_work_in_it_is_named(standin):
    options = ["--capture-range", "nvtx:read input"]
    recording = standin.record("ranges", "every_kind", options=options)
    assert "no launches or copies inside the capture range" in recording.warnings


def test_from_and_to_split_a_run_without_loss(timed_recorder):
    recording = timed_recorder.record("waits", "idle_gap")
    first, second = recording.json("trace")["rows"]
    cut = f"{(first['start_ns'] + second['start_ns']) // 2}ns"
    assert recording.report("--to", cut)["totals"]["gpu_ns"] == first["duration_ns"]
    assert recording.report("--from", cut)["totals"]["gpu_ns"] == second["duration_ns"]
