"""Tail calls, folded functions, deep and cut stacks, and plug-ins that share an address."""

import pytest
from harness import line_of, read_marks

from builds.building import SOURCES, check_exact, gpu_rows, query

FRAMES = SOURCES / "frames.cu"
STACK_CUT, STACK_TOO_DEEP = 1, 2
FRAME_REBUILT = 2


def record_case(builder, flags, case):
    return builder.record(builder.build("frames", flags), case, source=FRAMES, case=case)


def check_right_or_doubted(recording, *callers):
    """Each operation is on its own line, or on one of `callers` with a warning and its cure."""
    for row in gpu_rows(recording.rows):
        if not any(mark.matches(row) for mark in recording.marks):
            assert row["line"] in [line_of(FRAMES, caller) for caller in callers], recording.text()
            assert row["approximate"], recording.text()
            assert "-fno-optimize-sibling-calls" in recording.warnings


@pytest.mark.parametrize("case", ["tail_call", "copied_tail_call"])
def test_a_tail_call_is_rebuilt(backend, case):
    recording = backend.record("builds/frames", case)
    check_exact(recording, recording.marks)
    assert query(recording, f"SELECT 1 FROM frames WHERE flags & {FRAME_REBUILT} AND line > 0")


def test_a_tail_call_behind_a_virtual_call(backend):
    recording = backend.record("builds/frames", "virtual_tail_call")
    assert recording.totals["launches"] == 1
    check_right_or_doubted(recording, "the virtual call")


def test_a_tail_call_behind_a_std_function(backend):
    recording = backend.record("builds/frames", "wrapped_tail_call")
    assert recording.totals["launches"] == 1
    check_right_or_doubted(recording, "the call of the wrapper")


def test_a_tail_call_with_g1(builder):
    recording = record_case(builder, "g++ -O2 -g1", "tail_call")
    assert (recording.totals["launches"], recording.totals["memsets"]) == (3, 1)
    check_right_or_doubted(recording, "the caller of the launch", "the caller of the memset")


@pytest.mark.parametrize("case", ["tail_call", "virtual_tail_call", "folded"])
def test_the_advised_flags_cure_it(builder, case):
    recording = record_case(builder, "g++ -O2 -g1 -fno-optimize-sibling-calls -fno-ipa-icf", case)
    check_exact(recording, recording.marks)


def test_folded_functions_are_flagged_and_told_apart_by_caller(backend):
    recording = backend.record("builds/frames", "folded")
    (row,) = gpu_rows(recording.rows)
    assert row["memsets"] == 10 and row["approximate"]
    assert "-fno-ipa-icf" in recording.warnings
    callers = gpu_rows(recording.report("--by", "caller")["rows"])
    assert {row["line"]: row["memsets"] for row in callers} == {
        line_of(FRAMES, "three times"): 3,
        line_of(FRAMES, "seven times"): 7,
    }


@pytest.mark.parametrize(
    ("case", "flags"), [("deep", 0), ("very_deep", STACK_TOO_DEEP), ("no_unwind_table", STACK_CUT)]
)
def test_the_site_is_right_and_a_cut_stack_is_marked(backend, case, flags):
    recording = backend.record("builds/frames", case)
    check_exact(recording, recording.marks)
    assert recording.totals["unattributed_ns"] == 0
    statement = """SELECT stacks.flags FROM summaries JOIN stacks ON stack = stacks.id
        WHERE kernel > 0"""
    assert query(recording, statement) == [(flags,)]


def test_plugins_loaded_in_turn_at_one_address_keep_their_own_lines(backend):
    one, two = (backend.app(f"builds/plugin_{name}.so") for name in ("one", "two"))
    recording = backend.record("builds/plugin_host", one, two, one)
    marks = read_marks(SOURCES / "plugin_one.cu") + read_marks(SOURCES / "plugin_two.cu")
    check_exact(recording, marks)
    if not backend.is_gpu:  # the real driver maps memory of its own in between
        assert len(set(recording.stdout.split())) == 1, "the address was not reused"
