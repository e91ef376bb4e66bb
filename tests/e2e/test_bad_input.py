"""Mistakes get a clear answer: what is wrong, and the cure."""

import contextlib
import re
import shutil
import sqlite3

import pytest
from harness import attrib, check_rows_add_up, run

OWN_FAILURE, CANNOT_EXECUTE, NOT_FOUND = 125, 126, 127


@pytest.fixture
def refused(standin, tmp_path):
    """Runs `attrib run OPTIONS` on a program that must never start, and returns the complaint."""

    def attempt(*options):
        witness = tmp_path / "started"
        result = standin.attrib(
            "run", *options, "--", "touch", witness, cwd=tmp_path, status=OWN_FAILURE
        )
        assert not witness.exists()
        assert result.stdout == ""
        return result.stderr

    return attempt


def test_a_missing_program(standin, tmp_path):
    result = standin.attrib("run", "./no-such-app", cwd=tmp_path, status=NOT_FOUND)
    assert "no-such-app" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_program_that_is_not_executable(standin, tmp_path):
    (tmp_path / "notes.txt").write_text("not a program\n")
    result = standin.attrib("run", "./notes.txt", cwd=tmp_path, status=CANNOT_EXECUTE)
    assert "notes.txt" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_an_unwritable_output(refused):
    assert "no-such-folder" in refused("-o", "no-such-folder/out.attrib")


def test_an_existing_output_is_kept(refused, tmp_path):
    earlier = tmp_path / "out.attrib"
    earlier.write_text("an earlier run")
    complaint = refused("-o", "out.attrib")
    assert "out.attrib" in complaint
    assert "-f" in complaint
    assert earlier.read_text() == "an earlier run"


def test_no_cupti(refused):
    complaint = refused("--cupti", "no-such-libcupti.so")
    assert "no-such-libcupti.so" in complaint
    assert "--cupti" in complaint


def test_default_names_count_up_and_the_newest_is_read(standin, tmp_path):
    for case in ("idle_gap", "only_waits"):
        standin.attrib("run", standin.app("waits"), case, cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["waits.1.attrib", "waits.2.attrib"]
    result = attrib("report", cwd=tmp_path)
    assert "waits.2.attrib" in result.stdout + result.stderr


def test_a_program_that_never_initialises_cuda(backend):
    recording = backend.record(shutil.which("true"), keep=False)
    assert recording.rows == []
    for text in (recording.stderr, recording.text(), recording.warnings):
        assert re.search(r"never\s+initiali[sz]ed", text), text


def test_a_program_that_launches_nothing(recorder):
    recording = recorder.record("waits", "no_launches")
    assert recording.totals["launches"] == 0
    for text in (recording.stderr, recording.text(), recording.warnings):
        assert re.search(r"launched\s+no|no\s+launches", text), text
        assert not re.search(r"never\s+initiali[sz]ed", text)


@pytest.mark.parametrize(
    ("app", "call"), [("gather-O0", "thrust::gather"), ("mixed", "cublasSgemm")]
)
def test_without_debug_information_the_function_and_the_flag_are_named(
    backend, app, call, tmp_path
):
    program = tmp_path / app
    run("objcopy", "--strip-debug", backend.app(app), program)
    recording = backend.record(program, keep=False)
    check_rows_add_up(recording.report())
    assert recording.totals["launches"] == backend.record(app).totals["launches"]
    assert all(row["line"] is None for row in recording.rows)
    assert ("main", call) in {(row["function"], row["call"]) for row in recording.rows}
    assert all(row["approximate"] for row in recording.rows)
    assert re.search(r"(?<![\w-])-g\b", recording.stderr), recording.stderr


def cut_in_half(profile):
    profile.write_bytes(profile.read_bytes()[: profile.stat().st_size // 2])


def replace_with_text(profile):
    profile.write_text("Time (%),Total Time (ns),Instances,Name\n")


def set_pragma(statement):
    def change(profile):
        with contextlib.closing(sqlite3.connect(profile)) as database:
            database.execute(f"PRAGMA {statement}")

    return change


@pytest.mark.parametrize("command", ["report", "annotate", "trace"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        pytest.param(cut_in_half, "cut short|truncated", id="truncated"),
        pytest.param(replace_with_text, "not an attrib profile", id="text"),
        pytest.param(set_pragma("application_id = 0"), "not an attrib profile", id="foreign"),
        pytest.param(set_pragma("user_version = 999"), "newer", id="newer"),
    ],
)
def test_a_file_that_cannot_be_read(standin, command, damage, cause, tmp_path):
    profile = tmp_path / "damaged.attrib"
    shutil.copy(standin.record("gather").profile, profile)
    damage(profile)
    result = attrib(command, profile, status=1)
    assert result.stdout == ""
    assert "damaged.attrib" in result.stderr
    assert re.search(cause, result.stderr), result.stderr
