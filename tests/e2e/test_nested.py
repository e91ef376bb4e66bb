"""Dynamic parallelism: the children's time is charged to the host line, or said to be missing."""

import contextlib
import sqlite3

import pytest
from harness import MS

CUPTI_13_0_UPDATE_1 = 130001


def cupti_version(recording):
    with contextlib.closing(sqlite3.connect(recording.profile)) as database:
        return database.execute("SELECT cupti_version FROM processes").fetchone()[0]


def skip_if_older_cupti_left_it_untimed(recording):
    if cupti_version(recording) < CUPTI_13_0_UPDATE_1 and recording.totals["untimed"]:
        assert "no valid GPU time" in recording.warnings
        pytest.skip("this CUPTI gives no time to the first launch of a graph traced as a whole")


@pytest.mark.parametrize("parent", ["spin_then_launch", "spin_then_launch_by_helper"])
def test_a_parents_time_includes_its_children(timed_recorder, parent):
    recording = timed_recorder.record("nested", "children")
    recording.check_marks()
    if cupti_version(recording) < CUPTI_13_0_UPDATE_1:
        assert "not timed" in recording.warnings
        pytest.skip("with this CUPTI, children are timed only under --nested always")
    row = recording.row(parent)
    assert row["kernel_ns"] == pytest.approx(16 * MS, rel=0.05)
    assert "child_spin" in recording.text("report", "--site", f"nested.cu:{row['line']}")
    assert "inclusive" in recording.warnings
    assert "cannot be traced" in recording.warnings


def test_a_flush_due_while_a_parent_loads_does_not_deadlock(standin):
    recording = standin.record("nested", "add_vectors", env={"FAKE_CUDA_LOAD_MS": 300})
    recording.check_marks()
    assert "inclusive" in recording.warnings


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
