"""The peak in `attrib diff`, and its gate."""

import json

import pytest
from harness import BUILD, REPO, attrib
from memory_recordings import MIB, at, sequence

PROGRAM = BUILD / "tests" / "memory" / "program"
SOURCE = REPO / "tests" / "memory" / "pool" / "program.c"


@pytest.fixture(scope="module")
def old(standin):
    return standin.record(PROGRAM, source=SOURCE)


@pytest.fixture(scope="module")
def new(standin):
    """Holds a quarter more, all of it from the pool's slack."""
    return standin.record(PROGRAM, "tensor", 8, source=SOURCE)


def diff(*args, status=0):
    return attrib("diff", *[getattr(arg, "profile", arg) for arg in args], status=status)


def test_the_line_that_raised_the_peak_is_named(old, new):
    memory = json.loads(diff("--format", "json", old, new).stdout)["memory"]
    assert (memory["old_peak_bytes"], memory["new_peak_bytes"]) == (32 * MIB + 512, 40 * MIB + 512)
    assert [(row["line"], row["old_bytes"], row["new_bytes"]) for row in memory["rows"]] == [
        (at(new, "one more tensor"), 0, 8 * MIB),
        (at(new, "large tensors"), 32 * MIB, 32 * MIB),
        (None, 512, 512),
    ]
    title, _, row = diff(new, old).stdout.split("Peak memory ")[1].splitlines()[:3]
    assert title.endswith("32.0 MiB (-8.00 MiB, -20.0%)")
    assert row.startswith("-8.00 MiB")
    assert f"program.c:{at(new, 'one more tensor')}" in row
    assert "Peak memory" not in diff(old, old).stdout


def test_the_gate_fails_only_above_its_limit(old, new):
    failed = diff("--fail-memory-over", "24", "--fail-over", "5", old, new, status=3)
    assert failed.stdout.endswith("Failed: the peak of memory grew by over 24%.\n")
    assert "Passed: the peak" in diff("--fail-memory-over", "25", old, new).stdout
    diff("--fail-memory-over", "0", new, old)
    diff("--fail-memory-over", "0", old, old)
    diff("--fail-over", "5", old, new)
    document = json.loads(diff("--fail-memory-over=5", "--format=json", old, new, status=3).stdout)
    assert document["memory"]["regression"] is document["gate"]["failed"] is True


def test_a_peak_that_is_unknown_passes_no_gate(standin, old):
    without = standin.record(PROGRAM, source=SOURCE, options=["--no-memory"])
    assert json.loads(diff("--format", "json", old, without).stdout)["memory"] is None
    for pair in ((old, without), (without, old)):
        message = diff("--fail-memory-over", "5", *pair, status=1).stderr
        assert f"{without.profile} does not say who held memory" in message
    assert "takes a percentage" in diff("--fail-memory-over", "1GiB", old, old, status=2).stderr


def test_a_merge_with_a_process_that_lacks_the_data_says_so(standin, old, tmp_path):
    without = standin.record(PROGRAM, source=SOURCE, options=["--no-memory"])
    both = tmp_path / "both.attrib"
    attrib("merge", "-o", both, old.profile, without.profile)
    assert "Memory was not recorded for 1 process," in attrib("memory", both).stdout
    assert "not recorded" not in old.text("memory")
    assert "does not say who held" in diff("--fail-memory-over", "5", old, both, status=1).stderr


def test_a_run_that_ran_out_of_memory_passes_no_gate(standin):
    small, whole, refused = (
        sequence(standin, words) for words in ("make=1", "make=8 make=8", "make=8 make=1000000")
    )
    gate = ["--fail-memory-over", "5"]
    assert "ran out of memory" in diff(*gate, whole, refused, status=1).stderr
    diff(*gate, small, refused, status=3)
    diff(*gate, refused, refused)


def test_a_little_device_memory_does_not_hide_the_managed(standin):
    old, new = (sequence(standin, f"make=1 manage={mib}") for mib in (8, 16))
    assert "Managed memory peaks at 16.0 MiB" in new.text("report")
    assert "(+8.00 MiB, +100" in diff("--fail-memory-over", "5", old, new, status=3).stdout
    assert "Memory peaks at 9.00 MiB" in sequence(standin, "make=9 manage=8").text("report")
