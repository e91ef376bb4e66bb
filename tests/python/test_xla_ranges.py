"""The lines in the payloads of XLA's NVTX ranges, through the real hook on the stand-in CUDA."""

import sys

import pytest
from harness import Recording, attrib, check_rows_add_up, line_of
from interpreters import PROGRAMS, record, rows_by_kernel

SCRIPT = PROGRAMS / "xla_program.py"
BACKWARD = 1 << 15  # FRAME_ORIGIN_BACKWARD


@pytest.fixture(scope="module")
def recording(standin, tmp_path_factory):
    return record(standin, tmp_path_factory.mktemp("xla"), sys.executable, SCRIPT, keep=True)


def places(recording):
    return {
        kernel: "~" * row["approximate"] + row["site"].removeprefix(f"{SCRIPT.name}:")
        for kernel, row in rows_by_kernel(recording).items()
    }


def test_each_operation_has_its_lines(recording):
    call = line_of(SCRIPT, "# the call")
    assert places(recording) == {
        "dense": "3",
        "fused": "5-7",
        "parted": "1-2",
        "gradient": "4",
        "buffered": "6",
        "cached": "~8",
        "first_partial": "11",
        "second_partial": "11",
        "placeless": f"~{call}",
        "garbled": f"~{call}",
        **{
            name: str(line_of(SCRIPT, f'"{name}"'))
            for name in ("first_cosine", "second_cosine", "afterwards")
        },
    }
    check_rows_add_up(recording.report())


def test_calls_and_callers(recording):
    rows, callers = rows_by_kernel(recording), rows_by_kernel(recording, "caller")
    assert (rows["dense"]["call"], rows["fused"]["call"]) == ("flax.linen.Dense", "jax.jit")
    assert callers["dense"]["caller"] == f"{SCRIPT.name}:1"
    assert callers["parted"]["caller"] == f"{SCRIPT.name}:{line_of(SCRIPT, '# the call')}"


def test_a_backward_operation_is_marked(recording):
    query = "SELECT name FROM frames JOIN functions ON functions.id = function"
    assert recording.query(f"{query} WHERE frames.flags & {BACKWARD}") == [("gradient",)]


def test_a_kept_spool_gives_the_same(recording, tmp_path):
    again = Recording(tmp_path / "again.attrib")
    attrib("recover", "--keep-spool", "-o", again.profile, recording.spool)
    assert places(again) == places(recording)
