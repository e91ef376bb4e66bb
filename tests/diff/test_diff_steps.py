"""`attrib diff` on loops: scripted ones with exact times, and real runs on an H100."""

import itertools
import json

import pytest
from harness import MS, REPO, US, attrib
from harness.replay import unpack
from scripted_loops import called_from, starting
from scripted_profile import Script, in_main

MIB = 1 << 20
GATE = ("--fail-over", "5")
STEADY_GATE = ("--steady", *GATE)


def diff(*args, status=0):
    return json.loads(attrib("diff", "--format", "json", *args, status=status).stdout)


@pytest.fixture
def save(tmp_path):
    numbers = itertools.count()
    return lambda script: script.save(tmp_path, f"{next(numbers)}.attrib").profile


@pytest.fixture
def loop(save):
    def make(steps=40, kernel_ns=MS, host_ns=lambda step: 0, extra=lambda script, step: None):
        script = starting()
        for step in range(steps):
            script.sleep(host_ns(step))
            script.launch(in_main(12), "work", kernel_ns)
            extra(script, step)
            script.sync(in_main(14))
        return save(script)

    return make


def test_it_leads_with_the_step_though_gpu_time_says_otherwise(loop):
    old, new = loop(), loop(kernel_ns=600 * US, host_ns=lambda _: 400 * US)
    lines = attrib("diff", old, new, env={"LC_ALL": "C"}).stdout.splitlines()
    assert lines[1].startswith("No clear change in a step: 1.01 ms -> 1.01 ms")
    assert [" ".join(line.split()[:7]) for line in lines[2:4]] == [
        "GPU time 1.00 ms -> 600 us",
        "GPU idle 6.00 us -> 406 us",
    ]
    assert lines[4].startswith("  host time")
    assert "per step" in lines[8] and lines[9].split()[:3] == ["-400", "us", "-40.0%"]
    assert "-16.0 ms" in attrib("diff", "--whole", old, new).stdout.split("site")[1]


def test_steady_judges_a_step_whatever_their_number(loop):
    old, longer, slower = loop(), loop(steps=80), loop(steps=20, kernel_ns=1100 * US)
    diff(*GATE, old, longer, status=3)
    assert diff(*STEADY_GATE, old, longer)["steps"]["trend"] == "none"
    diff(*GATE, old, slower)
    document = diff(*STEADY_GATE, old, slower, status=3)
    assert document["steps"]["regression"] and document["totals"]["regression"]
    assert document["steps"]["rows"][0]["gpu_change_ns"] == 100 * US
    assert [row["line"] for row in document["rows"] if row["regression"]] == [12]


def test_a_slower_host_fails_only_the_steady_gate(loop):
    old, new = loop(), loop(host_ns=lambda _: 100 * US)
    assert diff(*GATE, old, new)["steps"]["trend"] == "slower"
    assert "a step is over 5% longer" in attrib("diff", *STEADY_GATE, old, new, status=3).stdout


def test_a_slow_spell_is_noise_however_many_steps_it_has(loop):
    """By the standard error of 1,000 steps, this change would be beyond doubt."""
    old, new = loop(1000), loop(1000, host_ns=lambda step: 300 * US * (600 <= step < 800))
    steps = diff(*STEADY_GATE, old, new)["steps"]
    assert steps["trend"] == "none" and steps["change_ns"] > 0.05 * steps["old"]["step_ns"]
    assert "within its noise" in attrib("diff", *STEADY_GATE, old, new).stdout


@pytest.mark.parametrize(
    ("old_ns", "new_ns"),
    [
        pytest.param(lambda step: 0, lambda step: 30 * MS * (step == 25), id="one stall"),
        pytest.param(*[lambda step: 4 * US * step] * 2, id="steps that grow"),
    ],
)
def test_uneven_steps_do_not_hide_a_slowdown(loop, old_ns, new_ns):
    old, new = loop(host_ns=old_ns), loop(host_ns=lambda step: new_ns(step) + 100 * US)
    assert diff(*STEADY_GATE, old, new, status=3)["steps"]["trend"] == "slower"


def test_few_steps_need_a_clearer_change(loop):
    def trend(steps, kernel_ns):
        uneven = {"host_ns": lambda step: 100 * US * (step % 2)}
        pair = "--steps", "app.cu:12", loop(steps, 2 * MS), loop(steps, kernel_ns, **uneven)
        compared = diff(*pair)["steps"]
        return compared["old"]["steps"], compared["trend"], attrib("diff", *pair).stdout

    steps, verdict, text = trend(4, 1790 * US)
    assert (steps, verdict) == (4, "none") and "Too few steps to tell" in text
    assert trend(4, MS)[1] == trend(40, 1790 * US)[1] == "faster"


