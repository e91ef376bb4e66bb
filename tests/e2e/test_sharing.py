"""A GPU that is shared with other processes gets a warning, and no other does."""

import contextlib
import subprocess
import time

import pytest
from harness import MS, report
from harness.backend import FAKE_CUDA_LIB
from harness.replay import Replay

WATCHED = {"ATTRIB_NVML": "libnvidia-ml.so.1"}


@contextlib.contextmanager
def idle_neighbour(recorder):
    if isinstance(recorder, Replay):
        yield
        return
    pipe = subprocess.PIPE
    with subprocess.Popen([recorder.app("sharing"), "idle"], stdin=pipe, stdout=pipe) as process:
        assert process.stdout.readline() == b"ready\n"
        time.sleep(1)  # for NVML to forget the work of earlier tests
        yield


def test_an_idle_process_raises_no_alarm(real_recorder):
    with idle_neighbour(real_recorder):
        recording = real_recorder.record("sharing", "alone", env=WATCHED)
    assert recording.totals["kernel_ns"] == pytest.approx(400 * MS, rel=0.01)
    assert recording.warnings == ""


def test_other_programs_are_warned_of(real_recorder):
    recording = real_recorder.record("sharing", "beside_strangers", env=WATCHED)
    assert recording.totals["kernel_ns"] > 440 * MS
    assert "GPU 0 was shared with 2 other processes" in recording.warnings
    assert "was shared with" in recording.stderr


def test_the_programs_own_processes_are_warned_of_once(real_recorder):
    recording = real_recorder.record("sharing", "three_recorded", env=WATCHED)
    (warning,) = recording.report()["warnings"]
    assert "The recorded processes shared GPU 0" in warning


def test_processes_that_take_a_gpu_in_turn_do_not_share_it(standin, tmp_path):
    app, profile = standin.app("sharing"), tmp_path / "turns.attrib"
    standin.attrib("run", "-o", profile, "sh", "-c", '"$0" alone && "$0" alone', app)
    assert report(profile)["warnings"] == []


# The stand-in NVML adds an empty line at each reading. The program waits for the first, adds the
# users that arrive later, and waits for three more.
AWAIT = """
readings() { grep -c '^$' "$FAKE_NVML_USERS"; }
await() { until [ "$(readings)" -ge "$1" ]; do sleep 0.02; done; }
await 1
"""
PROGRAM = (
    AWAIT
    + """
echo "$LATER" | sed "s/own/$$/" >> "$FAKE_NVML_USERS"
await $(($(readings) + 3))
exec "$0" twenty
"""
)
NO_SAMPLES = {"FAKE_NVML_NO_SAMPLES": 1}
BUSY = {"FAKE_NVML_PERCENT": 100}
RANK = {"OMPI_COMM_WORLD_RANK": 0}

# Users at the start, users that come later, settings, and how many are others.
SCENES = {
    "alone": ("", "own 1 99", {}, 0),
    "busy": ("5000001 1 99", "own 1 50 5000002 1 50", BUSY, 2),
    "idle": ("5000001 1 0", "own 1 99", {}, 0),
    "idle, then busy": ("5000001 1 0", "own 1 0 5000001 0 99", {}, 1),
    "display server": ("5000001 0 30", "own 1 99", BUSY, 0),
    "another GPU": ("5000001 1 99", "own 1 99", {"FAKE_NVML_UUID": "GPU-other"}, 0),
    "no samples, busy": ("5000001 1 0", "own 1 0", NO_SAMPLES | BUSY, 1),
    "no samples, idle": ("5000001 1 0", "own 1 0", NO_SAMPLES, 0),
    "a newcomer": ("", "own 1 99 5000001 1 0", {}, 1),
    "another rank's spare context": ("", "own 1 99 5000001 1 0", RANK, 0),
    "the host's pids, alone": ("", "5000009 1 99", {}, 0),
    "the host's pids, busy": ("5000001 1 99", "5000009 1 99", BUSY, 1),
    "the host's pids in samples, alone": ("", "own 1 0 5000009 0 99", {}, 0),
    "the host's pids in samples, busy": ("5000001 0 99", "own 1 0 5000009 0 99", BUSY, 1),
}


def scripted(tmp_path, at_start):
    script = tmp_path / "users"
    script.write_text(f"{at_start} \n")
    return {"ATTRIB_NVML": FAKE_CUDA_LIB / "libnvidia-ml.so.1", "FAKE_NVML_USERS": script}


@pytest.mark.parametrize("scene", SCENES)
def test_who_counts_as_another_process(standin, tmp_path, scene):
    at_start, later, settings, others = SCENES[scene]
    env = scripted(tmp_path, at_start) | settings | {"LATER": later}
    standin.attrib(
        "run", "-o", tmp_path / "p", "sh", "-c", PROGRAM, standin.app("processes"), env=env
    )
    (profile,) = tmp_path.glob("p*")
    warnings = report(profile)["warnings"]
    assert len(warnings) == bool(others)
    assert all(f"GPU 0 was shared with {others} other process" in each for each in warnings)


STRANGER = "5000001 1 99"
PAUSE = "await $(($(readings) + 3))"
LEAVES = f'{PAUSE}; : > "$FAKE_NVML_USERS"; await 2'
ARRIVES = f'echo {STRANGER} >> "$FAKE_NVML_USERS"; {PAUSE}'
WORKS = f"""sh -c 'echo $$ 1 0 >> "$FAKE_NVML_USERS"; exec "$0" twenty' "$0"; {PAUSE}"""

# The users at the start, what happens then, the GPU's use, whether the samples are all from before
# the start, and whether the GPU was shared.
TURNS = {
    "gone before the work": (STRANGER, [LEAVES, WORKS], 100, False, False),
    "gone after the work": (STRANGER, [WORKS, LEAVES], 100, False, True),
    "comes after the work": ("", [WORKS, ARRIVES], 100, False, False),
    "comes amid the work": ("", [WORKS, ARRIVES, WORKS], 100, False, True),
    "busy before the start, then quiet": (STRANGER, [PAUSE, WORKS], 0, True, False),
    "busy before the start, and not seen to stop": (STRANGER, [PAUSE, WORKS], 100, True, True),
}


@pytest.mark.parametrize("scene", TURNS)
def test_only_those_count_that_worked_while_the_program_did(standin, tmp_path, scene):
    at_start, events, percent, is_sampled_before, is_shared = TURNS[scene]
    env = scripted(tmp_path, at_start) | {"FAKE_NVML_PERCENT": percent}
    if is_sampled_before:
        env["FAKE_NVML_SAMPLED_US"] = time.time_ns() // 1000
    program, profile = AWAIT + "\n".join(events), tmp_path / "p.attrib"
    standin.attrib("run", "-o", profile, "sh", "-c", program, standin.app("processes"), env=env)
    assert ["was shared with 1 other" in each for each in report(profile)["warnings"]] == [
        True
    ] * is_shared


@pytest.mark.parametrize("fault", [{"FAKE_NVML_INIT_RESULT": 18}, {"ATTRIB_NVML": "/absent.so"}])
def test_a_run_does_not_need_nvml(standin, tmp_path, fault):
    env = scripted(tmp_path, "5000001 1 99") | fault
    standin.attrib("run", "-o", tmp_path / "p.attrib", standin.app("processes"), "twenty", env=env)
    assert report(tmp_path / "p.attrib")["warnings"] == []
