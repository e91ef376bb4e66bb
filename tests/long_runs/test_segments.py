"""A spool that is imported in segments, by importers that are killed, gives the same profile as one
that is imported whole."""

import json
import os
import shutil
import subprocess
import sys
from itertools import accumulate

import pytest
from harness import ATTRIB, REPO, attrib, environment
from harness.spool import HEADER_BYTES, records
from serving import serving, wait_until

sys.path += [str(REPO / "tests" / folder) for folder in ("headroom", "memory", "python")]

from headroom_recordings import HeadroomReplay  # noqa: E402
from interpreters import PROGRAMS, record  # noqa: E402
from memory_recordings import MemoryReplay  # noqa: E402

PIECES = 4


def start_importer(spool):
    arguments = ["attrib-import", spool, "0", str(os.getpid()), "0"]
    return subprocess.Popen(arguments, executable=ATTRIB, env=environment(), stderr=subprocess.PIPE)


def copy_without_names(source, spool, **settings):
    """The binaries of a real recording are not here, so neither copy gets its saved stacks."""
    shutil.copytree(source, spool, ignore=shutil.ignore_patterns("symbols.attrib"))
    description = json.loads((spool / "run.json").read_text())
    (spool / "run.json").write_text(json.dumps(description | settings))
    return spool


