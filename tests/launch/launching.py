"""What the tests of run, recover, merge and doctor share."""

import contextlib
import os
import signal
import sqlite3
import time
from pathlib import Path

import pytest
from harness import ATTRIB, attrib, line_of, report, run, running
from harness.backend import FAKE_CUDA_LIB, FAKE_CUPTI

SOURCE = Path(__file__).with_name("launches.c")
SITE = line_of(SOURCE, "/* the site */")
STANDIN = {"ATTRIB_CUPTI": FAKE_CUPTI}


def build(output, *flags, source=SOURCE, cwd=None):
    link = [f"-L{FAKE_CUDA_LIB}", f"-Wl,--disable-new-dtags,-rpath,{FAKE_CUDA_LIB}", "-lcuda"]
    run("cc", "-g", "-O2", *flags, source, *link, "-ldl", "-o", output, cwd=cwd or output.parent)
    return output


def copy_source(path, shift=0):
    """launches.c at `path`, with its lines moved down by `shift`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n" * shift + SOURCE.read_text())
    return path


@pytest.fixture(scope="module", name="app")
def app_fixture(tmp_path_factory):
    return build(tmp_path_factory.mktemp("app") / "app")


def attrib_in(folder, *args, env=None, **options):
    return attrib(*args, cwd=folder, env=STANDIN | (env or {}), **options)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def launches_by_line(*paths):
    rows = report(*paths)["rows"]
    return {row["line"]: row["launches"] for row in rows if row["launches"]}


def warnings_of(*paths):
    return "\n".join(report(*paths)["warnings"])


def query(profile, sql):
    with contextlib.closing(sqlite3.connect(f"file:{profile}?mode=ro", uri=True)) as database:
        return database.execute(sql).fetchall()


def wait_until(condition, timeout_s=30):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def state_of(pid):
    """The letter that ps shows, or None for a process that is gone."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state == "Z" else state


@contextlib.contextmanager
def started(folder, *args, env=None, redirections=""):
    """`attrib ARGS` in a process group of its own, once its program has printed a first line."""
    command = ["sh", "-c", f'exec "$@" {redirections}', "-", ATTRIB, *args]
    # The rings of a killed run would otherwise stay in /dev/shm.
    env = STANDIN | {"ATTRIB_RINGS": folder.parent} | (env or {})
    with running(*command, cwd=folder, env=env) as process:
        process.first_line = process.stdout.readline()
        assert process.first_line, process.stderr.read()
        yield process


def kill_run(folder, output, app, *steps, options=(), env=None, pause_s=0.0):
    """Kills a run and its launcher once `steps` are done, and returns the spool."""
    command = ["run", "-o", output, *options, app, *steps, "ready", "sleep", 60_000]
    with started(folder, *command, env=env) as process:
        time.sleep(pause_s)
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    (spool,) = folder.glob(f"{Path(output).stem}*.spool")
    for file in spool.glob("*.spool"):
        wait_until(lambda file=file: state_of(file.name.split(".")[-3]) is None)
    return spool
