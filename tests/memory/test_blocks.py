"""Blocks that come straight from the driver."""

import re

import pytest
from memory_recordings import MIB, at, by_line, lines, memory, sequence


def test_the_peak_of_a_thrust_program_and_each_line_are_exact(backend):
    recording = backend.record("memory", "vectors")
    peak = memory(recording)
    assert peak["peak_bytes"] == peak["held_bytes"] == 14 * MIB
    held = {"values": 4 * MIB, "keys": 2 * MIB, "scratch:": 8 * MIB}
    assert by_line(peak) == lines(recording, held)
    assert {row["call"] for row in peak["rows"]} == {"thrust::device_vector::device_vector"}
    lived = by_line(peak, "lifetime_ns")
    assert lived[at(recording, "values")] > lived[at(recording, "keys")] > 0
    assert (peak["failed"], peak["unknown_frees"], peak["missed_frees"]) == (None, 0, 0)


def test_the_end_shows_what_was_never_freed(backend):
    recording = backend.record("memory", "vectors")
    end = memory(recording, "--at", "end")
    assert by_line(end) == lines(recording, {"forgotten": 1000})
    assert end["peak_bytes"] == 14 * MIB


def test_pinned_memory_has_a_peak_of_its_own(backend):
    recording = backend.record("memory", "vectors")
    assert by_line(memory(recording, "--space", "pinned")) == lines(recording, {"pinned": 3 * MIB})
    assert "pinned host memory peaks at 3.00 MiB" in recording.text("memory")


def test_blocks_are_paired_across_threads(backend):
    document = memory(backend.record("memory", "threads"), "--at", "end")
    assert [(row["bytes"], row["blocks"]) for row in document["rows"]] == [(4 * MIB, 4)]
    assert (document["unknown_frees"], document["missed_frees"]) == (0, 0)


def test_a_reset_frees_the_blocks_of_its_context(backend):
    recording = backend.record("memory", "reset")
    assert by_line(memory(recording)) == lines(recording, {"before the reset": 6 * MIB})
    end = memory(recording, "--at", "end")
    assert by_line(end) == lines(recording, {"after the reset": 5 * MIB})
    assert end["missed_frees"] == 0


def test_only_the_line_that_leaks_is_said_to_grow(backend):
    recording = backend.record("memory", "leak")
    (growth,) = memory(recording)["growth"]
    assert (growth["line"], growth["bytes_per_step"]) == (at(recording, "lost"), MIB)
    assert f"memory.cu:{growth['line']} (cudaMalloc) gains 1.00 MiB a step" in recording.text(
        "memory"
    )


@pytest.mark.parametrize(("case", "status"), [("refused", 0), ("killed", 137)])
def test_a_failure_is_told_with_the_holders_of_that_moment(backend, case, status):
    recording = backend.record("memory", case, status=status)
    document = memory(recording, "--at", "oom")
    failed = document["failed"]
    assert (failed["line"], failed["bytes"]) == (at(recording, "impossible"), 1 << 40)
    assert (failed["cause"], failed["slack_would_serve"]) == ("too large", False)
    assert by_line(document) == lines(
        recording, {"large holder": 12 * MIB, "small holder": 2 * MIB}
    )
    assert f"memory.cu:{failed['line']} (cudaMalloc) asked for 1.00 TiB" in recording.stderr
    assert "fragmentation is not the cause" in recording.stderr
    assert re.search(rf"12.0 MiB .* memory.cu:{at(recording, 'large holder')} ", recording.stderr)


def test_a_negative_size_is_not_given_as_an_exact_one(standin):
    words = " ".join(sequence(standin, "make=-1").stderr.split())
    assert "asked for 256 TiB or more, which may be a negative size." in words


def test_a_request_that_is_made_again_with_success_is_no_failure(backend):
    recording = backend.record("memory", "retried")
    assert memory(recording)["failed"] is None
    assert "Out of GPU memory" not in recording.stderr
    assert memory(recording, "--at", "oom")["failed"]["retried"]


def test_a_capture_range_knows_the_blocks_from_before_it_and_no_others(backend):
    recording = backend.record("memory", "captured", options=["--capture-range", "profiler-api"])
    document = memory(recording)
    held = {"before the range": 3 * MIB, "inside the range": 2 * MIB}
    assert by_line(document) == lines(recording, held)
    assert document["unknown_frees"] == 0
    assert recording.query("SELECT sum(blocks) FROM memory_origins") == [(2,)]


@pytest.mark.parametrize(
    "words",
    [
        "make=64 free make=8 start stop free",
        "make=8 start stop make=64 free",
        "start stop make=64 free make=8 start stop free make=32 free",
    ],
)
def test_a_short_capture_range_that_allocates_nothing_knows_what_was_held(standin, words):
    recording = sequence(standin, words, options=["--capture-range", "profiler-api"])
    assert memory(recording)["peak_bytes"] == 8 * MIB


def test_a_stream_ordered_block_is_on_the_device_of_its_stream(standin):
    words = "make=1 device=1 stream device=0 order=8"
    recording = sequence(standin, words, env={"FAKE_CUDA_DEVICES": 2})
    peaks = [memory(recording, "--device", device)["peak_bytes"] for device in "01"]
    assert peaks == [1 * MIB, 8 * MIB]


def test_a_librarys_workspace_is_not_the_programs_and_an_arena_is_called_one(backend):
    recording = backend.record("memory", "libraries")
    document = memory(recording)
    assert by_line(document) == lines(recording, {"the arena": 7 * MIB})
    assert document["library_bytes"] > 0
    assert document["rows"][0]["pool"]
    assert "a pool or an arena" in recording.text("memory")


def test_every_kind_of_block(real_alone):
    recording = real_alone.record("gpu_only/memory_kinds")
    printed = {name: int(value) for name, value in map(str.split, recording.stdout.splitlines())}
    held = {
        "pitched": printed["pitch"] * 4096,
        "flat": 8 * MIB,
        "levels": 10 * MIB,
        "mapped": 20 * MIB,
        "ordered": 24 * MIB,
        "from a pool": 16 * MIB,
        "kept by a graph": 6 * MIB,
    }
    end = memory(recording, "--at", "end")
    assert by_line(end) == lines(recording, held | {"added node": 2 * MIB, "plain": 4 * MIB})
    assert end["slack_bytes"] >= (512 + 640) * MIB
    assert end["used_bytes"] == printed["used"]
    assert end["unexplained_bytes"] < 0.05 * (end["used_bytes"] - end["context_bytes"])
    assert (end["unknown_frees"], end["missed_frees"]) == (0, 0)
    assert by_line(memory(recording))[at(recording, "within a graph")] == 640 * MIB
    pinned = memory(recording, "--space", "pinned")
    assert by_line(pinned) == lines(recording, {"registered": 5 * MIB})
