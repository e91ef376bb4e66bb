"""A large profile keeps its steps, so that a report need not read all its events."""

import contextlib
import ctypes
import shutil
import sqlite3
import struct

import pytest
from harness import BUILD, MS, Recording, attrib, report, run
from scripted_loops import waiting_loop

ANY_SIZE = {"ATTRIB_MEMO_EVENTS": 1}
ZSTD = ctypes.CDLL("libzstd.so.1")
HEAD_WORDS, STEP_WORDS = 4, 7


def query(profile, sql, *values):
    with contextlib.closing(sqlite3.connect(profile)) as database, database:
        return database.execute(sql, values).fetchall()


def test_a_report_passes_over_the_events_and_says_the_same(tmp_path):
    spool, profile, bare = (tmp_path / name for name in ("a.spool", "a.attrib", "b.attrib"))
    spool.mkdir()
    (spool / "run.json").write_text('{"program": "generated", "command": "generated"}')
    run("sh", "-c", '"$0" 1250000 > "$1"', BUILD / "bench" / "scale_spool", spool / "a.1.1.spool")
    attrib("recover", "-q", "-o", profile, spool, env=ANY_SIZE)
    shutil.copy(profile, bare)
    query(bare, "DROP TABLE memo")
    # Only the measuring of steps reads this block, which is a quarter into the run.
    query(profile, "UPDATE event_blocks SET events = x'00' WHERE id = 21")
    assert attrib("report", profile).stdout == attrib("report", bare).stdout
    query(profile, "DROP TABLE memo")
    assert "block 21 is invalid" in attrib("report", profile, status=1).stderr


@pytest.fixture
def pair(tmp_path):
    plain = waiting_loop(host_ns=3 * MS).save(tmp_path)
    attrib("merge", "-q", "-o", tmp_path / "stored.attrib", plain.profile, env=ANY_SIZE)
    return plain, Recording(tmp_path / "stored.attrib")


def steps_of(recording, *options):
    return report(*options, recording.profile)["totals"]["loops"]


def zstd(function, data, *level):
    output, size = ctypes.create_string_buffer(1 << 16), ctypes.c_size_t
    length = getattr(ZSTD, function)(output, size(len(output)), data, size(len(data)), *level)
    assert length > 0
    return output.raw[:length]


def change_word(profile, index, value):
    ((room,),) = query(profile, "SELECT bytes FROM memo")
    frame = room[: ZSTD.ZSTD_findFrameCompressedSize(room, ctypes.c_size_t(len(room)))]
    words = bytearray(zstd("ZSTD_decompress", frame))
    struct.pack_into("<q", words, 8 * index, value)
    query(profile, "UPDATE memo SET bytes = ?", zstd("ZSTD_compress", bytes(words), 1))


def test_only_a_large_profile_has_a_memo(pair):
    plain, stored = (query(each.profile, "SELECT name FROM sqlite_master") for each in pair)
    assert set(stored) - set(plain) == {("memo",)}


def test_other_marks_do_not_take_the_stored_steps(pair):
    plain, stored = pair
    assert steps_of(stored) == steps_of(plain)
    change_word(stored.profile, HEAD_WORDS + 10 * STEP_WORDS + 2, MS)
    change_word(stored.profile, HEAD_WORDS + 10 * STEP_WORDS + 3, 1)
    assert steps_of(stored) != steps_of(plain)
    assert steps_of(stored, "--from=180ms") == steps_of(plain, "--from=180ms")


@pytest.mark.parametrize("word", [1, 2, 3, *range(HEAD_WORDS, HEAD_WORDS + STEP_WORDS - 1)])
def test_impossible_steps_are_measured_again(pair, word):
    plain, stored = pair
    change_word(stored.profile, word, 2**63 - 1)
    assert steps_of(stored) == steps_of(plain)


@pytest.mark.parametrize("torn", ["substr(bytes, 1, 40)", "zeroblob(100)", "x''", "NULL"])
def test_a_torn_memo_is_none(pair, torn):
    plain, stored = pair
    query(stored.profile, f"UPDATE memo SET bytes = {torn}")
    assert steps_of(stored) == steps_of(plain)


def test_a_run_stores_its_steps(standin, tmp_path):
    profile = tmp_path / "p.attrib"
    standin.attrib("run", "-o", profile, standin.app("processes"), "twenty", env=ANY_SIZE)
    assert query(profile, "SELECT hex(substr(bytes, 1, 4)) FROM memo") == [("28B52FFD",)]
    assert query(profile, "PRAGMA integrity_check") == [("ok",)]
