"""Waits that hide in polls, frees and copies; what holds a stream; and what waits for what."""

import re
import signal

from harness import MS


def checked(recorder, case, app="ways_to_wait", **options):
    recording = recorder.record(app, case, **options)
    recording.check_marks()
    return recording


def calls_at(recording, name):
    rows = recording.json("trace", "--host")["rows"]
    return [row for row in rows if recording.mark(name).matches(row)]


def advice_of(recording):
    return {each["kind"]: each for each in recording.report()["advice"]}


def test_a_loop_of_polls_is_one_wait_with_its_sleeps(timed_recorder):
    recording = checked(timed_recorder, "polls")
    for name, wait_ms in (("busy_loop", 60), ("sleeping_loop", 40), ("two_events", 50)):
        row = recording.row(name)
        timed_recorder.check_wait(row["wait_ns"], wait_ms * MS)
        assert row["host_ns"] == row["wait_ns"]
    assert recording.row("busy_loop")["syncs"] == recording.row("sleeping_loop")["syncs"] == 1
    assert recording.totals["failed_calls"] == 0


def test_polls_between_other_work_are_no_wait(timed_recorder):
    assert checked(timed_recorder, "polls_between_work").totals["wait_ns"] < 1 * MS


def test_ten_million_polls_leave_a_small_profile_and_spool(timed_recorder):
    # The stand-in shares CI's two cores, and gets a tenth of them.
    env = None if timed_recorder.is_gpu else {"POLLS": 1_000_000}
    recording = checked(timed_recorder, "many_polls", env=env)
    assert recording.row("loop")["syncs"] <= recording.totals["launches"]
    timed_recorder.check_wait(recording.row("loop")["wait_ns"], recording.totals["kernel_ns"])
    assert recording.profile.stat().st_size < 300_000
    assert sum(file.stat().st_size for file in recording.spool.glob("*.spool")) < 200_000


def test_a_fault_that_a_poll_reports_is_a_fault(timed_recorder):
    recording = checked(timed_recorder, "polled_fault", status=1)
    assert recording.stdout == "cudaErrorIllegalAddress\n"
    assert "device fault" in recording.warnings
    assert recording.row("cudaStreamQuery")["failed_calls"] == 1


def test_a_program_killed_while_it_polls_shows_where(timed_recorder):
    recording = checked(timed_recorder, "polled_hang", status=128 + signal.SIGALRM)
    assert re.search("ended inside.*cudaStreamQuery", recording.warnings)
    assert recording.row("cudaStreamQuery")["wait_ns"] > 100 * MS


def test_a_free_waits_for_the_gpu_and_only_the_rest_is_freeing(timed_recorder):
    recording = checked(timed_recorder, "frees")
    for name, wait_ms in (("behind_kernel", 40), ("cudaFreeHost", 30)):
        row = recording.row(name)
        timed_recorder.check_wait(row["wait_ns"], wait_ms * MS)
        assert row["wait_ns"] + row["alloc_ns"] == row["host_ns"]
    assert recording.row("on_idle_gpu")["wait_ns"] == 0
    assert recording.row("cudaFreeAsync")["wait_ns"] == 0


def test_only_copies_that_block_are_waits(timed_recorder):
    recording = checked(timed_recorder, "copies")
    timed_recorder.check_wait(recording.row("large")["wait_ns"], 100 * MS)
    for name in ("small", "pinned", "within_device", "by_address"):
        assert recording.row(name)["wait_ns"] == 0, name


def test_a_host_function_is_the_cause_of_the_gap_behind_it(timed_recorder):
    recording = checked(timed_recorder, "host_functions")
    between, last = recording.row("between"), recording.row("last")
    timed_recorder.check_wait(between["held_ns"], 40 * MS)
    timed_recorder.check_wait(last["held_ns"], 30 * MS)
    assert recording.row("unnoticed")["held_ns"] < 1 * MS
    assert recording.row("held")["idle_after"]["line"] == between["line"]
    lines = [site["line"] for site in advice_of(recording)["host-functions"]["sites"]]
    assert {between["line"], last["line"]} <= set(lines)
    assert "holds its stream" in recording.text()


def test_events_tell_what_waited_for_what(recorder):
    recording = checked(recorder, "dependencies")
    names = ("make", "made", "cudaStreamWaitEvent", "use", "used", "by_default", "captured")
    (make,), (made,), (hold,), (use,), (used,), (by_default,), (captured,) = (
        calls_at(recording, name) for name in names
    )
    (on_stream,), (on_event,), (on_device,) = (
        calls_at(recording, f"cuda{name}Synchronize") for name in ("Stream", "Event", "Device")
    )

    def target(call):
        return call["kind"], call["call_stream"], call["link"], call["whole_device"]

    assert None not in (made["link"], used["link"])
    assert made["link"] != used["link"]
    assert target(made) == ("record", make["stream"], made["link"], False)
    assert target(hold) == ("hold", use["stream"], made["link"], False)
    assert target(used) == ("record", use["stream"], used["link"], False)
    assert target(on_stream) == ("sync", make["stream"], None, False)
    assert target(on_event) == ("sync", None, used["link"], False)
    assert target(on_device) == ("sync", by_default["stream"], None, True)
    assert captured["kind"] == "call"
    assert recording.query("SELECT kind, flags FROM streams ORDER BY number") == [
        ("default", 0),
        ("created", 1),
        ("created", 1),
    ]


def test_a_graphs_host_functions_hold_it_at_every_launch(real_recorder):
    recording = checked(real_recorder, "host_nodes", "gpu_only/holds_and_pools")
    real_recorder.check_wait(recording.row("between")["held_ns"], 3 * 20 * MS)
    real_recorder.check_wait(recording.row("last")["held_ns"], 3 * 10 * MS)
    assert advice_of(recording)["host-functions"]["count"] == 6


def test_a_wait_for_a_value_holds_its_stream(real_recorder):
    recording = checked(real_recorder, "values", "gpu_only/holds_and_pools")
    real_recorder.check_wait(recording.row("cuStreamWaitValue32")["held_ns"], 40 * MS)
    (hold,), (write,) = (
        calls_at(recording, f"cuStream{verb}Value32") for verb in ("Wait", "Write")
    )
    assert (hold["kind"], write["kind"]) == ("hold", "record")
    assert hold["link"] == write["link"] is not None


def test_mapping_counts_as_allocation_time_and_not_as_more_memory(real_recorder):
    recording = checked(real_recorder, "mapping", "gpu_only/holds_and_pools")
    # The program's own clock also counts the hook's readings of memory, which get 2 ms at once.
    own_ns = int(recording.stdout)
    assert 0.9 * own_ns - 2 * MS <= recording.totals["alloc_ns"] <= 1.1 * own_ns
    assert all(recording.row(name)["alloc_ns"] for name in ("cuMemSetAccess", "cuMemUnmap"))
    assert recording.totals["alloc_bytes"] == 201 * (8 << 20)
    assert recording.totals["frees"] == 201


def test_a_pool_is_not_advised_to_be_a_pool(real_recorder):
    advice = advice_of(checked(real_recorder, "pool", "gpu_only/holds_and_pools"))
    assert "allocation-loop" not in advice
    assert "cudaMemPoolAttrReleaseThreshold" in advice["pool-loop"]["text"]
