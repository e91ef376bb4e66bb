"""The hook inside a stand-in for PyTorch's pool, and the causes of a failure."""

import sys

import pytest
from harness import ATTRIB, BUILD, REPO, Recording, attrib
from harness.backend import FAKE_CUDA_LIB
from harness.late_loading import load_late
from memory_recordings import MIB, at, by_line, lines, memory

PROGRAM = BUILD / "tests" / "memory" / "program"
SOURCE = REPO / "tests" / "memory" / "pool" / "program.c"
# The context and one segment leave 6 MiB free.
SMALL_DEVICE = {"FAKE_CUDA_DEVICE_MIB": 170}


def record(standin, *args, **options):
    return standin.record(PROGRAM, *args, source=SOURCE, **options)


def test_tensors_are_on_their_lines_and_pytorch_still_hears_of_them(standin):
    recording = record(standin, options=["--memory"])
    document = memory(recording)
    assert by_line(document) == lines(recording, {"large tensors": 32 * MIB, "a small": 512})
    assert document["slack_bytes"] == 32 * MIB - 512
    assert (document["context_bytes"], document["unexplained_bytes"]) == (100 * MIB, 0)
    assert recording.stdout == "7\n"


def test_tensors_change_nothing_in_the_report_of_time(standin):
    def rows(recording):
        return [(row["line"], row["allocs"], row["alloc_bytes"]) for row in recording.rows]

    with_tensors = record(standin, options=["--memory"])
    assert rows(with_tensors) == rows(record(standin, options=["--no-memory"]))
    assert rows(with_tensors) == [(at(with_tensors, "makes the pool grow"), 1, 64 * MIB)]


def test_a_pool_that_is_not_seen_into_is_called_one(standin):
    recording = record(standin, env={"PYTORCH_NO_CUDA_MEMORY_CACHING": 1})
    (row,) = memory(recording)["rows"]
    assert (row["line"], row["pool"]) == (at(recording, "makes the pool grow"), True)


@pytest.mark.parametrize(
    ("way", "mib", "cause", "words"),
    [
        ("tensor", 30, "fragmented", "expandable_segments:True"),
        ("tensor", 60, "full", "Only 6.00 MiB was free and 32.0 MiB unused"),
        ("plain", 30, "cached", "torch.cuda.empty_cache()"),
    ],
)
def test_the_cause_of_a_failure(standin, way, mib, cause, words):
    recording = record(standin, way, mib, env=SMALL_DEVICE)
    failed = memory(recording)["failed"]
    line = at(recording, "one more tensor" if way == "tensor" else "a plain block")
    assert (failed["line"], failed["bytes"], failed["count"]) == (line, mib * MIB, 1)
    assert (failed["cause"], failed["slack_would_serve"]) == (cause, cause != "full")
    assert words in recording.stderr
    assert "`attrib run --memory` gives them one" in recording.stderr


def test_a_rank_tells_of_its_failure(standin, tmp_path):
    command = ["run", "-o", tmp_path / "job.attrib", PROGRAM, "tensor", 60]
    env = SMALL_DEVICE | {"OMPI_COMM_WORLD_RANK": 3}
    assert "Out of GPU memory on rank 3: program.c:" in standin.attrib(*command, env=env).stderr


def test_the_end_of_a_script_is_before_python_frees_its_objects(standin, tmp_path):
    script = SOURCE.with_name("script.py")
    recording = Recording(tmp_path / "script.attrib", script)
    command = [sys.executable, script, PROGRAM.with_name("libc10_cuda.so")]
    standin.attrib("run", "-o", recording.profile, *command, env={"LD_LIBRARY_PATH": FAKE_CUDA_LIB})
    end = memory(recording, "--at", "end")
    assert by_line(end) == lines(recording, {"a tensor": 2 * MIB})
    assert end["slack_bytes"] == 62 * MIB


def test_while_cupti_is_off_only_the_frees_of_known_tensors_count(standin, tmp_path):
    script = SOURCE.with_name("stopped.py")
    recording = Recording(tmp_path / "stopped.attrib", script)
    command = [sys.executable, script, PROGRAM.with_name("libc10_cuda.so")]
    env = {
        "ATTRIB": ATTRIB,
        "FAKE_CUPTI_FINALIZED": tmp_path / "finalized",
        "LD_LIBRARY_PATH": FAKE_CUDA_LIB,
        "PYTHONPATH": REPO / "tests" / "python" / "programs",
    }
    standin.attrib("run", "-o", recording.profile, *command, env=env)
    held = {"kept from before": 2 * MIB, "made after a start": 3 * MIB}
    assert by_line(memory(recording, "--at", "end")) == lines(recording, held)
    text = " ".join(attrib("memory", recording.profile).stdout.split())
    assert "one made then is in no row" in text
    assert "unknown blocks" not in text


def test_a_constructor_may_wait_for_a_thread_that_makes_the_pool_grow(standin, tmp_path):
    assert load_late(standin, PROGRAM.with_name("libconstructor.so"), tmp_path) == "loaded\n"
