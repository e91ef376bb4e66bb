"""Dynamic parallelism: the children's time is charged to the host line, or said to be missing."""

import pytest
from harness import MS, run
from harness.recording import CUPTI_13, cupti_version


def skip_if_older_cupti_left_it_untimed(recording):
    if cupti_version(recording.profile) < CUPTI_13 and recording.totals["untimed"]:
        assert "no valid GPU time" in recording.warnings
        pytest.skip("this CUPTI gives no time to the first launch of a graph traced as a whole")


@pytest.mark.parametrize(
    "parent", ["spin_then_launch", "spin_then_launch_by_helper", "spin_then_launch_by_pointer"]
)
def test_a_parents_time_includes_its_children(timed_recorder, parent):
    recording = timed_recorder.record("nested", "children")
    recording.check_marks()
    assert recording.totals["memsets"] == recording.totals["allocs"] == 0
    row = recording.row(parent)
    assert row["kernel_ns"] == pytest.approx(16 * MS, rel=0.05)
    assert "child_spin" in recording.text("report", "--site", f"nested.cu:{row['line']}")
    assert "inclusive" in recording.warnings
    assert "cannot be traced" in recording.warnings


@pytest.mark.parametrize("options", [[], ["--nested", "always"]], ids=["auto", "always"])
def test_a_parent_whose_module_loads_inside_its_launch(timed_recorder, options):
    """Changing CUPTI's kind of record there could deadlock."""
    recording = timed_recorder.record("nested", "first_launch", options=options)
    recording.check_marks()
    assert recording.totals["kernel_ns"] == pytest.approx(151 * MS, rel=0.02)


def test_nested_always_needs_no_marker_for_a_first_launch(standin):
    options, late = ["--nested", "always"], {"FAKE_CUDA_ALLOC_MS": 300}
    recording = standin.record("nested", "first_launch", options=options, env=late)
    assert recording.totals["kernel_ns"] == 151 * MS


@pytest.mark.parametrize("options", [[], ["--nested", "always"]], ids=["auto", "always"])
def test_parents_launched_in_other_ways_and_one_that_is_refused(timed_recorder, options):
    recording = timed_recorder.record("nested", "other_launches", options=options)
    recording.check_marks()
    assert recording.stdout == "refused\n"


def test_each_of_many_parents_is_counted_once_with_its_child(timed_recorder):
    recording = timed_recorder.record("nested", "many_parents")
    recording.check_marks()
    assert recording.totals["memsets"] == 0
    assert recording.totals["busy_ns"] == recording.totals["kernel_ns"]
    assert 110_000 <= recording.row("spin_then_launch")["median_ns"] <= 150_000


def test_a_memset_from_the_device_counts_as_a_child(timed_recorder):
    recording = timed_recorder.record("nested", "device_memset")
    recording.check_marks()
    assert "inclusive" in recording.warnings
    if timed_recorder.is_gpu:
        assert recording.row("clear_from_device")["kernel_ns"] > 0.1 * MS


def test_timing_a_parent_after_a_reset_leaves_the_programs_memory_alone(timed_recorder):
    recording = timed_recorder.record("nested", "after_reset")
    recording.check_marks()
    assert recording.stdout == "7"


@pytest.mark.parametrize(
    "mishap",
    [{"FAKE_CUDA_ALLOC_MS": 300}, {"FAKE_CUPTI_DROP_EVERY": 2}, {"FAKE_CUPTI_ZERO_EVERY": 2}],
    ids=["late", "dropped", "untimed"],
)
def test_without_a_good_marker_a_parent_has_its_own_time(standin, mishap):
    recording = standin.record("nested", "first_launch", env=mishap)
    assert (recording.totals["kernel_ns"], recording.totals["memsets"]) == (1 * MS, 0)
    assert "Children not timed in 1 launch at nested.cu" in recording.warnings
    assert "inclusive" not in recording.warnings


def test_nested_never_says_what_is_missing(timed_recorder):
    recording = timed_recorder.record("nested", "children", options=["--nested", "never"])
    recording.check_marks()
    assert recording.row("spin_then_launch")["kernel_ns"] < 2 * MS
    assert "children not timed" in recording.text(env={"COLUMNS": 160})


def test_nested_always_times_children_beside_other_streams(timed_recorder):
    assert "not timed" in timed_recorder.record("nested", "beside_other_work").warnings
    recording = timed_recorder.record("nested", "beside_other_work", options=["--nested", "always"])
    recording.check_marks()
    assert recording.row("spin_then_launch")["kernel_ns"] == pytest.approx(16 * MS, rel=0.05)


def test_vector_add_names_its_child_and_computes_the_same(recorder):
    recording = recorder.record("nested", "add_vectors")
    recording.check_marks()
    assert "vector_add" in recording.stderr
    assert "add_one" in recording.text()
    if recorder.is_gpu:
        assert recording.stdout == "12 23 34 45 56 67 "


@pytest.mark.gpu
def test_vector_add_prints_the_same_without_attrib(gpu):
    alone = run(gpu.app("nested"), "add_vectors")
    assert gpu.record("nested", "add_vectors").stdout == alone.stdout


def test_a_graph_that_holds_a_parent_is_timed_as_a_whole(timed_recorder):
    """Tracing its nodes concurrently would fault the device."""
    recording = timed_recorder.record("nested", "in_graph")
    skip_if_older_cupti_left_it_untimed(recording)
    (row,) = (row for row in recording.rows if row["gpu_ns"])
    assert row["call"] == "cudaGraphLaunch"
    assert row["gpu_ns"] == pytest.approx(18 * MS, rel=0.05)
    assert "--nested always" in recording.warnings


def test_nested_always_times_each_node_of_that_graph(timed_recorder):
    recording = timed_recorder.record("nested", "in_graph", options=["--nested", "always"])
    recording.check_marks()
    assert recording.row("spin_then_launch")["kernel_ns"] == pytest.approx(16 * MS, rel=0.05)


def test_a_parent_in_a_child_graph_spoils_no_other_graph(timed_recorder):
    recording = timed_recorder.record("nested", "beside_plain_graph")
    skip_if_older_cupti_left_it_untimed(recording)
    recording.check_marks()


def test_kernels_that_wait_for_each_other_are_not_serialized(timed_recorder):
    recording = timed_recorder.record("nested", "handshakes")
    assert recording.stdout == "met\n"
    recording.check_marks()
    assert "children not timed" in recording.text(env={"COLUMNS": 160})


def test_a_parent_may_wait_for_a_stream_that_is_made_after_its_launch(timed_recorder):
    recording = timed_recorder.record("nested", "late_partners")
    assert recording.stdout == "met\n" * 4
    recording.check_marks()
    assert "not timed" not in recording.warnings or not timed_recorder.is_gpu


def test_with_one_hardware_queue_no_marker_blocks_those_streams(timed_backend):
    recording = timed_backend.record(
        "nested", "late_partners", env={"CUDA_DEVICE_MAX_CONNECTIONS": 1}, keep=False
    )
    assert recording.stdout == "met\n" * 4
    assert "Children not timed in 4 launches" in recording.warnings
