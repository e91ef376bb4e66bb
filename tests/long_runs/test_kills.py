"""Kills at seeded moments, while the spool is being imported and deleted. `make test-kills` runs
200 of them."""

import itertools
import os
import random
import shutil
import signal
import struct
import subprocess
import time
from collections import Counter
from pathlib import Path

from harness import ATTRIB, BUILD, attrib, children_of, environment, report
from serving import wait_until

KILLS = int(os.environ.get("KILLS", 2))
LAUNCHES = 250_000


def start(standin, folder):
    folder.mkdir()
    (folder / "count").write_bytes(bytes(8))
    command = [ATTRIB, "run", "-q", "-o", "a.attrib", BUILD / "tests/counter", "count", LAUNCHES]
    env = standin.env | {"ATTRIB_RINGS": folder, "ATTRIB_SEGMENT_BYTES": "512K"}
    launcher = subprocess.Popen([str(word) for word in command], cwd=folder, env=environment(env))
    spool = folder / "a.attrib.spool"
    wait_until(lambda: (spool / "checkpoint").exists() or launcher.poll() is not None)
    return launcher, spool


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def check_each_launch_counts_once(folder):
    """A launch that had been begun may not have reached the driver."""
    (begun,) = struct.unpack("q", (folder / "count").read_bytes())
    totals = report(folder / "a.attrib", "--steps", "none")["totals"]
    assert begun - totals["launches"] in (0, 1)
    assert totals["unattributed_ns"] == 0
    one_by_one = report(folder / "a.attrib", "--steps", "none", "--from", "0")["totals"]
    assert one_by_one == totals
    return totals


def test_killing_the_launcher_loses_and_repeats_nothing(standin, tmp_path):
    launcher, _ = start(standin, tmp_path / "whole")
    began = time.monotonic()
    assert launcher.wait() == 0
    whole_s = time.monotonic() - began
    moments = Counter()
    for seed in itertools.count():
        if moments["while it ran"] + moments["after its end"] == KILLS:
            break
        folder = tmp_path / str(seed)
        launcher, spool = start(standin, folder)
        time.sleep(random.Random(seed).random() * whole_s)
        children = children_of(launcher.pid)
        launcher.kill()
        launcher.wait()
        wait_until(lambda children=children: all(map(has_ended, children.values())))
        if (folder / "a.attrib").exists():
            moments["after the profile was saved"] += 1
            whole_s *= 0.99
        else:
            moments["while it ran" if "counter" in children else "after its end"] += 1
            attrib("recover", "-q", spool)
        check_each_launch_counts_once(folder)
        shutil.rmtree(folder)
    print(dict(moments))


def test_an_importer_that_is_killed_is_replaced_and_the_program_runs_on(standin, tmp_path):
    launcher, spool = start(standin, tmp_path / "run")
    killed = set()
    while launcher.poll() is None:
        importer = children_of(launcher.pid).get("attrib-import")
        if importer and importer not in killed:
            killed.add(importer)
            time.sleep(0.03)
            if not has_ended(importer):
                os.kill(importer, signal.SIGKILL)
        time.sleep(0.01)
    assert launcher.returncode == 0 and len(killed) > 1 and not spool.exists()
    totals = check_each_launch_counts_once(tmp_path / "run")
    assert (totals["launches"], totals["untimed"]) == (LAUNCHES, 0)
