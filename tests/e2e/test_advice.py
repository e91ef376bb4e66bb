"""The lines under the report name avoidable costs, and stay silent when there are none."""


def advised_lines(recording, kind):
    (advice,) = (each for each in recording.report()["advice"] if each["kind"] == kind)
    return {site["line"] for site in advice["sites"]}


def test_softmax_is_told_of_its_reads_and_temporary_allocations(recorder):
    recording = recorder.record("softmax")
    read = recording.mark("device_vector element read")
    assert read.line in advised_lines(recording, "tiny-copies")
    if recorder.is_gpu:  # the stand-in's allocations cost next to nothing
        reductions = ("thrust::max_element", "thrust::transform_reduce")
        lines = {recording.mark(call).line for call in reductions}
        assert lines <= advised_lines(recording, "allocation-loop")


def test_a_busy_gpu_gets_no_advice(timed_recorder):
    assert timed_recorder.record("spin").report()["advice"] == []
    assert timed_recorder.record("graphs", "replay").report()["advice"] == []
