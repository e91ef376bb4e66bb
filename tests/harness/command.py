"""Running attrib ($ATTRIB) and the built test programs (under $ATTRIB_BUILD)."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ATTRIB_BUILD", REPO / "build")).resolve()
DIST = Path(os.environ.get("ATTRIB_DIST", BUILD / "tests" / "dist")).resolve()
ATTRIB = Path(os.environ.get("ATTRIB", BUILD / "bin" / "attrib")).resolve()

# Unlike any status of attrib's own, so that a test that expects a failure cannot pass by a crash.
SANITIZER_STATUS = 99
TIMEOUT_S = 240


def environment(extra=None):
    """This process's environment, without what would change attrib's output, plus `extra`."""
    unwanted = ("COLUMNS", "LINES", "NO_COLOR", "DEBUGINFOD_URLS", "RANK", "SLURM_PROCID")
    env = {name: value for name, value in os.environ.items() if name not in unwanted}
    env["LC_ALL"] = "C.UTF-8"
    env["ATTRIB_NVML"] = ""  # or tests that run side by side on a GPU would be warned of each other
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
        env[name] = ":".join(filter(None, [env.get(name), f"exitcode={SANITIZER_STATUS}"]))
    return env | {name: str(value) for name, value in (extra or {}).items()}


def describe(result):
    command = shlex.join(result.args)
    return f"{command}\nended with {result.returncode}\n{result.stdout[-2000:]}{result.stderr}"


def run(*command, status=0, cwd=REPO, env=None, input="", timeout=TIMEOUT_S):
    """Runs a command in a process group of its own, and returns its CompletedProcess, as text.

    Fails unless it ends with `status`; None accepts any. `env` adds to the environment.
    """
    args = [str(word) for word in command]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        args,
        cwd=cwd,
        env=environment(env),
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        encoding="utf-8",
        errors="surrogateescape",
        start_new_session=True,
    ) as process:
        try:
            stdout, stderr = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise AssertionError(f"{shlex.join(args)} hung for {timeout} s") from None
    result = subprocess.CompletedProcess(args, process.returncode, stdout, stderr)
    assert result.returncode != SANITIZER_STATUS, describe(result)
    assert status is None or result.returncode == status, describe(result)
    return result


@contextlib.contextmanager
def running(*command, cwd=REPO, env=None):
    """A Popen with three pipes, in a process group of its own that is killed if it is left."""
    with subprocess.Popen(
        [str(word) for word in command],
        cwd=cwd,
        env=environment(env),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def attrib(*args, **options):
    """Runs attrib; the options are those of `run`."""
    return run(ATTRIB, *args, **options)


def report(*args, **options):
    """`attrib report --format json ARGS...`, parsed."""
    return json.loads(attrib("report", "--format", "json", *args, **options).stdout)


def children_of(pid):
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return {Path(f"/proc/{child}/comm").read_text().strip(): int(child) for child in children}
    except (FileNotFoundError, ProcessLookupError):
        return {}
