"""The reserve, on small file systems that only the test sees."""

import os
import shlex

import pytest
from harness import ATTRIB, BUILD, attrib, report, run

MB = 1 << 20
UNSHARE = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]


@pytest.fixture
def on_small_disks(standin, tmp_path):
    """Runs a script on a disk of 40 MB, with a /dev/shm of 64 MB. a.attrib is copied out."""
    (tmp_path / "disk").mkdir()
    (tmp_path / "count").write_bytes(bytes(8))
    mounts = "mount -t tmpfs -o size=40m none disk && mount -t tmpfs -o size=64m none /dev/shm"
    if run(*UNSHARE, "sh", "-c", mounts, cwd=tmp_path, status=None).returncode:
        pytest.skip("needs a mount namespace, which this machine does not allow")

    def start(script):
        env = standin.env | {"attrib": ATTRIB, "counter": BUILD / "tests/counter"}
        whole = f"{mounts} && cd disk && {script} && cp a.attrib .."
        result = run(*UNSHARE, "sh", "-c", whole, cwd=tmp_path, env=env)
        return result, report(tmp_path / "a.attrib")

    return start


def test_old_events_go_first_and_the_program_can_write_its_half(on_small_disks):
    launches = int(os.environ.get("LAUNCHES", 400_000))
    # The ballast stands for what a longer run would have stored.
    script = f"fallocate -l 7M ballast && $counter ../count {launches} {13 * MB} checkpoint"
    _, document = on_small_disks(f"$attrib run -q -o a.attrib sh -c {shlex.quote(script)}")
    warnings = " ".join(document["warnings"])
    assert "oldest single events were dropped to leave the disk's reserve free" in warnings
    # On a busy machine the import falls behind, and the next step is taken too.
    assert document["totals"]["launches"] == launches or "recording stopped" in warnings


def test_old_host_samples_go_for_the_reserve_too(on_small_disks):
    has_samples = 'ls "$ATTRIB_SPOOL"/*.cpu'
    script = f"$counter ../count 20000 && {has_samples} && fallocate -l 9M ballast"
    script += f" && timeout 60 sh -c 'while {has_samples}; do sleep 0.1; done' && sleep 0.5"
    _, document = on_small_disks(f"$attrib run -q --cpu -o a.attrib sh -c {shlex.quote(script)}")
    assert "oldest samples of --cpu were dropped" in " ".join(document["warnings"])
    assert document["totals"]["launches"] == 20_000


def test_recording_stops_before_the_reserve_and_says_so(on_small_disks):
    command = f"$attrib run -q -o a.attrib --keep-spool $counter ../count 300000 {20 * MB} saved"
    result, document = on_small_disks(command)
    assert "recording stopped to leave the disk's reserve free" in result.stderr
    assert 100_000 < document["totals"]["launches"] < 300_000
    assert "ran unrecorded from" in " ".join(document["warnings"])


def test_the_rings_leave_the_reserve_of_shared_memory(on_small_disks, standin):
    server = f"{standin.app('server')} >/dev/null"
    orders = "echo storm 40; sleep 0.3; fallocate -l 60M /dev/shm/own || exit; echo rest 0"
    script = f"set -o pipefail; {{ {orders}; }} | {server}"
    command = f"$attrib run -q -o a.attrib --reserve 94% bash -c {shlex.quote(script)}"
    _, document = on_small_disks(command)
    assert document["totals"]["launches"] > 0


def test_a_reserve_that_leaves_no_room_is_refused(standin, tmp_path):
    result = attrib("run", "--reserve", "100P", "true", cwd=tmp_path, env=standin.env, status=125)
    assert "--reserve 100P leaves no room to record" in result.stderr
    assert not list(tmp_path.iterdir())