def test_a_new_wait_fails_only_when_asked(loop):
    def logging(line):
        return lambda script, step: step % 10 == 5 and script.copy(in_main(line), 4, US)

    old, new = loop(), loop(extra=logging(13))
    assert "cudaMemcpy at app.cu:13 (0.1 a step)" in attrib("diff", *STEADY_GATE, old, new).stdout
    rows = diff("--fail-new-wait", old, new, status=3)["steps"]["rows"]
    assert [row["line"] for row in rows if row["new_wait"]] == [13]
    diff("--fail-new-wait", new, old)
    diff("--fail-new-wait", new, loop(steps=57, extra=logging(13)))
    replaced = loop(extra=lambda script, step: step % 10 == 5 and script.sync(in_main(11)))
    diff("--fail-new-wait", new, replaced)


def test_steps_of_different_loops_are_not_judged(loop, save):
    other = starting()
    for _ in range(25):
        other.launch([("generate", "text.cu", 7)], "decode", MS)
        other.sync([("generate", "text.cu", 8)])
    old, new = loop(), save(other)
    assert diff(old, new)["steps"] is None
    for gate in (STEADY_GATE, ("--fail-new-wait",)):
        assert "cannot judge the steps" in attrib("diff", *gate, old, new, status=1).stderr


def test_new_sites_are_netted_against_gone_ones_of_their_function(save):
    def program(*kernels):
        script = Script()
        for line, (function, name, ms) in enumerate(kernels):
            script.launch(called_from(5, function, 100 + line), name, ms * MS)
        return save(script)

    old = program(("matmul", "naive", 40), ("other", "rest", 900))
    faster = program(("matmul", "gemm", 20), ("matmul", "bias", 15), ("other", "rest", 900))
    slower = program(("matmul", "gemm", 40), ("matmul", "bias", 15), ("other", "rest", 900))
    elsewhere = program(("third", "gemm", 20), ("other", "rest", 900))
    diff(*GATE, old, faster)
    diff(*GATE, old, slower, status=3)
    diff(*GATE, old, elsewhere, status=3)


@pytest.mark.parametrize(
    ("memories", "copies", "status"),
    [
        pytest.param(("pageable",) * 2, [(64 * MIB, 12 * MS)], 0, id="slower"),
        pytest.param(("pageable",) * 2, [(72 * MIB, 9 * MS)], 3, id="larger"),
        pytest.param(("pageable",) * 2, [(MIB // 16, 20 * US)] * 1024, 3, id="split up"),
        pytest.param(("pinned",) * 2, [(64 * MIB, 12 * MS)], 3, id="pinned and slower"),
        pytest.param(("pinned", "pageable"), [(64 * MIB, 12 * MS)], 3, id="no longer pinned"),
    ],
)
def test_pageable_copies_are_judged_by_their_bytes(save, memories, copies, status):
    def program(memory, copies):
        script = Script()
        for size, gpu_ns in copies:
            script.copy(in_main(4), size, gpu_ns, "HtoD", memory)
        return save(script)

    old, new = program(memories[0], [(64 * MIB, 10 * MS)]), program(memories[1], copies)
    document = diff(*GATE, old, new, status=status)
    assert document["totals"]["regression"] == document["rows"][0]["regression"] == bool(status)
    assert document["totals"]["gpu_change_ns"] == sum(ns for _, ns in copies) - 10 * MS


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate")
    unpack(REPO / "tests" / "fixtures" / "gate.tar.xz", folder)
    return lambda name: folder / f"gate-{name}.attrib"


@pytest.mark.parametrize("gate", [GATE, (*STEADY_GATE, "--fail-new-wait")])
def test_real_runs_of_one_binary_pass_and_a_real_slowdown_fails(real, gate):
    """Each set has the fastest and the slowest of twenty runs."""
    for runs in (("01", "08", "15"), ("launch-01", "launch-13")):
        for old, new in itertools.permutations(map(real, runs), 2):
            assert diff(*gate, old, new)["steps"]["trend"] == "none"
    steps = diff(*gate, real("15"), real("slow-1"), status=3)["steps"]
    timers_ns = 1_875_600, 2_055_600
    assert (steps["old"]["step_ns"], steps["new"]["step_ns"]) == pytest.approx(timers_ns, rel=0.002)
