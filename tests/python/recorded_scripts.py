"""Recording the scripts of test_apps/python on a real GPU."""

import importlib.util
import json
import sys
from pathlib import Path

import pytest
from harness import REPO, Recording

APPS = REPO / "test_apps" / "python"


def need(package):
    """Skips without importing, which would cost seconds."""
    if not importlib.util.find_spec(package):
        pytest.skip(f"{package} is not installed")


def record_script(gpu, script, *args, launcher=(), name=None, env=None):
    source = APPS / script
    name = name or source.stem
    profile = gpu.cache / f"python.{name}.attrib"
    caches = {
        variable: gpu.cache / name / variable for variable in ("CUPY_CACHE_DIR", "TRITON_CACHE_DIR")
    }
    env = caches | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"} | (env or {})
    command = [sys.executable, *launcher, source, *args]
    result = gpu.attrib("run", "-f", "-o", profile, "--", *command, env=env, status=None)
    outcome = [result.returncode, result.stdout, result.stderr]
    profile.with_suffix(".json").write_text(json.dumps(outcome))
    gpu.keep(profile, source)
    assert result.returncode == 0, result.stderr
    return Recording(profile, source, None, *outcome)


def callers_of(recording, mark):
    """The lines that called a marked site, as `name:line`."""
    rows = recording.report("--by", "caller", "--site", f"{mark.file.name}:{mark.line}")["rows"]
    return {f"{Path(row['file']).name}:{row['line']}" for row in rows if row["launches"]}


def check_training(recording):
    """For torch_train.py, whether just recorded or replayed."""
    recording.check_marks()
    backward = [row for row in recording.rows if recording.mark("backward").is_at(row)]
    assert {"AddmmBackward0", "ReluBackward0", "NllLossBackward0"} < {
        row["call"] for row in backward
    }
    in_range = recording.report("--range", "backward")["totals"]
    assert in_range["kernel_ns"] == sum(row["kernel_ns"] for row in backward)
