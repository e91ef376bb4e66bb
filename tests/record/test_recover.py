"""Spools that a killed run leaves, and how commands choose and read their operands."""

import os
import shutil

import pytest
from harness import attrib, report
from launching import (
    SITE,
    attrib_in,
    kill_run,
    launches_by_line,
    names_in,
    query,
    started,
    warnings_of,
)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def kept(tmp_path, app):
    """a.attrib.spool alone, of two processes with 10 and 20 launches."""
    script = f"{app} launch 10; {app} launch 20"
    attrib_in(tmp_path, "run", "--keep-spool", "-o", "a.attrib", "sh", "-c", script)
    (tmp_path / "a.attrib").unlink()
    return tmp_path / "a.attrib.spool"


def last_file(spool):
    return max(spool.glob("*.spool"), key=lambda path: path.stat().st_size)


def test_a_killed_run_is_read_in_place_and_then_recovered(tmp_path, app):
    rings = tmp_path / "rings"
    rings.mkdir()
    spool = kill_run(tmp_path, "a.attrib", app, "launch", 1000, env={"ATTRIB_RINGS": rings})
    before = contents(spool)
    for operand in (spool, f"{spool}/", tmp_path / "a.attrib", last_file(spool)):
        assert launches_by_line(operand) == {SITE: 1000}
    assert contents(spool) == before

    attrib_in(tmp_path, "recover", "a.attrib.spool/")
    assert names_in(tmp_path) == ["a.attrib", "rings"]
    assert names_in(rings) == []
    assert launches_by_line(tmp_path / "a.attrib") == {SITE: 1000}
    assert query(tmp_path / "a.attrib", "SELECT exit_status, elapsed_ns > 0 FROM runs") == [(-1, 1)]
    assert warnings_of(tmp_path / "a.attrib")


def test_a_run_replaces_a_profile_that_was_recovered_while_it_ran(tmp_path, app):
    script = f"{app} launch 5 ready; read line; {app} launch 7"
    with started(tmp_path, "run", "-o", "a.attrib", "sh", "-c", script) as process:
        attrib_in(tmp_path, "recover", "a.attrib.spool")
        process.communicate("\n")
        assert process.returncode == 0
    assert names_in(tmp_path) == ["a.attrib"]
    assert launches_by_line(tmp_path / "a.attrib") == {SITE: 12}


def test_recover_overwrites_only_when_forced(tmp_path, kept):
    (tmp_path / "a.attrib").write_text("precious")
    assert "Add -f" in attrib_in(tmp_path, "recover", kept, status=1).stderr
    attrib_in(tmp_path, "recover", "--keep-spool", "-o", "b.attrib", kept)
    assert (tmp_path / "a.attrib").read_text() == "precious"
    attrib_in(tmp_path, "recover", "-f", kept)
    assert names_in(tmp_path) == ["a.attrib", "b.attrib"]


def test_recover_removes_nothing_but_the_spools_own_files(tmp_path, kept):
    (kept / "notes.txt").write_text("mine")
    attrib_in(tmp_path, "recover", kept)
    assert names_in(kept) == ["notes.txt"]


@pytest.mark.parametrize(
    ("operand", "message"),
    [("absent", "No such file"), ("folder", "no spool"), ("text", "is not a spool")],
)
def test_what_is_no_spool(tmp_path, operand, message):
    (tmp_path / "folder").mkdir()
    (tmp_path / "text").write_text("text")
    assert message in attrib_in(tmp_path, "recover", operand, status=1).stderr
    assert names_in(tmp_path) == ["folder", "text"]


def test_another_tools_run_json_does_not_make_a_spool(tmp_path):
    (tmp_path / "run.json").write_text('{"learning_rate": 0.1}')
    for command in ("recover", "report"):
        assert "no spool" in attrib(command, tmp_path, status=1).stderr
    assert names_in(tmp_path) == ["run.json"]


@pytest.mark.parametrize("name", ["run.json", "symbols.attrib"])
def test_a_damaged_side_file_costs_no_launch(kept, name):
    (kept / name).write_text('{"program": ')
    assert launches_by_line(kept) == {SITE: 30}
    assert name in warnings_of(kept)


def test_an_unreadable_process_is_named_and_its_spool_is_kept(tmp_path, kept):
    last_file(kept).write_bytes(b"garbage" * 1000)
    attrib_in(tmp_path, "recover", kept)
    assert launches_by_line(tmp_path / "a.attrib") == {SITE: 10}
    assert last_file(kept).name in warnings_of(tmp_path / "a.attrib")


def test_a_cut_spool_is_a_labelled_partial_result(kept):
    os.truncate(last_file(kept), last_file(kept).stat().st_size - 4)
    assert "cut short" in warnings_of(kept)


def test_without_operands_the_newest_profile_is_read(tmp_path, app):
    assert "attrib run" in attrib("report", cwd=tmp_path, status=1).stderr
    for name, count in [("new.attrib", 2), ("old.attrib", 1)]:
        attrib_in(tmp_path, "run", "-o", name, app, "launch", count)
    os.utime(tmp_path / "old.attrib", (0, 0))
    assert "new.attrib" in attrib("report", cwd=tmp_path).stderr
    assert report(cwd=tmp_path)["totals"]["launches"] == 2


def test_a_run_that_is_named_twice_counts_once(tmp_path, kept):
    attrib_in(tmp_path, "recover", "--keep-spool", kept)
    profile = tmp_path / "a.attrib"
    assert launches_by_line(kept, profile, profile) == {SITE: 30}
    assert launches_by_line(profile, shutil.copy(profile, tmp_path / "b.attrib")) == {SITE: 60}