def import_in_segments(source, spool, until_trimmed=False, **settings):
    """The spool grows by a piece at a time, and each piece gets an importer of its own. A slow
    importer saves before it has read a segment, so a checkpoint alone promises no trimming."""
    file = max(source.glob("*.spool"), key=lambda path: path.stat().st_size)
    data = file.read_bytes()
    ends = list(accumulate((len(record) for _, record in records(data)), initial=HEADER_BYTES))
    cuts = [0, *(ends[len(ends) * piece // PIECES] for piece in range(1, PIECES)), len(data)]
    first = copy_without_names(source, spool) / file.name
    for start, end in zip(cuts, cuts[1:], strict=False):
        piece = first.with_name(f"{first.name}.{start}") if start else first
        piece.write_bytes(data[start:end])
        if end == len(data):
            break
        description = json.loads((spool / "run.json").read_text())
        description |= settings | {"segment_bytes": end - max(start, HEADER_BYTES)}
        (spool / "run.json").write_text(json.dumps(description))
        before = identity_of(spool / "checkpoint")
        with start_importer(spool) as importer:
            wait_until(
                lambda before=before: (
                    identity_of(spool / "checkpoint") != before or importer.poll() is not None
                )
            )
            if until_trimmed and end == cuts[-2]:
                wait_until(lambda: first.stat().st_size < 1000)
            importer.kill()
            assert importer.stderr.read() == b""
    return spool


def identity_of(path):
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None


def all_that_shows(spool):
    profile = spool.with_suffix("")
    attrib("recover", "-q", "--keep-spool", spool)

    def show(command, *options, status=0):
        return attrib(command, profile.name, *options, cwd=profile.parent, status=status).stdout

    report = json.loads(show("report", "--format", "json", "--by", "site,range,thread,stream"))
    for row in report["rows"]:
        row.pop("facts", None)
    return {
        "totals": report["totals"],
        "warnings": sorted(report["warnings"]),
        "rows": sorted(report["rows"], key=json.dumps),
        "events": sorted(show("trace", "--format", "csv").splitlines()),
        "memory": show("memory", "--format", "json", status=None),
    }


def check_segments_change_nothing(source, tmp_path):
    whole = copy_without_names(source, tmp_path / "whole" / "a.attrib.spool")
    segments = import_in_segments(source, tmp_path / "segments" / "a.attrib.spool")
    assert all_that_shows(segments) == all_that_shows(whole)


@pytest.mark.parametrize(
    "app, case",
    [
        ("graphs", "while_body"),
        ("graphs", "updated"),
        ("range_kinds", "overlapping"),
        ("ways_to_wait", "polls"),
    ],
)
def test_a_real_recording(replay, tmp_path, app, case):
    check_segments_change_nothing(replay.record(app, case).spool, tmp_path)


def test_a_real_recording_of_tensors(shared_folder, tmp_path):
    recording = MemoryReplay(shared_folder).record("torch_memory", "leak")
    check_segments_change_nothing(recording.spool, tmp_path)


def test_a_real_recording_of_products(shared_folder, tmp_path):
    recording = HeadroomReplay(shared_folder).record("torch_products")
    check_segments_change_nothing(recording.spool, tmp_path)


def test_a_jitted_function_that_is_called_from_a_new_line(standin, tmp_path):
    recording = record(standin, tmp_path, sys.executable, PROGRAMS / "xla_program.py", keep=True)
    check_segments_change_nothing(recording.spool, tmp_path)


@pytest.fixture(scope="module")
def busy_spool(standin, tmp_path_factory):
    """Long enough for events to be settled: several streams, graphs that come and go, and waits."""
    with serving(standin, tmp_path_factory.mktemp("busy"), "--keep-spool") as server:
        server.do("replays", 1)
        server.do("steps", 1)
        for size in range(1, 9):
            server.do("allocate", size << 20)
            server.do("second", 8000)
        server.process.communicate("")
    return server.spool


@pytest.fixture(scope="module")
def segments(busy_spool, tmp_path_factory):
    return import_in_segments(
        busy_spool, tmp_path_factory.mktemp("segments") / "a.attrib.spool", until_trimmed=True
    )


def test_a_run_whose_events_are_settled_as_it_goes(busy_spool, segments, tmp_path):
    whole = copy_without_names(busy_spool, tmp_path / "a.attrib.spool")
    assert all_that_shows(segments) == all_that_shows(whole)
    assert list(segments.glob("events.*"))
    (first,) = segments.glob("*.spool")
    assert first.stat().st_size < 1000


def test_dropped_events_leave_the_totals_whole_also_through_a_merge(busy_spool, tmp_path):
    def totals(*operands):
        found = json.loads(attrib("report", "--format", "json", *operands).stdout)["totals"]
        return {name: found[name] for name in ("launches", "gpu_ns", "busy_ns", "idle_ns")}

    spool = import_in_segments(
        busy_spool, tmp_path / "a.attrib.spool", until_trimmed=True, keep_ns=100_000_000
    )
    attrib("recover", "-q", "--keep-spool", "-o", tmp_path / "whole.attrib", busy_spool)
    whole = totals(tmp_path / "whole.attrib")
    attrib("recover", "-q", spool)
    attrib("merge", "-o", tmp_path / "merged.attrib", tmp_path / "a.attrib")
    for profile in (tmp_path / "a.attrib", tmp_path / "merged.attrib"):
        assert totals(profile) == whole
        assert 0 < totals(profile, "--from", "0")["launches"] < whole["launches"] / 2
        last = totals(profile, "--from", "-50ms")
        assert last["launches"] == totals(tmp_path / "whole.attrib", "--from", "-50ms")["launches"]

    profile = tmp_path / "a.attrib"
    assert "steps and timelines have only its last" in attrib("report", profile).stdout
    assert "are kept only from" in attrib("report", profile, "--to", "1ms").stdout
    assert "is kept only for the end" in attrib("memory", profile, "--at", "1ms", status=1).stderr
    for command in (["memory"], ["annotate"], ["export", "-o", tmp_path / "a.html"]):
        attrib(*command, profile)


@pytest.mark.parametrize("damaged", ["checkpoint", "events.1"])
def test_damage_is_named_and_the_spool_stays(segments, tmp_path, damaged):
    spool = shutil.copytree(segments, tmp_path / "a.attrib.spool")
    os.truncate(spool / damaged, 100)
    assert damaged in attrib("recover", spool, status=1).stderr
    assert (spool / damaged).exists()
