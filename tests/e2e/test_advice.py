"""The lines under the report name avoidable costs, and stay silent when there are none."""

import pytest


def advised_lines(recording, kind):
    (advice,) = (each for each in recording.report()["advice"] if each["kind"] == kind)
    return {site["line"] for site in advice["sites"]}


# Not on the stand-in: advice depends on what the calls cost the host.
@pytest.mark.parametrize(
    "where", ["replay", pytest.param("gpu", marks=[pytest.mark.gpu, pytest.mark.exclusive])]
)
def test_softmax_is_told_of_its_reads_and_temporary_allocations(request, where):
    recording = request.getfixturevalue(where).record("softmax")
    read = recording.mark("device_vector element read")
    assert read.line in advised_lines(recording, "tiny-copies")
    reductions = ("thrust::max_element", "thrust::transform_reduce")
    lines = {recording.mark(call).line for call in reductions}
    assert lines <= advised_lines(recording, "allocation-loop")


def test_a_busy_gpu_gets_no_advice(timed_recorder):
    assert timed_recorder.record("spin").report()["advice"] == []
    assert timed_recorder.record("graphs", "replay").report()["advice"] == []
